// Package wasmbin reads and writes the WebAssembly binary format: version 2.0,
// plus the legacy exception instructions. It checks structure, not types.
package wasmbin

// PageSize is the unit in which a linear memory grows.
const PageSize = 64 << 10

// ValueType is the type of a local, a global or an operand.
type ValueType = byte

// The value types.
const (
	I32       ValueType = 0x7f
	I64       ValueType = 0x7e
	F32       ValueType = 0x7d
	F64       ValueType = 0x7c
	V128      ValueType = 0x7b
	FuncRef   ValueType = 0x70
	ExternRef ValueType = 0x6f
)

// Kind says which index space an import or export belongs to.
type Kind byte

// The index spaces.
const (
	KindFunc Kind = iota
	KindTable
	KindMemory
	KindGlobal
	KindTag
)

// Mode says when a data or element segment is applied.
type Mode byte

// The modes of a segment.
const (
	Active Mode = iota
	Passive
	Declarative
)

// Module is a decoded module. Its byte slices alias the input.
type Module struct {
	Types    []FuncType
	Imports  []Import
	Funcs    []Func
	Tables   []Table
	Memories []Limits
	Tags     []uint32
	Globals  []Global
	Exports  []Export
	Start    *uint32
	Elements []Element
	Data     []Data
	// Custom holds the custom sections by name. Encode leaves them out.
	Custom map[string][]byte
}

// FuncType is a signature. The fields are strings of [ValueType], so that equal
// signatures compare equal.
type FuncType struct{ Params, Results string }

// Import is one import. Kind says which of the fields after it applies.
type Import struct {
	Module, Name string
	Kind         Kind
	Type         uint32 // of a function or tag
	Table        Table
	Memory       Limits
	Global       Global // without Init
}

// Func is a function that the module defines. Body includes the final end.
type Func struct {
	Type   uint32
	Locals []Locals
	Body   Code
}

// Locals is a run of locals of one type.
type Locals struct {
	Count uint32
	Type  ValueType
}

// Limits bounds a table or a memory.
type Limits struct {
	Min, Max uint32
	HasMax   bool
}

// Table is a table of references.
type Table struct {
	Type ValueType
	Limits
}

// Global is a global variable. Init, like every constant expression here,
// includes the final end.
type Global struct {
	Type    ValueType
	Mutable bool
	Init    Code
}

// Export names something of the module's for the host.
type Export struct {
	Name  string
	Kind  Kind
	Index uint32
}

// NullRef stands for a null reference among an element segment's functions.
const NullRef = ^uint32(0)

// Element is an element segment.
type Element struct {
	Mode   Mode
	Table  uint32
	Offset Code
	Type   ValueType
	Funcs  []uint32
}

// Data is a data segment.
type Data struct {
	Mode   Mode
	Offset Code
	Bytes  []byte
}

// FuncTypes lists the signature of every function, imported ones first.
func (m *Module) FuncTypes() []FuncType {
	var types []FuncType
	for _, imported := range m.Imports {
		if imported.Kind == KindFunc {
			types = append(types, m.Types[imported.Type])
		}
	}
	for _, f := range m.Funcs {
		types = append(types, m.Types[f.Type])
	}
	return types
}

// TypeIndex finds a signature, adding it if the module lacks it.
func (m *Module) TypeIndex(signature FuncType) uint32 {
	for i, known := range m.Types {
		if known == signature {
			return uint32(i)
		}
	}
	m.Types = append(m.Types, signature)
	return uint32(len(m.Types) - 1)
}

// Types spells a list of value types for a [FuncType].
func Types(types ...ValueType) string { return string(types) }

const header = "\x00asm\x01\x00\x00\x00"

const (
	sectionCustom = iota
	sectionType
	sectionImport
	sectionFunction
	sectionTable
	sectionMemory
	sectionGlobal
	sectionExport
	sectionStart
	sectionElement
	sectionCode
	sectionData
	sectionDataCount
	sectionTag
)
