package dispatcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/store"
)

const (
	// maxStrikes is how many refused reports one item gets before it fails.
	maxStrikes = 6
	// strikePause, times the strikes so far, gives a sound executor time to come free.
	strikePause = 250 * time.Millisecond
)

// handleReport stores what an executor reports. An error makes the executor try
// again, and success lets it acknowledge the task.
func (d *Dispatcher) handleReport(ctx context.Context, message []byte) ([]byte, error) {
	report, malformed := wire.DecodeReport(message)
	if malformed != nil && report.Task == uuid.Nil {
		d.metrics.refusedReports.Inc()
		return nil, malformed
	}
	ctx, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()
	for {
		task, err := d.publishedTask(ctx, report.Task)
		if errors.Is(err, store.ErrNotFound) {
			d.metrics.repeatedReports.Inc()
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		d.published.Remove(task.ID)

		outcomes, fault := checkReport(report, task)
		if fault = cmp.Or(malformed, fault); fault != nil {
			return nil, d.refuseReport(ctx, task, fault)
		}
		done, err := d.complete(ctx, task, outcomes, store.Completion{
			Runtime: printable(report.Runtime, 200), Rest: d.requeue(task, len(outcomes), report.Suspect),
		})
		if done || err != nil {
			return nil, err
		}
		// The task is gone, or has shrunk since it was read.
	}
}

// requeue cuts what is left of a task into pieces the size of what was done,
// which took about one slice of time. Slow items thus spread over all slots.
func (d *Dispatcher) requeue(task *store.Task, done int, suspect bool) store.Requeue {
	rest := task.Items - done
	if done == 0 || rest <= 0 {
		return store.Requeue{Piece: wire.MaxTaskItems, Suspect: suspect}
	}
	pieces := 8 * max(1, d.fleet.slots(queueOf(task)))
	return store.Requeue{Piece: max(done, (rest+pieces-1)/pieces), Suspect: suspect}
}

// refuseReport trusts nothing of a report with a fault. It requeues the task in
// halves, under new ids, so that an item that is the cause ends up alone.
func (d *Dispatcher) refuseReport(ctx context.Context, task *store.Task, fault error) error {
	d.metrics.refusedReports.Inc()
	d.log.Warn().Err(fault).Str("tenant", task.Tenant).Stringer("batch", task.Batch).Msg("refused an executor's report")
	if err := sleep(ctx, time.Duration(task.Strikes)*strikePause); err != nil {
		return err
	}
	return d.strike(ctx, task)
}

func (d *Dispatcher) strike(ctx context.Context, task *store.Task) error {
	completion := store.Completion{Rest: store.Requeue{Piece: (task.Items + 1) / 2}}
	var outcomes []api.Outcome
	if task.Items == 1 {
		if completion.Strikes = task.Strikes + 1; completion.Strikes >= maxStrikes {
			outcomes = []api.Outcome{{Error: api.Errorf(api.CodeExecutorCrashed, "no executor gave a valid outcome in %d tries", maxStrikes)}}
		}
	}
	_, err := d.complete(ctx, task, outcomes, completion)
	return err
}

func (d *Dispatcher) handleShed(ctx context.Context, message []byte) ([]byte, error) {
	shed, err := wire.DecodeShed(message)
	if err != nil {
		return nil, err
	}
	return d.withTask(ctx, shed.Task[:], func(task *store.Task) ([]byte, error) {
		defer d.schedulers[task.Lane].kick()
		defer d.published.Remove(task.ID)
		return nil, d.store.Shed(ctx, task.ID, shed.Keep, d.requeue(task, shed.Keep, shed.Suspect))
	})
}

func (d *Dispatcher) handleSource(ctx context.Context, request []byte) ([]byte, error) {
	id := request[:min(len(request), len(uuid.Nil))]
	key := string(request[len(id):])
	return d.withTask(ctx, id, func(task *store.Task) ([]byte, error) {
		at := slices.IndexFunc(task.Parts, func(part store.Part) bool {
			return strings.Contains(key, part.Script.Digest) && partKey(task, &part) == key // the first test is the quick one
		})
		if at < 0 { // its items have been shed
			return nil, nil
		}
		code, err := d.store.Source(ctx, task.TenantID, task.Parts[at].ScriptID)
		source := wire.Source{Tenant: task.Tenant, Key: key, Language: task.Language, Limits: task.Parts[at].Limits, Code: code}
		return source.Encode(), err
	})
}

func (d *Dispatcher) handleTask(ctx context.Context, id []byte) ([]byte, error) {
	return answerFrom(ctx, d.store.TaskWithInputs, id, func(task *store.Task) ([]byte, error) {
		message, err := taskMessage(task, math.MaxInt)
		return message.Encode(), err
	})
}

// withTask answers a request about a task, or with nothing if the task is gone.
func (d *Dispatcher) withTask(ctx context.Context, id []byte, answer func(*store.Task) ([]byte, error)) ([]byte, error) {
	return answerFrom(ctx, d.publishedTask, id, answer)
}

func answerFrom(ctx context.Context, find func(context.Context, uuid.UUID) (*store.Task, error), id []byte, answer func(*store.Task) ([]byte, error)) ([]byte, error) {
	taskID, err := uuid.FromBytes(id)
	if err != nil {
		return nil, fmt.Errorf("read the task's id: %w", err)
	}
	task, err := find(ctx, taskID)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return answer(task)
}

// publishedTask may return a task that has since shrunk or ended.
func (d *Dispatcher) publishedTask(ctx context.Context, id uuid.UUID) (*store.Task, error) {
	if task, ok := d.published.Get(id); ok {
		return task, nil
	}
	return d.store.Task(ctx, id)
}
