package link

import (
	"maps"
	"slices"

	bin "github.com/petri-run/petri/runtimes/wasmbin"
)

// output is the module being written, and what its bodies need to know.
type output struct {
	*bin.Module
	tags    []string
	dataEnd uint32
	// throwing has the signatures of the table's functions that may throw.
	throwing map[bin.FuncType]bool
	// The globals that hold the exception in flight. The tag counts from 1.
	tag, payload uint32
}

func (l *linker) emit() *bin.Module {
	imports, definitions := l.reachable()
	for i, f := range slices.Concat(imports, definitions) {
		f.index = uint32(i)
	}
	out := &output{Module: new(bin.Module), tags: l.main.tags, dataEnd: uint32(l.dataEnd), throwing: spreadThrows(definitions, l.table)}
	for _, g := range l.variables {
		out.addGlobal(g.value, true)
	}
	out.tag, out.payload = out.addGlobal(0, true), out.addGlobal(0, true)

	for _, f := range imports {
		out.Imports = append(out.Imports, bin.Import{Module: f.imported.Module, Name: f.imported.Name, Type: out.TypeIndex(f.signature)})
	}
	for _, f := range definitions {
		out.Funcs = append(out.Funcs, out.translate(f))
	}
	l.emitExports(out)

	slots := bin.Element{Type: bin.FuncRef, Offset: constant(1)} // slot 0 is the null pointer
	for _, f := range l.table[1:] {
		slots.Funcs = append(slots.Funcs, f.index)
	}
	out.Tables, out.Elements = []bin.Table{{Type: bin.FuncRef, Limits: bin.Limits{Min: uint32(len(l.table))}}}, []bin.Element{slots}
	out.Memories = []bin.Limits{{Min: uint32(l.stackTop()+SpareBytes)/bin.PageSize + 1}}
	out.Data = dataSegments(l.memory[:l.dataEnd])
	return out.Module
}

func (l *linker) emitExports(out *output) {
	out.Exports = []bin.Export{{Name: UnwindingExport, Kind: bin.KindGlobal, Index: out.tag}}
	for _, name := range slices.Sorted(maps.Keys(l.exportedFunctions)) {
		out.Exports = append(out.Exports, bin.Export{Name: name, Kind: bin.KindFunc, Index: l.exportedFunctions[name].index})
	}
	for _, name := range slices.Sorted(maps.Keys(l.exportedConstants)) {
		out.Exports = append(out.Exports, bin.Export{Name: name, Kind: bin.KindGlobal, Index: out.addGlobal(l.exportedConstants[name], false)})
	}
}

func (out *output) addGlobal(value int32, mutable bool) uint32 {
	out.Globals = append(out.Globals, bin.Global{Type: bin.I32, Mutable: mutable, Init: constant(value)})
	return uint32(len(out.Globals) - 1)
}

// body is the state of translating one function to the output's indices.
type body struct {
	*output
	code   bin.Code
	scopes []scope
	// frames has the function and its open blocks, as the source sees them.
	frames []frame
	// depth is the number of blocks open in the output.
	depth int
	// locals are the function's own and the added ones. localCount includes the parameters.
	locals     []bin.Locals
	localCount uint32
	freeLocals map[bin.ValueType][]uint32
}

func (out *output) translate(f *function) bin.Func {
	b := &body{output: out, localCount: uint32(len(f.signature.Params)), freeLocals: map[bin.ValueType][]uint32{}}
	for _, group := range f.Locals {
		b.addLocals(group.Count, group.Type)
	}
	b.enterFunction(f)
	b.translateScope(scope{function: f})
	b.checkFieldsOnce()
	b.rebaseStatics(out.dataEnd)
	return bin.Func{Type: out.TypeIndex(f.signature), Locals: b.locals, Body: b.code}
}

func (b *body) addLocals(count uint32, valueType bin.ValueType) (first uint32) {
	b.locals = append(b.locals, bin.Locals{Count: count, Type: valueType})
	b.localCount += count
	return b.localCount - count
}

func (b *body) translateScope(s scope) {
	b.scopes = append(b.scopes, s)
	for r := bin.NewReader(s.Body); r.More(); {
		if in := r.Instruction(); !b.lowerControl(in) && !b.translateInlined(in) {
			b.relocate(in, *r)
		}
	}
	b.scopes = b.scopes[:len(b.scopes)-1]
}

func (b *body) relocate(in bin.Instruction, rest bin.Reader) {
	switch in.Op {
	case bin.Call:
		if callee := b.scope().owner.functions[in.Index]; b.canInline(callee) && !leadsToError(rest) {
			b.inline(callee)
		} else {
			b.code = b.code.Op(bin.Call, callee.index)
			b.afterCall(callee.mayThrow)
		}
	case bin.CallIndirect:
		signature := b.scope().owner.Types[in.Index]
		b.code = b.code.Op(bin.CallIndirect, b.TypeIndex(signature), 0)
		b.afterCall(b.throwing[signature])
	case bin.GlobalGet, bin.GlobalSet:
		switch g := b.scope().owner.globals[in.Index]; {
		case g.variable:
			b.code = b.code.Op(in.Op, g.index)
		case in.Op == bin.GlobalGet:
			b.code = b.code.I32(g.value)
		default:
			fail("%s writes to a global that was taken for a constant", b.scope().owner.name)
		}
	case bin.MemorySize:
		b.code = append(b.code, in.Raw...).I32(SpareBytes / bin.PageSize).Op(bin.I32Sub)
	case bin.RefFunc, bin.TableGet, bin.TableSet, bin.TableGrow, bin.MemoryInit:
		fail("%s uses instruction %#x, which is not relocated", b.scope().owner.name, in.Op)
	default:
		b.code = append(b.code, in.Raw...)
	}
}
