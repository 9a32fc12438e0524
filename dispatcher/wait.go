package dispatcher

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
)

const (
	// Polling makes up for news of progress that was lost. It slows down, since many may wait.
	firstPoll   = 250 * time.Millisecond
	slowestPoll = 2 * time.Second
	// awaitedGrace is how long an awaited item waits for a language that other executors lack.
	awaitedGrace = 3 * time.Second
	// aloneGrace is how long a single run waits while no executor at all is up.
	aloneGrace = 10 * time.Second
	// outageGrace is how long a waiter outlasts the loss of Postgres.
	outageGrace = 30 * time.Second
)

// waiter is a request that waits for a batch.
type waiter struct {
	d        *Dispatcher
	batch    uuid.UUID
	progress <-chan []byte
	stop     func()
	// impatient fails the items whose language is on offer nowhere.
	impatient bool
	single    bool
	poll      time.Duration
	// lastRead is when the store last answered.
	lastRead time.Time
}

func (d *Dispatcher) newWaiter(batch uuid.UUID, impatient bool) *waiter {
	w := &waiter{d: d, batch: batch, impatient: impatient, poll: firstPoll, lastRead: time.Now()}
	w.progress, w.stop = d.watchers.watch(batch)
	return w
}

// pause returns when the store is worth reading again, or with a single run's envelope.
func (w *waiter) pause(ctx context.Context) ([]byte, error) {
	timer := time.NewTimer(w.poll)
	defer timer.Stop()
	select {
	case envelope := <-w.progress:
		return envelope, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-timer.C:
		w.poll = min(w.poll*5/4, slowestPoll)
	}
	lacking, emptyFor := w.d.fleet.lacking(awaitedGrace)
	if w.single && emptyFor > aloneGrace {
		lacking = api.Languages()
	}
	if w.impatient && len(lacking) > 0 {
		// A failure here is tried again after the next pause.
		_, _ = w.d.giveUpPage(ctx, store.TaskQuery{Batch: w.batch, Languages: lacking}, w.d.reasonToNeverRun)
	}
	return nil, nil
}

// fatal returns the error of a read unless it is worth waiting out.
func (w *waiter) fatal(err error) error {
	if err == nil {
		w.lastRead = time.Now()
	} else if !errors.Is(err, store.ErrNotFound) && time.Since(w.lastRead) < outageGrace {
		return nil
	}
	return err
}

// Wait returns a batch once every item has its outcome. Giving up changes nothing.
func (d *Dispatcher) Wait(ctx context.Context, tenant store.Tenant, id uuid.UUID) (api.Batch, error) {
	w := d.newWaiter(id, true)
	defer w.stop()
	return w.untilFinal(ctx, tenant)
}

func (w *waiter) untilFinal(ctx context.Context, tenant store.Tenant) (api.Batch, error) {
	for {
		batch, err := w.d.store.Batch(ctx, tenant.ID, w.batch)
		if err = w.fatal(err); err != nil || batch.State.Final() {
			return batch, err
		}
		if _, err := w.pause(ctx); err != nil {
			return batch, err
		}
	}
}

// RunAll is Submit and Wait for a caller that promises nothing until every item
// has its outcome. That spares a wait for the disk, and a read.
func (d *Dispatcher) RunAll(ctx context.Context, tenant store.Tenant, request Request) (api.Batch, error) {
	w, err := d.acceptUnflushed(ctx, tenant, request)
	if err != nil {
		return api.Batch{}, err
	}
	defer w.stop()
	if _, err := w.pause(ctx); err != nil {
		return api.Batch{}, err
	}
	batch, err := w.untilFinal(ctx, tenant)
	if errors.Is(err, store.ErrNotFound) {
		err = errForgotten
	}
	return batch, err
}

var errForgotten = unavailable("the database restarted before the request was stored; send it again")

// acceptUnflushed returns a waiter that has missed none of the batch's progress.
func (d *Dispatcher) acceptUnflushed(ctx context.Context, tenant store.Tenant, request Request) (*waiter, error) {
	s, err := d.begin(tenant, request)
	if err != nil {
		return nil, err
	}
	s.batch.SkipFlush = true
	w := d.newWaiter(s.batch.ID, true)
	batch, err := s.accept(ctx, s.readEntries)
	if err != nil {
		w.stop()
		return nil, err
	}
	if id := uuid.MustParse(batch.ID); id != s.batch.ID { // a repeat
		w.stop()
		w = d.newWaiter(id, true)
		d.watchers.wake(id)
	}
	return w, nil
}

// RunOne runs a request of one item on the interactive lane, and returns its
// envelope as JSON. If an error comes with a batch, the item may still run.
func (d *Dispatcher) RunOne(ctx context.Context, tenant store.Tenant, request Request) (id uuid.UUID, envelope []byte, err error) {
	request.Lane = api.LaneInteractive
	w, err := d.acceptUnflushed(ctx, tenant, request)
	if err != nil {
		return uuid.Nil, nil, err
	}
	defer w.stop()
	id, w.single = w.batch, true
	for envelope == nil && err == nil {
		if envelope, err = w.pause(ctx); envelope == nil && err == nil {
			envelope, err = d.Envelope(ctx, tenant, id, 0)
			err = w.fatal(err)
		}
	}
	if errors.Is(err, store.ErrNotFound) {
		return uuid.Nil, nil, errForgotten
	}
	return id, envelope, err
}
