package sandbox

import (
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"strings"

	"github.com/dustin/go-humanize"
	wazeroapi "github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/rewrite"
	"github.com/petri-run/petri/runtimes/sandbox/memory"
	"github.com/petri-run/petri/runtimes/wasmbin"
)

// Instance is one item's module instance. The methods that can end the item
// (Abort, Charge, Bytes, WriteOutput, Fetch) unwind the stack, and may be used
// in host functions and in a [Drive].
type Instance struct {
	Item *runtimes.Item
	// State is for a language's own host functions.
	State any
	// Stdio is what WASI's calls see.
	Stdio Stdio

	snapshot  *Snapshot
	ctx       context.Context
	module    wazeroapi.Module
	slot      *memory.Slot
	memory    []byte
	maxMemory int

	meter runtimes.Meter
	// nextCheck is the fuel at which a charge by the host reads the clock.
	nextCheck int64
	random    *rand.ChaCha8

	outcome api.Outcome
	output  []byte
	logs    logs
	// reply is the answer to a host call, until the guest has made room for it.
	reply []byte
}

type instanceKey struct{}

// errStopped unwinds a guest whose outcome is settled.
var errStopped = errors.New("the instance was stopped")

func (s *Snapshot) newInstance(item *runtimes.Item) (*Instance, error) {
	in := &Instance{Item: item, snapshot: s, nextCheck: runtimes.FuelSlice}
	in.maxMemory = s.image.Size() + int(item.Limits.MemoryBytes)
	var err error
	if in.slot, err = s.program.host.pool.Get(s.image, in.maxMemory); err != nil {
		return nil, err
	}
	// wazero gets none of the caller's context: the meter watches that.
	in.ctx = context.WithValue(context.Background(), instanceKey{}, in)
	in.module, err = s.program.runtime.InstantiateModule(
		experimental.WithMemoryAllocator(in.ctx, (*allocator)(in)), s.program.compiled, s.program.config)
	if err != nil {
		s.program.host.pool.Discard(in.slot)
		return nil, err
	}
	if missing := s.image.Size() - len(in.memory); missing > 0 {
		in.module.Memory().Grow(uint32(missing / wasmbin.PageSize))
	}
	return in, nil
}

func (in *Instance) close() { in.module.Close(in.ctx) }

// run leaves any failure in the outcome.
func (in *Instance) run(ctx context.Context, drive Drive) {
	for _, saved := range in.snapshot.globals {
		in.module.ExportedGlobal(saved.name).(wazeroapi.MutableGlobal).Set(saved.value)
	}
	in.meter = runtimes.StartMeter(ctx, in.Item)
	defer in.meter.Stop(&in.outcome)
	err := in.attempt(drive)
	in.meter.Fuel += runtimes.FuelSlice - int64(in.fuel().Get())

	var failure *api.Error
	switch {
	case in.outcome.Error != nil && in.outcome.Error.Code != api.CodeScriptError:
	case in.meter.CheckFuel() != nil: // within the last slice
		in.outcome.Error = in.meter.CheckFuel()
	case err == nil || errors.Is(err, errStopped):
	case errors.As(err, &failure):
		in.outcome.Error = failure
	default:
		in.outcome.Error = describeTrap(err)
	}
}

func (in *Instance) attempt(drive Drive) (err error) {
	defer func() {
		if recovered := recover(); recovered == errStopped { //nolint:errorlint // the very value
			err = errStopped
		} else if recovered != nil {
			panic(recovered)
		}
	}()
	return drive(in)
}

// describeTrap drops wazero's stack traces, which mean nothing to an author.
func describeTrap(err error) *api.Error {
	cause, isTrap := strings.CutPrefix(firstLine(err.Error()), "wasm error: ")
	switch {
	case cause == "stack overflow":
		return stackOverflow()
	case isTrap:
		return api.Errorf(api.CodeScriptError, "the script crashed: wasm trap: %s", cause)
	default:
		return api.Errorf(api.CodeScriptError, "the script crashed in a call to the host")
	}
}

func stackOverflow() *api.Error {
	return api.Errorf(api.CodeScriptError, "stack overflow: the script's calls nest too deeply")
}

