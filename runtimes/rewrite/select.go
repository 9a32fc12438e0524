package rewrite

import bin "github.com/petri-run/petri/runtimes/wasmbin"

func (f *function) selectType(in bin.Instruction) bin.ValueType {
	if in.Op == bin.SelectTyped {
		return bin.ValueType(in.Value)
	}
	return f.peek(1)
}

// translateSelect keeps floats and vectors out of select: on amd64, wazero
// 1.12.0 returns the wrong one when the first was spilled to the stack.
func (f *function) translateSelect(in bin.Instruction) {
	switch f.selectType(in) {
	case bin.F32:
		f.selectBits(bin.I32, bin.I32ReinterpretF32, bin.F32ReinterpretI32)
	case bin.F64:
		f.selectBits(bin.I64, bin.I64ReinterpretF64, bin.F64ReinterpretI64)
	case bin.V128:
		condition, first, second := f.scratchLocal(bin.I32, 0), f.scratchLocal(bin.V128, 0), f.scratchLocal(bin.V128, 1)
		f.out = f.out.Op(bin.LocalSet, condition).Op(bin.LocalSet, second).Op(bin.LocalSet, first).
			Op(bin.LocalGet, condition).Open(bin.If, bin.Yields(bin.V128)).
			Op(bin.LocalGet, first).Op(bin.Else).Op(bin.LocalGet, second).Op(bin.End)
	default:
		f.out = append(f.out, in.Raw...)
	}
}

func (f *function) selectBits(bits bin.ValueType, toBits, fromBits bin.Opcode) {
	condition, second := f.scratchLocal(bin.I32, 0), f.scratchLocal(bits, 1)
	f.out = f.out.Op(bin.LocalSet, condition).Op(toBits).Op(bin.LocalSet, second).Op(toBits).
		Op(bin.LocalGet, second).Op(bin.LocalGet, condition).Op(bin.Select).Op(fromBits)
}
