package dispatcher_test

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
	"github.com/petri-run/petri/test/stack"
)

func TestMain(m *testing.M) { stack.Main(m) }

var ndjson = []string{"Content-Type", "application/x-ndjson"}

func start(t testing.TB) (*stack.Stack, *stack.Caller) {
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	s, c := stack.Start(t)
	c.Push("echo", stack.Echo())
	return s, c
}

func count(t *testing.T, s *stack.Stack, rows string) (n int) {
	conn, err := pgx.Connect(t.Context(), s.DatabaseURL)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	require.NoError(t, conn.QueryRow(t.Context(), "select count(*) from "+rows).Scan(&n))
	return n
}

func TestOneFailureNeverSinksABatch(t *testing.T) {
	_, c := start(t)
	c.Push("double", stack.Rule(`{"*": [2, {"var": ""}]}`))
	batch := c.SubmitAndWait(
		api.Item{ID: []byte(`"a"`), Script: "double", Data: []byte(`21`)},
		stack.Item(`"fail"`),
		api.Item{ID: []byte(`"a"`), Script: "absent", Data: []byte(`1`)},
		api.Item{Script: "double", Version: 2, Data: []byte(`1`)},
		api.Item{Script: "echo"},
		stack.Spin(10),
		api.Item{ID: []byte(`12345678901234567890`), Script: "echo", Data: []byte(`"nul \u0000 kept"`)},
	)
	require.Equal(t, []api.Code{
		"ok", api.CodeScriptError, api.CodeScriptNotFound, api.CodeScriptNotFound, api.CodeInvalidInput, api.CodeTimeout, "ok",
	}, stack.Codes(batch.Results))
	assert.Equal(t, "42", string(batch.Results[0].Output))
	assert.Equal(t, `"a"`, string(batch.Results[2].ID))
	assert.Equal(t, `12345678901234567890`, string(batch.Results[6].ID))
	assert.Equal(t, `"nul \u0000 kept"`, string(batch.Results[6].Output))

	assert.Equal(t, []any{api.StateDone, int64(7), int64(2), int64(5)}, []any{batch.State, batch.Total, batch.Succeeded, batch.Failed})
	require.Len(t, batch.Scripts, 2)
	assert.Equal(t, stack.Get[api.Script](c, "/v1/scripts/double").Digest, batch.Scripts[0].Digest)
	require.Len(t, batch.Runtimes, 1)
	assert.Contains(t, batch.Runtimes[0], "jsonlogic")
	c.RequireBilled(batch.Results)
}

func TestResultsKeepTheirOrderAcrossScriptsAndChunks(t *testing.T) {
	_, c := start(t)
	for i := range 5 {
		c.Push(fmt.Sprint("echo", i), stack.Echo())
	}
	const total = 2*store.Span + 100
	random := rand.New(rand.NewPCG(1, 2))
	var body strings.Builder
	var failed []int64
	for i := range total {
		script, data := random.IntN(1+random.IntN(6)), strconv.Itoa(i) // echo5 does not exist
		if random.IntN(50) == 0 {
			data = `"fail"`
		}
		if script == 5 || data == `"fail"` {
			failed = append(failed, int64(i))
		}
		fmt.Fprintf(&body, `{"id":%d,"script":"echo%d","data":%s,"context":{"pad":"%s"}}`+"\n", i, script, data, strings.Repeat("x", random.IntN(800)))
	}
	batch := stack.Decode[api.Batch](c.Call("POST /v1/batches", body.String(), ndjson...), http.StatusAccepted)
	late := c.Results(batch.ID, "follow=true&from=9000&limit=3")
	all := c.Results(batch.ID, "follow=true")

	require.Len(t, all, total)
	for i, e := range all {
		require.Equal(t, []any{int64(i), strconv.Itoa(i)}, []any{e.Index, string(e.ID)})
		require.True(t, !e.Success || string(e.Output) == strconv.Itoa(i))
	}
	assert.Equal(t, all[9000:9003], late)
	assert.Equal(t, all, c.Results(batch.ID, ""))
	for range 20 {
		from := random.IntN(total - 10)
		require.Equal(t, all[from:from+10], c.Results(batch.ID, fmt.Sprintf("from=%d&limit=10", from)))
		item := stack.Get[api.StoredItem](c, fmt.Sprintf("/v1/batches/%s/items/%d", batch.ID, from))
		require.Equal(t, []any{all[from], all[from].ID, all[from].Script}, []any{*item.Result, item.ID, item.Script})
	}
	var listed []int64
	for _, e := range c.Results(batch.ID, "failed=true") {
		listed = append(listed, e.Index)
	}
	assert.Equal(t, failed, listed)
	c.RequireBilled(all)
}

