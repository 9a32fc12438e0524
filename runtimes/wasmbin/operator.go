package wasmbin

// Operator describes an instruction whose effect on the operand stack is the
// same wherever it stands.
type Operator struct {
	Known    bool
	Operands uint8
	// Result is 0 if there is none.
	Result ValueType
	// Addresses says that an alignment and an offset follow the opcode.
	Addresses bool
	// ImmediateBytes of a lane or a float or vector constant follow those.
	ImmediateBytes uint8
}

// OperatorOf describes op. The description is not Known for control, call,
// variable and other instructions whose types depend on the module.
func OperatorOf(op Opcode) Operator { return operators[operatorSlot(op)] }

func operatorSlot(op Opcode) int {
	switch op >> 8 {
	case prefixMisc:
		return 0x100 + int(op&0xff)
	case prefixVector:
		return 0x200 + int(op&0xff)
	default:
		return int(op & 0xff)
	}
}

var operators = func() (table [0x300]Operator) {
	define := func(operator Operator, ranges ...Opcode) {
		operator.Known = true
		for i := 0; i < len(ranges); i += 2 {
			for op := ranges[i]; op <= ranges[i+1]; op++ {
				table[operatorSlot(op)] = operator
			}
		}
	}
	defineScalar(define)
	defineVector(func(operator Operator, ranges ...Opcode) {
		for i := range ranges {
			ranges[i] |= prefixVector << 8
		}
		define(operator, ranges...)
	})
	return table
}()

// definer describes the opcodes in ranges, given as pairs of first and last.
type definer func(operator Operator, ranges ...Opcode)

func unary(result ValueType) Operator  { return Operator{Operands: 1, Result: result} }
func dyadic(result ValueType) Operator { return Operator{Operands: 2, Result: result} }
func loading(result ValueType) Operator {
	return Operator{Operands: 1, Result: result, Addresses: true}
}

func withLane(operator Operator) Operator {
	operator.ImmediateBytes = 1
	return operator
}

var storing = Operator{Operands: 2, Addresses: true}

func defineScalar(define definer) {
	define(loading(I32), 0x28, 0x28, 0x2c, 0x2f)
	define(loading(I64), 0x29, 0x29, 0x30, 0x35)
	define(loading(F32), 0x2a, 0x2a)
	define(loading(F64), 0x2b, 0x2b)
	define(storing, I32Store, I64Store32)

	define(Operator{Result: I32}, I32Const, I32Const, MemorySize, MemorySize, TableSize, TableSize)
	define(Operator{Result: I64}, I64Const, I64Const)
	define(Operator{Result: F32, ImmediateBytes: 4}, F32Const, F32Const)
	define(Operator{Result: F64, ImmediateBytes: 8}, F64Const, F64Const)
	define(Operator{Result: FuncRef}, RefFunc, RefFunc)

	// Tests, comparisons and arithmetic.
	define(unary(I32), 0x45, 0x45, 0x50, 0x50, 0x67, 0x69, MemoryGrow, MemoryGrow, RefIsNull, RefIsNull)
	define(dyadic(I32), 0x46, 0x4f, 0x51, 0x66, 0x6a, 0x78, TableGrow, TableGrow)
	define(unary(I64), 0x79, 0x7b)
	define(dyadic(I64), 0x7c, 0x8a)
	define(unary(F32), 0x8b, 0x91)
	define(dyadic(F32), 0x92, 0x98)
	define(unary(F64), 0x99, 0x9f)
	define(dyadic(F64), 0xa0, 0xa6)

	// Conversions, sign extensions and saturating truncations.
	define(unary(I32), 0xa7, 0xab, 0xbc, 0xbc, 0xc0, 0xc1, 0xfc00, 0xfc03)
	define(unary(I64), 0xac, 0xb1, 0xbd, 0xbd, 0xc2, 0xc4, 0xfc04, 0xfc07)
	define(unary(F32), 0xb2, 0xb6, 0xbe, 0xbe)
	define(unary(F64), 0xb7, 0xbb, 0xbf, 0xbf)

	define(Operator{}, Nop, Nop, DataDrop, DataDrop, ElemDrop, ElemDrop)
	define(Operator{Operands: 1}, Drop, Drop, LocalSet, LocalSet, GlobalSet, GlobalSet)
	define(Operator{Operands: 2}, TableSet, TableSet)
	define(Operator{Operands: 3}, MemoryInit, MemoryInit, MemoryCopy, TableInit, TableCopy, TableCopy, TableFill, TableFill)
}

func defineVector(define definer) {
	define(loading(V128), 0, 10, 92, 93)
	define(storing, 11, 11)
	define(withLane(Operator{Operands: 2, Result: V128, Addresses: true}), 84, 87)
	define(withLane(storing), 88, 91)
	define(Operator{Result: V128, ImmediateBytes: 16}, 12, 12)
	define(Operator{Operands: 2, Result: V128, ImmediateBytes: 16}, 13, 13) // shuffle
	define(Operator{Operands: 3, Result: V128}, 82, 82)                     // bitselect

	// Extracting and replacing a lane.
	define(withLane(unary(I32)), 21, 22, 24, 25, 27, 27)
	define(withLane(unary(I64)), 29, 29)
	define(withLane(unary(F32)), 31, 31)
	define(withLane(unary(F64)), 33, 33)
	define(withLane(dyadic(V128)), 23, 23, 26, 26, 28, 28, 30, 30, 32, 32, 34, 34)

	// any_true, all_true and bitmask.
	define(unary(I32), 83, 83, 99, 100, 131, 132, 163, 164, 195, 196)

	define(unary(V128), 15, 20, 77, 77, 94, 98, 103, 106, 116, 117, 122, 122, 124, 129, 135, 138, 148, 148,
		160, 161, 167, 170, 192, 193, 199, 202, 224, 225, 227, 227, 236, 237, 239, 239, 248, 255)
	define(dyadic(V128), 14, 14, 35, 76, 78, 81, 101, 102, 107, 115, 118, 121, 123, 123, 130, 130, 133, 134,
		139, 147, 149, 153, 155, 159, 171, 174, 177, 177, 181, 186, 188, 191, 203, 206, 209, 209, 213, 223,
		228, 235, 240, 247)
}
