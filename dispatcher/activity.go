package dispatcher

import (
	"context"
	"sync"
	"time"

	"github.com/petri-run/petri/store"
)

// activity counts outcomes for the console's plots. A dispatcher that is killed
// loses its last seconds of them, which nothing else depends on.
type activity struct {
	mu      sync.Mutex
	tallies map[store.Moment]*store.Tally
}

func (a *activity) note(task *store.Task, c store.Charge) {
	now := time.Now()
	tally := store.Tally{Succeeded: int64(c.Succeeded), Failed: int64(c.Failed)}
	// A batch's id holds its time to a quarter of a microsecond, as milliseconds and a fraction.
	fraction := int64(task.Batch[6]&0x0f)<<8 | int64(task.Batch[7])
	submitted := time.Unix(task.Batch.Time().UnixTime()).Add(time.Duration(fraction << 8))
	tally.Latencies.Add(now.Sub(submitted), tally.Succeeded+tally.Failed)
	a.add(store.Moment{TenantID: task.TenantID, Lane: task.Lane, Start: now.Truncate(store.LastHour.Step).UTC()}, &tally)
}

func (a *activity) add(at store.Moment, tally *store.Tally) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.tallies == nil {
		a.tallies = map[store.Moment]*store.Tally{}
	}
	if a.tallies[at] == nil {
		a.tallies[at] = &store.Tally{}
	}
	a.tallies[at].Add(tally)
}

// flush keeps for the next time whatever it cannot store.
func (a *activity) flush(ctx context.Context, db *store.Store) (err error) {
	a.mu.Lock()
	tallies := a.tallies
	a.tallies = nil
	a.mu.Unlock()
	for at, tally := range tallies {
		if err == nil {
			err = db.AddActivity(ctx, at, tally)
		}
		if err != nil {
			a.add(at, tally)
		}
	}
	return err
}

// Activity lists a period's outcomes, with those that this dispatcher has only just stored.
func (d *Dispatcher) Activity(ctx context.Context, tenant store.Tenant, period store.Period) ([]store.Activity, error) {
	steps, err := d.store.Activity(ctx, tenant.ID, period)
	d.activity.mu.Lock()
	defer d.activity.mu.Unlock()
	for at, tally := range d.activity.tallies {
		if at.TenantID == tenant.ID {
			at.Start = at.Start.Truncate(period.Step)
			steps = append(steps, store.Activity{Moment: at, Tally: *tally})
		}
	}
	return steps, err
}

// keepConsoleOnce stores the latest activity, and deletes old activity and forgotten drafts.
func (d *Dispatcher) keepConsoleOnce(ctx context.Context) error {
	if err := d.activity.flush(ctx, d.store); err != nil {
		return err
	}
	if err := d.store.DropOldActivity(ctx); err != nil {
		return err
	}
	return d.store.DropStaleDrafts(ctx, staleDraftAfter)
}

// flushActivityAtExit does not let a database that is down delay the exit for long.
func (d *Dispatcher) flushActivityAtExit(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = d.activity.flush(ctx, d.store) // only plots lose by it
}
