package sexp

import "math"

// Writer writes a reply in version 2 of R's binary serialization format.
//
// A reply is a list: the symbols that attributes refer to, an error's message or
// NULL, and the value. With the symbols first, any value can be moved or dropped.
type Writer struct{ Bytes []byte }

// Flags beside a type, and the types that only the format has.
const (
	isObject, hasAttributes, hasTag = 1 << 8, 1 << 9, 1 << 10
	isUTF8                          = 8 << 12

	nilValue, reference = 254, 255
)

// symbol is a position, from 1, in [symbols].
type symbol uint32

const (
	namesSymbol symbol = iota + 1
	classSymbol
	arraySymbol
)

var symbols = []string{"names", "class", arrayAttribute}

var replyStart = func() []byte {
	const version, writtenBy, readableBy = 2, 0x040600, 0x020300
	w := Writer{Bytes: []byte("B\n")}
	w.words(version, writtenBy, readableBy)
	w.List(len(symbols) + 2)
	for _, name := range symbols {
		w.words(uint32(Symbol))
		w.Text([]byte(name))
	}
	return w.Bytes
}()

// Begin starts a reply, whose one value must follow.
func (w *Writer) Begin() {
	w.Bytes = append(w.Bytes[:0], replyStart...)
	w.Null()
}

// Fail replaces the reply by an error that the guest raises.
func (w *Writer) Fail(message string) {
	w.Bytes = append(w.Bytes[:0], replyStart...)
	w.String([]byte(message))
	w.Null()
}

func (w *Writer) words(words ...uint32) {
	for _, word := range words {
		w.Bytes = le.AppendUint32(w.Bytes, word)
	}
}

func (w *Writer) double(f float64) { w.Bytes = le.AppendUint64(w.Bytes, math.Float64bits(f)) }

// Null writes NULL.
func (w *Writer) Null() { w.words(nilValue) }

// Bool writes TRUE or FALSE.
func (w *Writer) Bool(b bool) { w.words(uint32(Logical), 1, logical(b)) }

func logical(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}

// Number writes a double.
func (w *Writer) Number(f float64) {
	w.words(uint32(Double), 1)
	w.double(f)
}

// Numbers writes an array of little-endian doubles.
func (w *Writer) Numbers(doubles []byte) {
	start := w.open(Double)
	w.Bytes = append(w.Bytes, doubles...)
	w.closeArray(start, len(doubles)/8)
}

// Raw writes a raw vector.
func (w *Writer) Raw(content []byte) {
	w.words(uint32(Raw), uint32(len(content)))
	w.Bytes = append(w.Bytes, content...)
}

// String writes a character vector of one UTF-8 text.
func (w *Writer) String(text []byte) {
	w.Strings(1)
	w.Text(text)
}

// Strings starts a character vector, whose elements must follow by [Writer.Text].
func (w *Writer) Strings(length int) { w.words(uint32(Character), uint32(length)) }

// Text writes an element of a character vector.
func (w *Writer) Text(text []byte) {
	text = hideNULs(text)
	w.words(uint32(chars)|isUTF8, uint32(len(text)))
	w.Bytes = append(w.Bytes, text...)
}

// List starts a list, whose elements must follow.
func (w *Writer) List(length int) { w.words(uint32(List), uint32(length)) }

// Record writes a list with names. values writes the elements and returns the names.
func (w *Writer) Record(values func() [][]byte) {
	start := w.open(List)
	names := values()
	w.setLength(start, len(names))
	w.attribute(start, namesSymbol, func() {
		w.Strings(len(names))
		for _, name := range names {
			w.Text(name)
		}
	})
}

// open starts a vector whose length is not known yet.
func (w *Writer) open(t Type) (start int) {
	start = len(w.Bytes)
	w.words(uint32(t), 0)
	return start
}

func (w *Writer) setLength(start, length int) { le.PutUint32(w.Bytes[start+4:], uint32(length)) }

// closeArray ends a vector, and keeps one of length one apart from a scalar.
func (w *Writer) closeArray(start, length int) {
	if w.setLength(start, length); length == 1 {
		w.attribute(start, arraySymbol, func() { w.Bool(true) })
	}
}

// attribute gives the value that begins at start, and has just ended, its only attribute.
func (w *Writer) attribute(start int, name symbol, value func()) {
	flags := le.Uint32(w.Bytes[start:]) | hasAttributes
	if name == classSymbol {
		flags |= isObject
	}
	le.PutUint32(w.Bytes[start:], flags)
	w.words(uint32(Pairlist)|hasTag, uint32(name)<<8|reference)
	value()
	w.Null()
}

func (w *Writer) bigInteger(digits []byte) {
	start := len(w.Bytes)
	w.String(digits)
	w.attribute(start, classSymbol, func() { w.String([]byte(bigIntegerClass)) })
}
