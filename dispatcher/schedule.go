package dispatcher

import (
	"context"
	"errors"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/store"
)

const (
	claimLimit = 32
	// maxStreamedInputs leaves room in a message for the rest of a task.
	maxStreamedInputs = wire.MaxMessageBytes - 4<<10
	maxCachedHeads    = 64 << 10
)

func (d *Dispatcher) kickSchedulers() {
	for _, scheduler := range d.schedulers {
		scheduler.kick()
	}
}

// scheduleOnce publishes waiting tasks until the lane's windows are full.
func (d *Dispatcher) scheduleOnce(ctx context.Context, lane api.Lane) (more bool, err error) {
	if !d.stream.ready() {
		return false, nil
	}
	windows := map[api.Language]store.Window{}
	for _, language := range api.Languages() {
		if window := d.fleet.window(wire.Queue{Lane: lane, Language: language}); window.Size > 0 {
			windows[language] = window
		}
	}
	tasks, err := d.store.Claim(ctx, lane, windows, claimLimit, maxStreamedInputs)
	for _, task := range tasks {
		if reason := reasonToGiveUp(task); reason != nil {
			err = errors.Join(err, d.giveUp(ctx, task, reason))
		} else {
			d.publish(task)
		}
	}
	return len(tasks) == claimLimit, err
}

// publish waits for no acknowledgement, which would prove nothing: the stream
// can lose the task a moment later. The sweeper is what makes sure.
func (d *Dispatcher) publish(task *store.Task) {
	message := taskMessage(task)
	if task.Inputs != nil && len(task.Inputs) <= maxStreamedInputs {
		// If this fails, the executor asks for the inputs, and that reports why.
		message.Inputs, _ = wire.SliceInputs(task.Inputs, task.Lo, task.Hi)
	}
	if task.Inputs = nil; len(task.Heads) <= maxCachedHeads {
		d.published.Add(task.ID, task)
	}
	d.link.Announce(queueOf(task).Subject(task.ID), message.Encode())
}

func taskMessage(task *store.Task) *wire.Task {
	return &wire.Task{
		ID: task.ID, Batch: task.Batch, Tenant: task.Tenant, Limits: task.Limits, Deadline: task.Deadline, Suspect: task.Suspect,
		ScriptKey: scriptKey(task.TenantID, task.Language, task.Script.Digest, task.Limits),
	}
}

func queueOf(task *store.Task) wire.Queue {
	return wire.Queue{Lane: task.Lane, Language: task.Language}
}
