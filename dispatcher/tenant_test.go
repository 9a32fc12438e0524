package dispatcher_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/test/stack"
)

func replayAll(c *stack.Caller, batch, options string) []api.Envelope {
	return stack.Decode[api.Batch](c.Call("POST /v1/batches/"+batch+"/replay?wait=true", options), http.StatusOK).Results
}

func outputs(envelopes []api.Envelope) (texts []string) {
	for _, e := range envelopes {
		if e.Error != nil {
			texts = append(texts, e.Error.Message)
		} else {
			texts = append(texts, string(e.Output))
		}
	}
	return texts
}

func TestAQuotaStopsNewAndQueuedWork(t *testing.T) {
	s, c := stack.Start(t)
	c.Push("echo", stack.Echo())
	c.Tenant.MonthlyCodeMS = 100
	require.NoError(t, s.Store.UpdateTenant(t.Context(), c.Tenant.Tenant))

	batch := c.SubmitAndWait(slices.Repeat([]api.Item{stack.Spin(60)}, 500)...)
	codes := stack.Codes(batch.Results)
	assert.Equal(t, api.CodeTimeout, codes[0])
	assert.Equal(t, api.CodeQuotaExceeded, codes[499])
	c.RequireBilled(batch.Results)
	assert.Equal(t, stack.Get[api.Usage](c, "/v1/usage").CodeMS, stack.Get[api.Account](c, "/v1/account").MonthCodeMS)
	refusal := stack.Decode[api.Problem](c.Call("POST /v1/scripts/echo/run", `{"data": 1}`), http.StatusPaymentRequired)
	assert.Equal(t, api.CodeQuotaExceeded, refusal.Code)

	other := c.Dispatcher.Caller(s.Tenant("other"))
	other.Push("echo", stack.Echo())
	assert.True(t, other.Run(stack.Item("1")).Success)

	s.Exec(`update backlogs set month = month - interval '1 month'`)
	result := c.Run(stack.Item("1"))
	assert.True(t, result.Success)
	assert.Equal(t, result.CodeMS, stack.Get[api.Account](c, "/v1/account").MonthCodeMS)
}

func TestAnArchivedScriptTakesOnlyReplays(t *testing.T) {
	_, c := stack.Start(t)
	c.Push("echo", stack.Echo())
	old := c.SubmitAndWait(stack.Item(`"fail"`))
	c.Push("echo", stack.Rule(`"mended"`))
	assert.True(t, stack.Decode[api.Script](c.Call("POST /v1/scripts/echo/archive", nil), http.StatusOK).Archived)
	assert.Empty(t, stack.Get[api.ScriptList](c, "/v1/scripts").Scripts)

	refused := c.SubmitAndWait(stack.Item("1"), api.Item{Script: "echo", Version: 1, Data: []byte("1")})
	archived := slices.Repeat([]string{`the script "echo" is archived`}, 2)
	assert.Equal(t, archived, outputs(refused.Results))
	assert.Equal(t, archived, outputs(replayAll(c, refused.ID, "")))
	assert.Equal(t, outputs(old.Results), outputs(replayAll(c, old.ID, "")))
	assert.Equal(t, []string{`"mended"`}, outputs(replayAll(c, old.ID, `{"latest": true}`)))

	assert.False(t, c.Push("echo", stack.Rule(`"mended"`)).Archived)
	assert.Equal(t, []string{`"mended"`, "1"}, outputs(replayAll(c, refused.ID, "")))
}

