package wasmbin

// Opcode identifies an instruction. A prefixed one has its prefix in the high byte.
type Opcode uint16

// The instructions that code in this project names.
const (
	Unreachable  Opcode = 0x00
	Nop          Opcode = 0x01
	Block        Opcode = 0x02
	Loop         Opcode = 0x03
	If           Opcode = 0x04
	Else         Opcode = 0x05
	Try          Opcode = 0x06
	Catch        Opcode = 0x07
	Throw        Opcode = 0x08
	Rethrow      Opcode = 0x09
	End          Opcode = 0x0b
	Br           Opcode = 0x0c
	BrIf         Opcode = 0x0d
	BrTable      Opcode = 0x0e
	Return       Opcode = 0x0f
	Call         Opcode = 0x10
	CallIndirect Opcode = 0x11
	Delegate     Opcode = 0x18
	CatchAll     Opcode = 0x19
	Drop         Opcode = 0x1a
	Select       Opcode = 0x1b
	SelectTyped  Opcode = 0x1c

	LocalGet  Opcode = 0x20
	LocalSet  Opcode = 0x21
	LocalTee  Opcode = 0x22
	GlobalGet Opcode = 0x23
	GlobalSet Opcode = 0x24
	TableGet  Opcode = 0x25
	TableSet  Opcode = 0x26

	I32Load    Opcode = 0x28
	I32Store   Opcode = 0x36
	I64Store32 Opcode = 0x3e
	MemorySize Opcode = 0x3f
	MemoryGrow Opcode = 0x40

	I32Const Opcode = 0x41
	I64Const Opcode = 0x42
	F32Const Opcode = 0x43
	F64Const Opcode = 0x44

	I32Eqz            Opcode = 0x45
	I32Eq             Opcode = 0x46
	I32Ne             Opcode = 0x47
	I32LtU            Opcode = 0x49
	I64GeS            Opcode = 0x59
	I32Add            Opcode = 0x6a
	I32Sub            Opcode = 0x6b
	I64Add            Opcode = 0x7c
	I64Sub            Opcode = 0x7d
	I64Or             Opcode = 0x84
	I64Shl            Opcode = 0x86
	I64ShrU           Opcode = 0x88
	I64ExtendI32U     Opcode = 0xad
	I32ReinterpretF32 Opcode = 0xbc
	I64ReinterpretF64 Opcode = 0xbd
	F32ReinterpretI32 Opcode = 0xbe
	F64ReinterpretI64 Opcode = 0xbf

	RefNull   Opcode = 0xd0
	RefIsNull Opcode = 0xd1
	RefFunc   Opcode = 0xd2

	MemoryInit Opcode = 0xfc08
	DataDrop   Opcode = 0xfc09
	MemoryCopy Opcode = 0xfc0a
	MemoryFill Opcode = 0xfc0b
	TableInit  Opcode = 0xfc0c
	ElemDrop   Opcode = 0xfc0d
	TableCopy  Opcode = 0xfc0e
	TableGrow  Opcode = 0xfc0f
	TableSize  Opcode = 0xfc10
	TableFill  Opcode = 0xfc11

	V128Const Opcode = 0xfd0c
)

const (
	prefixMisc   = 0xfc
	prefixVector = 0xfd
)
