//go:build linux

package limits

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/test/system"
)

const javaScriptProbe = `
const [order, a, b] = json;
const dive = () => dive() + 1;
if (order === "join") return a + a + b;
if (order === "wrap") return [[a]];
if (order === "size") return a.length;
if (order === "hold") return new Uint8Array(a).fill(1).length;
if (order === "range") return ArrayRange(a).length;
if (order === "fail") throw new Error("a".repeat(a));
if (order === "dive") return dive();
for (let i = 0; i < a; i++) if (order === "log") console.log("a".repeat(b));
return a;`

var probes = map[api.Language]string{
	api.JavaScript: javaScriptProbe,
	api.TypeScript: javaScriptProbe,
	api.Python: `
def dive() -> int:
    return dive() + 1


order, a, b = json
if order == "join":
    return a + a + b
if order == "wrap":
    return [[a]]
if order == "size":
    return len(a)
if order == "hold":
    return len(b"1" * a)
if order == "range":
    return len(ArrayRange(a))
if order == "fail":
    raise ValueError("a" * a)
if order == "dive":
    return dive()
for _ in range(a):
    if order == "log":
        print("a" * b)
return a`,
	api.R: `
order <- json[[1]]
a <- json[[2]]
b <- json[[3]]
dive <- function() dive() + 1
if (order == "join") return(paste0(a, a, b))
if (order == "wrap") return(list(list(a)))
if (order == "size") return(nchar(a, "bytes"))
if (order == "hold") return(length(raw(a)))
if (order == "range") return(length(ArrayRange(a)))
if (order == "fail") stop(strrep("a", a))
if (order == "dive") return(dive())
for (i in seq_len(a)) if (order == "log") cat(strrep("a", b), "\n", sep = "")
return(a)`,
	api.JSONLogic: `
{"if": [
  {"==": [{"var": 0}, "join"]}, {"cat": [{"var": 1}, {"var": 1}, {"var": 2}]},
  {"==": [{"var": 0}, "wrap"]}, [[{"var": 1}]],
  {"==": [{"var": 0}, "size"]}, {"if": [{"in": ["aa", {"var": 1}]}, {"var": 2}, 0]},
  {"==": [{"var": 0}, "fail"]}, {"throw": {"var": 2}},
  {"some": [{"var": 2}, {"some": [{"val": [[2], 2]}, {"some": [{"val": [[4], 2]}, false]}]}]}, 0,
  {"var": 1}
]}`,
}

var buildProbe = sync.OnceValue(func() error {
	return system.Build(filepath.Join(suite.Scratch, "probe.wasm"), "./probe", "GOOS=wasip1", "GOARCH=wasm", "GOFLAGS=-trimpath")
})

// probe is a script that obeys an [order].
func probe(t *testing.T, language api.Language) script {
	t.Helper()
	if language != api.Wasm {
		return script{language: language, source: probes[language]}
	}
	require.NoError(t, buildProbe())
	binary, err := os.ReadFile(filepath.Join(suite.Scratch, "probe.wasm"))
	require.NoError(t, err)
	return script{language: language, source: string(binary)}
}

func order(name string, a, b any) string { return fmt.Sprintf(`[%q,%v,%v]`, name, a, b) }

// count is an order to take about so many steps. JSONLogic gets them from three loops over a list.
func count(steps int) string {
	return order("count", steps, "["+repeated("0", int(math.Cbrt(float64(steps))))+"]")
}

const endless = 2_000_000_000

var counted = row{"a neighbour", count(8), gives("8")}
