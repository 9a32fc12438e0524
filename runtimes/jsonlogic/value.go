package jsonlogic

import (
	"slices"
	"strconv"
	"unsafe"

	"github.com/petri-run/petri/api"
)

type kind uint8

const (
	null kind = iota
	boolean
	number
	bigInteger // an integer beyond ±(2^53 - 1)
	text
	array
	object
	escapedText // only tokens have this kind
)

func (k kind) String() string {
	return [...]string{"null", "a boolean", "a number", "a number", "a string", "an array", "an object"}[k]
}

// value is a JSON value. The zero value is null.
//
// Go keeps a struct in registers only if it has at most four fields and four
// words. That halves the time of a rule, and is why ref is untyped.
type value struct {
	kind kind
	// at is the length of str, or the token of an array or object in a document.
	at uint32
	// num is a number, the nearest double to a big integer, or a boolean as 0 or 1.
	num float64
	ref unsafe.Pointer
}

// str is a string, a big integer's digits, or a number as the input spelled it.
// It is not for arrays and objects.
func (v value) str() string { return unsafe.String((*byte)(v.ref), v.at) }

// in is what holds an array's or object's members. It is for no other kind.
func (v value) in() *container { return (*container)(v.ref) }

func spelled(k kind, num float64, str string) value {
	return value{k, uint32(len(str)), num, unsafe.Pointer(unsafe.StringData(str))}
}

func (c *container) value(k kind, at uint32) value {
	return value{kind: k, at: at, ref: unsafe.Pointer(c)}
}

// container holds members. It is either a document, which holds every array and
// object of one JSON text, or else one array or object that the rule built.
type container struct {
	text   string
	tokens []token
	// depth is the deepest nesting in text.
	depth int
	// untidy says that text has spaces or escaped surrogates, and so cannot be
	// copied into a result as it is.
	untidy bool

	// reused says that a reduce overwrites items for each element.
	reused bool
	keys   []string
	items  []value
}

const (
	valueBytes     = int(unsafe.Sizeof(value{}))
	containerBytes = int(unsafe.Sizeof(container{}))
)

func boolValue(b bool) value {
	if b {
		return value{kind: boolean, num: 1}
	}
	return value{kind: boolean}
}

func numberValue(f float64) value { return value{kind: number, num: f} }

func stringValue(s string) value { return spelled(text, 0, s) }

func arrayValue(items []value) value { return (&container{items: items}).value(array, 0) }

func objectValue(keys []string, items []value) value {
	return (&container{keys: keys, items: items}).value(object, 0)
}

// parsed reports whether an array or object lies in a document.
func (v value) parsed() bool { return v.in().tokens != nil }

func (v value) truthy() bool {
	switch v.kind {
	case text:
		return v.at != 0
	case array:
		return len(v.in().items) > 0 || v.parsed() && v.in().tokens[v.at].next() > v.at+1
	default:
		return v.num != 0 || v.kind == object
	}
}

// cursor yields an array's elements, an object's values (in a document, each
// after its key), or an operator's arguments, which it evaluates as it goes.
type cursor struct {
	in      *container
	of      *node
	at, end uint32
}

func (v value) elements() cursor {
	if v.parsed() {
		return cursor{in: v.in(), at: v.at + 1, end: v.in().tokens[v.at].next()}
	}
	return cursor{in: v.in(), end: uint32(len(v.in().items))}
}

func (c *cursor) more() bool { return c.at < c.end }

func (m *machine) next(c *cursor) value {
	m.charge(stepFuel)
	at := c.at
	c.at++
	switch {
	case c.in == nil:
		return c.of.args[at].run(m, c.of.args[at])
	case c.in.tokens == nil:
		return c.in.items[at]
	}
	c.at = c.in.tokens[at].next()
	return m.load(c.in, at)
}

// arguments yields what an operator of any number of arguments was given. A
// lone argument without brackets that gives an array stands for its elements.
func (m *machine) arguments(n *node) cursor {
	if n.listed {
		return cursor{of: n, end: uint32(len(n.args))}
	}
	lone := m.eval(n.args[0])
	if lone.kind == array {
		return lone.elements()
	}
	// Every caller takes it out again before anything else is evaluated.
	m.loneItem[0], m.lone.items = lone, m.loneItem[:]
	return cursor{in: &m.lone, end: 1}
}

// argument evaluates one argument, which is null if it was left out.
func (m *machine) argument(n *node, i int) value {
	if i >= len(n.args) {
		return value{}
	}
	return m.eval(n.args[i])
}

func (m *machine) push(items []value, item value) []value {
	if m.reserve(valueBytes); len(items) == cap(items) {
		// append would grow a long slice by only a quarter, and copy it five times over.
		items = slices.Grow(items, 1+min(max(len(items), 3), int(m.bytesLeft)/valueBytes))
	}
	return append(items, item)
}

func (m *machine) newArray(items []value) value {
	m.reserve(containerBytes)
	return arrayValue(items)
}

// toText converts as JavaScript does when it joins values.
func (m *machine) toText(v value) string {
	if v.kind == text {
		return v.str()
	}
	return view(m.appendText(nil, v, 0))
}

func (m *machine) appendText(b []byte, v value, depth int) []byte {
	switch v.kind {
	case null:
		return b
	case boolean:
		return m.appendString(b, strconv.FormatBool(v.num != 0))
	case number:
		m.charge(formatFuel)
		var digits [32]byte
		return m.appendString(b, view(appendNumber(digits[:0], v.num)))
	case object:
		return m.appendString(b, "[object Object]")
	case array:
		if depth == api.MaxJSONDepth {
			m.halt(api.Errorf(api.CodeScriptError, "an array that nests deeper than %d levels has no text", api.MaxJSONDepth))
		}
		for elements := v.elements(); elements.more(); {
			if b = m.appendText(b, m.next(&elements), depth+1); elements.more() {
				b = m.appendString(b, ",")
			}
		}
		return b
	default:
		return m.appendString(b, v.str())
	}
}

func (m *machine) appendString(b []byte, s string) []byte {
	m.reserve(len(s))
	return append(b, s...)
}
