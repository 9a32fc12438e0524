//go:build linux

package limits

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
)

type script struct {
	language api.Language
	source   string
	limits   api.Limits
	hosts    []string
}

var extensions = map[api.Language]string{
	api.JSONLogic: ".json", api.Wasm: ".wasm", api.JavaScript: ".js", api.TypeScript: ".ts", api.Python: ".py", api.R: ".R",
}

var echo = script{language: api.JSONLogic, source: `{"var": ""}`}

func (s script) within(limits api.Limits) script {
	s.limits = limits
	return s
}

// arguments give the script and its settings to `run` or `script push`.
func (s script) arguments(t *testing.T) []string {
	args := []string{save(t, "script"+extensions[s.language], s.source)}
	for format, value := range map[string]int64{
		"--timeout=%dms": s.limits.TimeoutMS, "--fuel=%d": s.limits.Fuel, "--memory=%d": s.limits.MemoryBytes, "--max-output=%d": s.limits.OutputBytes,
	} {
		if value != 0 {
			args = append(args, fmt.Sprintf(format, value))
		}
	}
	for _, host := range s.hosts {
		args = append(args, "--allow-host", host)
	}
	return args
}

func (s script) push(name string) request {
	spec := api.ScriptSpec{Language: s.language, Source: s.source, Limits: s.limits, AllowHosts: s.hosts}
	if s.language == api.Wasm {
		spec.Source = base64.StdEncoding.EncodeToString([]byte(s.source))
	}
	return call("PUT /v1/scripts/"+name, encode(spec))
}

// push returns the script's new name.
func (c tenant) push(t *testing.T, s script) string {
	t.Helper()
	name := newName("script")
	c.answers(t, http.StatusOK, s.push(name))
	return name
}

// job is a script, its items' data and their context.
type job struct {
	script
	data    []string
	context string
}

func (j job) items() (items []string) {
	context := ""
	if j.context != "" {
		context = `,"context":` + j.context
	}
	for _, data := range j.data {
		items = append(items, `{"data":`+data+context+`}`)
	}
	return items
}

// A way is one of the interfaces through which users run a job.
type way struct {
	name string
	run  func(t *testing.T, c tenant, j job) []api.Outcome
}

var (
	byRun = way{"run", func(t *testing.T, c tenant, j job) []api.Outcome {
		return c.pipe(t, j, append([]string{"run", "--jobs", "2"}, j.arguments(t)...)...)
	}}
	bySubmit = way{"submit", func(t *testing.T, c tenant, j job) []api.Outcome {
		return c.pipe(t, j, "submit", "--wait", c.push(t, j.script))
	}}
	byBatch = way{"batch", func(t *testing.T, c tenant, j job) []api.Outcome {
		return c.await(t, batchOf(c.push(t, j.script), j.items()...))
	}}
	byNDJSON = way{"ndjson", func(t *testing.T, c tenant, j job) []api.Outcome {
		return c.await(t, call(submitRoute(c.push(t, j.script)), strings.Join(j.items(), "\r\n")).ndjson())
	}}
	bySingleRuns = way{"single", func(t *testing.T, c tenant, j job) (outcomes []api.Outcome) {
		route := "POST /v1/scripts/" + c.push(t, j.script) + "/run"
		for _, item := range j.items() {
			outcomes = append(outcomes, decode[api.Outcome](t, c.answers(t, http.StatusOK, call(route, item))))
		}
		return outcomes
	}}

	// bothWays are enough for the limits that the sandbox keeps.
	bothWays = []way{byRun, byBatch}
	allWays  = []way{byRun, bySubmit, byBatch, byNDJSON, bySingleRuns}
)

func submitRoute(script string) string { return "POST /v1/batches?wait=true&script=" + script }

func batchOf(script string, items ...string) request {
	return call(submitRoute(script), `{"items":[`+strings.Join(items, ",")+`]}`)
}

func (c tenant) await(t *testing.T, r request) []api.Outcome {
	t.Helper()
	return decode[struct{ Results []api.Outcome }](t, c.answers(t, http.StatusOK, r)).Results
}

func (s shell) pipe(t *testing.T, j job, args ...string) []api.Outcome {
	t.Helper()
	if j.context != "" {
		args = append(args, "--context", save(t, "context.json", j.context))
	}
	s.stdin = strings.NewReader(strings.Join(j.data, "\r\n"))
	return s.petri(t, args...).outcomes(t)
}

func (r result) outcomes(t *testing.T) (outcomes []api.Outcome) {
	t.Helper()
	require.Contains(t, []int{0, 1}, r.status, "%.2000s", r.stderr)
	for line := range strings.Lines(r.stdout) {
		outcomes = append(outcomes, decode[api.Outcome](t, line))
	}
	return outcomes
}

// A want checks an item's outcome.
type want func(t *testing.T, got api.Outcome)

func gives(output string) want {
	return func(t *testing.T, got api.Outcome) {
		t.Helper()
		require.Nil(t, got.Error)
		require.True(t, output == string(got.Output), "want %d bytes, %.80s\ngot %d bytes, %.80s", len(output), output, len(got.Output), got.Output)
	}
}

// fails takes the message as a regular expression, as do rejects and refuses.
func fails(code api.Code, message string) want {
	return func(t *testing.T, got api.Outcome) {
		t.Helper()
		require.NotNil(t, got.Error, "the item gave %.80s", got.Output)
		assert.Equal(t, code, got.Error.Code, got.Error.Message)
		assert.Regexp(t, message, got.Error.Message)
	}
}

// row is an item, or its data, and what must come of it.
type row struct {
	name, input string
	want        want
}

func inputs(rows []row) (all []string) {
	for _, r := range rows {
		all = append(all, r.input)
	}
	return all
}

func checkRows(t *testing.T, rows []row, outcomes []api.Outcome) {
	t.Helper()
	require.Equal(t, len(rows), len(outcomes), "outcomes")
	for i, r := range rows {
		t.Run(r.name, func(t *testing.T) { r.want(t, outcomes[i]) })
	}
}

// runRows runs the rows as one batch in each way, so each is the others' neighbour.
func (c tenant) runRows(t *testing.T, ways []way, j job, rows ...row) {
	t.Helper()
	j.data = inputs(rows)
	for _, w := range ways {
		t.Run(w.name, func(t *testing.T) { checkRows(t, rows, w.run(t, c, j)) })
	}
}
