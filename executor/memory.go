package executor

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/petri-run/petri/api"
)

// memoryPool admits items by the most that they could use.
type memoryPool struct {
	size int64
	free *semaphore.Weighted
	// share is what one tenant may hold. It waits for that first, so its queue holds up no other's.
	share int64
	// shares has a *semaphore.Weighted for each tenant's name.
	shares sync.Map
}

func newMemoryPool(size, share int64) *memoryPool {
	return &memoryPool{size: max(1, size), free: semaphore.NewWeighted(max(1, size)), share: max(1, share)}
}

// footprint counts a result twice: as an outcome, and in its report.
func footprint(limits api.Limits) int64 { return limits.MemoryBytes + 2*limits.OutputBytes }

// usualItems is how many items with the default limits fit.
func (p *memoryPool) usualItems() int { return int(p.size / footprint(api.Limits{}.WithDefaults())) }

// reserve waits for room for one item at a time. One that would never fit runs
// alone. Release is safe to call even after an error.
func (p *memoryPool) reserve(ctx context.Context, tenant string, limits api.Limits) (release func(), err error) {
	stored, known := p.shares.Load(tenant)
	if !known {
		stored, _ = p.shares.LoadOrStore(tenant, semaphore.NewWeighted(p.share))
	}
	own, ofShare, ofPool := stored.(*semaphore.Weighted), min(footprint(limits), p.share), min(footprint(limits), p.size)
	if err := own.Acquire(ctx, ofShare); err != nil {
		return func() {}, err
	}
	if err := p.free.Acquire(ctx, ofPool); err != nil {
		own.Release(ofShare)
		return func() {}, err
	}
	return func() { p.free.Release(ofPool); own.Release(ofShare) }, nil
}
