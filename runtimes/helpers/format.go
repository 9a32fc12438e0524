// Numbers are read and written in place, which needs a little-endian machine.
//go:build !(mips || mips64 || ppc64 || s390x)

package helpers

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"
)

// Tag says what an encoded value is.
//
// A value is a header of two little-endian uint32, the tag and a count, and then
// a payload. Its length is always a multiple of 8 bytes. The arguments of a call
// are one list, without the trailing ones that were not given.
type Tag uint32

// The tags, each with its payload.
const (
	TagNull    Tag = iota // none
	TagBoolean            // none; count is 0 or 1
	TagNumber             // one float64; count is ignored
	TagString             // count bytes of UTF-8, padded to a multiple of 8
	TagNumbers            // count float64: an array made only of numbers
	TagList               // count values
	TagObject             // count pairs of a string value and a value
	TagOther              // none; something that has no other form, such as a function

	// Only results have these, for languages that tell integers from floats.
	TagIntegers // as TagNumbers, all whole and within ±2^53
	TagInteger  // as TagNumber, likewise
)

// MaxDepth is how deep arguments may nest, counting their own list. No helper
// looks further than three levels, so a binding may send TagOther for the rest.
const MaxDepth = 32

const wordBytes = 8

// value is a view of an encoded value that has been checked.
type value struct {
	tag     Tag
	count   int
	payload []byte
}

func (c *call) readArguments(encoded []byte) {
	if len(encoded) < wordBytes || Tag(binary.LittleEndian.Uint32(encoded)) != TagList {
		c.malformed("are not a list")
	}
	c.given = int(binary.LittleEndian.Uint32(encoded[4:]))
	rest := encoded[wordBytes:]
	for i := range c.given {
		var arg value
		if arg, rest = c.split(rest, 1); i < maxParameters {
			c.args[i] = arg
		}
	}
	if len(rest) > 0 {
		c.malformed("are followed by other bytes")
	}
}

func (c *call) malformed(problem string) {
	c.abort(&UsageError{c.helper.name, "arguments", problem})
}

// split checks the value at the start of b, which comes from a guest, and
// returns it and what follows.
func (c *call) split(b []byte, depth int) (value, []byte) {
	if c.spend(valueFuel); len(b) < wordBytes {
		c.malformed("are cut short")
	}
	tag, count := Tag(binary.LittleEndian.Uint32(b)), int64(binary.LittleEndian.Uint32(b[4:]))
	b = b[wordBytes:]
	var size int64
	switch tag {
	case TagNull, TagOther:
	case TagBoolean:
		if count > 1 {
			c.malformed("hold a boolean that is neither 0 nor 1")
		}
	case TagNumber:
		size = wordBytes
	case TagString:
		size = padded(count)
	case TagNumbers:
		size = count * wordBytes
	case TagList, TagObject:
		size = int64(len(b) - len(c.skipMembers(b, tag, count, depth+1)))
	default:
		c.malformed("hold an unknown tag")
	}
	if size > int64(len(b)) {
		c.malformed("are cut short")
	}
	return value{tag, int(count), b[:size]}, b[size:]
}

func (c *call) skipMembers(b []byte, tag Tag, count int64, depth int) []byte {
	if depth > MaxDepth {
		c.malformed("nest too deeply")
	}
	for range count {
		if tag == TagObject {
			var key value
			if key, b = c.split(b, depth); key.tag != TagString {
				c.malformed("hold a key that is not a string")
			}
		}
		_, b = c.split(b, depth)
	}
	return b
}

func padded(bytes int64) int64 { return (bytes + wordBytes - 1) &^ (wordBytes - 1) }

func (v value) isArray() bool { return v.tag == TagNumbers || v.tag == TagList }

// text is a string's contents, and empty for any other value.
func (v value) text() string {
	if v.tag != TagString {
		return ""
	}
	return unsafe.String(unsafe.SliceData(v.payload), v.count)
}

func (v value) float() float64 { return math.Float64frombits(binary.LittleEndian.Uint64(v.payload)) }

// shift removes the first member of an array or object, and returns it.
func (c *call) shift(v *value) (first value) {
	if v.tag == TagNumbers {
		first, v.payload = value{tag: TagNumber, payload: v.payload[:wordBytes]}, v.payload[wordBytes:]
	} else {
		first, v.payload = c.split(v.payload, 0)
	}
	return first
}

func floatsIn(b []byte) []float64 {
	if len(b) == 0 {
		return nil
	}
	return unsafe.Slice((*float64)(unsafe.Pointer(&b[0])), len(b)/wordBytes)
}

// put appends a header, and returns the payload for the caller to fill.
func (c *call) put(tag Tag, count, words int) []byte {
	c.reserve(1 + words)
	c.spend(valueFuel + words)
	size := (1 + words) * wordBytes
	if size > cap(c.out)-len(c.out) {
		c.out = slices.Grow(c.out, max(size, len(c.out)))
	}
	added := c.out[len(c.out):][:size]
	c.out = c.out[:len(c.out)+size]
	binary.LittleEndian.PutUint64(added, uint64(tag)|uint64(count)<<32)
	return added[wordBytes:]
}

func (c *call) putNull()            { c.put(TagNull, 0, 0) }
func (c *call) putList(count int)   { c.put(TagList, count, 0) }
func (c *call) putObject(count int) { c.put(TagObject, count, 0) }
func (c *call) putNumber(f float64) { floatsIn(c.put(TagNumber, 0, 1))[0] = f }
func (c *call) putInteger(i int)    { floatsIn(c.put(TagInteger, 0, 1))[0] = float64(i) }

func (c *call) putString(s string) {
	payload := c.put(TagString, len(s), int(padded(int64(len(s))))/wordBytes)
	clear(payload[copy(payload, s):])
}

func (c *call) putField(name string, f float64) {
	c.putString(name)
	c.putNumber(f)
}

// putArray returns room for count numbers. The caller must fill all of it
// before it puts anything else.
func (c *call) putArray(tag Tag, count int) []float64 { return floatsIn(c.put(tag, count, count)) }

func (c *call) putNumbers(numbers ...float64) {
	room := c.putArray(TagNumbers, len(numbers))
	for from, to := range c.pieces(len(numbers), passFuel) {
		copy(room[from:to], numbers[from:to])
	}
}

// putPoints writes the field "points" as [[x, y], ...].
func (c *call) putPoints(xs, ys []float64) {
	c.putString("points")
	c.putList(len(xs))
	for i, x := range xs {
		pair := c.putArray(TagNumbers, 2)
		pair[0], pair[1] = x, ys[i]
	}
}
