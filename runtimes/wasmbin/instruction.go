package wasmbin

// Instruction is one decoded instruction.
type Instruction struct {
	Op Opcode
	// Index is the first immediate of an instruction that names a label,
	// function, type, local, global, table, segment or tag.
	Index uint32
	// Second is call_indirect's table, or the offset of a load or store.
	Second uint32
	// Value is an integer constant, a block's type, or the type of a select or ref.null.
	Value int64
	// Raw is the whole instruction as it was encoded.
	Raw Code
}

// BlockType is the type of a block, loop, if or try.
func (in Instruction) BlockType() BlockType { return BlockType(in.Value) }

// Labels lists the targets of a br_table, the default last.
func (in Instruction) Labels() []uint32 {
	r := NewReader(in.Raw[1:])
	return append(vector(r, (*Reader).Uint), r.Uint())
}

// Instruction reads the next instruction.
func (r *Reader) Instruction() Instruction {
	start := r.rest
	in := Instruction{Op: Opcode(r.Byte())}
	if in.Op == prefixMisc || in.Op == prefixVector {
		sub := r.Uint()
		if sub > 0xff {
			r.failf("unsupported instruction %#x %#x", in.Op, sub)
		}
		in.Op = in.Op<<8 | Opcode(sub&0xff)
	}
	switch op := in.Op; op {
	case Block, Loop, If, Try, I32Const, I64Const:
		in.Value = r.Int()
	case Br, BrIf, Call, Catch, Throw, Rethrow, Delegate, LocalGet, LocalSet, LocalTee, GlobalGet, GlobalSet,
		TableGet, TableSet, MemorySize, MemoryGrow, RefFunc, DataDrop, MemoryFill, ElemDrop, TableGrow, TableSize, TableFill:
		in.Index = r.Uint()
	case CallIndirect, MemoryInit, MemoryCopy, TableInit, TableCopy:
		in.Index, in.Second = r.Uint(), r.Uint()
	case BrTable:
		for n := int64(r.Uint()); n >= 0 && r.err == nil; n-- {
			r.Uint()
		}
	case SelectTyped:
		r.Uint() // the count of types, always one
		in.Value = int64(r.Byte())
	case RefNull:
		in.Value = int64(r.Byte())
	case Unreachable, Nop, Else, End, Return, CatchAll, Drop, Select:
	default:
		r.operatorImmediates(&in)
	}
	in.Raw = r.since(start)
	return in
}

func (r *Reader) operatorImmediates(in *Instruction) {
	operator := OperatorOf(in.Op)
	if !operator.Known {
		r.failf("unsupported instruction %#x", in.Op)
	}
	if operator.Addresses {
		in.Index, in.Second = r.Uint(), r.Uint()
	}
	r.Bytes(uint32(operator.ImmediateBytes))
}
