package dispatcher_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/test/stack"
)

func ruleName(n int) string { return fmt.Sprint("rule", n) }

// pushRules stores rules that each put their own number beside the data.
func pushRules(c *stack.Caller, count int) {
	for n := range count {
		c.Push(ruleName(n), stack.Rule(fmt.Sprintf(`[%d, {"var": ""}]`, n)))
	}
}

func TestItemsThatShareATaskKeepTheirOwnScriptLimitsAndCharge(t *testing.T) {
	const rules = 60
	_, c := stack.Start(t)
	pushRules(c, rules)
	c.Push("echo", stack.Echo())
	terse := stack.Rule(`"too long"`)
	terse.Limits.OutputBytes = 5
	c.Push("terse", terse)

	random := rand.New(rand.NewPCG(9, 9))
	var items []api.Item
	var want []string
	for i := range 600 {
		n := random.IntN(rules)
		item, outcome := api.Item{Script: ruleName(n), Data: fmt.Append(nil, i)}, fmt.Sprintf("[%d,%d]", n, i)
		switch {
		case i%300 == 1: // outlasts its slice, so that the parts behind it are shed
			item, outcome = stack.Spin(200), string(api.CodeTimeout)
		case i%50 == 7:
			item.Script, outcome = "terse", string(api.CodeOutputLimit)
		case i%50 == 8:
			item.Script, outcome = "absent", string(api.CodeScriptNotFound)
		}
		items, want = append(items, item), append(want, outcome)
	}

	results := c.SubmitAndWait(items...).Results
	var got []string
	byScript := map[string]int64{}
	for i, e := range results {
		require.Equal(t, items[i].Script, e.Script)
		byScript[e.Script] += wire.Microseconds(e.CodeMS)
		if got = append(got, string(e.Output)); e.Error != nil {
			got[i] = string(e.Error.Code)
		}
	}
	require.Empty(t, cmp.Diff(want, got))
	c.RequireBilled(results)
	for _, day := range stack.Get[api.Usage](c, "/v1/usage").Days {
		assert.Equal(t, byScript[day.Script], wire.Microseconds(day.CodeMS), day.Script)
	}
	assert.EqualValues(t, 12, stack.Get[api.FailureList](c, "/v1/failures?script=terse").Total)
}

func TestATaskOfManyScriptsEndsPartWayAndIsCancelledWhole(t *testing.T) {
	const rules = 40
	_, c, fake := startWithFake(t)
	pushRules(c, rules)
	var items []api.Item
	for i := range 2 * rules {
		items = append(items, api.Item{Script: ruleName(i % rules), Data: fmt.Append(nil, i)})
	}
	batch := c.Submit(items...)
	task, inputs := fake.pull()
	require.Len(t, task.Parts, rules/8)
	assert.Empty(t, fake.ask(wire.SubjectSource, slices.Concat(task.ID[:], []byte("the key of no part"))))
	fake.report(echoed(task, inputs[:3]))
	c.Call("POST /v1/batches/"+batch.ID+"/cancel", nil)

	want := slices.Repeat([]api.Code{api.CodeCancelled}, len(items))
	for _, in := range inputs[:3] {
		want[in.Index] = "ok"
	}
	results := c.Results(batch.ID, "follow=true")
	assert.Equal(t, want, stack.Codes(results))
	c.RequireBilled(results)
}

func TestScriptsThatShareATaskFetchByTheirOwnLists(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	s, c := stack.Start(t)
	c.Tenant.AllowHosts = []string{server.Listener.Addr().String()}
	require.NoError(t, s.Store.UpdateTenant(t.Context(), c.Tenant.Tenant))
	var items []api.Item
	for n := range 24 {
		spec := api.ScriptSpec{Language: api.JavaScript, Source: "return (await fetch(json)).status"}
		if n%2 == 0 {
			spec.AllowHosts = c.Tenant.AllowHosts
		}
		items = append(items, api.Item{Script: c.Push(fmt.Sprint("caller", n), spec).Name, Data: api.AppendString(nil, server.URL)})
	}
	assert.Equal(t, slices.Repeat([]api.Code{"ok", api.CodeScriptError}, 12), stack.Codes(c.SubmitAndWait(items...).Results))
	entries := stack.Get[api.AuditList](c, "/v1/audit").Entries
	require.Len(t, entries, len(items))
	for _, entry := range entries {
		assert.Equal(t, items[entry.Index].Script, entry.Script)
		assert.Equal(t, entry.Index%2 == 0, entry.Allowed)
	}
}
