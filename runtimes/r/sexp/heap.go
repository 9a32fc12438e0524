// Package sexp carries values between Go and R. It reads them where they lie in
// the guest's memory, trusting none of it, and writes them in R's serialization
// format, which R reads with one call.
package sexp

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// Value is the address of an R value.
type Value uint32

// Type is R's SEXPTYPE.
type Type uint32

// The types that are read or written here.
const (
	Nil         Type = 0
	Symbol      Type = 1
	Pairlist    Type = 2
	Environment Type = 4
	chars       Type = 9
	Logical     Type = 10
	Integer     Type = 13
	Double      Type = 14
	Character   Type = 16
	List        Type = 19
	Raw         Type = 24
)

// How R lays out a value on wasm32.
const (
	typeMask, alternativeBit, latin1Bit = 0x1f, 1 << 7, 1 << 10

	attributesAt        = 8
	carAt, cdrAt, tagAt = 20, 24, 28
	lengthAt, dataAt    = 20, 32
	printNameAt         = 20
)

// NA is the smallest integer, and the NaN with this low word.
const (
	naInteger = 0x8000_0000
	naLowWord = 1954
	naDouble  = 0x7ff0_0000<<32 | naLowWord
)

var elementBytes = [typeMask + 1]int{Logical: 4, Integer: 4, Double: 8, Character: 4, List: 4, Raw: 1, chars: 1}

var le = binary.LittleEndian

// ErrCorrupt is the error of memory that holds no R value.
var ErrCorrupt = errors.New("the interpreter's memory is corrupt")

// Guest is the R whose values are read.
type Guest interface {
	// Memory may grow, but does not move.
	Memory() []byte
	// Charge pays for work, and does not return once the item must stop.
	Charge(fuel int64)
	// Length and Expand call into R for a vector that it keeps in a compact form,
	// such as 1:n. Expand gives the address of the elements.
	Length(Value) uint32
	Expand(Value) uint32
}

// Heap reads a guest's values. Its methods stop the function that was passed to
// [Heap.Read] when they meet an error, and may be used only there.
type Heap struct {
	Guest
	// NAString is the value that stands for NA among strings.
	NAString Value
	memory   []byte
}

type stopped struct{ error }

func stop(err error) { panic(stopped{err}) }

// Read runs read, and returns the error that stopped it.
func (h *Heap) Read(read func()) (err error) {
	defer func() {
		switch recovered := recover().(type) {
		case nil:
		case stopped:
			err = recovered.error
		default:
			panic(recovered)
		}
	}()
	h.memory = h.Memory()
	read()
	return nil
}

func (h *Heap) bytes(address, size uint64) []byte {
	if address+size > uint64(len(h.memory)) {
		stop(ErrCorrupt)
	}
	return h.memory[address : address+size : address+size]
}

func (h *Heap) field(v Value, offset uint64) uint32 { return le.Uint32(h.bytes(uint64(v)+offset, 4)) }

// TypeOf is the type of v.
func (h *Heap) TypeOf(v Value) Type { return Type(h.field(v, 0) & typeMask) }

// Vector is a view of the elements of a vector or list.
type Vector struct {
	Type Type
	Len  int
	// Data is the guest's memory.
	Data []byte
}

// Prices in fuel.
const (
	valueFuel    = 120
	textFuel     = 8 // for each byte
	callbackFuel = 20_000
)

func (h *Heap) length(v Value) int {
	if h.field(v, 0)&alternativeBit != 0 {
		h.Charge(callbackFuel)
		return int(h.Length(v))
	}
	return int(h.field(v, lengthAt))
}

// Vector views v, which must be of the wanted type.
func (h *Heap) Vector(v Value, wanted Type) Vector {
	if h.TypeOf(v) != wanted {
		stop(fmt.Errorf("%s was given in place of %s", describe(h.TypeOf(v)), describe(wanted)))
	}
	return h.view(v, wanted, h.length(v))
}

func (h *Heap) view(v Value, t Type, length int) Vector {
	address := uint64(v) + dataAt
	if h.field(v, 0)&alternativeBit != 0 && length > 0 {
		h.Charge(callbackFuel)
		address = uint64(h.Expand(v))
		h.memory = h.Memory()
	}
	return Vector{t, length, h.bytes(address, uint64(length)*uint64(elementBytes[t]))}
}

func (v Vector) word(i int) uint32 {
	if i < 0 || i >= v.Len {
		stop(errors.New("an index is out of range"))
	}
	return le.Uint32(v.Data[4*i:])
}

// At is an element of a list or of a character vector.
func (v Vector) At(i int) Value { return Value(v.word(i)) }

// Int is the first element of an integer vector.
func (h *Heap) Int(v Value) int { return int(int32(h.Vector(v, Integer).word(0))) }

// Bool reports whether the first element of a logical vector is TRUE.
func (h *Heap) Bool(v Value) bool { return h.Vector(v, Logical).word(0) == 1 }

// String is the text of the first element of a character vector.
func (h *Heap) String(v Value) []byte { return h.Text(h.Vector(v, Character).At(0)) }

// name is the bytes of an element of a character vector, unconverted and unpaid for.
func (h *Heap) name(v Value) []byte {
	if h.TypeOf(v) != chars {
		stop(ErrCorrupt)
	}
	return h.bytes(uint64(v)+dataAt, uint64(h.field(v, lengthAt)))
}

// Text is an element of a character vector. It is UTF-8 unless the script made
// invalid text, and may be the guest's memory.
func (h *Heap) Text(v Value) []byte {
	text := h.name(v)
	h.Charge(textFuel * int64(len(text)))
	if h.field(v, 0)&latin1Bit != 0 {
		return fromLatin1(text)
	}
	return RestoreNULs(text)
}

func describe(t Type) string {
	switch t {
	case Nil:
		return "NULL"
	case Symbol:
		return "a symbol"
	case 3, 7, 8:
		return "a function"
	case 6, 20:
		return "a call or formula"
	case Logical:
		return "a logical vector"
	case Integer:
		return "an integer vector"
	case Double:
		return "a number"
	case 15:
		return "a complex number"
	case Character:
		return "text"
	case List:
		return "a list"
	case Raw:
		return "a raw vector"
	case 25:
		return "an S4 object"
	default:
		return "one of R's internal objects"
	}
}
