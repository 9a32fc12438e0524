package executor

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/petri-run/petri/api/wire"
)

const (
	// pullTimeout is short, since a cluster that changes leader can forget a pull without a word.
	pullTimeout = 3 * time.Second
	retryPause  = 100 * time.Millisecond
	// starvedAfter is long enough for JetStream to have redelivered a dead executor's task.
	starvedAfter = wire.Silence + 2*time.Second
)

// puller takes the tasks of one queue, one for each free slot. Fetching ahead
// would hold tasks that other executors could run, until they were redelivered.
//
// Each language has its own slots, so that none waits for another's slow items
// or first compilation. It is [cpus] that keeps them from overloading the machine.
type puller struct {
	e        *executor
	queue    wire.Queue
	slots    chan struct{}
	consumer jetstream.Consumer
	// version is that of the language's runtime.
	version string
	// parked counts the tasks that run on without a slot.
	parked atomic.Int64
	// idleSince is when the slot that is waiting for a task came free.
	idleSince atomic.Pointer[time.Time]
}

func newPuller(e *executor, queue wire.Queue) *puller {
	return &puller{e: e, queue: queue, slots: make(chan struct{}, e.slots[queue.Lane])}
}

func (p *puller) run() {
	ctx := p.e.pulling
	for offered := false; !offered; {
		// A runtime may be installed while the executor runs.
		if p.version, offered = p.e.offered()[p.queue.Language]; !offered && !sleep(ctx, wire.Heartbeat) {
			return
		}
	}
	for {
		select {
		case p.slots <- struct{}{}:
		case <-ctx.Done():
			return
		}
		message := p.next(ctx)
		if message == nil {
			return
		}
		p.e.work.Go(func() {
			seat := &seat{puller: p}
			defer seat.leave()
			p.e.handle(seat, message)
		})
	}
}

// next returns nil once ctx has ended.
func (p *puller) next(ctx context.Context) jetstream.Msg {
	p.idleSince.Store(new(time.Now()))
	defer p.idleSince.Store(nil)
	for ctx.Err() == nil {
		message, err := p.pull(ctx)
		if err == nil {
			return message
		}
		if !errors.Is(err, nats.ErrTimeout) && !errors.Is(err, context.DeadlineExceeded) {
			p.e.log.Debug().Err(err).Str("consumer", p.queue.Consumer()).Msg("could not pull")
			sleep(ctx, retryPause)
		}
	}
	return nil
}

func (p *puller) pull(ctx context.Context) (_ jetstream.Msg, err error) {
	ctx, cancel := p.e.link.WithinSession(ctx, pullTimeout)
	defer cancel()
	if p.consumer == nil { // a dispatcher creates it, perhaps later
		if p.consumer, err = p.e.link.JetStream.Consumer(ctx, wire.StreamName, p.queue.Consumer()); err != nil {
			return nil, err
		}
	}
	return p.consumer.Next(jetstream.FetchContext(ctx))
}

func (p *puller) starved() bool {
	since := p.idleSince.Load()
	return since != nil && time.Since(*since) > starvedAfter
}
