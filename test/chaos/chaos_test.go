// Package chaos takes items through faults on real processes, and finds whether
// any was lost, repeated, put out of order or billed twice.
package chaos

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/test/system"
)

var (
	itemCount  = flag.Int("items", 12_000, "items to send in batches")
	faultCount = flag.Int("faults", len(faults), "faults to inject")
	seed       = flag.Uint64("seed", 1, "seed of the faults' order, victims and timing; 0 picks one")
)

const runsPerFault = 5

func TestEveryItemHasOneOutcomeAndOneCharge(t *testing.T) {
	if *seed == 0 {
		*seed = rand.Uint64()
	}
	t.Logf("seed %d", *seed)
	rng := rand.New(rand.NewPCG(*seed, 0))
	c := startCluster(t)

	var tally tally
	var ledgers []*ledger
	for _, tenant := range []string{"one", "two"} {
		petri := c.newTenant(t, tenant)
		for name, spec := range scripts {
			for n := range copies {
				_, err := petri.Push(t.Context(), fmt.Sprint(name, n), spec)
				require.NoError(t, err)
			}
		}
		ledgers = append(ledgers, &ledger{petri: petri, tally: &tally, batches: map[string][]api.Envelope{}})
	}

	callers, ctx := errgroup.WithContext(t.Context())
	sent, started := 0, time.Now()
	var order []int
	for round := range *faultCount {
		for end := *itemCount*(round+1)/(*faultCount) + round*runsPerFault; sent < end; {
			l, first, count := oneOf(rng, ledgers), sent, min(1+rng.IntN(3000), end-sent)
			sent += count
			tally.sent.Add(int64(count))
			callers.Go(func() error { return l.submit(ctx, first, count) })
		}
		for range runsPerFault {
			l, n, delay := oneOf(rng, ledgers), sent, time.Duration(rng.IntN(500))*time.Millisecond
			sent++
			callers.Go(func() error {
				time.Sleep(delay)
				return l.run(ctx, n)
			})
		}

		// Every kind comes once before any repeats.
		if round%len(faults) == 0 {
			order = rng.Perm(len(faults))
		}
		fault := faults[order[round%len(faults)]]
		// Most faults strike once results flow, and the rest while the submits are under way.
		if rng.IntN(4) > 0 {
			tally.awaitProgress(ctx, t)
		}
		time.Sleep(time.Duration(rng.IntN(40)) * time.Millisecond)
		requireRunning(t, c)
		t.Logf("%5.1fs  %s, with %d items unanswered", time.Since(started).Seconds(), fault.name, tally.unanswered())
		fault.inject(t, c, rng)
		// The next fault may find this one's damage unmended, but the items keep pace with the faults.
		for tally.unanswered() > int64(*itemCount / *faultCount) {
			tally.awaitProgress(ctx, t)
		}
	}
	for tally.unanswered() > 0 {
		tally.awaitProgress(ctx, t)
	}
	require.NoError(t, callers.Wait())
	requireRunning(t, c)

	var audited int64
	for _, l := range ledgers {
		audited += l.audit(t)
	}
	require.EqualValues(t, sent, audited)
	t.Logf("the longest wait for a result was %.1fs", tally.longestWait.Seconds())
	t.Logf("%d items through %d faults in %.0fs: each has one outcome and one charge", sent, *faultCount, time.Since(started).Seconds())
}

// requireRunning finds a process that has crashed by itself.
func requireRunning(t *testing.T, c *cluster) {
	for _, process := range c.processes() {
		require.True(t, process.Running(), "see %s", process.LogFile)
	}
}

// tally counts the items of all batches.
type tally struct {
	sent, answered atomic.Int64
	longestWait    time.Duration
}

func (y *tally) unanswered() int64 { return y.sent.Load() - y.answered.Load() }

// awaitProgress waits for one more result, unless none is due.
func (y *tally) awaitProgress(ctx context.Context, t *testing.T) {
	before, started := y.answered.Load(), time.Now()
	err := system.Await(ctx, func() error {
		if y.answered.Load() == before && y.unanswered() > 0 {
			return errors.New("no more results come")
		}
		return nil
	})
	y.longestWait = max(y.longestWait, time.Since(started))
	require.NoError(t, context.Cause(ctx))
	require.NoError(t, err)
}
