//go:build linux

package limits

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/engine"
	"github.com/petri-run/petri/test/cases"
)

// interpreted are the languages whose scripts are statements, with helpers and fetch.
var interpreted = []api.Language{api.JavaScript, api.TypeScript, api.Python, api.R}

// inEach runs a test for each language. R is installed first, if need be.
func inEach(t *testing.T, languages []api.Language, test func(*testing.T, api.Language)) {
	for line := range strings.Lines(shell{}.ok(t, "runtime", "list")) {
		if runtime := decode[engine.RuntimeInfo](t, line); runtime.State == runtimes.Missing {
			// npm needs the user's own environment to find its registry.
			shell{env: append(os.Environ(), "PETRI_CACHE_DIR="+cases.CacheDir(t))}.ok(t, "runtime", "install", string(runtime.Language))
		}
	}
	for _, language := range languages {
		t.Run(string(language), func(t *testing.T) { test(t, language) })
	}
}

func logs(entries ...string) want {
	return func(t *testing.T, got api.Outcome) {
		require.Nil(t, got.Error)
		require.True(t, slices.Equal(entries, got.Logs), "got %d entries, %.30q", len(got.Logs), got.Logs[max(0, len(got.Logs)-3):])
	}
}

func TestTheDefaultLimitsOfAScript(t *testing.T) {
	const marker = "[logs cut at 64 KiB]"
	letters := func(count int) string { return strings.Repeat("a", count) }
	half, filling := text(5*MiB+1), 10*MiB-len(order("size", `""`, 10*MiB))
	outOfMemory := fails(api.CodeMemoryLimit, "128 MiB")

	inEach(t, api.Languages(), func(t *testing.T, language api.Language) {
		if language == api.TypeScript {
			onlyIfHeavy(t) // it runs as JavaScript
		}
		rows := []row{
			{"input at", order("size", text(filling+2), filling), gives(fmt.Sprint(filling))},
			{"result at", order("join", half, `""`), gives(text(10 * MiB))},
			{"result past", order("join", half, `"a"`), fails(api.CodeOutputLimit, "10 MiB|10485760 bytes")},
			{"result's nesting at", order("wrap", nested(510), 0), gives(nested(512))},
			{"result's nesting past", order("wrap", nested(511), 0), fails(api.CodeInvalidOutput, "deeper than 512 levels")},
		}
		if language != api.JSONLogic {
			// Each entry counts one byte more than its text.
			rows = append(rows,
				row{"logs at", order("log", 64, KiB-1), logs(slices.Repeat([]string{letters(KiB - 1)}, 64)...)},
				row{"logs past", order("log", 65, KiB-1), logs(append(slices.Repeat([]string{letters(KiB - 1)}, 64), marker)...)},
				row{"logs far past", order("log", 2, 4*MiB), logs(letters(64*KiB), marker)})
		}
		if language != api.Wasm {
			rows = append(rows, row{"a message far past", order("fail", MiB, text(MiB)), func(t *testing.T, got api.Outcome) {
				fails(api.CodeScriptError, letters(100))(t, got)
				assert.LessOrEqual(t, max(len(got.Error.Message), len(got.Error.Stack)), 4*KiB)
			}})
		}
		if slices.Contains(interpreted, language) {
			// An interpreter's heap has some room to start with, and some overhead.
			rows = append(rows,
				row{"memory just under", order("hold", 124*MiB, 0), gives(fmt.Sprint(124 * MiB))},
				row{"memory just past", order("hold", 136*MiB, 0), outOfMemory},
				row{"memory far past", order("hold", 2000*MiB, 0), outOfMemory},
				row{"a helper's result under", order("range", 100_000, 0), gives("100000")},
				row{"a helper's result far past", order("range", endless, 0), fails(api.CodeMemoryLimit, "ArrayRange needs more memory")},
				row{"endless recursion", order("dive", 0, 0), fails(api.CodeScriptError, "")})
		}
		if *heavy {
			rows = append(rows, row{"endless work", count(endless), func(t *testing.T, got api.Outcome) {
				require.NotNil(t, got.Error)
				assert.Regexp(t, "time limit of 5s|its 10000000000 units of fuel", got.Error.Message)
				assert.Less(t, got.CodeMS, 5500.0)
			}})
		}
		sharedServer(t).newTenant(t).runRows(t, bothWays, job{script: probe(t, language)}, append(rows, counted)...)
	})
}

