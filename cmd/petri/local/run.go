package local

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/cmd/petri/items"
	"github.com/petri-run/petri/runtimes"
)

const (
	// How far reading may run ahead of the oldest unfinished item.
	blocksPerWorker     = 8
	inputBytesPerWorker = 16 << 20
	// Outcomes of up to smallOutcome bytes are bounded by their number. Work
	// pauses while larger ones that wait for their turn hold maxHeldBytes.
	smallOutcome = 1 << 10
	maxHeldBytes = 32 << 20
	// flushInterval is the longest that a finished item waits to be shown.
	flushInterval = 20 * time.Millisecond
)

// Sink receives envelopes in order, on one goroutine.
type Sink interface {
	Write(*api.Envelope) error
	// Flush is called when no more envelopes are ready.
	Flush() error
}

// Job is a script and what all of its items have in common.
type Job struct {
	Name string
	Run  func(context.Context, *runtimes.Item) api.Outcome
	// Item is the pattern of every item, less its data and index.
	Item runtimes.Item
	// Workers is how many items run at once; 0 means one per core.
	Workers int
}

// Stream runs the job over source, in bounded memory.
func (j Job) Stream(ctx context.Context, source items.Source, sink Sink) error {
	if j.Workers <= 0 {
		j.Workers = runtime.GOMAXPROCS(0)
	}
	s := &stream{
		Job:     j,
		toRun:   make(chan *block, j.Workers*j.Workers*blocksPerWorker),
		toWrite: make(chan *block, j.Workers*blocksPerWorker),
		input:   semaphore.NewWeighted(int64(j.Workers) * inputBytesPerWorker),
		wake:    make(chan struct{}, 1),
	}
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for range j.Workers {
		workers.Go(func() { s.work(ctx) })
	}
	// Nothing waits for the reader, since a read of stdin cannot be interrupted.
	go s.read(ctx, source)
	return s.write(ctx, sink)
}

// stream is a Job under way. Workers claim one item at a time, so slow items
// spread over all of them, yet take no lock and wake nobody per item.
type stream struct {
	Job
	toRun, toWrite chan *block
	readErr        error // set before toWrite is closed
	input          *semaphore.Weighted
	heldBytes      atomic.Int64
	wake           chan struct{}
}

type block struct {
	first   int64
	bytes   int64
	items   []items.Item
	slots   []slot
	claimed atomic.Int64
}

type slot struct {
	outcome api.Outcome
	done    atomic.Bool
}

func (s *stream) read(ctx context.Context, source items.Source) {
	defer close(s.toWrite)
	var next int64
	s.readErr = source(func(batch []items.Item) error {
		b := &block{first: next, items: batch, slots: make([]slot, len(batch))}
		next += int64(len(batch))
		for _, item := range batch {
			b.bytes += int64(len(item.Data))
		}
		b.bytes = min(b.bytes, inputBytesPerWorker)
		if err := s.input.Acquire(ctx, b.bytes); err != nil {
			return err
		}
		send(ctx, s.toWrite, b)
		for range min(s.Workers, len(batch)) {
			send(ctx, s.toRun, b)
		}
		return ctx.Err()
	})
}

func send(ctx context.Context, to chan<- *block, b *block) {
	select {
	case to <- b:
	case <-ctx.Done():
	}
}

func (s *stream) work(ctx context.Context) {
	for {
		select {
		case b := <-s.toRun:
			s.runBlock(ctx, b)
		case <-ctx.Done():
			return
		}
	}
}

func (s *stream) runBlock(ctx context.Context, b *block) {
	item := s.Item
	for ctx.Err() == nil {
		i := b.claimed.Add(1) - 1
		if i >= int64(len(b.items)) {
			s.wakeWriter()
			return
		}
		slot := &b.slots[i]
		if err := b.items[i].Check(item.Context); err != nil {
			slot.outcome = runtimes.Fail(err)
		} else {
			item.Data, item.Index = b.items[i].Data, b.first+i
			slot.outcome = s.Run(ctx, &item)
		}
		held := heldBy(&slot.outcome)
		full := held > 0 && s.heldBytes.Add(held) > maxHeldBytes
		slot.done.Store(true)
		if full {
			s.wakeWriter()
			s.awaitRoom(ctx)
		}
	}
}

func (s *stream) wakeWriter() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func heldBy(outcome *api.Outcome) int64 {
	size := len(outcome.Output)
	for _, line := range outcome.Logs {
		size += len(line)
	}
	if size <= smallOutcome {
		return 0
	}
	return int64(size)
}

// awaitRoom cannot wait for ever: items are claimed in order, so every item
// before one that is held is finished or running.
func (s *stream) awaitRoom(ctx context.Context) {
	for s.heldBytes.Load() > maxHeldBytes && ctx.Err() == nil {
		time.Sleep(time.Millisecond)
	}
}

func (s *stream) write(ctx context.Context, sink Sink) error {
	ticker := time.NewTicker(flushInterval)
	defer ticker.Stop()
	envelope := api.Envelope{Script: s.Name}
	for {
		var b *block
		select {
		case b = <-s.toWrite:
		case <-ctx.Done():
			return ctx.Err()
		}
		if b == nil {
			return s.readErr
		}
		for i := range b.slots {
			slot := &b.slots[i]
			for !slot.done.Load() {
				if err := sink.Flush(); err != nil {
					return err
				}
				select {
				case <-s.wake:
				case <-ticker.C:
				case <-ctx.Done():
					return ctx.Err()
				}
			}
			envelope.Index, envelope.Success, envelope.Outcome = b.first+int64(i), slot.outcome.Error == nil, slot.outcome
			if err := sink.Write(&envelope); err != nil {
				return err
			}
			if held := heldBy(&slot.outcome); held > 0 {
				slot.outcome = api.Outcome{}
				s.heldBytes.Add(-held)
			}
		}
		s.input.Release(b.bytes)
		if err := sink.Flush(); err != nil {
			return err
		}
	}
}
