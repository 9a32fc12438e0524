package sandbox

import (
	"context"
	"fmt"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/sandbox/memory"
)

// Snapshot is a guest's memory and globals between two calls. It never changes,
// and is safe for concurrent use.
type Snapshot struct {
	program *Program
	image   *memory.Image
	// globals has those that differ from what a new instance starts with.
	globals []global
}

type global struct {
	name  string
	value uint64
}

// Drive makes the calls into a guest that do one item, or one step of start-up.
// It returns the first error of those calls, or an *api.Error of its own.
type Drive func(*Instance) error

// Run gives item a new instance of the snapshot, held to the item's limits. The
// item's output is the JSON that was passed to [Instance.WriteOutput].
func (s *Snapshot) Run(ctx context.Context, item *runtimes.Item, drive Drive) api.Outcome {
	in, err := s.newInstance(item)
	if err != nil {
		return runtimes.Fail(api.Errorf(api.CodeRuntimeUnavailable, "the sandbox could not start: %v", err))
	}
	if in.run(ctx, drive); in.outcome.Error == nil {
		in.outcome.Output, in.outcome.Error = finishOutput(in.output)
	}
	in.outcome.Logs = in.logs.lines()
	in.close()
	s.program.host.pool.Put(in.slot)
	return in.outcome
}

// Extend runs drive in a new instance, as Run does, and takes a snapshot of what
// it leaves. s must stay open for as long as the new snapshot.
func (s *Snapshot) Extend(ctx context.Context, item *runtimes.Item, drive Drive) (*Snapshot, error) {
	in, err := s.newInstance(item)
	if err != nil {
		return nil, fmt.Errorf("start the sandbox: %w", err)
	}
	defer s.program.host.pool.Put(in.slot)
	defer in.close()
	initial := in.globals()
	if in.run(ctx, drive); in.outcome.Error != nil {
		return nil, in.outcome.Error
	}
	child := &Snapshot{program: s.program}
	if child.image, err = in.slot.Capture(len(in.memory), runtimes.Owner(ctx)); err != nil {
		return nil, err
	}
	for i, current := range in.globals() {
		if current != initial[i] {
			child.globals = append(child.globals, current)
		}
	}
	return child, nil
}

func (in *Instance) globals() []global {
	var all []global
	for _, name := range in.snapshot.program.globals {
		all = append(all, global{name, in.module.ExportedGlobal(name).Get()})
	}
	return all
}

// MemoryBytes is the size of the guest's memory, on top of which an item's limit comes.
func (s *Snapshot) MemoryBytes() int64 { return int64(s.image.Size()) }

// Size is the number of bytes that the snapshot holds beyond its parent's.
func (s *Snapshot) Size() int64 { return s.image.Stored() }

// Close frees the snapshot. Nothing may be running on it.
func (s *Snapshot) Close() { s.program.host.pool.Release(s.image) }

// Script runs each item on the snapshot with drive, and closes the snapshot with itself.
func (s *Snapshot) Script(drive Drive) runtimes.Script { return &script{s, drive} }

type script struct {
	*Snapshot
	drive Drive
}

func (s *script) Run(ctx context.Context, item *runtimes.Item) api.Outcome {
	return s.Snapshot.Run(ctx, item, s.drive)
}

// StartUp is the item under which a guest starts, before any tenant's code.
func StartUp() *runtimes.Item {
	return &runtimes.Item{Limits: api.Limits{TimeoutMS: 10 * api.MaxTimeoutMS, MemoryBytes: api.MaxMemoryBytes}.WithDefaults()}
}

// Loading is the item under which a script is compiled; its Data is the source.
// Limits that were lowered to suit items are not applied to it.
func Loading(source []byte, limits api.Limits) *runtimes.Item {
	least := api.Limits{}.WithDefaults()
	return &runtimes.Item{Data: source, Limits: api.Limits{
		TimeoutMS:   max(limits.TimeoutMS, least.TimeoutMS),
		Fuel:        max(limits.Fuel, least.Fuel),
		MemoryBytes: max(limits.MemoryBytes, least.MemoryBytes),
		OutputBytes: least.OutputBytes,
	}}
}
