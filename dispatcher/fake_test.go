package dispatcher_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/dispatcher"
	"github.com/petri-run/petri/test/stack"
)

var bulkRules = wire.Queue{Lane: api.LaneBulk, Language: api.JSONLogic}

// fakeExecutor has one slot, and does with its tasks only what a test tells it to.
type fakeExecutor struct {
	t    *testing.T
	link *wire.Link
	// leave ends its heartbeats.
	leave func()
}

func startWithFake(t *testing.T) (*stack.Stack, *stack.Caller, *fakeExecutor) {
	s := stack.New(t, stack.Options{})
	d := s.Dispatcher(dispatcher.Config{})
	fake := newFake(t, s, api.JSONLogic)
	d.AwaitExecutors(1)
	c := d.Caller(s.Tenant("default"))
	c.Push("echo", stack.Echo())
	return s, c, fake
}

func newFake(t *testing.T, s *stack.Stack, language api.Language) *fakeExecutor {
	f := &fakeExecutor{t: t, link: s.Link(wire.RoleExecutor)}
	stopChecks, err := f.link.Handle(wire.CheckSubject(f.link.ID), func(context.Context, []byte) ([]byte, error) {
		return wire.Verdict{}.Encode(), nil
	})
	require.NoError(t, err)
	presence := wire.Presence{
		Executor: uuid.MustParse(f.link.ID), Runtimes: map[api.Language]string{language: "fake"},
		Slots: map[api.Lane]int{api.LaneBulk: 1, api.LaneInteractive: 1},
	}
	ctx, cancel := context.WithCancel(t.Context())
	var heart sync.WaitGroup
	heart.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			f.link.Announce(wire.SubjectPresence, presence.Encode())
		}
		presence.Leaving = true
		f.link.Announce(wire.SubjectPresence, presence.Encode())
	})
	f.leave = sync.OnceFunc(func() { cancel(); heart.Wait(); stopChecks() })
	t.Cleanup(f.leave)
	return f
}

// pull takes a task and acknowledges it at once, as no sound executor would.
func (f *fakeExecutor) pull() (*wire.Task, []wire.Input) {
	f.t.Helper()
	for {
		consumer, err := f.link.JetStream.Consumer(f.t.Context(), wire.StreamName, bulkRules.Consumer())
		require.NoError(f.t, err)
		message, err := consumer.Next(jetstream.FetchMaxWait(stack.Patience))
		require.NoError(f.t, err)
		require.NoError(f.t, message.DoubleAck(f.t.Context()))
		task, err := wire.DecodeTask(message.Data())
		require.NoError(f.t, err)
		if whole := f.ask(wire.SubjectTask, task.ID[:]); len(whole) > 0 {
			task, err = wire.DecodeTask(whole)
			require.NoError(f.t, err)
			var all []wire.Input
			for _, part := range task.Parts {
				inputs, err := wire.DecodeInputs(part.Inputs)
				require.NoError(f.t, err)
				all = append(all, inputs...)
			}
			return task, all
		}
	}
}

func (f *fakeExecutor) ask(subject string, request []byte) []byte {
	f.t.Helper()
	answer, err := f.link.Request(f.t.Context(), stack.Patience, subject, request)
	require.NoError(f.t, err)
	return answer
}

func (f *fakeExecutor) report(report *wire.Report) { f.ask(wire.SubjectReport, report.Encode()) }

// echoed is the true report of a task of [stack.Echo].
func echoed(task *wire.Task, inputs []wire.Input) *wire.Report {
	report := &wire.Report{Task: task.ID}
	for _, in := range inputs {
		report.Outcomes = append(report.Outcomes, api.Outcome{Output: in.Data, CodeMS: 0.007})
	}
	return report
}