func TestValuesUpToTheLimitsPassThroughDefaultNATS(t *testing.T) {
	_, c := start(t)
	text := func(size int) api.Item { return stack.Item(`"` + strings.Repeat("é", size/2-1) + `"`) }
	items := []api.Item{text(10), text(api.MaxItemBytes), text(1 << 20), text(1<<20 - 8<<10), text(api.MaxItemBytes + 2), text(400 << 10), text(400 << 10)}
	results := c.SubmitAndWait(items...).Results
	require.Equal(t, []api.Code{"ok", "ok", "ok", "ok", api.CodeInvalidInput, "ok", "ok"}, stack.Codes(results))
	for i, e := range results {
		assert.True(t, !e.Success || string(e.Output) == string(items[i].Data), "item %d", i)
	}
	assert.Len(t, c.Run(items[1]).Output, api.MaxItemBytes)

	long := `"` + strings.Repeat("s", 1<<20-2) + `"`
	c.Push("long", stack.Rule(long))
	assert.Len(t, c.Run(api.Item{Script: "long", Data: []byte("0")}).Output, len(long))
}

func TestLargeInterleavedResultsAreMergedWithinTheMemoryBound(t *testing.T) {
	_, c := start(t)
	// Every script's row of results holds a small envelope, then a large one.
	const scripts = 6
	items := make([]api.Item, 2*scripts)
	for i := range scripts {
		name := fmt.Sprint("grow", i)
		c.Push(name, stack.Rule(`{"reduce": [{"var": ""}, {"cat": [{"var": "accumulator"}, {"var": "accumulator"}]}, "`+strconv.Itoa(i)+`"]}`))
		items[i] = api.Item{Script: name, Data: []byte(`[]`)}
		items[scripts+i] = api.Item{Script: name, Data: []byte(`[` + strings.Repeat("0,", 22) + `0]`)}
	}
	for i, e := range c.SubmitAndWait(items...).Results {
		want := `"` + strings.Repeat(strconv.Itoa(i%scripts), 1<<(23*(i/scripts))) + `"`
		require.True(t, want == string(e.Output), "item %d: %v", i, e.Error)
	}
}

func TestASubmitThatBreaksOffLeavesNothing(t *testing.T) {
	s, c := start(t)
	body, upload := io.Pipe()
	ctx, hangUp := context.WithCancel(t.Context())
	var request sync.WaitGroup
	request.Go(func() {
		_, err := c.Open(ctx, "POST /v1/batches", body, ndjson...) //nolint:bodyclose // there is no response
		assert.Error(t, err)
	})
	_, err := io.WriteString(upload, strings.Repeat(`{"script":"echo","data":"`+strings.Repeat("x", 1000)+"\"}\n", 6000))
	require.NoError(t, err)
	s.Await("part of it to be stored", func() bool { return count(t, s, "chunks") > 0 })
	assert.Empty(t, stack.Get[api.BatchList](c, "/v1/batches").Batches)

	hangUp()
	upload.CloseWithError(io.ErrUnexpectedEOF)
	request.Wait()
	s.Await("that part to be dropped", func() bool { return count(t, s, "chunks")+count(t, s, "uploads") == 0 })
	assert.Zero(t, count(t, s, "batches")+count(t, s, "tasks"))
}

