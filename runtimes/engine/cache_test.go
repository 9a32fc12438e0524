package engine

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
)

// counted is a script that counts how many of its kind are open.
type counted struct {
	open   *atomic.Int64
	closed atomic.Bool
}

func (c *counted) Run(context.Context, *runtimes.Item) api.Outcome {
	if c.closed.Load() {
		return runtimes.Fail(api.Errorf(api.CodeScriptError, "ran after Close"))
	}
	return api.Outcome{}
}

func (c *counted) Size() int64 { return 100 }

func (c *counted) Close() {
	c.closed.Store(true)
	c.open.Add(-1)
}

func loader(open, loads *atomic.Int64) func(context.Context) (runtimes.Script, error) {
	return func(context.Context) (runtimes.Script, error) {
		open.Add(1)
		loads.Add(1)
		return &counted{open: open}, nil
	}
}

func TestTheCacheIsBoundedAndNeverClosesAScriptInUse(t *testing.T) {
	for name, c := range map[string]*cache{"by count": newCache(5, 1<<20), "by size": newCache(1000, 500)} {
		t.Run(name, func(t *testing.T) {
			var open, loads atomic.Int64
			var workers sync.WaitGroup
			for seed := range uint64(4) {
				workers.Go(func() {
					rng := rand.New(rand.NewPCG(seed, 0))
					for range 2000 {
						script, err := c.acquire(t.Context(), strconv.Itoa(rng.IntN(12)), loader(&open, &loads))
						assert.NoError(t, err)
						assert.Nil(t, script.Run(t.Context(), nil).Error)
						script.Release()
					}
				})
			}
			workers.Wait()
			require.Equal(t, int64(5), open.Load())
			require.Less(t, loads.Load(), int64(6000))
			c.close()
			require.Zero(t, open.Load())
		})
	}
}

func TestOnlyAScriptsOwnFaultIsRemembered(t *testing.T) {
	for failure, wantLoads := range map[error]int{
		api.Errorf(api.CodeCompileError, "no"):       1,
		api.Errorf(api.CodeRuntimeUnavailable, "no"): 2,
		errors.New("the network is down"):            2,
	} {
		c, loads := newCache(5, 500), 0
		for range 2 {
			_, err := c.acquire(t.Context(), "key", func(context.Context) (runtimes.Script, error) {
				loads++
				return nil, failure
			})
			require.Equal(t, failure, err)
		}
		require.Equal(t, wantLoads, loads, failure)
	}
}

func TestACallerWhoGivesUpDoesNotFailTheOthers(t *testing.T) {
	c := newCache(5, 500)
	impatient, giveUp := context.WithCancel(t.Context())
	var open, loads atomic.Int64
	second := make(chan error)
	_, err := c.acquire(impatient, "key", func(context.Context) (runtimes.Script, error) {
		go func() {
			_, err := c.acquire(t.Context(), "key", loader(&open, &loads))
			second <- err
		}()
		for waiting := 0; waiting < 2; c.mu.Unlock() {
			c.mu.Lock()
			waiting = c.entries["key"].users
		}
		giveUp()
		return nil, api.Errorf(api.CodeCancelled, "cancelled")
	})
	require.ErrorIs(t, err, context.Canceled)
	require.NoError(t, <-second)
	require.Equal(t, int64(1), loads.Load())
}
