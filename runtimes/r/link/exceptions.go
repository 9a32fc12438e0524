package link

import (
	"slices"

	bin "github.com/petri-run/petri/runtimes/wasmbin"
)

// R's errors, and its returns from promises, are longjmps, which webR compiles to
// the legacy exception instructions. wazero lacks those, and its newer ones lose
// writes to locals across a catch and copy the native stack at each entry.
//
// So an exception becomes two globals. A throw sets them and branches to the
// nearest handler, or returns, and each call that may throw is followed by a test:
//
//	try A catch B end   =>   block (block A (br 1)) (block "is it mine?" B (br 1)) unwind end

// spreadThrows marks the functions that may throw because a callee does, and
// returns the signatures with which an indirect call may.
func spreadThrows(definitions, table []*function) map[bin.FuncType]bool {
	throwing := map[bin.FuncType]bool{}
	for changed := true; changed; {
		changed = false
		for _, f := range table {
			if f != nil && f.mayThrow {
				throwing[f.signature] = true
			}
		}
		for _, f := range definitions {
			if !f.mayThrow && (slices.ContainsFunc(f.callees, func(callee *function) bool { return callee.mayThrow }) ||
				slices.ContainsFunc(f.indirectCalls, func(signature bin.FuncType) bool { return throwing[signature] })) {
				f.mayThrow, changed = true, true
			}
		}
	}
	return throwing
}

// frame is a label of the source. Its numbers are depths in the output.
type frame struct {
	label int
	isTry bool
	// handler is the block that an exception ends here, or 0 if it goes further out.
	handler int
	// caught is the first of two locals that keep a caught exception for rethrow.
	caught uint32
}

func (b *body) enterFunction(f *function) {
	b.frames = []frame{{}}
	if f.mayThrow {
		b.frames[0].handler = b.open(bin.Block, bin.Void)
	}
}

// leaveFunction ends with what an escaping exception returns, which no caller reads.
func (b *body) leaveFunction() {
	if f := b.scope(); f.mayThrow {
		b.code = b.code.Op(bin.Return).Op(bin.End)
		for _, result := range []byte(f.signature.Results) {
			b.code = append(b.code, zeros[result]...)
		}
	}
	b.code = b.code.Op(bin.End)
}

var zeros = map[bin.ValueType]bin.Code{
	bin.I32: bin.Code{}.I32(0),
	bin.I64: bin.Code{}.I64(0),
	bin.F32: bin.Code{}.I32(0).Op(bin.F32ReinterpretI32),
	bin.F64: bin.Code{}.I64(0).Op(bin.F64ReinterpretI64),
}

// lowerControl translates in if it opens, ends or names a label, or throws.
func (b *body) lowerControl(in bin.Instruction) bool {
	top := len(b.frames) - 1
	switch in.Op {
	case bin.Block, bin.Loop, bin.If:
		b.frames = append(b.frames, frame{label: b.open(in.Op, b.blockType(in))})
	case bin.Try:
		b.enterTry(in)
	case bin.Catch, bin.CatchAll:
		b.enterCatch(in)
	case bin.Delegate:
		b.leaveTry(top - 1 - int(in.Index))
	case bin.End:
		b.leave()
	case bin.Throw:
		b.code = b.code.Op(bin.GlobalSet, b.payload).I32(b.tagNumber(in.Index)).Op(bin.GlobalSet, b.tag)
		b.unwind(top)
	case bin.Rethrow:
		caught := b.frames[top-int(in.Index)].caught
		b.code = b.code.Op(bin.LocalGet, caught).Op(bin.GlobalSet, b.tag).Op(bin.LocalGet, caught+1).Op(bin.GlobalSet, b.payload)
		b.unwind(top)
	case bin.Br, bin.BrIf:
		b.code = b.code.Op(in.Op, b.moved(in.Index))
	case bin.BrTable:
		labels := in.Labels()
		b.code = b.code.Op(bin.BrTable, uint32(len(labels)-1))
		for _, label := range labels {
			b.code = b.code.Uint(b.moved(label))
		}
	default:
		return false
	}
	return true
}

func (b *body) blockType(in bin.Instruction) bin.BlockType {
	if in.BlockType() < 0 {
		return in.BlockType()
	}
	return bin.BlockType(b.TypeIndex(b.scope().owner.Types[in.BlockType()]))
}

func (b *body) open(op bin.Opcode, blockType bin.BlockType) (depth int) {
	b.code = b.code.Open(op, blockType)
	b.depth++
	return b.depth
}

func (b *body) end() {
	b.code = b.code.Op(bin.End)
	b.depth--
}

func (b *body) moved(label uint32) uint32 {
	return uint32(b.depth - b.frames[len(b.frames)-1-int(label)].label)
}

func (b *body) tagNumber(index uint32) int32 {
	return int32(slices.Index(b.tags, b.scope().owner.tags[index]) + 1)
}

func (b *body) enterTry(in bin.Instruction) {
	if in.BlockType().Signature(b.scope().owner.Types).Params != "" {
		fail("%s has a try with parameters", b.scope().owner.name)
	}
	label := b.open(bin.Block, b.blockType(in))
	b.frames = append(b.frames, frame{label: label, isTry: true, handler: b.open(bin.Block, bin.Void), caught: b.addLocals(2, bin.I32)})
}

// endClause ends a try's body or a catch. What follows runs only with an exception.
func (b *body) endClause() {
	b.code = b.code.Op(bin.Br, 1)
	b.end()
}

func (b *body) enterCatch(in bin.Instruction) {
	try := &b.frames[len(b.frames)-1]
	try.handler = 0
	b.endClause()
	b.open(bin.Block, bin.Void)
	if in.Op == bin.Catch {
		b.code = b.code.Op(bin.GlobalGet, b.tag).I32(b.tagNumber(in.Index)).Op(bin.I32Ne).Op(bin.BrIf, 0)
	}
	b.code = b.code.Op(bin.GlobalGet, b.tag).Op(bin.LocalSet, try.caught).
		Op(bin.GlobalGet, b.payload).Op(bin.LocalSet, try.caught+1).
		I32(0).Op(bin.GlobalSet, b.tag)
	if in.Op == bin.Catch {
		b.code = b.code.Op(bin.GlobalGet, b.payload)
	}
}

// leaveTry passes what no clause caught to the handlers from a frame outwards.
func (b *body) leaveTry(from int) {
	b.endClause()
	b.unwind(from)
	b.end()
	b.frames = b.frames[:len(b.frames)-1]
}

func (b *body) leave() {
	switch top := len(b.frames) - 1; {
	case top == 0:
		b.leaveFunction()
	case b.frames[top].isTry:
		b.leaveTry(top - 1)
	default:
		b.end()
		b.frames = b.frames[:top]
	}
}

// handlerLabel finds the nearest handler from a frame outwards. Only a function
// that cannot throw has none.
func (b *body) handlerLabel(from int) (uint32, bool) {
	for _, f := range slices.Backward(b.frames[:from+1]) {
		if f.handler != 0 {
			return uint32(b.depth - f.handler), true
		}
	}
	return 0, false
}

func (b *body) unwind(from int) {
	if label, ok := b.handlerLabel(from); ok {
		b.code = b.code.Op(bin.Br, label)
	} else {
		b.code = b.code.Op(bin.Unreachable)
	}
}

func (b *body) afterCall(mayThrow bool) {
	if label, _ := b.handlerLabel(len(b.frames) - 1); mayThrow {
		b.code = b.code.Op(bin.GlobalGet, b.tag).Op(bin.BrIf, label)
	}
}
