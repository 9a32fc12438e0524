package dispatcher_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/dispatcher"
	"github.com/petri-run/petri/executor"
	"github.com/petri-run/petri/test/stack"
)

func TestCancelStopsRunningItemsAndKeepsFinishedOnes(t *testing.T) {
	t.Parallel()
	s := stack.New(t, stack.Options{})
	d := s.Dispatcher(dispatcher.Config{})
	s.Executor(executor.Config{Slots: 1})
	d.AwaitExecutors(1)
	c := d.Caller(s.Tenant("default"))
	c.Push("echo", stack.Echo())
	batch := c.Submit(append(stack.Numbers(500), slices.Repeat([]api.Item{stack.Spin(0)}, 1500)...)...)
	require.Len(t, c.Results(batch.ID, "follow=true&limit=1"), 1)

	started := time.Now()
	cancelled := stack.Decode[api.Batch](c.Call("POST /v1/batches/"+batch.ID+"/cancel", nil), http.StatusOK)
	assert.Equal(t, []any{api.StateCancelled, int64(2000)}, []any{cancelled.State, cancelled.Succeeded + cancelled.Failed})
	results := c.Results(batch.ID, "")
	assert.True(t, results[0].Success)
	assert.Equal(t, api.Error{Code: api.CodeCancelled, Message: "the batch was cancelled", Retryable: true}, *results[1999].Error)
	c.RequireBilled(results)

	done := c.SubmitAndWait(stack.Item("0"))
	assert.Less(t, time.Since(started), api.MaxTimeoutMS*time.Millisecond, "the one slot came free")
	assert.Equal(t, api.StateDone, stack.Decode[api.Batch](c.Call("POST /v1/batches/"+done.ID+"/cancel", nil), http.StatusOK).State)
}

func TestADeadlineEndsRunningAndUnstartedItems(t *testing.T) {
	_, c := start(t)
	request := api.BatchRequest{Items: slices.Repeat([]api.Item{stack.Spin(0)}, 1200), BatchOptions: api.BatchOptions{Wait: true, Timeout: 0.2}}
	batch := stack.Decode[api.Batch](c.Call("POST /v1/batches", request), http.StatusOK)
	assert.Equal(t, api.StateDone, batch.State)
	assert.Equal(t, slices.Repeat([]api.Code{api.CodeDeadlineExceeded}, 1200), stack.Codes(batch.Results))
	assert.True(t, batch.Results[0].Error.Retryable)
	assert.False(t, batch.FinishedAt.Before(batch.Deadline))
}

func TestItemsWaitWhileNoExecutorIsUpUnlessTheyHaveADeadline(t *testing.T) {
	t.Parallel()
	s := stack.New(t, stack.Options{})
	d := s.Dispatcher(dispatcher.Config{UnavailableAfter: time.Millisecond, ReadyNeedsExecutor: true})
	worker := s.Executor(executor.Config{})
	d.AwaitExecutors(1)
	c := d.Caller(s.Tenant("default"))
	c.Push("echo", stack.Echo())
	worker.Stop()
	s.Await("its leaving", func() bool { return c.Call("GET /readyz", nil).Status == http.StatusServiceUnavailable })

	problem := stack.Decode[api.Problem](c.Call("PUT /v1/scripts/new", stack.Echo()), http.StatusServiceUnavailable)
	assert.Contains(t, problem.Detail, "petri executor")
	patient := c.Submit(stack.Numbers(3)...)
	hurried := stack.Decode[api.RunResult](c.Call("POST /v1/scripts/echo/run?timeout=0.5", `{"data": 1}`), http.StatusOK)
	assert.Equal(t, api.CodeDeadlineExceeded, hurried.Error.Code)
	assert.False(t, finished(c, patient))

	s.Executor(executor.Config{})
	c.RequireNumbers(patient)
}

func TestALanguageThatNoExecutorHasBecomesUnavailable(t *testing.T) {
	t.Parallel()
	s, c, fake := startWithFake(t)
	published := c.Submit(stack.Numbers(1)...)
	newFake(t, s, api.Wasm)
	c.Dispatcher.AwaitExecutors(2)
	fake.leave()
	c.Dispatcher.AwaitExecutors(1)
	waiting := c.Submit(stack.Numbers(1)...)

	problem := stack.Decode[api.Problem](c.Call("PUT /v1/scripts/new", stack.Echo()), http.StatusServiceUnavailable)
	assert.Contains(t, problem.Detail, "petri runtime install jsonlogic")
	assert.Equal(t, api.CodeRuntimeUnavailable, problem.Code)
	awaited := c.Run(stack.Item("1"))
	assert.Equal(t, api.Error{Code: api.CodeRuntimeUnavailable, Message: problem.Detail, Retryable: true}, *awaited.Error)
	assert.False(t, finished(c, published) || finished(c, waiting), "queued items wait for 5 minutes")

	s.Dispatcher(dispatcher.Config{UnavailableAfter: time.Second})
	for _, batch := range []api.Batch{published, waiting} {
		assert.Equal(t, []api.Code{api.CodeRuntimeUnavailable}, stack.Codes(c.Results(batch.ID, "follow=true")))
	}
}
