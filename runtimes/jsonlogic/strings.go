package jsonlogic

import (
	"math"
	"strings"
	"unicode/utf8"
	"unsafe"
)

// shortText is the room that most results of cat fit in.
const shortText = 32

func cat(m *machine, n *node) value {
	var joined []byte
	for args := m.arguments(n); args.more(); {
		part := m.next(&args)
		if joined == nil {
			if part.kind == text && len(part.str()) == len(m.joined) && unsafe.StringData(part.str()) == unsafe.SliceData(m.joined) {
				joined, m.joined = m.joined, nil
				continue
			}
			m.reserve(shortText)
			joined = make([]byte, 0, shortText)
		}
		joined = m.appendText(joined, part, 0)
	}
	m.joined = joined
	return stringValue(view(joined))
}

// substr counts in characters. A negative start counts from the end, and a
// negative length leaves that many off.
func substr(m *machine, n *node) value {
	s := m.toText(m.argument(n, 0))
	s = s[m.characterOffset(s, m.toNumber(n, m.argument(n, 1)).num):]
	if len(n.args) > 2 {
		s = s[:m.characterOffset(s, m.toNumber(n, m.argument(n, 2)).num)]
	}
	return stringValue(s)
}

// characterOffset returns the byte that lies count characters from the start of
// s, or from its end if count is negative.
func (m *machine) characterOffset(s string, count float64) int {
	steps := int(min(math.Abs(count), float64(len(s))))
	m.charge(steps * 4 * byteFuel)
	rest := s
	if count <= -1 {
		for range steps {
			_, size := utf8.DecodeLastRuneInString(rest)
			rest = rest[:len(rest)-size]
		}
		return len(rest)
	}
	for range steps {
		_, size := utf8.DecodeRuneInString(rest)
		rest = rest[size:]
	}
	return len(s) - len(rest)
}

// contains searches in windows and pays for each at its worst, because a long
// needle that nearly matches everywhere makes strings.Contains quadratic.
func (m *machine) contains(haystack, needle string) bool {
	const window = 4 << 10
	for len(haystack) >= len(needle) {
		starts := min(window, len(haystack)-len(needle)+1)
		m.charge(starts*(byteFuel+len(needle)/128) + len(needle))
		if strings.Contains(haystack[:starts-1+len(needle)], needle) {
			return true
		}
		if starts < window {
			break
		}
		haystack = haystack[min(starts, len(haystack)):]
	}
	return false
}
