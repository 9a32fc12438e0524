package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/test/cases"
)

// helperCallers each call the helper that an item names, and give its result or,
// for one that changes its second argument, that.
var helperCallers = map[string]string{
	"call.js": `const result = globalThis[json.helper](...json.args);
return {value: json.changes ? json.args[1] : result};`,
	"call.py": `result = eval(json["helper"])(*json["args"])
return {"value": json["args"][1] if json["changes"] else result}`,
	"call.R": `args <- unname(json$named)
if (!json$changes) return(list(value = do.call(json$helper, args)))
target <- args[[2]]
get(json$helper)(args[[1]], target)
list(value = target)`,
}

func TestHelpersGiveTheSameNumbersInEveryLanguage(t *testing.T) {
	t.Parallel()
	vectors := cases.LoadHelpers(t)
	var items []string
	for _, vector := range vectors {
		named := map[string]json.RawMessage{} // R would make one vector of an array of numbers
		for i, arg := range vector.Args {
			named[string(rune('a'+i))] = arg
		}
		item, err := json.Marshal(map[string]any{"helper": vector.Helper, "args": vector.Args, "named": named, "changes": vector.TargetAfter != nil})
		require.NoError(t, err)
		items = append(items, string(item))
	}

	sh, results := newShell(t).piping(items...), map[string][]json.RawMessage{}
	for name, source := range helperCallers {
		for i, envelope := range decode[api.Envelope](sh.petri("run", sh.write(name, source))) {
			require.Nil(t, envelope.Error, "%s on %s", name, items[i])
			var output struct{ Value json.RawMessage }
			require.NoError(t, json.Unmarshal(envelope.Output, &output))
			results[name] = append(results[name], output.Value)
		}
		require.Len(t, results[name], len(vectors), name)
	}

	for i, vector := range vectors {
		t.Run(vector.Helper, func(t *testing.T) {
			if vector.TargetAfter != nil {
				vector.Want = vector.TargetAfter
			}
			for name := range helperCallers {
				if name == "call.R" && isStatisticOfOneNumber(vector) {
					cases.EqualJSON(t, string(vector.Args[0]), string(results[name][i]))
					continue
				}
				t.Log(name)
				vector.Check(t, results[name][i])
				cases.EqualJSON(t, string(results["call.js"][i]), string(results[name][i]))
			}
		})
	}
}

// isStatisticOfOneNumber finds the one difference: to R a number is an array of one.
func isStatisticOfOneNumber(vector cases.HelperVector) bool {
	return slices.Contains([]string{"MathSUM", "MathMEAN", "MathMEDIAN", "MathMIN", "MathMAX"}, vector.Helper) &&
		len(vector.Args) == 1 && strings.Trim(string(vector.Args[0]), "0123456789") == ""
}