// mostFuel is a new tenant's ceiling.
const mostFuel = 120_000_000_000

func timesOut(ms float64, message string) want {
	return func(t *testing.T, got api.Outcome) {
		fails(api.CodeTimeout, message)(t, got)
		assert.GreaterOrEqual(t, got.CodeMS, ms)
		assert.Less(t, got.CodeMS, ms+500)
	}
}

func TestTime(t *testing.T) {
	inEach(t, api.Languages(), func(t *testing.T, language api.Language) {
		if language == api.TypeScript || language == api.Wasm {
			onlyIfHeavy(t)
		}
		s := probe(t, language).within(api.Limits{TimeoutMS: 300, Fuel: mostFuel})
		sharedServer(t).newTenant(t).runRows(t, bothWays, job{script: s}, row{"past", count(endless), timesOut(300, "300ms")}, counted)
	})
}

func TestFuelIsExact(t *testing.T) {
	const steps = 1_000_000
	inEach(t, api.Languages(), func(t *testing.T, language api.Language) {
		if language != api.JSONLogic && language != api.JavaScript {
			onlyIfHeavy(t)
		}
		c, s := sharedServer(t).newTenant(t), probe(t, language)
		if language == api.Wasm {
			s = module(countTo(steps)) // Go's scheduler draws random numbers
		}
		needed := byRun.run(t, c, job{script: s, data: []string{count(steps)}})[0].Fuel
		c.runRows(t, bothWays, job{script: s.within(api.Limits{Fuel: needed})},
			row{"at", count(steps), func(t *testing.T, got api.Outcome) { require.Nil(t, got.Error) }})
		c.runRows(t, bothWays, job{script: s.within(api.Limits{Fuel: needed - 1})},
			row{"past", count(steps), fails(api.CodeFuelExhausted, fmt.Sprint(needed-1))})
	})
}

func TestTheHighestLimitsOfAScript(t *testing.T) {
	onlyIfHeavy(t)
	t.Run("memory", func(t *testing.T) {
		inEach(t, []api.Language{api.JavaScript, api.Python, api.R}, func(t *testing.T, language api.Language) {
			c := ownServer(t, caps{256 * MiB, 1536 * MiB}).newTenant(t)
			c.memory = 1536 * MiB
			c.runRows(t, bothWays, job{script: probe(t, language).within(api.Limits{MemoryBytes: GiB, TimeoutMS: 60_000})},
				row{"just under", order("hold", 1016*MiB, 0), gives(fmt.Sprint(1016 * MiB))},
				row{"just past", order("hold", 1032*MiB, 0), fails(api.CodeMemoryLimit, "1.0 GiB")},
				counted)
		})
	})
	t.Run("result", func(t *testing.T) {
		c := ownServer(t, caps{3 * GiB, 3 * GiB}).newTenant(t, "--max-output", "256MiB")
		s := script{language: api.JavaScript, source: `return "a".repeat(json - 2)`, limits: api.Limits{MemoryBytes: GiB, OutputBytes: 256 * MiB, TimeoutMS: 60_000}}
		c.runRows(t, []way{byBatch}, job{script: s},
			row{"at", fmt.Sprint(256 * MiB), gives(text(256 * MiB))},
			row{"past", fmt.Sprint(256*MiB + 1), fails(api.CodeOutputLimit, "256 MiB")})
	})
	t.Run("time", func(t *testing.T) {
		// Waits for the network count too, and take no CPU. Each ends after 30 s.
		url, host := site(t, answerAsAsked)
		s := waiter(host)
		s.source = `for (let i = 0; i < json[1]; i++) await fetch(json[0]).catch(error => console.log(error.message)); return 7`
		sharedServer(t).newTenant(t, "--allow-host", host).runRows(t, []way{byBatch}, job{script: s},
			row{"under", `["` + url + `/stall",1]`, logs("fetch from " + host + " failed: it took too long")},
			row{"past", `["` + url + `/stall",3]`, fails(api.CodeTimeout, "1m0s")})
	})
}

