package local_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/cmd/petri/items"
	"github.com/petri-run/petri/cmd/petri/local"
	"github.com/petri-run/petri/runtimes"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type sinkFunc func(*api.Envelope) error

func (f sinkFunc) Write(envelope *api.Envelope) error { return f(envelope) }
func (sinkFunc) Flush() error                         { return nil }

// numbers yields the items 0 to count-1, in blocks whose sizes come from size.
func numbers(count int, size func() int) items.Source {
	return func(yield func([]items.Item) error) error {
		for n := 0; n < count; {
			var block []items.Item
			for end := min(count, n+size()); n < end; n++ {
				block = append(block, items.Item{Data: fmt.Append(nil, n)})
			}
			if err := yield(block); err != nil {
				return err
			}
		}
		return nil
	}
}

func echo(_ context.Context, item *runtimes.Item) api.Outcome {
	return api.Outcome{Output: item.Data, Fuel: item.Index}
}

func TestEveryItemComesOnceAndInOrder(t *testing.T) {
	for workers := 1; workers <= 9; workers += 2 {
		rng := rand.New(rand.NewPCG(1, uint64(workers)))
		job := local.Job{Workers: workers, Run: func(ctx context.Context, item *runtimes.Item) api.Outcome {
			if item.Index%501 == 0 {
				time.Sleep(time.Millisecond)
			}
			return echo(ctx, item)
		}}
		var next int64
		source := numbers(20_000, func() int { return 1 + rng.IntN(1<<rng.IntN(10)) })
		require.NoError(t, job.Stream(t.Context(), source, sinkFunc(func(e *api.Envelope) error {
			require.Equal(t, []any{next, next, fmt.Sprint(next)}, []any{e.Index, e.Fuel, string(e.Output)})
			next++
			return nil
		})))
		require.EqualValues(t, 20_000, next)
	}
}

func TestSlowNeighboursRunAtOnceAndHoldUpNoEarlierResult(t *testing.T) {
	var together sync.WaitGroup
	together.Add(4 + 1)
	job := local.Job{Workers: 4, Run: func(ctx context.Context, item *runtimes.Item) api.Outcome {
		if item.Index >= 10 && item.Index < 14 {
			together.Done()
			together.Wait()
		}
		return echo(ctx, item)
	}}
	require.NoError(t, job.Stream(t.Context(), numbers(100, func() int { return 100 }), sinkFunc(func(e *api.Envelope) error {
		if e.Index == 9 {
			together.Done()
		}
		return nil
	})))
}

func TestLargeResultsDoNotPileUpBehindASlowItem(t *testing.T) {
	var started atomic.Int64
	large := make([]byte, 8<<20)
	job := local.Job{Workers: 2, Run: func(_ context.Context, item *runtimes.Item) api.Outcome {
		if started.Add(1); item.Index == 0 {
			time.Sleep(100 * time.Millisecond)
		}
		return api.Outcome{Output: large}
	}}
	require.NoError(t, job.Stream(t.Context(), numbers(100, func() int { return 100 }), sinkFunc(func(e *api.Envelope) error {
		require.Less(t, started.Load()-e.Index, int64(8))
		return nil
	})))
}

func TestAFailedWriteEndsAnEndlessInput(t *testing.T) {
	full := errors.New("the disk is full")
	err := local.Job{Run: echo}.Stream(t.Context(), numbers(1<<60, func() int { return 7 }), sinkFunc(func(*api.Envelope) error { return full }))
	require.ErrorIs(t, err, full)
}
