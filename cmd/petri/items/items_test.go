package items_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/cmd/petri/items"
)

func save(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// read gives each item's data, or its error.
func read(path string, stdin io.Reader) (got []string, err error) {
	input, err := items.Open(path, stdin)
	if err != nil {
		return nil, err
	}
	defer input.Close()
	var kept []items.Item
	err = input.Read(func(block []items.Item) error {
		kept = append(kept, block...)
		return nil
	})
	for _, item := range kept {
		if fault := item.Check(nil); fault != nil {
			got = append(got, fault.Message)
		} else {
			got = append(got, string(item.Data))
		}
	}
	return got, err
}

func utf16(t *testing.T, order unicode.Endianness, text string) string {
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	return encoded
}

func TestFilesReadTheSameHoweverTheyWereSaved(t *testing.T) {
	want := []string{`{"µ":"😀","n":12345678901234567890}`, `[1.0]`}
	for name, clean := range map[string]string{
		"a.jsonl": want[0] + "\n" + want[1] + "\n",
		"a.JSON":  "[\n  {\"µ\": \"😀\",\n   \"n\": 12345678901234567890},\n  [1.0]\n]\n",
		"b.json":  want[0] + "\n" + want[1] + "\n",
	} {
		windows := strings.ReplaceAll(clean, "\n", "\r\n")
		for way, text := range map[string]string{
			"clean": clean, "no last newline": strings.TrimSpace(clean), "BOM and CRLF": "\uFEFF" + windows,
			"blank lines": "\n" + strings.ReplaceAll(clean, "\n", "\n \t\n"),
			"UTF-16LE":    utf16(t, unicode.LittleEndian, windows), "UTF-16BE": utf16(t, unicode.BigEndian, clean),
		} {
			got, err := read(save(t, name, text), nil)
			require.NoError(t, err, "%s, %s", name, way)
			require.Equal(t, want, got, "%s, %s", name, way)
		}
	}
}

func TestAnotherFormatGetsOneMessage(t *testing.T) {
	for _, c := range []struct{ name, text, message string }{
		{"", "{\n  \"a\": 1\n}\n", "spreads over several lines"},
		{"", "[\n" + strings.Repeat("  {\"a\": 1},\n", 50) + "  2\n]\n", "spreads over several lines"},
		{"", "a,b\n1,2\n", "such as CSV"},
		{"", "\"a\";\"b\"\r\n1;2\r\n", "such as CSV"},
		{"", "{\x00}\x00\n\x00", "not text in UTF-8"},
		{"a.csv", "a\n1\n", "such as CSV"},
		{"a.json", `[1, 2, oops]`, "this is not JSON: invalid character 'o' at start of value at byte 7"},
		{"a.json", `[1, 2`, "this is not JSON"},
		{"a.json", "[1]\n[2]\n", "name it .jsonl"},
	} {
		if c.name != "" {
			c.name = save(t, c.name, c.text)
		}
		got, err := read(c.name, iotest.OneByteReader(strings.NewReader(c.text)))
		require.ErrorContains(t, err, c.message)
		require.Empty(t, got)
	}
}

func TestAMalformedLineIsOnlyThatItemsFault(t *testing.T) {
	for _, bad := range []string{`{"a":`, `[`, `nope`, `a,b`, `{"a":1}}`, "\"\xff\"", `"` + strings.Repeat("x", 3*api.MaxItemBytes) + `"`} {
		for _, good := range []int{1, 20} {
			got, err := read("", strings.NewReader("\n"+bad+"\n"+strings.Repeat("{}\n", good)))
			require.NoError(t, err, "%.20s", bad)
			require.Len(t, got, 1+good)
			require.Contains(t, got[0], "input line 2: data ")
			require.Equal(t, "{}", got[good])
		}
	}
}

func TestLinesOfAnyLengthPassUnchanged(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	want := []string{`"` + strings.Repeat("x", api.MaxItemBytes-2) + `"`}
	for i := range 3000 {
		want = append(want, fmt.Sprintf(`"%d%s"`, i, strings.Repeat("x", rng.IntN(1<<rng.IntN(19))*(i%10/9))))
	}
	got, err := read("", iotest.HalfReader(strings.NewReader(strings.Join(want, "\r\n"))))
	require.NoError(t, err)
	require.True(t, strings.Join(want, "\n") == strings.Join(got, "\n"))
}

func TestAnItemIsHandedOverBeforeTheNextArrives(t *testing.T) {
	stdin, typing := io.Pipe()
	input, err := items.Open("-", stdin)
	require.NoError(t, err)
	go fmt.Fprint(typing, "{\"a\":1}\n{\"half")
	enough := errors.New("enough")
	require.ErrorIs(t, input.Read(func([]items.Item) error {
		typing.Close()
		return enough
	}), enough)
}

func TestAnUploadOfAStreamCanBeRepeated(t *testing.T) {
	const sly = `1,"script":"other"`
	input, err := items.Open("", iotest.HalfReader(strings.NewReader(strings.Repeat("[1]\n", 200_000)+sly)))
	require.NoError(t, err)
	defer input.Close()
	write, err := input.Upload(items.AsData([]byte(`{"k":2}`), 300))
	require.NoError(t, err)

	_, closed := io.Pipe()
	closed.Close()
	require.ErrorIs(t, write(closed), io.ErrClosedPipe)
	want := strings.Repeat(`{"context":{"k":2},"timeout_ms":300,"data":[1]}`+"\n", 200_000) + sly + "\n"
	for range 2 {
		var body bytes.Buffer
		require.NoError(t, write(&body))
		require.True(t, want == body.String())
	}
}

func TestContextIsAnObjectHoweverItWasSaved(t *testing.T) {
	context, err := items.ReadContext(save(t, "c.json", utf16(t, unicode.LittleEndian, "{\r\n  \"a\": 1\r\n}\r\n")))
	require.NoError(t, err)
	require.Equal(t, `{"a":1}`, string(context))
	for _, text := range []string{"[1]", "{", ""} {
		_, err = items.ReadContext(save(t, "c.json", text))
		require.ErrorContains(t, err, "c.json")
	}
}
