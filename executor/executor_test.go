package executor_test

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/dispatcher"
	"github.com/petri-run/petri/executor"
	"github.com/petri-run/petri/test/stack"
)

// helpers are other main functions of the test binary, by their first argument.
var helpers = map[string]func(args []string){"fragile": runFragile}

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && helpers[os.Args[1]] != nil {
		helpers[os.Args[1]](os.Args[2:])
		return
	}
	stack.Main(m)
}

// runFragile runs a real child, and dies on being sent the word poison. No script
// is known that can kill a process.
func runFragile(command []string) {
	child := exec.Command(command[0], command[1:]...)
	child.Stdin, child.Stdout, child.Stderr = io.TeeReader(os.Stdin, poisonTaster{}), os.Stdout, os.Stderr
	_ = child.Run()
}

type poisonTaster struct{}

func (poisonTaster) Write(b []byte) (int, error) {
	if bytes.Contains(b, []byte("poison")) {
		os.Exit(137)
	}
	return len(b), nil
}

func start(t *testing.T, config executor.Config) (*stack.Stack, *stack.Caller, *stack.Process) {
	t.Parallel()
	s := stack.New(t, stack.Options{})
	d, worker := s.Dispatcher(dispatcher.Config{}), s.Executor(config)
	d.AwaitExecutors(1)
	c := d.Caller(s.Tenant("default"))
	c.Push("echo", stack.Echo())
	return s, c, worker
}

func awaitTasks(s *stack.Stack, worker *stack.Process, count float64) {
	s.Await("the tasks to start", func() bool { return worker.Metric("petri_executor_tasks") == count })
}

// loseTask has JetStream deliver a batch's one task so many times to executors that never report it.
func loseTask(t *testing.T, s *stack.Stack, c *stack.Caller, worker *stack.Process, times int, items ...api.Item) api.Batch {
	worker.Stop()
	c.Dispatcher.AwaitExecutors(0)
	// A dispatcher publishes only what some executor has slots for.
	link := s.Link(wire.RoleExecutor)
	presence := wire.Presence{Runtimes: map[api.Language]string{api.JSONLogic: "lost"}, Slots: map[api.Lane]int{api.LaneBulk: 1}}
	link.Announce(wire.SubjectPresence, presence.Encode())
	batch := c.Submit(items...)
	consumer, err := link.JetStream.Consumer(t.Context(), wire.StreamName, wire.Queue{Lane: api.LaneBulk, Language: api.JSONLogic}.Consumer())
	require.NoError(t, err)
	for range times {
		message, err := consumer.Next(jetstream.FetchMaxWait(stack.Patience))
		require.NoError(t, err)
		require.NoError(t, message.Nak())
	}
	return batch
}

func fragile(t *testing.T) executor.Config {
	program, err := os.Executable()
	require.NoError(t, err)
	return executor.Config{ChildCommand: []string{program, "fragile"}}
}

func TestAnItemThatKillsItsProcessCostsOnlyItself(t *testing.T) {
	s, c, worker := start(t, executor.Config{})
	batch := loseTask(t, s, c, worker, 1, stack.Item("0"), stack.Item(`"poison"`), stack.Item(`"fail"`), stack.Spin(5), stack.Item("4"))
	worker = s.Executor(fragile(t))
	results := c.Results(batch.ID, "follow=true")
	assert.Equal(t, []api.Code{"ok", api.CodeExecutorCrashed, api.CodeScriptError, api.CodeTimeout, "ok"}, stack.Codes(results))
	assert.Equal(t, "4", string(results[4].Output))
	assert.EqualValues(t, 2, worker.Metric("petri_executor_crashes_total"))
	c.RequireBilled(results)
}

func TestAScriptThatKillsItsLoaderFailsItsItems(t *testing.T) {
	s, c, worker := start(t, executor.Config{})
	c.Push("echo", stack.Rule(`"poison"`))
	batch := loseTask(t, s, c, worker, 1, stack.Numbers(3)...)
	s.Executor(fragile(t))
	assert.Equal(t, slices.Repeat([]api.Code{api.CodeExecutorCrashed}, 3), stack.Codes(c.Results(batch.ID, "follow=true")))
}

func TestAnItemThatOutlivesEveryExecutorIsGivenUp(t *testing.T) {
	s, c, worker := start(t, executor.Config{})
	batch := loseTask(t, s, c, worker, 10, stack.Item("0"))
	s.Executor(executor.Config{})
	assert.Equal(t, []api.Code{api.CodeExecutorCrashed}, stack.Codes(c.Results(batch.ID, "follow=true")))
}