func TestTheLimitsThatAScriptMayAskFor(t *testing.T) {
	c := sharedServer(t).newTenant(t)
	c.runRows(t, bothWays, job{script: echo.within(api.Limits{TimeoutMS: 60_000, Fuel: mostFuel, MemoryBytes: GiB, OutputBytes: 10 * MiB})}, neighbour)
	for message, limits := range map[string]api.Limits{
		"timeout_ms is 60001; it must be from 1 to 60000":             {TimeoutMS: 60_001},
		"memory_bytes is 1073741825; it must be from 1 to 1073741824": {MemoryBytes: GiB + 1},
	} {
		c.rejects(t, http.StatusUnprocessableEntity, message, echo.within(limits).push("s"))
		c.refuses(t, message, append([]string{"run"}, echo.within(limits).arguments(t)...)...)
	}
	c.rejects(t, http.StatusUnprocessableEntity, "ceiling is 120000000000", echo.within(api.Limits{Fuel: mostFuel + 1}).push("s"))
	c.rejects(t, http.StatusUnprocessableEntity, "ceiling is 10485760", echo.within(api.Limits{OutputBytes: 10*MiB + 1}).push("s"))
}

func TestJSONLogicsOwnLimits(t *testing.T) {
	c := sharedServer(t).newTenant(t)
	nines := strings.Repeat("9", 1000)
	c.runRows(t, bothWays, job{script: script{language: api.JSONLogic, source: `{"-": [{"var": ""}, 1]}`}},
		row{"digits at", nines, gives(nines[1:] + "8")},
		row{"digits past", nines + "9", fails(api.CodeScriptError, "")})

	// The index of an item takes 12 bytes for each value.
	first := script{language: api.JSONLogic, source: `{"var": 0}`, limits: api.Limits{MemoryBytes: 12 * 10_000}}
	c.runRows(t, bothWays, job{script: first},
		row{"memory just under", "[" + repeated("7", 9_990) + "]", gives("7")},
		row{"memory just past", "[" + repeated("7", 10_001) + "]", fails(api.CodeMemoryLimit, "120000 bytes")})

	c.runRows(t, bothWays, job{script: script{language: api.JSONLogic, source: nested(512)}}, row{"a rule's nesting at", "0", gives(nested(512))})
	for _, levels := range []int{513, 500_000} {
		c.cannotLoad(t, script{language: api.JSONLogic, source: nested(levels)}, "512 levels|max depth")
	}
}

func TestAnIntegersDigitsInJavaScript(t *testing.T) {
	onlyIfHeavy(t)
	s := script{language: api.JavaScript, source: "return json", limits: api.Limits{TimeoutMS: 60_000}}
	sharedServer(t).newTenant(t).runRows(t, []way{byBatch}, job{script: s},
		row{"under", strings.Repeat("7", 310_000), gives(strings.Repeat("7", 310_000))},
		row{"past", strings.Repeat("7", 311_000), fails(api.CodeScriptError, "more than 310,000 digits")})
}

// cannotLoad requires that both a push and a local run refuse the script.
func (c tenant) cannotLoad(t *testing.T, s script, message string) {
	t.Helper()
	c.rejects(t, http.StatusUnprocessableEntity, message, s.push("refused"))
	c.refuses(t, message, append([]string{"run"}, s.arguments(t)...)...)
}
