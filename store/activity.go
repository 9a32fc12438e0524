package store

import (
	"context"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/petri-run/petri/api"
)

// Period is a stretch of time up to now, for which activity is kept in steps.
type Period struct{ Length, Step time.Duration }

// The periods for which activity is kept.
var (
	LastHour  = Period{time.Hour, time.Minute}
	LastDay   = Period{24 * time.Hour, 15 * time.Minute}
	LastWeek  = Period{7 * 24 * time.Hour, 2 * time.Hour}
	LastMonth = Period{30 * 24 * time.Hour, 8 * time.Hour}

	periods = []Period{LastHour, LastDay, LastWeek, LastMonth}
)

// The buckets of [Latencies], which reach twelve days. They are stored, so must not change.
const (
	leastLatency       = 250 * time.Microsecond
	bucketsPerDoubling = 3
	latencyBuckets     = 96
)

// Latencies is a histogram of the times from a submit to an item's outcome.
type Latencies [latencyBuckets]int64

// Add counts items that took so long.
func (l *Latencies) Add(latency time.Duration, items int64) {
	doublings := math.Log2(float64(max(latency, leastLatency)) / float64(leastLatency))
	l[min(int(doublings*bucketsPerDoubling), latencyBuckets-1)] += items
}

// Quantile interpolates within a bucket, which spans 26%. It is 0 if nothing has been counted.
func (l *Latencies) Quantile(q float64) time.Duration {
	var total, seen int64
	for _, items := range l {
		total += items
	}
	for bucket, items := range l {
		if seen += items; items > 0 && float64(seen) >= q*float64(total) {
			above := (float64(seen) - q*float64(total)) / float64(items)
			return time.Duration(float64(leastLatency) * math.Exp2((float64(bucket+1)-above)/bucketsPerDoubling))
		}
	}
	return 0
}

// Tally counts outcomes.
type Tally struct {
	Succeeded, Failed int64
	Latencies         Latencies
}

// Add counts another tally's outcomes too.
func (t *Tally) Add(other *Tally) {
	t.Succeeded, t.Failed = t.Succeeded+other.Succeeded, t.Failed+other.Failed
	for bucket, items := range other.Latencies {
		t.Latencies[bucket] += items
	}
}

// Moment is one step of time in one lane of a tenant.
type Moment struct {
	TenantID int64
	Lane     api.Lane
	Start    time.Time
}

// AddActivity adds one minute's outcomes to each period.
func (s *Store) AddActivity(ctx context.Context, at Moment, tally *Tally) error {
	var steps []time.Duration
	var starts []time.Time
	for _, period := range periods {
		steps, starts = append(steps, period.Step), append(starts, at.Start.Truncate(period.Step))
	}
	_, err := s.pool.Exec(ctx, `
		insert into activity as a
		select $1, step, start, $2, $3, $4, $5 from unnest($6::interval[], $7::timestamptz[]) as p (step, start)
		on conflict (tenant_id, step, start, lane) do update set
			succeeded = a.succeeded + excluded.succeeded,
			failed = a.failed + excluded.failed,
			latencies = array(select x + y from unnest(a.latencies, excluded.latencies) as pair (x, y))`,
		at.TenantID, at.Lane, tally.Succeeded, tally.Failed, tally.Latencies[:], steps, starts)
	return wrap("add activity", err)
}

// Activity is the outcomes of one [Moment].
type Activity struct {
	Moment
	Tally
}

// Activity lists a period's steps in which items got outcomes, oldest first.
func (s *Store) Activity(ctx context.Context, tenantID int64, period Period) ([]Activity, error) {
	steps, err := query(ctx, s, func(row pgx.Row) (a Activity, err error) {
		err = row.Scan(&a.TenantID, &a.Lane, &a.Start, &a.Succeeded, &a.Failed, &a.Latencies)
		return a, err
	}, `
		select tenant_id, lane, start, succeeded, failed, latencies from activity
		where tenant_id = $1 and step = $2 and start > $3 order by start`, tenantID, period.Step, time.Now().Add(-period.Length))
	return steps, wrap("read activity", err)
}

// DropOldActivity deletes the steps that have left their periods.
func (s *Store) DropOldActivity(ctx context.Context) error {
	var deletes pgx.Batch
	for _, period := range periods {
		deletes.Queue(`delete from activity where step = $1 and start < now() - $2::interval`, period.Step, period.Length)
	}
	return wrap("drop old activity", s.pool.SendBatch(ctx, &deletes).Close())
}
