package dispatcher

import (
	"context"
	"errors"
	"iter"

	"github.com/google/uuid"
	"github.com/rs/zerolog"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/frame"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/store"
)

// envelopesFormat is the first byte of a stored row of results. Each of its
// entries is an index, whether the item failed, and the envelope as JSON.
const envelopesFormat = 1

// complete is the one way in which items get outcomes. It ends a task with the
// outcomes of its first items, and reports false if another call got there first.
func (d *Dispatcher) complete(ctx context.Context, task *store.Task, outcomes []api.Outcome, c store.Completion) (bool, error) {
	c.Task = task.ID
	ledger := newFailureLedger()
	var lastEnvelope []byte
	for part, outcomes := range byPart(task, outcomes) {
		heads, err := partHeads(part)
		if err != nil {
			return false, err
		}
		row := store.NewResults{Script: part.Script.Name}
		lastEnvelope = record(&row, heads, outcomes)
		c.Rows = append(c.Rows, row)
		d.noteCost(part.ScriptID, row.Charge)
		for i := range outcomes {
			ledger.note(task.Batch, &heads[i], outcomes[i].Error)
		}
	}
	c.Failures, c.Mended = ledger.failures, ledger.mended
	if task.RunsDraft() {
		c.Failures = nil
	}
	done, err := d.store.Complete(ctx, &c)
	if err != nil || !done.Stored {
		return false, err
	}

	if len(outcomes) > 0 {
		d.activity.note(task, c.Total())
		// A single run that waits here is handed its envelope, and need not read it back.
		if task.Lane != api.LaneInteractive || !d.watchers.hand(task.Batch, lastEnvelope) {
			d.watchers.wake(task.Batch)
			d.link.Announce(wire.SubjectProgress, task.Batch[:])
		}
	}
	if done.MoreWaiting || task.Lane == api.LaneBulk {
		d.schedulers[task.Lane].kick()
	}
	d.metrics.observe(task, outcomes, done.Finished)
	if done.Finished {
		d.batchEvent(task.Lane, task.Tenant, task.Batch).Msg("finished a batch")
	}
	return true, nil
}

// byPart divides the outcomes of a task's first items among its parts.
func byPart(task *store.Task, outcomes []api.Outcome) iter.Seq2[*store.Part, []api.Outcome] {
	return func(yield func(*store.Part, []api.Outcome) bool) {
		for i, rest := 0, outcomes; len(rest) > 0; i++ {
			part := &task.Parts[i]
			count := min(len(rest), part.Hi-part.Lo)
			if !yield(part, rest[:count]) {
				return
			}
			rest = rest[count:]
		}
	}
}

func partHeads(part *store.Part) ([]head, error) {
	heads, err := decodeHeads(part.Heads, part.Script.Name, part.Script.Version)
	if err != nil {
		return nil, err
	}
	if part.Hi > len(heads) {
		return nil, errors.New("a task reaches past its chunk")
	}
	return heads[part.Lo:part.Hi], nil
}

// record writes outcomes into row as envelopes and their charge, and returns the last envelope.
func record(row *store.NewResults, heads []head, outcomes []api.Outcome) (envelope []byte) {
	row.First, row.Last = heads[0].index, heads[len(outcomes)-1].index
	size := 1
	for i := range outcomes {
		size += 96 + len(heads[i].id) + len(heads[i].script) + wire.OutcomeBytes(&outcomes[i])
	}
	row.Envelopes = append(make([]byte, 0, size), envelopesFormat)

	for i := range outcomes {
		h, outcome := &heads[i], &outcomes[i]
		e := h.envelope(outcome)
		envelope = e.AppendJSON(envelope[:0])
		row.Envelopes = frame.AppendBytes(frame.AppendBool(frame.AppendInt(row.Envelopes, h.index), !e.Success), envelope)
		row.CodeMicros += wire.Microseconds(outcome.CodeMS)
		if e.Success {
			row.Succeeded++
		} else {
			row.Failed++
		}
	}
	return envelope
}

// batchEvent starts a log line. Single runs are too many to log by default.
func (d *Dispatcher) batchEvent(lane api.Lane, tenant string, batch uuid.UUID) *zerolog.Event {
	level := zerolog.InfoLevel
	if lane == api.LaneInteractive {
		level = zerolog.DebugLevel
	}
	return d.log.WithLevel(level).Str("tenant", tenant).Stringer("batch", batch)
}
