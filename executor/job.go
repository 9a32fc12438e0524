package executor

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"

	"github.com/petri-run/petri/api/wire"
)

const (
	// requestTimeout is how long a dispatcher that died mid-request holds a task up.
	requestTimeout = 4 * time.Second
	// requestBytesPerSecond adds time for a large request.
	requestBytesPerSecond = 2 << 20
	maxRetryPause         = 500 * time.Millisecond
)

// errTaskGone says that the task has had its outcomes from elsewhere.
var errTaskGone = errors.New("the task has ended")

// job is one delivery of a task.
type job struct {
	e       *executor
	seat    *seat
	fetcher fetcher
	queue   wire.Queue
	task    *wire.Task
	message jetstream.Msg
	// deliveries counts this one. An earlier one may have killed its executor.
	deliveries uint64
	// stop interrupts the running item, which then has no outcome.
	stop context.CancelFunc
}

// handle runs a task, reports it, and only then acknowledges it.
func (e *executor) handle(seat *seat, message jetstream.Msg) {
	j := &job{e: e, seat: seat, queue: seat.puller.queue, message: message}
	j.fetcher.job = j
	var err error
	if j.task, err = wire.DecodeTask(message.Data()); err != nil {
		e.log.Error().Err(err).Msg("could not read a task")
		_ = message.Ack() // it may be from before an upgrade; the sweeper publishes it anew
		return
	}
	if metadata, err := message.Metadata(); err == nil {
		j.deliveries = metadata.NumDelivered
	}
	var ctx context.Context
	if j.task.Deadline.IsZero() {
		ctx, j.stop = context.WithCancel(e.running)
	} else {
		ctx, j.stop = context.WithDeadline(e.running, j.task.Deadline)
	}
	defer j.stop()
	if !e.jobs.add(j) {
		_ = message.Ack() // a copy: the sweeper covers for the one that is running
		return
	}
	defer e.jobs.remove(j)

	running := e.metrics.tasks.WithLabelValues(string(j.queue.Lane))
	running.Inc()
	outcomes, err := j.run(ctx)
	running.Dec()
	seat.leave() // the next task runs while this one is stored
	if !errors.Is(err, errTaskGone) {
		if len(outcomes) == 0 {
			sleep(e.pulling, retryPause) // or a task that cannot start would go round and round
		}
		report := wire.Report{Task: j.task.ID, Runtime: string(j.queue.Language) + ": " + seat.puller.version, Suspect: j.suspect(), Outcomes: outcomes}
		if _, err := j.ask(e.reporting, wire.SubjectReport, report.Encode()); err != nil {
			return
		}
	}
	_ = message.Ack() // at worst the task runs twice, and counts once
}

func (j *job) suspect() bool { return j.task.Suspect || j.deliveries > 1 }

// ask repeats a request until a dispatcher answers it or ctx ends.
func (j *job) ask(ctx context.Context, subject string, request []byte) ([]byte, error) {
	return j.askWithin(ctx, requestTimeout, subject, request)
}

func (j *job) askWithin(ctx context.Context, timeout time.Duration, subject string, request []byte) ([]byte, error) {
	timeout += time.Duration(len(request)/requestBytesPerSecond) * time.Second
	for tries := 1; ; tries++ {
		answer, err := j.e.link.Request(ctx, timeout, subject, request)
		if err == nil || ctx.Err() != nil {
			return answer, err
		}
		if tries%20 == 5 {
			j.event(zerolog.WarnLevel).Err(err).Str("subject", subject).Msg("no dispatcher has taken a request yet")
		}
		if errors.Is(err, context.DeadlineExceeded) { // the database may just be slow
			timeout = min(2*timeout, timeout+requestTimeout, 5*time.Minute)
		}
		if !sleep(ctx, min(time.Duration(tries)*20*time.Millisecond, maxRetryPause)) {
			return nil, ctx.Err()
		}
	}
}

// askAbout asks for something of the task that did not come with it.
func (j *job) askAbout(ctx context.Context, subject, detail string) ([]byte, error) {
	answer, err := j.ask(ctx, subject, slices.Concat(j.task.ID[:], []byte(detail)))
	if err == nil && len(answer) == 0 {
		return nil, errTaskGone
	}
	return answer, err
}

// input is an item, and the part of the task that says how to run it.
type input struct {
	*wire.Input
	part *wire.Part
}

func (j *job) inputs(ctx context.Context) (all []input, err error) {
	task := j.task
	// A redelivered task may have ended or shrunk since, and a child is costly to start.
	if task.Parts == nil || j.deliveries > 1 {
		answer, err := j.askAbout(ctx, wire.SubjectTask, "")
		if err != nil {
			return nil, err
		}
		if task, err = wire.DecodeTask(answer); err != nil {
			return nil, err
		}
	}
	for p := range task.Parts {
		inputs, err := wire.DecodeInputs(task.Parts[p].Inputs)
		if err != nil {
			return nil, err
		}
		all = slices.Grow(all, len(inputs))
		for i := range inputs {
			all = append(all, input{&inputs[i], &task.Parts[p]})
		}
	}
	return all, nil
}

func (j *job) source(ctx context.Context, part *wire.Part) (*wire.Source, error) {
	answer, err := j.askAbout(ctx, wire.SubjectSource, part.ScriptKey)
	if err != nil {
		return nil, err
	}
	return wire.DecodeSource(answer)
}

func (j *job) reserveMemory(ctx context.Context, part *wire.Part) (release func(), err error) {
	return j.e.memory[j.queue.Lane].reserve(ctx, j.task.Tenant, part.Limits)
}

func (j *job) event(level zerolog.Level) *zerolog.Event {
	return j.e.log.WithLevel(level).Str("tenant", j.task.Tenant).Stringer("batch", j.task.Batch)
}
