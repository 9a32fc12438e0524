package chaos

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/test/system"
)

// A fault breaks something, and has it running again when it returns.
type fault struct {
	name   string
	inject func(t *testing.T, c *cluster, rng *rand.Rand)
}

var faults = []fault{
	{"kill -9 a dispatcher", func(t *testing.T, c *cluster, rng *rand.Rand) { bounce(t, rng, oneOf(rng, c.dispatchers)) }},
	{"kill -9 an executor", func(t *testing.T, c *cluster, rng *rand.Rand) { bounce(t, rng, oneOf(rng, c.executors)) }},
	{"kill -9 a NATS node", func(t *testing.T, c *cluster, rng *rand.Rand) { bounce(t, rng, oneOf(rng, c.nats)) }},
	{"kill -9 Postgres", killPostgres},
	{"wipe JetStream", wipeJetStream},
	{"a lying executor", lie},
	{"SIGTERM a dispatcher and an executor", drain},
	{"kill -9 every dispatcher and executor", func(t *testing.T, c *cluster, rng *rand.Rand) {
		bounce(t, rng, slices.Concat(c.dispatchers, c.executors)...)
	}},
}

func oneOf[T any](rng *rand.Rand, choices []T) T { return choices[rng.IntN(len(choices))] }

func stayDown(rng *rand.Rand) { time.Sleep(time.Duration(rng.IntN(600)) * time.Millisecond) }

func bounce(t *testing.T, rng *rand.Rand, processes ...*system.Process) {
	for _, process := range processes {
		process.Kill()
	}
	stayDown(rng)
	for _, process := range processes {
		require.NoError(t, process.Start())
	}
}

func drain(t *testing.T, c *cluster, rng *rand.Rand) {
	for _, process := range []*system.Process{oneOf(rng, c.executors), oneOf(rng, c.dispatchers)} {
		require.NoError(t, process.AwaitLog(t.Context(), `"version"`)) // it has started
		require.NoError(t, process.Stop(), process.LogFile)
		require.NoError(t, process.Start())
	}
}

func killPostgres(t *testing.T, c *cluster, rng *rand.Rand) {
	require.NoError(t, syscall.Kill(c.postgres.PID(), syscall.SIGKILL))
	<-c.postgres.Exited()
	stayDown(rng)
	require.NoError(t, c.postgres.Restart(t.Context()))
}

func wipeJetStream(t *testing.T, c *cluster, rng *rand.Rand) {
	for i, node := range c.nats {
		node.Kill()
		require.NoError(t, os.RemoveAll(c.natsStores[i]))
	}
	bounce(t, rng, c.nats...)
}

// lies are what an executor might do with a task in place of running it. One
// that returns nothing only acknowledges the task.
var lies = []func(task *wire.Task) []byte{
	func(*wire.Task) []byte { return nil },
	func(task *wire.Task) []byte { return reportOf(task, 1, api.Outcome{Output: []byte(`1`)})[:20] },
	func(task *wire.Task) []byte { return reportOf(task, 1, api.Outcome{Output: []byte(`{"cut`)}) },
	func(task *wire.Task) []byte {
		return reportOf(task, 1, api.Outcome{Output: []byte("1}\n{\"index\":0")})
	},
	func(task *wire.Task) []byte { return reportOf(task, 1, api.Outcome{Output: []byte(`1`), CodeMS: -5}) },
	func(task *wire.Task) []byte {
		return reportOf(task, 1, api.Outcome{Error: &api.Error{Code: "made_up"}})
	},
	func(task *wire.Task) []byte {
		return reportOf(task, wire.MaxTaskItems+1, api.Outcome{Output: []byte(`1`)})
	},
}

func reportOf(task *wire.Task, count int, outcome api.Outcome) []byte {
	return (&wire.Report{Task: task.ID, Outcomes: slices.Repeat([]api.Outcome{outcome}, count)}).Encode()
}

// lie takes tasks with an executor's credentials, and answers each falsely.
func lie(t *testing.T, c *cluster, rng *rand.Rand) {
	link := c.connectAsExecutor(t)
	defer link.Close()
	// With the honest executors paused, the liar is sure to get some tasks.
	for _, executor := range c.executors {
		require.NoError(t, syscall.Kill(executor.PID(), syscall.SIGSTOP))
	}
	told := 0
	for started := time.Now(); told < len(lies) && time.Since(started) < 4*time.Second; {
		if lieOnce(t.Context(), link, oneOf(rng, lies)) == nil {
			told++
		}
	}
	for _, executor := range c.executors {
		require.NoError(t, syscall.Kill(executor.PID(), syscall.SIGCONT))
	}
	t.Logf("  told %d lies", told)
}

func lieOnce(ctx context.Context, link *wire.Link, lie func(*wire.Task) []byte) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	consumer, err := link.JetStream.Consumer(ctx, wire.StreamName, wire.Queue{Lane: api.LaneBulk, Language: api.JavaScript}.Consumer())
	if err != nil {
		return err
	}
	message, err := consumer.Next(jetstream.FetchContext(ctx))
	if err != nil {
		return err
	}
	task, err := wire.DecodeTask(message.Data())
	if err != nil {
		return err
	}
	if report := lie(task); report != nil {
		_, err = link.Request(ctx, time.Second, wire.SubjectReport, report)
	}
	return errors.Join(err, message.Ack())
}