// Call runs an exported function and returns its first result, if it has one.
// A host function may call back into the guest with it.
func (in *Instance) Call(export string, args ...uint64) (uint64, error) {
	function := in.module.ExportedFunction(export)
	if function == nil {
		return 0, api.Errorf(api.CodeScriptError, "the module does not export the function %q", export)
	}
	if len(args) == 0 {
		args = []uint64{0}
	}
	err := function.CallWithStack(in.ctx, args)
	return args[0], err
}

// Start runs the module's start function, if it has one.
func (in *Instance) Start() error {
	if !in.snapshot.program.hasStart {
		return nil
	}
	_, err := in.Call(rewrite.StartExport)
	return err
}

// Global is an exported global, or nil.
func (in *Instance) Global(export string) wazeroapi.Global { return in.module.ExportedGlobal(export) }

// Abort ends the item at once: with failure, or if that is nil, with its output so far.
func (in *Instance) Abort(failure *api.Error) {
	in.outcome.Error = failure
	panic(errStopped)
}

func (in *Instance) abortOn(failure *api.Error) {
	if failure != nil {
		in.Abort(failure)
	}
}

// Charge burns fuel for work that the host is about to do.
func (in *Instance) Charge(fuel int64) {
	if in.meter.Fuel += fuel; in.meter.Fuel >= in.nextCheck {
		in.nextCheck = in.meter.Fuel + runtimes.FuelSlice
		in.abortOn(in.meter.Check())
	}
}

func (in *Instance) fuel() wazeroapi.MutableGlobal {
	return in.module.ExportedGlobal(rewrite.FuelExport).(wazeroapi.MutableGlobal)
}

func refuel(in *Instance, stack []uint64) {
	fuel, stackLeft := int64(stack[0]), int64(stack[1])
	if stackLeft < 0 {
		in.Abort(stackOverflow())
	}
	in.fuel().Set(runtimes.FuelSlice) // or an abort would count this slice twice
	in.Charge(runtimes.FuelSlice - fuel)
	stack[0] = runtimes.FuelSlice
}

// Random is the item's own stream, which the batch's seed and the item's position determine.
func (in *Instance) Random() *rand.ChaCha8 {
	if in.random == nil {
		var seed [32]byte
		binary.LittleEndian.PutUint64(seed[:], in.Item.Seed)
		binary.LittleEndian.PutUint64(seed[8:], uint64(in.Item.Index))
		in.random = rand.NewChaCha8(seed)
	}
	return in.random
}

// Memory is all of the guest's memory. Nothing may keep it past the item.
func (in *Instance) Memory() []byte { return in.memory }

// Bytes is a range of the guest's memory, given by two i32s, and charges for its length.
func (in *Instance) Bytes(pointer, length uint64) []byte {
	start := uint64(uint32(pointer))
	end := start + uint64(uint32(length))
	if end > uint64(len(in.memory)) {
		in.Abort(api.Errorf(api.CodeScriptError, "the script passed the host an address outside its memory"))
	}
	in.Charge(int64(end - start))
	return in.memory[start:end:end]
}

// GrowMemory adds pages for a guest that grows through the host.
func (in *Instance) GrowMemory(pages uint32) {
	if _, ok := in.module.Memory().Grow(pages); !ok {
		in.Abort(in.MemoryError())
	}
}

// CountAllMemory applies the item's limit to the snapshot's memory too.
func (in *Instance) CountAllMemory() { in.maxMemory = int(in.Item.Limits.MemoryBytes) }

// MemoryError is the item's memory_limit.
func (in *Instance) MemoryError() *api.Error {
	return api.Errorf(api.CodeMemoryLimit, "the script needs more than its %s of memory", humanize.IBytes(uint64(in.Item.Limits.MemoryBytes)))
}

// allocator hands wazero the instance's slot.
type allocator Instance

func (a *allocator) Allocate(_, _ uint64) experimental.LinearMemory { return a }

// Reallocate ends the item rather than let the guest see a failed allocation,
// which interpreters report badly or survive in a broken state.
func (a *allocator) Reallocate(size uint64) []byte {
	if in := (*Instance)(a); size > uint64(in.maxMemory) {
		in.Abort(in.MemoryError())
	}
	a.memory = a.slot.Bytes(int(size))
	return a.memory
}

func (a *allocator) Free() {}
