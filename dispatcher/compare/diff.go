package compare

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/petri-run/petri/api"
)

const (
	// maxDepth bounds how often a byte is scanned. A deeper difference is reported at this depth.
	maxDepth     = 16
	excerptBytes = 200
)

// place is the way from the root to a value.
type place []step

// A step is a member's name, or else an index that is not negative.
type step struct {
	name  string
	index int
}

func (p place) pointer(anyIndex bool) string {
	var pointer jsontext.Pointer
	for _, s := range p {
		switch {
		case s.index < 0:
			pointer = pointer.AppendToken(excerpt([]byte(s.name)))
		case anyIndex:
			pointer += "/*"
		default:
			pointer = pointer.AppendToken(strconv.Itoa(s.index))
		}
	}
	return string(pointer)
}

func excerpt(text []byte) string {
	if len(text) > excerptBytes {
		return strings.ToValidUTF8(string(text[:excerptBytes]), "") + "…"
	}
	return string(text)
}

// A visitor is told of one difference. A value that is missing on one side is nil.
type visitor func(at place, before, after []byte)

// diff visits the places where two valid JSON values differ. The order of members
// and the spelling of strings and of fractions make no difference.
func diff(before, after []byte, visit visitor) {
	if !bytes.Equal(before, after) {
		walk(make(place, 0, maxDepth), canonical(before), canonical(after), visit)
	}
}

// canonical leaves integers alone, whose digits may be more than a double holds.
func canonical(value []byte) jsontext.Value {
	v := jsontext.Value(slices.Clone(value))
	_ = v.Canonicalize(api.LenientJSON, jsontext.CanonicalizeRawInts(false)) // outputs are checked before they are stored
	return v
}

func walk(at place, before, after jsontext.Value, visit visitor) {
	kind := before.Kind()
	switch {
	case bytes.Equal(before, after):
	case kind != after.Kind() || len(at) == maxDepth || (kind != '{' && kind != '['):
		visit(at, before, after)
	case kind == '[':
		nextBefore, nextAfter := parts(before), parts(after)
		for index := 0; ; index++ {
			b, a := nextBefore(), nextAfter()
			if b == nil && a == nil {
				return
			}
			walk(append(at, step{index: index}), b, a, visit)
		}
	default:
		pairs := map[string][2]jsontext.Value{}
		for side, object := range []jsontext.Value{before, after} {
			next := parts(object)
			for quoted := next(); quoted != nil; quoted = next() {
				name, _ := jsontext.AppendUnquote(nil, quoted) // canonical text is well formed
				pair := pairs[string(name)]
				pair[side] = next()
				pairs[string(name)] = pair
			}
		}
		for _, name := range slices.Sorted(maps.Keys(pairs)) {
			walk(append(at, step{name, -1}), pairs[name][0], pairs[name][1], visit)
		}
	}
}

// parts returns a function that gives an array's elements, or an object's names and values, and then nil.
func parts(container jsontext.Value) func() jsontext.Value {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(container), api.LenientJSON)
	_, _ = decoder.ReadToken() // the bracket that the caller has seen
	return func() jsontext.Value {
		value, err := decoder.ReadValue()
		if err != nil {
			return nil
		}
		// The decoder's own copy does not outlast its next read.
		end := int(decoder.InputOffset())
		return container[end-len(value) : end]
	}
}
