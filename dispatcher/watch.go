package dispatcher

import (
	"slices"
	"sync"

	"github.com/google/uuid"
)

// watchers wakes the requests that wait for a batch's outcomes.
type watchers struct {
	mu      sync.Mutex
	byBatch map[uuid.UUID][]chan []byte
}

// watch returns a channel that gets a value when the batch has new outcomes:
// nil, or the envelope of a batch of one.
func (w *watchers) watch(batch uuid.UUID) (progress <-chan []byte, stop func()) {
	c := make(chan []byte, 1)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byBatch == nil {
		w.byBatch = map[uuid.UUID][]chan []byte{}
	}
	w.byBatch[batch] = append(w.byBatch[batch], c)
	return c, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.byBatch[batch] = slices.DeleteFunc(w.byBatch[batch], func(other chan []byte) bool { return other == c })
		if len(w.byBatch[batch]) == 0 {
			delete(w.byBatch, batch)
		}
	}
}

func (w *watchers) wake(batch uuid.UUID) { w.hand(batch, nil) }

// hand reports whether anyone here watches the batch.
func (w *watchers) hand(batch uuid.UUID, envelope []byte) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, c := range w.byBatch[batch] {
		select {
		case c <- envelope:
		default: // it has yet to act on an earlier call, and will then read the store
		}
	}
	return len(w.byBatch[batch]) > 0
}

func (d *Dispatcher) hearProgress(message []byte) {
	if batch, err := uuid.FromBytes(message); err == nil {
		d.watchers.wake(batch)
	}
}