func TestAnIdempotencyKeyMakesOneBatch(t *testing.T) {
	s, c := start(t)
	key := []string{"Idempotency-Key", "nightly-7"}
	request := api.BatchRequest{Items: stack.Numbers(600)}
	batches := make([]api.Batch, 8)
	var racers sync.WaitGroup
	for i := range batches {
		racers.Go(func() {
			batches[i] = stack.Decode[api.Batch](c.Call("POST /v1/batches", request, key...), http.StatusAccepted)
		})
	}
	racers.Wait()
	for _, batch := range batches {
		require.Equal(t, batches[0].ID, batch.ID)
	}
	envelopes := c.RequireNumbers(batches[0])
	assert.Equal(t, http.StatusConflict, c.Call("POST /v1/batches", api.BatchRequest{Items: stack.Numbers(1)}, key...).Status)

	run := func() api.RunResult {
		return stack.Decode[api.RunResult](c.Call("POST /v1/scripts/echo/run", `{"data": 1}`, "Idempotency-Key", "cell-1"), http.StatusOK)
	}
	first := run()
	assert.Equal(t, first, run())
	c.RequireBilled(append(envelopes, first.Envelope))

	other := c.Dispatcher.Caller(s.Tenant("other"))
	assert.NotEqual(t, batches[0].ID, stack.Decode[api.Batch](other.Call("POST /v1/batches", request, key...), http.StatusAccepted).ID)
}

func TestAFullBacklogIsA429ForThatLaneAlone(t *testing.T) {
	s, c := start(t)
	c.Tenant.MaxBacklog = 3
	require.NoError(t, s.Store.UpdateTenant(t.Context(), c.Tenant.Tenant))
	request, key := api.BatchRequest{Items: []api.Item{stack.Spin(0), stack.Spin(0)}}, []string{"Idempotency-Key", "k"}
	held := stack.Decode[api.Batch](c.Call("POST /v1/batches", request, key...), http.StatusAccepted)

	refused := c.Call("POST /v1/batches", request)
	assert.Equal(t, http.StatusTooManyRequests, refused.Status)
	assert.NotEmpty(t, refused.Header.Get("Retry-After"))
	assert.EqualValues(t, 1, c.Dispatcher.Metric("petri_throttles_total"))
	assert.Equal(t, held.ID, stack.Decode[api.Batch](c.Call("POST /v1/batches", request, key...), http.StatusAccepted).ID)
	assert.True(t, c.Run(stack.Item("1")).Success)
	s.Await("the gauge", func() bool { return c.Dispatcher.Metric("petri_backlog_items") == 2 })

	c.Call("POST /v1/batches/"+held.ID+"/cancel", nil)
	c.RequireNumbers(c.Submit(stack.Numbers(10)...))
	s.Await("the gauge", func() bool { return c.Dispatcher.Metric("petri_backlog_items") == 0 })
}

func TestCeilingsBoundNewAndOldScripts(t *testing.T) {
	s, c := start(t)
	c.Tenant.Ceilings.TimeoutMS, c.Tenant.Ceilings.OutputBytes = 20, 8
	require.NoError(t, s.Store.UpdateTenant(t.Context(), c.Tenant.Tenant))
	problem := stack.Decode[api.Problem](c.Call("PUT /v1/scripts/new", stack.Echo()), http.StatusUnprocessableEntity)
	assert.Equal(t, "limits: timeout_ms is 60000; this tenant's ceiling is 20", problem.Detail)
	results := c.SubmitAndWait(stack.Spin(0), stack.Item(`"over eight bytes"`), stack.Item("1")).Results
	assert.Equal(t, []api.Code{api.CodeTimeout, api.CodeOutputLimit, "ok"}, stack.Codes(results))
}
