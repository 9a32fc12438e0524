package rewrite

import (
	"slices"

	bin "github.com/petri-run/petri/runtimes/wasmbin"
)

// function is the state of rewriting one body, in a single pass.
type function struct {
	*rewriter
	out bin.Code
	// locals has the type of every local, parameters first.
	locals []bin.ValueType
	// added lists the scratch locals that follow those.
	added    []scratch
	operands []bin.ValueType
	frames   []frame
	// run is the longest path to here since fuel was last charged.
	run int
	// frameBytes is what a call takes from the stack budget; 0 for a leaf.
	frameBytes int64
}

// frame is an open block, loop or if, or the function itself.
type frame struct {
	op        bin.Opcode
	signature bin.FuncType
	// height is the number of operands beneath the frame.
	height int
	// entryRun and exitRun are the longest runs into it and to its end.
	entryRun, exitRun int
	// price is where in the output the charge that covers it has its amount, or 0.
	price int
}

// scratch is a local that holds a value for the length of one inserted sequence.
type scratch struct {
	valueType bin.ValueType
	number    int
}

func (r *rewriter) function(original *bin.Func) {
	signature := r.module.Types[original.Type]
	f := &function{rewriter: r, locals: []byte(signature.Params), out: make(bin.Code, 0, len(original.Body)*5/4+64)}
	for _, group := range original.Locals {
		f.locals = append(f.locals, slices.Repeat([]byte{group.Type}, int(group.Count))...)
	}
	f.frames = []frame{{op: bin.Block, signature: bin.FuncType{Results: signature.Results}}}

	f.meterEntry(original.Body)
	for reader := bin.NewReader(original.Body); reader.More(); {
		in := reader.Instruction()
		f.translate(in)
		f.followOperands(in)
		f.followRun(in)
		if in.Op == bin.End {
			f.frames = f.frames[:len(f.frames)-1]
		}
	}
	f.meterExit()

	original.Body = f.out
	for _, local := range f.added {
		original.Locals = append(original.Locals, bin.Locals{Count: 1, Type: local.valueType})
	}
}

// translate writes out what replaces in.
func (f *function) translate(in bin.Instruction) {
	f.meterBefore(in)
	switch {
	case in.Op == bin.Call || in.Op == bin.RefFunc:
		f.out = f.out.Op(in.Op, f.moved(in.Index))
	case in.Op == bin.CallIndirect && f.dispatch != nil:
		// The dispatchers follow the refuel function.
		f.out = f.out.Op(bin.Call, f.refuel+1+f.dispatch.number(in.Second, f.module.Types[in.Index]))
	case in.Op == bin.BrIf:
		f.translateBranch(in)
	case in.Op == bin.BrTable:
		f.translateSwitch(in)
	case in.Op == bin.Select || in.Op == bin.SelectTyped:
		f.translateSelect(in)
	default:
		f.out = append(f.out, in.Raw...)
	}
}

func (f *function) top() *frame { return &f.frames[len(f.frames)-1] }

func (f *function) target(label uint32) *frame { return &f.frames[len(f.frames)-1-int(label)] }

// scratchLocal is the index of the function's number-th scratch local of a type.
func (f *function) scratchLocal(valueType bin.ValueType, number int) uint32 {
	wanted := scratch{valueType, number}
	position := slices.Index(f.added, wanted)
	if position < 0 {
		position = len(f.added)
		f.added = append(f.added, wanted)
	}
	return uint32(len(f.locals) + position)
}
