// Package sandbox runs WebAssembly for every language. A guest is compiled
// once, started once, and given its script; its memory is then a [Snapshot].
// Each item gets a new module instance over a memory restored to that snapshot.
package sandbox

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/petri-run/petri/runtimes/sandbox/memory"
)

// Host is what all guests of a process share.
type Host struct {
	cacheDir string
	pool     *memory.Pool
	// addedBytes is what this process has put in the cache.
	addedBytes atomic.Int64
}

// NewHost keeps machine code under cacheDir.
func NewHost(cacheDir string) *Host { return &Host{cacheDir: cacheDir, pool: memory.NewPool()} }

// CacheDir is where a runtime may keep files, in a directory of its own.
func (h *Host) CacheDir() string { return h.cacheDir }

// Lazy is a guest's start-up, done on first use and again only if it failed.
type Lazy[T any] struct {
	mu      sync.Mutex
	attempt *attempt[T]
}

type attempt[T any] struct {
	done  chan struct{}
	value T
	err   error
}

// Get waits for start. It goes on when ctx is done, for the callers to come.
func (l *Lazy[T]) Get(ctx context.Context, start func(context.Context) (T, error)) (T, error) {
	l.mu.Lock()
	if l.attempt == nil {
		l.attempt = &attempt[T]{done: make(chan struct{})}
		go l.run(context.WithoutCancel(ctx), l.attempt, start)
	}
	current := l.attempt
	l.mu.Unlock()
	select {
	case <-current.done:
		return current.value, current.err
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
}

func (l *Lazy[T]) run(ctx context.Context, current *attempt[T], start func(context.Context) (T, error)) {
	defer close(current.done)
	if current.value, current.err = start(ctx); current.err != nil {
		l.mu.Lock()
		l.attempt = nil
		l.mu.Unlock()
	}
}
