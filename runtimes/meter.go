package runtimes

import (
	"context"
	"runtime"
	"time"

	"github.com/petri-run/petri/api"
)

// FuelSlice is how much fuel a runtime may burn between calls of [Meter.Check]:
// about half a millisecond.
const FuelSlice = 2_000_000

// Meter holds one item to its time and fuel limits. It reads the thread's CPU
// clock, so waiting for a CPU is neither billed nor counted as time. It belongs
// to the goroutine that started it.
type Meter struct {
	ctx     context.Context
	item    *Item
	started time.Duration
	waited  time.Duration
	// Fuel is what the item has burnt so far.
	Fuel int64
}

// StartMeter starts the clock. The caller must call [Meter.Stop].
func StartMeter(ctx context.Context, item *Item) Meter {
	runtime.LockOSThread()
	return Meter{ctx: ctx, item: item, started: threadTime()}
}

// Check returns the error that ends the item, if it must end now.
func (m *Meter) Check() *api.Error {
	if err := m.CheckFuel(); err != nil {
		return err
	}
	if m.item.Yield != nil {
		m.item.Yield()
	}
	if m.ctx.Err() != nil {
		return api.Errorf(api.CodeCancelled, "the item was cancelled while it ran")
	}
	if m.timeLeft() <= 0 {
		return api.Errorf(api.CodeTimeout, "the script ran past its time limit of %v", m.item.Limits.Timeout())
	}
	return nil
}

// CheckFuel is the part of Check that reads no clock.
func (m *Meter) CheckFuel() *api.Error {
	if limit := m.item.Limits.Fuel; m.Fuel > limit {
		return api.Errorf(api.CodeFuelExhausted, "the script used up its %d units of fuel", limit)
	}
	return nil
}

// Wait runs wait, which blocks on the network until its context is done at the
// latest. The time counts towards the limit but is not billed.
func (m *Meter) Wait(wait func(context.Context)) *api.Error {
	left, wall, cpu := m.timeLeft(), time.Now(), threadTime()
	ctx, cancel := context.WithDeadline(m.ctx, wall.Add(left))
	defer cancel()
	wait(ctx)
	m.started += threadTime() - cpu
	m.waited += time.Since(wall)
	return m.Check()
}

// Stop writes the time and fuel used into outcome.
func (m *Meter) Stop(outcome *api.Outcome) {
	used := threadTime() - m.started
	runtime.UnlockOSThread()
	// Whole microseconds, so that usage totals equal the sum of the envelopes.
	outcome.CodeMS = float64(max(1, used.Round(time.Microsecond).Microseconds())) / 1000
	outcome.Fuel = min(m.Fuel, m.item.Limits.Fuel)
}

func (m *Meter) timeLeft() time.Duration {
	return m.item.Limits.Timeout() - (threadTime() - m.started) - m.waited
}
