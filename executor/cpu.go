package executor

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/petri-run/petri/api"
)

const (
	// sprint is how long a single run may use a reserved CPU before it must share.
	sprint = 5 * time.Millisecond
	// quantum is how long a task keeps a shared CPU that others wait for.
	quantum = 20 * time.Millisecond
)

// cpus bounds how many items compute at once, however many tasks are held. A
// single run starts on a reserved turn, so it waits for no long item of either
// lane; if it proves long itself, it joins the others. An item's clock is its
// thread's, so no wait here is billed or times it out.
type cpus struct{ reserved, shared *semaphore.Weighted }

func newCPUs(slots int) *cpus {
	return &cpus{reserved: semaphore.NewWeighted(int64(slots)), shared: semaphore.NewWeighted(int64(slots))}
}

// turn is one task's hold on a CPU. It belongs to the task's goroutine.
type turn struct {
	ctx  context.Context
	cpus *cpus
	// held is nil if ctx ended during a wait.
	held  *semaphore.Weighted
	since time.Time
	// paused is what it held before a wait on the network.
	paused *semaphore.Weighted
}

func (c *cpus) take(ctx context.Context, lane api.Lane) *turn {
	t := &turn{ctx: ctx, cpus: c}
	if lane == api.LaneInteractive {
		t.enter(c.reserved)
	} else {
		t.enter(c.shared)
	}
	return t
}

func (t *turn) enter(g *semaphore.Weighted) {
	if g.Acquire(t.ctx, 1) == nil {
		t.held, t.since = g, time.Now()
	}
}

// pause gives up the CPU until the next yield, which follows every fetch. Taking
// it back within the fetch would count the wait for it towards the item's time.
func (t *turn) pause() {
	t.paused = t.held
	t.end()
}

// yield goes to the back of the line if the turn is used up.
func (t *turn) yield() {
	if t.paused != nil {
		t.enter(t.paused)
		t.paused = nil
	}
	allowed := quantum
	if t.held == t.cpus.reserved {
		allowed = sprint
	}
	if t.held != nil && time.Since(t.since) > allowed {
		t.end()
		t.enter(t.cpus.shared)
	}
}

func (t *turn) end() {
	if t.held != nil {
		t.held.Release(1)
		t.held = nil
	}
}
