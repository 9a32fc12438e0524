package jsonlogic

import (
	"bytes"
	"math"
	"strconv"

	"github.com/petri-run/petri/api"
)

// encoder writes compact JSON. Values share structure, so a small one can have
// an enormous text: the encoder gives up as soon as it passes a limit.
type encoder struct {
	m       *machine
	out     []byte
	limit   int
	tooDeep bool
}

func (m *machine) output(result value) []byte {
	limits := m.item.Limits
	e := m.encode(result, int(min(limits.OutputBytes, limits.MemoryBytes)))
	switch {
	case e.tooDeep:
		m.halt(api.Errorf(api.CodeInvalidOutput, "the result nests deeper than %d levels", api.MaxJSONDepth))
	case e.full() && limits.OutputBytes <= limits.MemoryBytes:
		m.halt(api.Errorf(api.CodeOutputLimit, "the result is larger than its limit of %d bytes", limits.OutputBytes))
	case e.full():
		m.reserve(len(e.out))
	}
	return bytes.Clone(e.out)
}

// preview returns at most limit bytes of v's JSON.
func (m *machine) preview(v value, limit int) string {
	shown := cut(view(m.encode(v, limit).out), limit)
	return view(m.appendString(nil, shown))
}

func (m *machine) encode(v value, limit int) encoder {
	e := encoder{m: m, out: m.buffer[:0], limit: limit}
	e.value(v, 0)
	m.buffer = e.out
	return e
}

func (e *encoder) full() bool { return len(e.out) > e.limit || e.tooDeep }

// fitting pays for s, and drops the part of it that lies far past the limit.
func (e *encoder) fitting(s string) string {
	s = s[:min(len(s), max(0, e.limit-len(e.out))+1)]
	e.m.charge(len(s) * byteFuel)
	return s
}

func (e *encoder) value(v value, depth int) {
	switch {
	case v.kind == null:
		e.out = append(e.out, "null"...)
	case v.kind == boolean:
		e.out = strconv.AppendBool(e.out, v.num != 0)
	case v.kind == text:
		e.out = api.AppendString(e.out, e.fitting(v.str()))
	case v.kind == bigInteger, v.kind == number && v.str() != "":
		e.out = append(e.out, e.fitting(v.str())...)
	case v.kind == number:
		if v.num != math.Trunc(v.num) {
			e.m.charge(formatFuel)
		}
		e.out = appendNumber(e.out, v.num)
	case depth == api.MaxJSONDepth:
		e.tooDeep = true
	case v.parsed() && !v.in().untidy && depth+v.in().depth <= api.MaxJSONDepth:
		t := v.in().tokens[v.at]
		e.out = append(e.out, e.fitting(v.in().text[t.start:t.end])...)
	default:
		e.members(v, depth+1)
	}
}

func (e *encoder) members(v value, depth int) {
	brackets := "[]"
	if v.kind == object {
		brackets = "{}"
	}
	e.out = append(e.out, brackets[0])
	for members := v.elements(); members.more() && !e.full(); {
		e.m.charge(stepFuel)
		if v.kind == object {
			e.value(stringValue(e.m.nextKey(&members)), depth)
			e.out = append(e.out, ':')
		}
		if e.value(e.m.next(&members), depth); members.more() {
			e.out = append(e.out, ',')
		}
	}
	e.out = append(e.out, brackets[1])
}

// nextKey returns the name of the value that an object's cursor yields next.
func (m *machine) nextKey(c *cursor) string {
	if c.in.tokens == nil {
		return c.in.keys[c.at]
	}
	return m.next(c).str()
}
