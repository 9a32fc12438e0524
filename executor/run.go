package executor

import (
	"context"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/runtimes"
)

const (
	// timeSlice is how long a task keeps its slot while it has items left.
	timeSlice = 100 * time.Millisecond
	// childSlice is longer, to be worth a child's start.
	childSlice = time.Second
	// maxDeliveries is for a task that kills executors even from a child, as
	// through the kernel's out-of-memory killer.
	maxDeliveries = 10
)

// runner runs items of one script: in this process, or in a child.
type runner interface {
	// run returns a cancelled outcome if ctx ends first.
	run(ctx context.Context, item *runtimes.Item) api.Outcome
	close()
}

// run returns the outcomes of the task's first items: as many as fit a slice of
// time and a report. With an error there are none.
func (j *job) run(ctx context.Context) ([]api.Outcome, error) {
	inputs, err := j.inputs(ctx)
	if err != nil || len(inputs) == 0 {
		return nil, err
	}
	if j.deliveries > maxDeliveries {
		if len(inputs) > 1 { // which item it is remains to be seen
			_, err := j.ask(ctx, wire.SubjectShed, wire.Shed{Task: j.task.ID, Keep: 1, Suspect: true}.Encode())
			return nil, err
		}
		j.e.metrics.crashes.Inc()
		return []api.Outcome{crashed()}, nil
	}

	open, slice := j.openHere, timeSlice
	if j.suspect() {
		j.e.metrics.isolated.Inc()
		j.event(zerolog.InfoLevel).Uint64("deliveries", j.deliveries).Msg("running a task in a child, since an executor was lost with it")
		open, slice = j.openChild, childSlice
	}
	return j.runItems(ctx, open, inputs, slice)
}

type opener func(context.Context, *wire.Part) (runner, error)

func (j *job) runItems(ctx context.Context, open opener, inputs []input, slice time.Duration) ([]api.Outcome, error) {
	r, err := open(ctx, inputs[0].part)
	if err != nil {
		return nil, err
	}
	defer func() { r.close() }()
	outcomes := make([]api.Outcome, 0, len(inputs))
	progress := progress{end: len(inputs)}
	defer progress.finish()
	if len(inputs) > 1 {
		defer time.AfterFunc(slice, func() { j.endSlice(&progress) }).Stop()
	}
	var item runtimes.Item
	for bytes := 0; bytes < wire.MaxTaskBytes && j.e.pulling.Err() == nil && ctx.Err() == nil && progress.startNext(); {
		in := inputs[len(outcomes)]
		if len(outcomes) > 0 && in.part != inputs[len(outcomes)-1].part {
			r.close()
			if r, err = open(ctx, in.part); err != nil {
				r = failingRunner{}
				break // the task that is made of the rest tries again
			}
		}
		item = runtimes.Item{Data: in.Data, Context: in.Context, Limits: in.part.ItemLimits(in.Input), Now: in.Now, Seed: in.Seed, Index: in.Index}
		j.fetcher.position, j.fetcher.sequence = len(outcomes), 0
		outcome := r.run(ctx, &item)
		j.fetcher.auditRefused()
		if outcome.Error != nil && outcome.Error.Code == api.CodeCancelled {
			break
		}
		outcomes = append(outcomes, outcome)
		bytes += wire.OutcomeBytes(&outcome)
	}
	return outcomes, nil
}

// endSlice makes the running item the task's last. If that item takes its time,
// the others are given up at once, for free slots to take.
func (j *job) endSlice(p *progress) {
	if p.mostlyDone() { // a little longer is cheaper than new tasks
		sleep(j.e.reporting, timeSlice)
	}
	keep, shrunk := p.endAfterCurrent()
	if !shrunk || !sleep(j.e.reporting, timeSlice/4) || p.isFinished() {
		return
	}
	// If this is lost, the report gives them up later.
	_, _ = j.e.link.Request(j.e.reporting, requestTimeout, wire.SubjectShed, wire.Shed{Task: j.task.ID, Keep: keep, Suspect: j.suspect()}.Encode())
}

// progress is how far a task's run has come, and how far it may go.
type progress struct {
	mu           sync.Mutex
	started, end int
	finished     bool
}

func (p *progress) startNext() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.started == p.end {
		return false
	}
	p.started++
	return true
}

func (p *progress) mostlyDone() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return 2*(p.started-1) > p.end
}

func (p *progress) endAfterCurrent() (end int, shrunk bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	before := p.end
	p.end = max(1, p.started)
	return p.end, p.end < before
}

func (p *progress) finish() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.finished = true
}

func (p *progress) isFinished() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.finished
}

func crashed() api.Outcome {
	return runtimes.Fail(api.Errorf(api.CodeExecutorCrashed, "the item killed the process that ran it, more than once"))
}

func interrupted() api.Outcome {
	return runtimes.Fail(api.Errorf(api.CodeCancelled, "the item was stopped"))
}
