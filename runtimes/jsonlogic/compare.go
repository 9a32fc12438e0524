package jsonlogic

import "strings"

// relation is how two values stand, or a set of the ways in which they may.
type relation uint8

const (
	less relation = 1 << iota
	equal
	greater
	unrelated

	unequal = less | greater | unrelated
)

func relationOf(order int) relation { return 1 << (order + 1) }

// comparison holds when each argument stands to the next in a wanted way. It
// evaluates no more of them than it must.
func comparison(wanted relation, strict bool) operator {
	return func(m *machine, n *node) value {
		m.requireList(n, 2)
		a := m.eval(n.args[0])
		for _, arg := range n.args[1:] {
			b, found := m.eval(arg), unrelated
			if !strict {
				found = m.relate(n, a, b, wanted == equal || wanted == unequal)
			} else if m.identical(a, b) {
				found = equal
			}
			if found&wanted == 0 {
				return boolValue(false)
			}
			a = b
		}
		return boolValue(true)
	}
}

// relate compares two strings as text, and anything else as numbers.
func (m *machine) relate(n *node, a, b value, forEquality bool) relation {
	if a.kind == text && b.kind == text {
		m.charge(min(len(a.str()), len(b.str())))
		return relationOf(strings.Compare(a.str(), b.str()))
	}
	if a.kind == null && m.unrelatedToNull(b, forEquality) || b.kind == null && m.unrelatedToNull(a, forEquality) {
		return unrelated
	}
	return relationOf(m.compareNumbers(m.toNumber(n, a), m.toNumber(n, b)))
}

// unrelatedToNull keeps two everyday tests from raising NaN: whether a missing
// field is some string, and whether a field is null.
func (m *machine) unrelatedToNull(v value, forEquality bool) bool {
	if forEquality {
		return v.kind == text || v.kind == array || v.kind == object
	}
	_, numeric := m.asNumber(v)
	return v.kind == text && !numeric
}

// identical is strict equality. An array or object is identical only to itself.
func (m *machine) identical(a, b value) bool {
	switch a.kind {
	case number, bigInteger:
		return (b.kind == number || b.kind == bigInteger) && m.compareNumbers(a, b) == 0
	case text:
		m.charge(min(len(a.str()), len(b.str())))
		return b.kind == text && a.str() == b.str()
	default:
		return a == b
	}
}
