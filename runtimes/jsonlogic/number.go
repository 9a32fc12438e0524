package jsonlogic

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// maxSafeInteger is the largest integer that no other shares a double with.
const maxSafeInteger = 1<<53 - 1

// parseNumber converts a JSON number.
func (m *machine) parseNumber(raw string) value {
	if f, ok := parseShortDecimal(raw); ok {
		return spelled(number, f, raw)
	}
	m.charge(formatFuel + len(raw)*8*byteFuel)
	f, _ := strconv.ParseFloat(raw, 64) // the only error reports an infinity
	if math.Abs(f) > maxSafeInteger && !strings.ContainsAny(raw, ".eE") {
		return spelled(bigInteger, f, raw)
	}
	return spelled(number, f, raw)
}

// parseShortDecimal converts most numbers in real data, in a third of strconv's
// time. Up to 15 digits and their power of ten are both exact doubles, so the
// quotient is correctly rounded.
func parseShortDecimal(raw string) (float64, bool) {
	if len(raw) > 15 {
		return 0, false
	}
	digits, scale := int64(0), 1.0
	for i := range len(raw) {
		switch c := raw[i]; {
		case c-'0' <= 9:
			digits = digits*10 + int64(c-'0')
		case c == '.':
			scale *= math.Pow10(len(raw) - i - 1)
		case c == '-':
			scale = -1
		default:
			return 0, false
		}
	}
	return float64(digits) / scale, true
}

// appendNumber spells a number as JavaScript does.
func appendNumber(b []byte, f float64) []byte {
	if isSafeInteger(f) {
		return strconv.AppendInt(b, int64(f), 10)
	}
	return jsontext.AppendFloat(b, f, 64)
}

func isSafeInteger(f float64) bool { return math.Abs(f) <= maxSafeInteger && f == math.Trunc(f) }

// toNumber converts v to a number or a big integer, or raises NaN.
func (m *machine) toNumber(n *node, v value) value {
	if v.kind == number {
		return v
	}
	return m.convertToNumber(n, v)
}

func (m *machine) convertToNumber(n *node, v value) value {
	converted, ok := m.asNumber(v)
	if ok {
		return converted
	}
	what := v.kind.String()
	if v.kind == text {
		what = strconv.Quote(cut(v.str(), 40))
	}
	return m.fail(n, notANumber, "needs a number, not "+what)
}

func (m *machine) asNumber(v value) (value, bool) {
	switch v.kind {
	case null, boolean:
		return numberValue(v.num), true
	case text:
		return m.parseNumericText(v.str())
	default:
		return v, v.kind == number || v.kind == bigInteger
	}
}

// parseNumericText accepts a finite decimal number between spaces, and takes
// blank text for 0.
func (m *machine) parseNumericText(s string) (value, bool) {
	m.charge(formatFuel + len(s)*8*byteFuel)
	if s = strings.TrimSpace(s); s == "" {
		return numberValue(0), true
	}
	if strings.Trim(s, "0123456789+-.eE") != "" || strings.Contains(s, "_") {
		return value{}, false
	}
	f, err := strconv.ParseFloat(s, 64)
	if math.Abs(f) <= maxSafeInteger || strings.ContainsAny(s, ".eE") || err != nil {
		return numberValue(f), err == nil
	}
	digits := strings.TrimLeft(s, "+-0")
	if f < 0 {
		digits = "-" + digits
	}
	return spelled(bigInteger, f, digits), true
}

// compareNumbers orders two numbers exactly.
func (m *machine) compareNumbers(a, b value) int {
	switch {
	case a.num < b.num:
		return -1
	case a.num > b.num:
		return 1
	case a.kind == number && b.kind == number:
		return 0
	}
	// They share a double, so both are whole and have one sign.
	x, y := m.integerDigits(a), m.integerDigits(b)
	order := cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y))
	if a.num < 0 {
		return -order
	}
	return order
}

func (m *machine) integerDigits(v value) string {
	if v.kind == bigInteger {
		m.charge(len(v.str()) * byteFuel)
		return v.str()
	}
	m.charge(bigFuel)
	return strconv.FormatFloat(v.num, 'f', 0, 64)
}