func TestAKilledExecutorsItemsRunElsewhereAndAreBilledOnce(t *testing.T) {
	s, c, doomed := start(t, executor.Config{Slots: 1})
	batch := c.Submit(stack.Spin(200), stack.Item("1"))
	awaitTasks(s, doomed, 1)
	doomed.Link.Close()
	heir := s.Executor(executor.Config{})
	results := c.Results(batch.ID, "follow=true")
	assert.Equal(t, []api.Code{api.CodeTimeout, "ok"}, stack.Codes(results))
	assert.Positive(t, heir.Metric("petri_executor_isolated_tasks_total"))
	c.RequireBilled(results)
}

func TestADrainFinishesTheRunningItemAndHandsBackTheRest(t *testing.T) {
	s, c, worker := start(t, executor.Config{Slots: 1, DrainTimeout: stack.Patience})
	batch := c.Submit(stack.Spin(500), stack.Spin(50), stack.Spin(50), stack.Item("3"))
	// The loop is running once the items behind it have been given up.
	s.Await("the loop", func() bool { tasks, _ := s.Store.Published(t.Context()); return len(tasks) > 1 })
	worker.Stop()
	assert.Equal(t, []api.Code{api.CodeTimeout}, stack.Codes(c.Results(batch.ID, "limit=1")))

	heir := s.Executor(executor.Config{})
	assert.Len(t, c.Results(batch.ID, "follow=true"), 4)
	assert.Zero(t, heir.Metric("petri_executor_isolated_tasks_total"), "nothing was redelivered")
}

func TestAnItemThatOutlastsTheDrainIsHandedBackUnbilled(t *testing.T) {
	s, c, worker := start(t, executor.Config{DrainTimeout: time.Millisecond})
	batch := c.Submit(stack.Spin(0))
	awaitTasks(s, worker, 1)
	worker.Stop()
	assert.Empty(t, c.Results(batch.ID, ""))
	c.RequireBilled(nil)

	heir := s.Executor(executor.Config{DrainTimeout: time.Millisecond})
	awaitTasks(s, heir, 1)
	assert.Zero(t, heir.Metric("petri_executor_isolated_tasks_total"), "nothing was redelivered")
}

func TestSlowItemsSpreadOverAllSlots(t *testing.T) {
	s, c, worker := start(t, executor.Config{Slots: 3})
	batch := c.Submit(stack.Spin(0), stack.Spin(0), stack.Spin(0))
	awaitTasks(s, worker, 3)
	assert.Empty(t, c.Results(batch.ID, ""), "none had to end first")
}

func TestWaitingForACPUIsNotBilled(t *testing.T) {
	_, c, _ := start(t, executor.Config{Slots: 1, InteractiveSlots: 16})
	results := make(chan api.RunResult)
	for range 6 {
		go func() { results <- c.Run(stack.Spin(100)) }()
	}
	for range 6 {
		result := <-results
		assert.Equal(t, api.CodeTimeout, result.Error.Code)
		assert.InDelta(t, 125, result.CodeMS, 25, "six share one CPU")
	}
}

func TestMemoryAdmitsFewerItemsThanSlots(t *testing.T) {
	s, c, worker := start(t, executor.Config{Slots: 4, MemoryBytes: 300 << 20}) // bulk work gets 200 MiB: one item
	blocker := c.Submit(stack.Spin(0), stack.Item("1"))
	awaitTasks(s, worker, 2) // the last item has been shed, and has a slot
	assert.True(t, c.Run(stack.Item("1")).Success, "single runs have memory of their own")
	assert.Empty(t, c.Results(blocker.ID, ""))
	assert.EqualValues(t, 2, worker.Metric("petri_executor_tasks"))
}

func TestAnExecutorTakesOnlyItsLanguages(t *testing.T) {
	s, c, worker := start(t, executor.Config{})
	worker.Stop()
	c.Dispatcher.AwaitExecutors(0)
	other := s.Executor(executor.Config{Languages: []api.Language{api.Wasm}})
	c.Dispatcher.AwaitExecutors(1)
	assert.Equal(t, api.CodeRuntimeUnavailable, c.Run(stack.Item("1")).Error.Code)
	assert.Zero(t, other.Metric("petri_executor_tasks"))
}
