package dispatcher_test

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/dispatcher"
	"github.com/petri-run/petri/executor"
	"github.com/petri-run/petri/test/stack"
)

func TestTenantsAndTheirBatchesTakeTurns(t *testing.T) {
	t.Parallel()
	s, big, fake := startWithFake(t)
	tasks := func(count int) []api.Item { // no two of these fit in one
		return slices.Repeat([]api.Item{stack.Item(strconv.Quote(strings.Repeat("x", wire.MaxTaskBytes/2)))}, count)
	}
	flood := big.Submit(tasks(20)...)
	big.Submit(tasks(20)...)
	ownSmall := big.Submit(stack.Numbers(1)...)
	small := big.Dispatcher.Caller(s.Tenant("small"))
	small.Push("echo", stack.Echo())
	othersSmall := small.Submit(tasks(3)...)

	for range 14 {
		fake.report(echoed(fake.pull()))
	}
	assert.True(t, finished(small, othersSmall))
	assert.True(t, finished(big, ownSmall))
	assert.Equal(t, api.StateRunning, stack.Get[api.Batch](big, "/v1/batches/"+flood.ID).State)
	assert.LessOrEqual(t, count(t, s, "tasks where published_at is not null"), 3)
}

func TestATenantKeepsToItsConcurrency(t *testing.T) {
	t.Parallel()
	s := stack.New(t, stack.Options{})
	d, worker := s.Dispatcher(dispatcher.Config{}), s.Executor(executor.Config{Slots: 4})
	d.AwaitExecutors(1)
	limited, free := d.Caller(s.Tenant("limited")), d.Caller(s.Tenant("free"))
	limited.Tenant.MaxConcurrency = 1
	require.NoError(t, s.Store.UpdateTenant(t.Context(), limited.Tenant.Tenant))
	limited.Push("echo", stack.Echo())
	free.Push("echo", stack.Echo())

	blocker, behind := limited.Submit(stack.Spin(0)), limited.Submit(stack.Numbers(1)...)
	free.RequireNumbers(free.Submit(stack.Numbers(2000)...))
	assert.EqualValues(t, 1, worker.Metric("petri_executor_tasks"))
	assert.Equal(t, api.StateQueued, stack.Get[api.Batch](limited, "/v1/batches/"+behind.ID).State)
	assert.Equal(t, api.StateRunning, stack.Get[api.Batch](limited, "/v1/batches/"+blocker.ID).State)
	limited.Call("POST /v1/batches/"+blocker.ID+"/cancel", nil)
	limited.RequireNumbers(behind)
}

func TestASingleRunPassesFloodsOfEndlessLoopsInBothLanes(t *testing.T) {
	t.Parallel()
	s := stack.New(t, stack.Options{})
	d, worker := s.Dispatcher(dispatcher.Config{}), s.Executor(executor.Config{Slots: 1, InteractiveSlots: 6, MemoryBytes: 1 << 40})
	d.AwaitExecutors(1)
	flooder, victim := d.Caller(s.Tenant("flooder")), d.Caller(s.Tenant("victim"))
	flooder.Push("echo", stack.Echo())
	victim.Push("echo", stack.Echo())

	flooder.Submit(slices.Repeat([]api.Item{stack.Spin(0)}, 50)...)
	ctx, hangUp := context.WithCancel(t.Context())
	var requests sync.WaitGroup
	for range 10 {
		requests.Go(func() {
			_, err := flooder.Open(ctx, "POST /v1/scripts/echo/run", strings.NewReader(`{"data": "spin"}`)) //nolint:bodyclose // there is no response
			assert.ErrorIs(t, err, context.Canceled)
		})
	}
	s.Await("the flood", func() bool { return worker.Metric("petri_executor_tasks") == 1+3 && count(t, s, "batches") == 11 })
	for range 5 {
		require.True(t, victim.Run(stack.Item("1")).Success)
	}
	assert.Zero(t, stack.Get[api.Usage](flooder, "/v1/usage").Items, "no loop had to end first")
	hangUp()
	requests.Wait()
}

func TestAWaiterThatHangsUpLosesNothing(t *testing.T) {
	t.Parallel()
	s, c, fake := startWithFake(t)
	ctx, hangUp := context.WithCancel(t.Context())
	var request sync.WaitGroup
	const body = `{"items": [{"script": "echo", "data": 0}], "wait": true}`
	request.Go(func() {
		_, err := c.Open(ctx, "POST /v1/batches", strings.NewReader(body), "Idempotency-Key", "k") //nolint:bodyclose // there is no response
		assert.ErrorIs(t, err, context.Canceled)
	})
	report := echoed(fake.pull())
	hangUp()
	request.Wait()
	fake.report(report)

	elsewhere := s.Dispatcher(dispatcher.Config{}).Caller(c.Tenant)
	batch := stack.Decode[api.Batch](elsewhere.Call("POST /v1/batches", body, "Idempotency-Key", "k"), http.StatusOK)
	require.Len(t, batch.Results, 1)
	c.RequireBilled(batch.Results)
}
