package executor_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/dispatcher"
	"github.com/petri-run/petri/executor"
	"github.com/petri-run/petri/test/stack"
)

// fetching is a stack with one slot, and a script whose host is a server of the test's own.
type fetching struct {
	*stack.Stack
	c        *stack.Caller
	executor *stack.Process
	url      string
}

func startFetching(t *testing.T, source string, serve http.HandlerFunc) fetching {
	server := httptest.NewServer(serve)
	t.Cleanup(server.Close)
	f := fetching{Stack: stack.New(t, stack.Options{}), url: server.URL}
	d := f.Dispatcher(dispatcher.Config{})
	f.executor = f.Executor(executor.Config{Slots: 1, MemoryBytes: 6 << 30})
	d.AwaitExecutors(1)
	f.c = d.Caller(f.Tenant("default"))
	f.c.Tenant.AllowHosts = []string{server.Listener.Addr().String()}
	require.NoError(t, f.Store.UpdateTenant(t.Context(), f.c.Tenant.Tenant))
	f.c.Push("fetch", api.ScriptSpec{Language: api.JavaScript, Source: source, AllowHosts: f.c.Tenant.AllowHosts, Limits: api.Limits{TimeoutMS: api.MaxTimeoutMS}})
	return f
}

func (f fetching) item() api.Item {
	return api.Item{Script: "fetch", Data: api.AppendString(nil, f.url)}
}

const fetchText = `return (await fetch(json)).text()`

func TestWaitingOnTheNetworkHoldsNoSlotAndIsNotBilled(t *testing.T) {
	var waiting atomic.Int64
	answer := make(chan struct{})
	f := startFetching(t, fetchText, func(_ http.ResponseWriter, r *http.Request) {
		waiting.Add(1)
		select {
		case <-answer:
		case <-r.Context().Done():
		}
	})
	batch := f.c.Submit(slices.Repeat([]api.Item{f.item()}, 40)...)
	f.Await("many requests at once from one slot", func() bool { return waiting.Load() >= 10 })
	began := time.Now()

	other := f.c.Dispatcher.Caller(f.Tenant("other"))
	other.Push("echo", api.ScriptSpec{Language: api.JavaScript, Source: "return json"})
	other.RequireNumbers(other.Submit(stack.Numbers(100)...))
	assert.Less(t, waiting.Load(), int64(40), "one tenant's waits must leave memory for others")
	time.Sleep(200 * time.Millisecond)
	waited := time.Since(began)
	close(answer)

	results := f.c.Results(batch.ID, "follow=true")
	assert.Equal(t, slices.Repeat([]api.Code{"ok"}, 40), stack.Codes(results))
	assert.Less(t, results[0].CodeMS, float64(waited.Milliseconds())/2)
	f.c.RequireBilled(results)
	assert.EqualValues(t, 40, f.c.Dispatcher.Metric("petri_fetches_total"))
}

func TestAnItemThatRunsAgainInAChildSendsTheSameKey(t *testing.T) {
	keys := make(chan string, 8)
	var calls atomic.Int64
	f := startFetching(t, fetchText, func(w http.ResponseWriter, r *http.Request) {
		if keys <- r.Header.Get("Idempotency-Key"); calls.Add(1) > 1 {
			fmt.Fprint(w, "again")
		}
		if calls.Load() == 1 {
			<-r.Context().Done()
		}
	})
	batch := f.c.Submit(f.item())
	first := <-keys
	entries := stack.Get[api.AuditList](f.c, "/v1/audit").Entries
	require.Len(t, entries, 1, "the audit comes before the request")
	assert.Zero(t, entries[0].Status)

	f.executor.Link.Close() // as if it had been killed
	second := f.Executor(executor.Config{})
	assert.Equal(t, `"again"`, string(f.c.Results(batch.ID, "follow=true")[0].Output))
	assert.EqualValues(t, 1, second.Metric("petri_executor_isolated_tasks_total"))
	assert.Equal(t, first, <-keys)
	f.c.Run(f.item())
	assert.NotEqual(t, first, <-keys)
}

func TestFetchCarriesLargeBodiesAndKeepsItsLimits(t *testing.T) {
	var calls atomic.Int64
	f := startFetching(t, `
		if (ctx.stall) await fetch(json + "/stall").catch(() => {});
		let sent = 0;
		for (let i = 0; i < ctx.times; i++) {
			await fetch(json, {method: "PUT", body: new Uint8Array(ctx.bytes)}).then(async r => sent += (await r.bytes()).length, () => {});
		}
		return sent`, func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1); r.URL.Path == "/stall" {
			<-r.Context().Done()
		}
		body, _ := io.ReadAll(r.Body)
		_, _ = w.Write(body)
	})
	run := func(context string, timeoutMS int64) api.RunResult {
		item := f.item()
		item.Context, item.TimeoutMS = []byte(context), timeoutMS
		return f.c.Run(item)
	}
	assert.Equal(t, "3000000", string(run(`{"times": 1, "bytes": 3000000}`, 0).Output))

	many := run(`{"times": 500, "bytes": 1}`, 0)
	assert.Equal(t, fmt.Sprint(api.MaxFetches), string(many.Output))
	assert.EqualValues(t, 1+api.MaxFetches, calls.Load())
	denied := stack.Get[api.AuditList](f.c, "/v1/audit?denied=true&batch="+many.Batch).Entries
	require.Len(t, denied, 2)
	assert.Contains(t, denied[0].Reason, "449 more were refused")
	assert.Equal(t, api.TooManyFetches, denied[1].Reason)

	assert.Equal(t, api.CodeTimeout, run(`{"stall": true}`, 200).Error.Code)
}
