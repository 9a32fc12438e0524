package memory

import (
	"runtime"
	"slices"
	"sync"
)

// Pool keeps restored slots for the next item of the same image. It is safe for
// concurrent use.
type Pool struct {
	newTracker func() tracker
	maxIdle    int

	mu   sync.Mutex
	idle []*Slot // least recently used first
}

// NewPool uses the fastest way to find written pages that works on this machine.
func NewPool() *Pool {
	return &Pool{newTracker: func() tracker { return bestTracker()() }, maxIdle: max(16, 2*runtime.GOMAXPROCS(0))}
}

// Get returns a slot that equals image and can grow to capacity bytes.
func (p *Pool) Get(image *Image, capacity int) (*Slot, error) {
	slot := p.take(image, capacity)
	if slot == nil {
		return newSlot(image, capacity, p.newTracker())
	}
	if slot.image != image {
		slot.become(image)
	}
	return slot, nil
}

func (p *Pool) take(image *Image, capacity int) *Slot {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, slot := range slices.Backward(p.idle) {
		if slot.image == image && len(slot.reserved) >= capacity {
			p.idle = slices.Delete(p.idle, i, i+1)
			return slot
		}
	}
	// When many scripts take turns, a new slot would only push an old one out.
	for i, slot := range p.idle[:max(0, len(p.idle)-p.maxIdle/2)] {
		if slot.suits(image) && len(slot.reserved) >= capacity {
			p.idle = slices.Delete(p.idle, i, i+1)
			return slot
		}
	}
	return nil
}

// Put restores slot and keeps it. One that cannot be restored is thrown away.
func (p *Pool) Put(slot *Slot) {
	if slot.restore() != nil {
		slot.close()
		return
	}
	var oldest *Slot
	p.mu.Lock()
	if p.idle = append(p.idle, slot); len(p.idle) > p.maxIdle {
		oldest = p.idle[0]
		p.idle = slices.Delete(p.idle, 0, 1)
	}
	p.mu.Unlock()
	if oldest != nil {
		oldest.close()
	}
}

// Discard frees a slot that is not worth restoring.
func (p *Pool) Discard(slot *Slot) { slot.close() }

// Release frees image and its idle slots. None of its slots may be in use.
func (p *Pool) Release(image *Image) {
	p.mu.Lock()
	p.idle = slices.DeleteFunc(p.idle, func(slot *Slot) bool {
		if slot.image == image {
			slot.close()
		}
		return slot.image == image
	})
	p.mu.Unlock()
	image.close()
}

// bestTracker tries each way on a real mapping, since kernels and container
// runtimes differ in what they refuse and in what they merely get wrong.
var bestTracker = sync.OnceValue(func() func() tracker {
	for _, newTracker := range trackers() {
		if seesWrites(newTracker()) {
			return newTracker
		}
	}
	return func() tracker { return nil }
})

func seesWrites(t tracker) bool {
	memory := slices.Repeat([]byte{1}, 2*pageSize)
	image, err := new(Image).derive(memory, []span{{0, len(memory)}})
	if err != nil {
		return false
	}
	defer image.close()
	slot, err := newSlot(image, 4*pageSize, t)
	if err != nil {
		return false
	}
	defer slot.close()
	memory = slot.Bytes(4 * pageSize)
	memory[pageSize], memory[2*pageSize] = memory[0]+1, 1
	written, err := t.written(memory)
	return err == nil && slices.Equal(written, []span{{pageSize, 3 * pageSize}})
}
