package executor

import (
	"context"

	"golang.org/x/sync/semaphore"

	"github.com/petri-run/petri/api"
)

// memoryPool admits items by the most that they could use.
type memoryPool struct {
	size int64
	free *semaphore.Weighted
}

func newMemoryPool(size int64) *memoryPool {
	size = max(1, size)
	return &memoryPool{size: size, free: semaphore.NewWeighted(size)}
}

// footprint counts a result twice: as an outcome, and in its report.
func footprint(limits api.Limits) int64 { return limits.MemoryBytes + 2*limits.OutputBytes }

// usualItems is how many items with the default limits fit.
func (p *memoryPool) usualItems() int { return int(p.size / footprint(api.Limits{}.WithDefaults())) }

// reserve waits for room for one item at a time. One that would never fit runs alone.
func (p *memoryPool) reserve(ctx context.Context, limits api.Limits) (release func(), err error) {
	size := min(footprint(limits), p.size)
	return func() { p.free.Release(size) }, p.free.Acquire(ctx, size)
}
