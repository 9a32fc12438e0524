package signature_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/dispatcher/signature"
)

func canonical(body []byte) string {
	var text strings.Builder
	signature.WriteCanonical(&text, body)
	return text.String()
}

func TestCanonicalIsWhatPythonSigns(t *testing.T) {
	for sent, want := range map[string]string{
		`{"b": 1.0, "a": [1e-07, -0.0, 12345678901234567890]}`:   `{"a":[1e-07,-0.0,12345678901234567890],"b":1.0}`,
		`{"unit": "\u00b5mol \ud83c\udf31 \/ <\u2028\u007f"}`:    "{\"unit\":\"µmol 🌱 / <\u2028\x7f\"}",
		`["\u0000\u001F\u000a\"\\\b"]`:                           `["\u0000\u001f\n\"\\\b"]`,
		`{"\ud83c\udf31": 1, "\uff08": 2, "#": 3, "\"": 4}`:      `{"\"":4,"#":3,"（":2,"🌱":1}`,
		`{"data": "{\"z\": 1, \"a\": 2}"}`:                       `{"data":"{\"z\": 1, \"a\": 2}"}`,
		`{"b": {"d": {}, "c": [{"f": 1, "e": 2}]}, "a": 0}`:      `{"a":0,"b":{"c":[{"e":2,"f":1}],"d":{}}}`,
		`{"b": 2, "a": 0, "b": 1}`:                               `{"a":0,"b":2,"b":1}`,
		`[{"b": "\\", "a": [[], {}, "]"]}, 1, {"b": 0, "a": 0}]`: `[{"a":[[],{},"]"],"b":"\\"},1,{"a":0,"b":0}]`,
		`{"not": json`: `{"not": json`,
	} {
		assert.Equal(t, want, canonical([]byte(sent)))
	}
}

var names = []string{"", "a", "a b", `\"`, "é", `\\`, `\n`, `\t`, `\u0000`, `\u001f`, `a\u000B`, `\/`, `\u0062`, `{\":`}

func randomJSON(rng *rand.Rand, depth int) string {
	if depth == 0 || rng.IntN(4) == 0 {
		return []string{"1.50", "null", `"{,}"`, "true", `"\u00b5"`}[rng.IntN(5)]
	}
	isObject := rng.IntN(3) > 0
	var parts []string
	for _, i := range rng.Perm(len(names))[:rng.IntN(5)] {
		part := randomJSON(rng, depth-1)
		if isObject {
			part = fmt.Sprintf(`"%s": %s`, names[i], part)
		}
		parts = append(parts, part)
	}
	if isObject {
		return "{" + strings.Join(parts, " , ") + "}"
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

func TestCanonicalAgreesWithAnotherEncoder(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		sent := []byte(randomJSON(rng, 5))
		decoder := json.NewDecoder(bytes.NewReader(sent))
		decoder.UseNumber()
		var value any
		require.NoError(t, decoder.Decode(&value))
		want, err := json.Marshal(value)
		require.NoError(t, err)
		require.Equal(t, string(want), canonical(sent))
	}
}

func BenchmarkSign(b *testing.B) {
	body := []byte(`{"items": [` + strings.Repeat(`{"sku": "ab-123", "qty": 3, "cents": 4500, "group": "a"}, `, 500) + `0]}`)
	b.SetBytes(int64(len(body)))
	for b.Loop() {
		signature.Sign("secret", "1700000000", body)
	}
}
