package link

import (
	"slices"

	bin "github.com/petri-run/petri/runtimes/wasmbin"
)

// webR is compiled for size and dynamic linking, so even accessors such as CAR are
// calls, and a call under wazero spills every register. Small functions are
// therefore written out in their callers.
const (
	maxInlinedBytes = 80
	maxInlineDepth  = 3
)

func (b *body) canInline(callee *function) bool {
	return callee.Func != nil && len(callee.Body) <= maxInlinedBytes && len(b.scopes) <= maxInlineDepth &&
		len(callee.signature.Results) <= 1 && !slices.ContainsFunc(b.scopes, func(s scope) bool { return s.function == callee })
}

// leadsToError reports whether code runs straight into a call that never returns.
// Inlining there would only make R slower to load.
func leadsToError(code bin.Reader) bool {
	const lookAhead = 32
	for range lookAhead {
		if op := code.Instruction().Op; op <= bin.Return {
			return op == bin.Unreachable
		}
	}
	return false
}

// scope is the function being translated, or a callee that is being inlined in it.
type scope struct {
	*function
	// locals maps the callee's to the output's. It is nil for the function itself.
	locals []uint32
	// frame is the position of the label that a return goes to.
	frame int
}

func (b *body) scope() *scope { return &b.scopes[len(b.scopes)-1] }

func (b *body) inline(callee *function) {
	types := []byte(callee.signature.Params)
	for _, group := range callee.Locals {
		types = append(types, slices.Repeat([]byte{group.Type}, int(group.Count))...)
	}
	inner := scope{function: callee, frame: len(b.frames)}
	for _, valueType := range types {
		inner.locals = append(inner.locals, b.takeLocal(valueType))
	}
	for i, local := range slices.Backward(inner.locals) {
		if i >= len(callee.signature.Params) {
			b.code = append(b.code, zeros[types[i]]...)
		}
		b.code = b.code.Op(bin.LocalSet, local)
	}
	blockType := bin.Void
	if callee.signature.Results != "" {
		blockType = bin.Yields(callee.signature.Results[0])
	}
	b.frames = append(b.frames, frame{label: b.open(bin.Block, blockType)})
	b.translateScope(inner)
	for i, local := range inner.locals {
		b.freeLocals[types[i]] = append(b.freeLocals[types[i]], local)
	}
}

// takeLocal reuses the locals of callees that have ended.
func (b *body) takeLocal(valueType bin.ValueType) uint32 {
	free := b.freeLocals[valueType]
	if len(free) == 0 {
		return b.addLocals(1, valueType)
	}
	b.freeLocals[valueType] = free[:len(free)-1]
	return free[len(free)-1]
}

// translateInlined translates in if it means something else in an inlined callee.
func (b *body) translateInlined(in bin.Instruction) bool {
	switch {
	case len(b.scopes) == 1:
		return false
	case in.Op == bin.LocalGet || in.Op == bin.LocalSet || in.Op == bin.LocalTee:
		b.code = b.code.Op(in.Op, b.scope().locals[in.Index])
	case in.Op == bin.Return:
		b.code = b.code.Op(bin.Br, uint32(b.depth-b.frames[b.scope().frame].label))
	default:
		return false
	}
	return true
}