func TestReleasesPinVersions(t *testing.T) {
	_, c := stack.Start(t)
	release := func(name, scripts string) int {
		return c.Call("PUT /v1/releases/"+name, `{"scripts": `+scripts+`}`).Status
	}
	for version := 1; version <= 3; version++ {
		c.Push("n", stack.Rule(fmt.Sprint(version)))
	}
	c.Push("other", stack.Rule("0"))
	assert.Equal(t, []int{200, 200, 200, 409, 422, 422, 422, 400}, []int{
		release("one", `{"n": 1}`), release("two", `{"n": 2}`), release("one", `{"n": 1}`), release("one", `{"n": 2}`),
		release("bad", `{"n": 4}`), release("bad", `{"n": 0}`), release("bad", `{"\u0000": 1}`), release("bad", `{}`),
	})

	item := func(script, release string, version int) api.Item {
		return api.Item{Script: script, Release: release, Version: version, Data: []byte("0")}
	}
	batch := c.SubmitAndWait(item("n", "one", 0), item("n", "two", 0), item("n", "", 0), item("n", "later", 0), item("other", "one", 0), item("n", "one", 1))
	failures := []string{`there is no release named "later"`, `the release "one" has no script named "other"`, "an item has either a version or a release"}
	assert.Equal(t, append([]string{"1", "2", "3"}, failures...), outputs(batch.Results))
	assert.Equal(t, failures, outputs(replayAll(c, batch.ID, "")), "a missing release must not come to mean the latest")
	release("later", `{"n": 2}`)
	assert.Equal(t, "2", outputs(replayAll(c, batch.ID, ""))[0])
}

func TestWorkbookContext(t *testing.T) {
	_, c := stack.Start(t)
	c.Push("show", stack.Rule(`[{"var": ""}, {"ctx": ""}]`))
	const measured = `{"name": "Scan", "kind": "protocol", "output": "first", "device_outputs": {"a": "first", "7": "second"}}`
	for members, want := range map[string]string{
		`"upstream": [{"name": " Leaf  Colour? ", "kind": "question", "answer": "green", "id": 1}]`:                    `[{},{"leaf_colour":{"answer":"green"}}]`,
		`"upstream": [{"name": "2 µl", "kind": "macro", "output": 1}, {"name": "?", "kind": "question", "answer": 0}]`: `[1,{"question_2_l":1,"question_":{"answer":0}}]`,
		`"data": null, "upstream": [{"name": "a__b", "kind": "command", "output": 12345678901234567890}]`:              `[null,{"a__b":12345678901234567890}]`,
		`"upstream": [{"name": "a", "kind": "macro", "output": 1}, {"name": "A", "kind": "macro"}]`:                    `[1,{"a":1}]`,
		`"upstream": [` + measured + `]`:                        `["first",{"scan":"first"}]`,
		`"upstream": [` + measured + `], "device": {"id": 7}`:   `["second",{"scan":"second","$device":{"id":7}}]`,
		`"upstream": [` + measured + `], "device": "a"`:         `["first",{"scan":"first","$device":"a"}]`,
		`"upstream": [` + measured + `], "device": {"id": "c"}`: `[{},{"$device":{"id":"c"}}]`,
		`"upstream": [` + measured + `], "device": {}`:          `[{},{"$device":{}}]`,
		`"upstream": [{"name": "a", "kind": "question"}]`:       "data is missing",
		`"upstream": [` + measured + `], "context": {}`:         "an item has either context, or upstream and device",
		`"upstream": [` + measured + `, {"name": 1}]`:           "upstream[1]: name must be a string",
		`"upstream": [{"name": "a", "kind": "note"}]`:           `upstream[0] has the kind "note"; it must be question, protocol, command or macro`,
		`"upstream": [` + strings.Repeat("{},", 10_000) + `{}]`: "upstream has over 10000 cells",
	} {
		result := stack.Decode[api.RunResult](c.Call("POST /v1/scripts/show/run", "{"+members+"}"), http.StatusOK)
		assert.Equal(t, want, outputs([]api.Envelope{result.Envelope})[0], "%.200s", members)
		assert.Empty(t, result.Warnings)
	}

	clash := c.Run(api.Item{Script: "show", Upstream: []api.Cell{
		{Name: "Leaf area", Kind: api.CellMacro, Output: []byte("1")}, {Name: "leaf-area", Kind: api.CellMacro, Output: []byte("2")},
	}})
	assert.JSONEq(t, `[2, {"leaf_area": 2}]`, string(clash.Output))
	assert.Equal(t, []string{`2 upstream cells have the name "leaf_area"; ctx holds the nearest`}, clash.Warnings)
}
