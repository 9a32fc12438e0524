package wasmbin

import "encoding/binary"

// Code is encoded instructions. Its methods append, as the built-in does.
type Code []byte

// Op appends an instruction with unsigned immediates.
func (c Code) Op(op Opcode, immediates ...uint32) Code {
	if op > 0xff {
		c = c.Raw(byte(op >> 8)).Uint(uint32(op & 0xff))
	} else {
		c = append(c, byte(op))
	}
	for _, immediate := range immediates {
		c = c.Uint(immediate)
	}
	return c
}

// Open appends a block, loop or if.
func (c Code) Open(op Opcode, blockType BlockType) Code { return c.Op(op).Int(int64(blockType)) }

// I32 appends an i32.const.
func (c Code) I32(value int32) Code { return c.Op(I32Const).Int(int64(value)) }

// I64 appends an i64.const.
func (c Code) I64(value int64) Code { return c.Op(I64Const).Int(value) }

// Raw appends bytes as they are.
func (c Code) Raw(b ...byte) Code { return append(c, b...) }

// Uint appends an unsigned LEB128 number.
func (c Code) Uint(value uint32) Code { return binary.AppendUvarint(c, uint64(value)) }

// Int appends a signed LEB128 number.
func (c Code) Int(value int64) Code {
	for value < -0x40 || value >= 0x40 {
		c = append(c, byte(value)|0x80)
		value >>= 7
	}
	return append(c, byte(value)&0x7f)
}

// Offset is the value of a constant expression that is a lone i32.const.
func (c Code) Offset() (uint32, bool) {
	r := NewReader(c)
	in := r.Instruction()
	return uint32(in.Value), in.Op == I32Const && r.Instruction().Op == End
}

// BlockType is an index into the module's types, [Void], or a [Yields].
type BlockType int64

// Void is the type of a block that takes and leaves nothing.
const Void BlockType = -0x40

// Yields is the type of a block that takes nothing and leaves one value.
func Yields(t ValueType) BlockType { return BlockType(t) - 0x80 }

// Signature is what a block of this type takes and leaves.
func (b BlockType) Signature(types []FuncType) FuncType {
	switch {
	case b >= 0:
		return types[b]
	case b == Void:
		return FuncType{}
	default:
		return FuncType{Results: Types(ValueType(b + 0x80))}
	}
}
