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
	// If this fails, the executor asks for the parts, and that reports why.
	message, _ := taskMessage(task, maxStreamedInputs)
	headBytes := 0
	for i := range task.Parts {
		task.Parts[i].Inputs = nil
		headBytes += len(task.Parts[i].Heads)
	}
	if headBytes <= maxCachedHeads {
		d.published.Add(task.ID, task)
	}
	d.link.Announce(queueOf(task).Subject(task.ID), message.Encode())
}

// taskMessage has no parts if their inputs were not read, or a chunk's are larger than maxInputs.
func taskMessage(task *store.Task, maxInputs int) (*wire.Task, error) {
	message := &wire.Task{ID: task.ID, Batch: task.Batch, Tenant: task.Tenant, Deadline: task.Deadline, Suspect: task.Suspect}
	parts := make([]wire.Part, len(task.Parts))
	for i := range parts {
		part := &task.Parts[i]
		if part.Inputs == nil || len(part.Inputs) > maxInputs {
			return message, nil
		}
		inputs, err := wire.SliceInputs(part.Inputs, part.Lo, part.Hi)
		if err != nil {
			return message, err
		}
		parts[i] = wire.Part{ScriptKey: partKey(task, part), Limits: part.Limits, Inputs: inputs}
	}
	message.Parts = parts
	return message, nil
}

func partKey(task *store.Task, part *store.Part) string {
	return scriptKey(task.TenantID, task.Language, part.Script.Digest, part.Limits)
}

func queueOf(task *store.Task) wire.Queue {
	return wire.Queue{Lane: task.Lane, Language: task.Language}
}
