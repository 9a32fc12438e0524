package compare

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
)

func differences(before, after string) (found []string) {
	diff([]byte(before), []byte(after), func(at place, before, after []byte) {
		found = append(found, fmt.Sprintf("%s:%s>%s", at.pointer(false), before, after))
	})
	return found
}

func TestDiff(t *testing.T) {
	for _, test := range [][3]string{
		{`{"a":1.0,"b":"\u00b5","c":1e2}`, `{"c":100,"b":"µ","a":1}`, ``},
		{`9007199254740993`, `9007199254740992`, `:9007199254740993>9007199254740992`},
		{`0.30000000000000004`, `0.3`, `:0.30000000000000004>0.3`},
		{`{"a":null}`, `{"b":null}`, `/a:null> /b:>null`},
		{`[1,[2]]`, `[1,[3,4],5]`, `/1/0:2>3 /1/1:>4 /2:>5`},
		{`{"a/~":[]}`, `{"a/~":{}}`, `/a~1~0:[]>{}`},
		{`[true]`, `["true"]`, `/0:true>"true"`},
	} {
		require.Equal(t, test[2], strings.Join(differences(test[0], test[1]), " "))
	}
}

func TestADeepDifferenceIsStillFound(t *testing.T) {
	nest := func(leaf string) string { return strings.Repeat("[", 500) + leaf + strings.Repeat("]", 500) }
	require.Empty(t, differences(nest(`{"a":1,"b":2}`), nest(`{"b":2,"a":1}`)))
	require.Len(t, differences(nest("1"), nest("2")), 1)
}

// grow writes a random value and its twin, and lists the leaves in which they differ.
func grow(random *rand.Rand, path string, changed *[]string) (before, after any) {
	switch kind := random.IntN(4); {
	case len(path) > 10 || kind < 2:
		if random.IntN(5) > 0 {
			return 1, 1
		}
		*changed = append(*changed, path+":1>2")
		return 1, 2
	case kind == 2:
		b, a := make([]any, 3), make([]any, 3)
		for i := range b {
			b[i], a[i] = grow(random, fmt.Sprint(path, "/", i), changed)
		}
		return b, a
	}
	b, a := map[string]any{}, map[string]any{}
	for _, name := range []string{"", "x", "é"} {
		b[name], a[name] = grow(random, path+"/"+name, changed)
	}
	return b, a
}

func TestDiffFindsExactlyWhatWasChanged(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var changed []string
		before, after := grow(random, "", &changed)
		compact, err := json.Marshal(before)
		require.NoError(t, err)
		indented, err := json.MarshalIndent(after, "", " ")
		require.NoError(t, err)
		require.Equal(t, changed, differences(string(compact), string(indented)))
	}
}

func TestAReportOnLargeOutputsStaysSmall(t *testing.T) {
	list := func(element string) []byte { return []byte("[" + strings.Repeat(element+",", 999) + element + "]") }
	report := NewReport("s")
	for range 2 {
		report.Add("b", &api.Envelope{Outcome: api.Outcome{Output: list("0")}}, &api.Outcome{Output: list(`"` + strings.Repeat("é", 200) + `"`)})
	}
	c := report.Comparison()
	require.Equal(t, []api.ChangedPath{{Path: "/*", Items: 2}}, c.Paths)
	require.Equal(t, []int{10, 990}, []int{len(c.Changes[0].Differences), c.Changes[0].More})
	require.Equal(t, `"`+strings.Repeat("é", 99)+"…", c.Changes[0].Differences[0].After)
}
