package httpapi

import (
	"context"

	"golang.org/x/sync/semaphore"

	"github.com/petri-run/petri/api"
)

const (
	// freeBytes of a body or an answer are about what a connection costs anyway, and are not counted.
	freeBytes = 64 << 10
	// smallBodyBytes divides bodies, so that a tenant's long uploads do not hold up its single runs.
	smallBodyBytes = 1 << 20
	// freeSubmitBytes of items need no turn. Two bytes can be an item, and take hundreds in memory.
	freeSubmitBytes = 1 << 10
)

// budget is the memory that one tenant's requests may hold, however many they are and
// however slow their clients. A request that finds no room waits, and holds next to nothing.
type budget struct {
	smallBodies, largeBodies, answers pool
	// These count turns, for work whose memory nothing tells beforehand. They also
	// leave some of the database's connections to other tenants.
	reads, submits, macroBatches, replays, drafts pool
}

func (h *handler) budgetOf(tenantID int64) *budget {
	stored, known := h.budgets.Load(tenantID)
	if !known {
		stored, _ = h.budgets.LoadOrStore(tenantID, &budget{
			smallBodies: newPool(128 << 20), largeBodies: newPool(2 * api.MaxRequestBytes), answers: newPool(256 << 20),
			reads: newPool(4), submits: newPool(8), macroBatches: newPool(64), replays: newPool(4), drafts: newPool(16),
		})
	}
	return stored.(*budget)
}

type pool struct {
	size int64
	free *semaphore.Weighted
}

func newPool(size int64) pool { return pool{size, semaphore.NewWeighted(size)} }

// inTurn runs work, which must not wait on the client, while it holds one of the pool's turns.
func inTurn[T any](ctx context.Context, turns pool, work func() (T, error)) (result T, err error) {
	if err := turns.free.Acquire(ctx, 1); err != nil {
		return result, err
	}
	defer turns.free.Release(1)
	return work()
}

// submitInTurn is inTurn for reading and accepting the items of a body.
func submitInTurn(ctx context.Context, turns pool, body []byte, accept func() (api.Batch, error)) (api.Batch, error) {
	if len(body) <= freeSubmitBytes {
		return accept()
	}
	return inTurn(ctx, turns, accept)
}

// lease is one request's part of a pool. What would never fit takes the whole pool.
type lease struct {
	pool pool
	held int64
}

// grow reports whether the lease has size bytes, or could get them without waiting.
func (l *lease) grow(size int64) bool {
	size = min(size, l.pool.size)
	if size > l.held && l.pool.free.TryAcquire(size-l.held) {
		l.held = size
	}
	return size <= l.held
}

// await gives up what the lease has first, or two that each wanted more could wait for ever.
func (l *lease) await(ctx context.Context, size int64) error {
	l.release()
	size = min(size, l.pool.size)
	if err := l.pool.free.Acquire(ctx, size); err != nil {
		return err
	}
	l.held = size
	return nil
}

func (l *lease) shrink(size int64) {
	if size < l.held {
		l.pool.free.Release(l.held - size)
		l.held = size
	}
}

// release may be called again.
func (l *lease) release() { l.shrink(0) }
