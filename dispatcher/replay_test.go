package dispatcher_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/dispatcher"
	"github.com/petri-run/petri/store"
	"github.com/petri-run/petri/test/stack"
)

func replay(c *stack.Caller, path string, request api.ReplayRequest) api.Batch {
	request.Wait = true
	return stack.Decode[api.Batch](c.Call("POST "+path, request), http.StatusOK)
}

func openFailures(c *stack.Caller, query string) api.FailureList {
	return stack.Get[api.FailureList](c, "/v1/failures?"+query)
}

func TestAReplayMendsFailuresAndLeavesTheOriginals(t *testing.T) {
	_, c := start(t)
	original := c.SubmitAndWait(
		stack.Item("0"), api.Item{ID: []byte(`"b"`), Script: "echo", Data: []byte(`"fail"`)},
		api.Item{Script: "later", Data: []byte("2")}, stack.Item(`"fail"`), api.Item{Script: "echo"},
	)
	path := "/v1/batches/" + original.ID + "/replay"
	failures := openFailures(c, "")
	require.EqualValues(t, 4, failures.Total)
	top := failures.Failures[0]
	assert.Equal(t, []any{"echo", 1, api.CodeScriptError, int64(2), original.ID, int64(1)}, []any{top.Script, top.Version, top.Code, top.Count, top.Batch, top.Index})
	assert.EqualValues(t, 2, openFailures(c, "message="+url.QueryEscape(top.Message)).Total)

	c.Push("echo", stack.Rule(`{"var": ""}`))
	c.Push("later", stack.Rule(`{"var": ""}`))
	same := replay(c, path, api.ReplayRequest{})
	assert.Equal(t, []api.Code{api.CodeScriptError, "ok", api.CodeScriptError, api.CodeInvalidInput}, stack.Codes(same.Results))
	assert.EqualValues(t, 3, openFailures(c, "").Total, "an item that fails again counts once")
	assert.EqualValues(t, 3, openFailures(c, "batch="+same.ID).Total)

	fixed := replay(c, "/v1/batches/"+same.ID+"/replay", api.ReplayRequest{Latest: true, FailureFilter: api.FailureFilter{Codes: []api.Code{api.CodeScriptError}}})
	require.Equal(t, []api.Code{"ok", "ok"}, stack.Codes(fixed.Results))
	first := fixed.Results[0]
	assert.Equal(t, []any{int64(0), `"b"`, 2, original.ID, int64(1)}, []any{first.Index, string(first.ID), first.Version, first.OriginalBatch, *first.OriginalIndex})
	assert.EqualValues(t, 1, openFailures(c, "batch="+original.ID).Total)
	assert.EqualValues(t, 1, openFailures(c, "batch="+same.ID).Total)
	assert.Equal(t, original.Results, c.Results(original.ID, ""))

	nothing := replay(c, path, api.ReplayRequest{FailureFilter: api.FailureFilter{Script: "later"}})
	assert.Equal(t, []any{api.StateDone, []api.Envelope{}}, []any{nothing.State, nothing.Results})
}

func TestAReplayAcrossBatchesSelectsByScriptCodeAndTime(t *testing.T) {
	_, c := start(t)
	// Each message differs, so the failures fill several pages and blocks.
	c.Push("throw", stack.Rule(`{"throw": {"cat": ["no. ", {"var": ""}]}}`))
	many := stack.Numbers(3*store.BlockItems + 7)
	for i := range many {
		many[i].Script = "throw"
	}
	first := c.SubmitAndWait(many...)
	between := time.Now()
	second := c.SubmitAndWait(many[5], stack.Item(`"fail"`), stack.Spin(1))
	assert.EqualValues(t, 3, openFailures(c, "from="+url.QueryEscape(between.Format(time.RFC3339Nano))).Total)
	assert.EqualValues(t, len(many), openFailures(c, "to="+url.QueryEscape(between.Format(time.RFC3339Nano))).Total)
	assert.EqualValues(t, 1, openFailures(c, "code=timeout&code=cancelled").Total)

	c.Push("throw", stack.Rule(`{"var": ""}`))
	results := replay(c, "/v1/replays", api.ReplayRequest{Latest: true, FailureFilter: api.FailureFilter{Script: "throw"}}).Results
	require.Len(t, results, len(many)+1)
	for i, e := range results[:len(many)] {
		require.Equal(t, []any{first.ID, int64(i), fmt.Sprint(i)}, []any{e.OriginalBatch, *e.OriginalIndex, string(e.Output)})
	}
	assert.Equal(t, second.ID, results[len(many)].OriginalBatch)
	assert.EqualValues(t, 2, openFailures(c, "").Total)
}

func TestAReplayedItemHasItsOriginalClockAndSeed(t *testing.T) {
	t.Parallel()
	s, c, fake := startWithFake(t)
	now := time.Date(2020, 2, 29, 12, 0, 0, 123, time.UTC)
	items := []api.Item{stack.Item("0"), {Script: "echo", Data: []byte(`{"a": 1}`), Context: []byte(`{"b": 2}`), TimeoutMS: 7}}
	batch := stack.Decode[api.Batch](c.Call("POST /v1/batches", api.BatchRequest{Items: items, BatchOptions: api.BatchOptions{Now: now}}), http.StatusAccepted)
	task, inputs := fake.pull()
	require.Equal(t, now, inputs[1].Now)
	fake.report(&wire.Report{Task: task.ID, Outcomes: []api.Outcome{{Output: []byte("0")}, {Error: api.Errorf(api.CodeScriptError, "no \x00")}}})
	s.Await("the batch", func() bool { return stack.Get[api.Batch](c, "/v1/batches/"+batch.ID).State.Final() })

	require.Equal(t, http.StatusAccepted, c.Call("POST /v1/batches/"+batch.ID+"/replay", nil).Status)
	_, replayed := fake.pull()
	assert.Equal(t, inputs[1:], replayed)
}

func TestRetentionDeletesFinishedBatchesAndKeepsUsage(t *testing.T) {
	s, c := start(t)
	envelopes := c.SubmitAndWait(stack.Item("0"), stack.Item(`"fail"`)).Results
	envelopes = append(envelopes, replay(c, "/v1/replays", api.ReplayRequest{}).Results...)
	unfinished := c.Submit(stack.Spin(0))

	s.Dispatcher(dispatcher.Config{Retention: time.Microsecond})
	s.Await("the deletion", func() bool { return count(t, s, "batches") == 1 })
	assert.Equal(t, unfinished.ID, stack.Get[api.BatchList](c, "/v1/batches").Batches[0].ID)
	assert.Equal(t, []int{1, 0, 0}, []int{count(t, s, "chunks"), count(t, s, "results"), count(t, s, "failures")})
	c.RequireBilled(envelopes)
}
