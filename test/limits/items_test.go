//go:build linux

package limits

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
)

func invalid(message string) want { return fails(api.CodeInvalidInput, message) }

var neighbour = row{"a neighbour", "7", gives("7")}

func TestAnItemsSize(t *testing.T) {
	c := sharedServer(t).newTenant(t)
	c.runRows(t, allWays, job{script: echo},
		row{"at", text(10 * MiB), gives(text(10 * MiB))},
		row{"past", text(10*MiB + 1), invalid("10485760")},
		neighbour)

	context := `{"k":` + text(10*MiB-106) + `}`
	t.Run("with its context", func(t *testing.T) {
		onlyIfHeavy(t)
		c.runRows(t, allWays, job{script: echo, context: context},
			row{"at", text(100), gives(text(100))},
			row{"past", text(101), invalid("data and context are 10485761 bytes; the limit is 10485760")},
			neighbour)
	})
}

func TestAnItemsNesting(t *testing.T) {
	c, tooDeep := sharedServer(t).newTenant(t), invalid("data nests deeper than 512 levels")
	brackets := `["\\","\"` + strings.Repeat("[{", 1000) + `"]`
	c.runRows(t, allWays, job{script: echo},
		row{"far past, on the first line", nested(100_000), tooDeep},
		row{"arrays at", nested(512), gives(nested(512))},
		row{"arrays past", nested(513), tooDeep},
		row{"objects at", nestedObjects(512), gives(nestedObjects(512))},
		row{"objects past", nestedObjects(513), tooDeep},
		row{"brackets in a string", brackets, gives(brackets)},
		row{"objects far past", nestedObjects(100_000), tooDeep},
		neighbour)

	t.Run("of its context", func(t *testing.T) {
		c.runRows(t, allWays, job{script: echo, context: nestedObjects(512)}, neighbour)
		c.runRows(t, []way{byBatch, byNDJSON, bySingleRuns}, job{script: echo, context: nestedObjects(513)},
			row{"past", "7", invalid("context nests deeper than 512 levels")})
		c.refuses(t, "context nests deeper than 512 levels", "run", echo.arguments(t)[0], "--context", save(t, "c.json", nestedObjects(513)))
	})
}

func TestTheItemsOfAJSONFile(t *testing.T) {
	rows := []row{
		{"at the size", text(10 * MiB), gives(text(10 * MiB))},
		{"past the size", text(10*MiB + 1), invalid("10485760")},
		{"at the nesting", nested(512), gives(nested(512))},
		{"past the nesting", nested(513), invalid("nests deeper than 512 levels")},
		neighbour,
	}
	var sh shell
	source := echo.arguments(t)[0]
	checkRows(t, rows, sh.petri(t, "run", source, save(t, "items.json", "[\n"+strings.Join(inputs(rows), ",\n")+"\n]")).outcomes(t))

	// Past these there is no way through the file, so nothing runs.
	sh.refuses(t, "an item nests deeper than 512 levels", "run", source, save(t, "deep.json", "[1,"+nested(100_000)+"]"))
	sh.refuses(t, "an item is larger than the limit of 10485760 bytes", "run", source, save(t, "large.json", "[1,"+text(41*MiB)+"]"))
}

func TestAnItemsMembers(t *testing.T) {
	c := sharedServer(t).newTenant(t)
	longest := strings.Repeat("n", 128)
	c.answers(t, http.StatusOK, echo.push(longest))
	c.answers(t, http.StatusOK, call("PUT /v1/releases/"+longest, `{"scripts":{"`+longest+`":1}}`))

	item := func(member string) string { return `{"data":7,` + member + `}` }
	cells := func(count int) string {
		return `{"upstream":[` + numbered(`{"name":"c%[1]d","kind":"macro","output":%[1]d}`, count) + `]}`
	}
	upstreamOf := func(size int) string {
		return `{"upstream":` + padded(`[{"name":"c","kind":"macro","output":7}`, size-1) + `]}`
	}
	missing := func(message string) want { return fails(api.CodeScriptNotFound, message) }
	rows := []row{
		{"id at", item(`"id":` + text(4*KiB)), gives("7")},
		{"id past", item(`"id":` + text(4*KiB+1)), invalid("id is 4097 bytes; the limit is 4096")},
		{"script's name past", item(`"script":"` + longest + `n"`), missing("no script named")},
		{"script's name far past", item(`"script":` + text(MiB)), missing("no script named")},
		{"release's name at", item(`"release":"` + longest + `"`), gives("7")},
		{"release's name past", item(`"release":"` + longest + `n"`), missing("no release named")},
		{"version at", item(`"version":2147483647`), missing("no version 2147483647")},
		{"version past", item(`"version":2147483648`), invalid("must be from 1 to 2147483647")},
		{"version far past", item(`"version":1e300`), invalid("version must be a whole number")},
		{"timeout_ms above the script's", item(`"timeout_ms":9007199254740991`), gives("7")},
		{"timeout_ms far past", item(`"timeout_ms":9223372036854775808`), invalid("timeout_ms must be a whole number")},
		{"cells at", cells(10_000), gives("9999")},
		{"cells past", cells(10_001), invalid("upstream has over 10000 cells")},
		{"upstream's size at", upstreamOf(10 * MiB), gives("7")},
		{"upstream's size past", upstreamOf(10*MiB + 1), invalid("upstream is 10485761 bytes; the limit is 10485760")},
		{"warnings", `{"upstream":[` + repeated(numbered(`{"name":"c%d","kind":"macro","output":7}`, 40), 2) + `]}`,
			func(t *testing.T, got api.Outcome) { require.Len(t, got.Warnings, 32) }},
	}
	t.Run("batch", func(t *testing.T) { checkRows(t, rows, c.await(t, batchOf(longest, inputs(rows)...))) })

	const mostInALine = 10*MiB + 64*KiB
	rows = append(rows,
		row{"line at", padded(`{"data":7}`, mostInALine), gives("7")},
		row{"line past", padded(`{"data":7}`, mostInALine+1), invalid(fmt.Sprintf("the line is over %d bytes", mostInALine))},
		row{"a neighbour", `{"data":7}`, gives("7")})
	t.Run("ndjson", func(t *testing.T) {
		checkRows(t, rows, c.await(t, call(submitRoute(longest), strings.Join(inputs(rows), "\r\n")).ndjson()))
	})
}
