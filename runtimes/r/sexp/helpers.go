package sexp

import (
	"math"
	"strconv"

	"github.com/petri-run/petri/runtimes/helpers"
)

// HelperArguments is the [Sink] that writes the helper library's encoding.
type HelperArguments struct {
	Bytes []byte
	// open has where the header of each open list or object is.
	open []int
}

const helperWord = 8

func (a *HelperArguments) header(tag helpers.Tag, count int) {
	a.Bytes = le.AppendUint32(le.AppendUint32(a.Bytes, uint32(tag)), uint32(count))
}

// member starts a value, and counts it in the list or object around it.
func (a *HelperArguments) member(tag helpers.Tag, count int) {
	if len(a.open) > 0 {
		members := a.Bytes[a.open[len(a.open)-1]+4:]
		le.PutUint32(members, le.Uint32(members)+1)
	}
	a.header(tag, count)
}

func (a *HelperArguments) padded(text []byte) {
	a.Bytes = append(append(a.Bytes, text...), make([]byte, -len(text)&(helperWord-1))...)
}

// Null implements [Sink].
func (a *HelperArguments) Null() { a.member(helpers.TagNull, 0) }

// Other writes a value that has no other form.
func (a *HelperArguments) Other() { a.member(helpers.TagOther, 0) }

// Bool implements [Sink].
func (a *HelperArguments) Bool(b bool) { a.member(helpers.TagBoolean, int(logical(b))) }

// Integer implements [Sink].
func (a *HelperArguments) Integer(i int32) { a.Number(float64(i)) }

// Number implements [Sink].
func (a *HelperArguments) Number(f float64) {
	a.member(helpers.TagNumber, 0)
	a.Bytes = le.AppendUint64(a.Bytes, math.Float64bits(f))
}

// Digits implements [Sink].
func (a *HelperArguments) Digits(digits []byte) {
	f, _ := strconv.ParseFloat(string(digits), 64) // what is out of range is infinite
	a.Number(f)
}

// String implements [Sink].
func (a *HelperArguments) String(text []byte) {
	a.member(helpers.TagString, len(text))
	a.padded(text)
}

// Key implements [Sink].
func (a *HelperArguments) Key(key []byte) {
	a.header(helpers.TagString, len(key))
	a.padded(key)
}

// OpenArray implements [Sink].
func (a *HelperArguments) OpenArray(bool) { a.openWith(helpers.TagList) }

// OpenObject implements [Sink].
func (a *HelperArguments) OpenObject() { a.openWith(helpers.TagObject) }

func (a *HelperArguments) openWith(tag helpers.Tag) {
	a.member(tag, 0)
	a.open = append(a.open, len(a.Bytes)-helperWord)
}

// Close implements [Sink].
func (a *HelperArguments) Close() { a.open = a.open[:len(a.open)-1] }

// Size implements [Sink].
func (a *HelperArguments) Size() int { return len(a.Bytes) }

// HelperResult writes the value at the start of what helpers.Call gave, and returns the rest.
func (w *Writer) HelperResult(result []byte) []byte {
	tag, count, rest := helpers.Tag(le.Uint32(result)), int(le.Uint32(result[4:])), result[helperWord:]
	switch tag {
	case helpers.TagBoolean:
		w.Bool(count != 0)
	case helpers.TagNumber, helpers.TagInteger:
		w.Number(math.Float64frombits(le.Uint64(rest)))
		return rest[helperWord:]
	case helpers.TagString:
		text, rest := helperString(result)
		w.String(text)
		return rest
	case helpers.TagNumbers, helpers.TagIntegers:
		w.Numbers(rest[:count*helperWord])
		return rest[count*helperWord:]
	case helpers.TagList:
		w.List(count)
		for range count {
			rest = w.HelperResult(rest)
		}
	case helpers.TagObject:
		w.Record(func() [][]byte {
			names := make([][]byte, count)
			for i := range names {
				names[i], rest = helperString(rest)
				rest = w.HelperResult(rest)
			}
			return names
		})
	default:
		w.Null()
	}
	return rest
}

func helperString(value []byte) (text, rest []byte) {
	size, rest := int(le.Uint32(value[4:])), value[helperWord:]
	return rest[:size], rest[(size+helperWord-1)&^(helperWord-1):]
}
