package dispatcher

import (
	"cmp"
	"context"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/store"
)

const (
	// deadlineGrace lets executors report what they finished before a deadline.
	deadlineGrace = 300 * time.Millisecond
	// giveUpPage keeps one huge batch from holding up the others.
	giveUpPage = 32
	// noLanguage is that of the tasks of refused items.
	noLanguage api.Language = ""
)

// Cancel gives every item without an outcome the outcome cancelled, and stops
// those that are running. Once the batch is marked, any dispatcher finishes the job.
func (d *Dispatcher) Cancel(ctx context.Context, tenant store.Tenant, id uuid.UUID) (api.Batch, error) {
	if err := d.store.Cancel(ctx, tenant.ID, id); err != nil {
		return api.Batch{}, err
	}
	for first := true; ; first = false {
		batch, err := d.store.Batch(ctx, tenant.ID, id)
		if err != nil || batch.State.Final() {
			return batch, err
		}
		if first {
			d.link.Announce(wire.SubjectStop, id[:])
			d.batchEvent(batch.Lane, tenant.Name, id).Msg("cancelling a batch")
		}
		if _, err := d.giveUpPage(ctx, store.TaskQuery{Batch: id}, reasonToGiveUp); err != nil {
			return api.Batch{}, err
		}
	}
}

// giveUpOnce gives outcomes to the items that no executor will run.
func (d *Dispatcher) giveUpOnce(ctx context.Context) (more bool, err error) {
	lacking, _ := d.fleet.lacking(d.config.UnavailableAfter)
	more, err = d.giveUpPage(ctx, store.TaskQuery{Languages: append(lacking, noLanguage)}, d.reasonToNeverRun)
	if err != nil {
		return false, err
	}
	batches, err := d.store.BatchesToGiveUp(ctx, time.Now().Add(-deadlineGrace), giveUpPage)
	more = more || len(batches) == giveUpPage
	for _, batch := range batches {
		d.link.Announce(wire.SubjectStop, batch[:])
		full, err := d.giveUpPage(ctx, store.TaskQuery{Batch: batch}, reasonToGiveUp)
		if err != nil {
			return false, err
		}
		more = more || full
	}
	return more, err
}

// giveUpPage gives up some of the tasks, and reports whether there may be more.
func (d *Dispatcher) giveUpPage(ctx context.Context, query store.TaskQuery, reason func(*store.Task) *api.Error) (bool, error) {
	query.Limit = giveUpPage
	tasks, err := d.store.Tasks(ctx, query)
	if err != nil {
		return false, err
	}
	var group errgroup.Group
	group.SetLimit(2)
	for _, task := range tasks {
		if reason := reason(task); reason != nil {
			group.Go(func() error { return d.giveUp(ctx, task, reason) })
		}
	}
	return len(tasks) == giveUpPage, group.Wait()
}

func reasonToGiveUp(task *store.Task) *api.Error {
	switch {
	case task.Cancelled:
		return api.Errorf(api.CodeCancelled, "the batch was cancelled")
	case !task.Deadline.IsZero() && time.Now().After(task.Deadline):
		return api.Errorf(api.CodeDeadlineExceeded, "the batch's time ran out before this item finished")
	case task.OverQuota:
		return api.Errorf(api.CodeQuotaExceeded, "the tenant spent its monthly quota before this item started")
	}
	return nil
}

func (d *Dispatcher) reasonToNeverRun(task *store.Task) *api.Error {
	return cmp.Or(reasonToGiveUp(task), d.noRuntime(task.Language))
}

// giveUp fails all of a task's items. One that was refused keeps its own error.
func (d *Dispatcher) giveUp(ctx context.Context, task *store.Task, reason *api.Error) error {
	outcomes := make([]api.Outcome, task.Items)
	for part, outcomes := range byPart(task, outcomes) {
		heads, err := partHeads(part)
		if err != nil {
			return err
		}
		for i, h := range heads {
			outcomes[i].Error = cmp.Or(h.refusal, reason)
		}
	}
	done, err := d.complete(ctx, task, outcomes, store.Completion{Rest: store.Requeue{Piece: wire.MaxTaskItems}})
	if done && !task.PublishedAt.IsZero() {
		d.withdraw(task)
	}
	return err
}

// withdraw keeps an executor from running a task that has ended.
func (d *Dispatcher) withdraw(task *store.Task) {
	d.published.Remove(task.ID)
	d.stream.discard(queueOf(task).Subject(task.ID))
	d.sweeper.kick()
}
