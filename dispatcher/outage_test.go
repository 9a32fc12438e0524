package dispatcher_test

import (
	"context"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/deploy/postgres"
	"github.com/petri-run/petri/dispatcher"
	"github.com/petri-run/petri/executor"
	"github.com/petri-run/petri/test/stack"
)

// submitUnderWay returns once some of a batch has results.
func submitUnderWay(c *stack.Caller) api.Batch {
	items := stack.Numbers(api.MaxRequestItems)
	for i := range items { // twenty tasks, so that most are still to do
		items[i].Context = []byte(`{"padding":"` + strings.Repeat("x", 1000) + `"}`)
	}
	batch := c.Submit(items...)
	c.Results(batch.ID, "follow=true&limit=1")
	return batch
}

func requireUnavailable(t *testing.T, answer stack.Answer) {
	t.Helper()
	problem := stack.Decode[api.Problem](answer, http.StatusServiceUnavailable)
	assert.Equal(t, "the database is not available; try again", problem.Detail)
	assert.NotEmpty(t, answer.Header.Get("Retry-After"))
}

func TestAWipedNATSLosesNothing(t *testing.T) {
	s, c := start(t)
	before := submitUnderWay(c)
	s.NATS.Stop()
	require.NoError(t, os.RemoveAll(s.NATS.Dir()))
	during := c.Submit(stack.Numbers(10)...)
	s.Await("the loss to show", func() bool { return c.Call("GET /readyz", nil).Status == http.StatusServiceUnavailable })
	require.NoError(t, s.NATS.Start())
	c.RequireBilled(append(c.RequireNumbers(before), c.RequireNumbers(during)...))
}

func TestADeletedStreamOrConsumerIsMadeAgain(t *testing.T) {
	s, c := start(t)
	jetStream := s.Link(wire.RoleDispatcher).JetStream
	require.NoError(t, jetStream.DeleteConsumer(t.Context(), wire.StreamName, bulkRules.Consumer()))
	c.RequireNumbers(c.Submit(stack.Numbers(10)...))
	require.NoError(t, jetStream.DeleteStream(t.Context(), wire.StreamName))
	c.RequireNumbers(c.Submit(stack.Numbers(10)...))
}

func TestAStreamThatStopsDeliveringIsRebuilt(t *testing.T) {
	s, c := start(t)
	config := bulkRules.ConsumerConfig()
	config.FilterSubject = "petri.task.bulk.nothing.*"
	_, err := s.Link(wire.RoleDispatcher).JetStream.UpdateConsumer(t.Context(), wire.StreamName, config)
	require.NoError(t, err)
	c.RequireNumbers(c.Submit(stack.Numbers(10)...))
	assert.EqualValues(t, 1, c.Dispatcher.Metric("petri_stream_rebuilds_total"))
}

func TestAnotherDispatcherFinishesTheWorkOfOneThatWent(t *testing.T) {
	s, c := start(t)
	batch := submitUnderWay(c)
	c.Dispatcher.Link.Close()
	c.Dispatcher.Stop()
	c = s.Dispatcher(dispatcher.Config{}).Caller(c.Tenant)
	c.RequireBilled(c.RequireNumbers(batch))
}

func TestAKilledPostgresMeansA503AndLosesNothing(t *testing.T) {
	t.Parallel()
	dir, err := os.MkdirTemp("", "petri-test-")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	database, err := postgres.Start(context.Background(), postgres.Config{Dir: dir, Disposable: true})
	require.NoError(t, err)
	t.Cleanup(database.Stop)
	s := stack.New(t, stack.Options{DatabaseURL: database.URL()})
	d := s.Dispatcher(dispatcher.Config{})
	s.Executor(executor.Config{})
	d.AwaitExecutors(1)
	c := d.Caller(s.Tenant("default"))
	c.Push("echo", stack.Echo())

	batch := submitUnderWay(c)
	require.NoError(t, syscall.Kill(database.PID(), syscall.SIGQUIT)) // every process exits at once, as in a crash
	<-database.Exited()
	requireUnavailable(t, c.Call("POST /v1/batches", api.BatchRequest{Items: stack.Numbers(1)}))
	assert.Equal(t, http.StatusServiceUnavailable, c.Call("GET /readyz", nil).Status)
	assert.Equal(t, http.StatusOK, c.Call("GET /healthz", nil).Status)

	require.NoError(t, database.Restart(context.Background()))
	s.Await("the batch", func() bool {
		return c.Call("GET /v1/batches/"+batch.ID+"/results?follow=true&limit=1", nil).Status == http.StatusOK
	})
	s.Await("readiness", func() bool { return d.Ready(t.Context()) == nil })
	c.RequireBilled(c.RequireNumbers(batch))
}

func TestAFullDiskMeansA503AndNoBatch(t *testing.T) {
	s, c := start(t)
	conn, err := pgx.Connect(t.Context(), s.DatabaseURL)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	// Deferred, so that it is the commit that fails, after the query has returned its row.
	_, err = conn.Exec(t.Context(), `
		create function full_disk() returns trigger language plpgsql as $$ begin raise disk_full; end $$;
		create constraint trigger full_disk after insert on tasks initially deferred for each row execute function full_disk()`)
	require.NoError(t, err)
	requireUnavailable(t, c.Call("POST /v1/batches", api.BatchRequest{Items: stack.Numbers(3)}))
	requireUnavailable(t, c.Call("POST /v1/scripts/echo/run", stack.Item("1")))
	assert.Zero(t, count(t, s, "batches")+count(t, s, "chunks"))
}
