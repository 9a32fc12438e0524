package jsonlogic

import (
	"math"
	"math/big"
	"strconv"
)

const (
	// maxDigits bounds exact arithmetic, whose cost grows faster than its digits.
	maxDigits = 1000
	// bigFuel is the price of an exact operation, and digitFuel that of each digit.
	bigFuel   = 3_000
	digitFuel = 60
)

// arithmetic folds its arguments with op. It needs at least fewest, and a lone
// one is combined with identity, so "-" negates and "/" inverts.
func arithmetic(op byte, fewest int, identity float64) operator {
	return func(m *machine, n *node) value {
		args := m.arguments(n)
		result, count := numberValue(identity), 0
		for ; args.more(); count++ {
			operand := m.toNumber(n, m.next(&args))
			if count == 0 && (args.more() || fewest > 1) {
				result = operand
			} else {
				result = m.combine(n, op, result, operand)
			}
		}
		if count < fewest {
			return m.tooFew(n, fewest)
		}
		return result
	}
}

func (m *machine) tooFew(n *node, fewest int) value {
	if fewest == 1 {
		return m.fail(n, invalidArguments, "needs at least one argument")
	}
	return m.fail(n, invalidArguments, "needs at least "+strconv.Itoa(fewest)+" arguments")
}

func (m *machine) combine(n *node, op byte, a, b value) value {
	var f float64
	switch op {
	case '+':
		f = a.num + b.num
	case '-':
		f = a.num - b.num
	case '*':
		f = a.num * b.num
	case '/':
		f = a.num / b.num
	default:
		f = m.remainder(a.num, b.num)
	}
	switch {
	case a.kind == number && b.kind == number && math.Abs(f) <= maxSafeInteger:
		return numberValue(f)
	case b.num == 0 && (op == '/' || op == '%'):
		return m.fail(n, notANumber, "divides by zero")
	case a.isInteger() && b.isInteger():
		return m.combineExactly(n, op, a, b)
	}
	return m.finite(n, f)
}

func (m *machine) remainder(a, b float64) float64 {
	if isSafeInteger(a) && isSafeInteger(b) && b != 0 {
		return float64(int64(a) % int64(b))
	}
	// math.Mod takes a turn for each bit between the two exponents.
	_, high := math.Frexp(a)
	_, low := math.Frexp(b)
	m.charge(stepFuel * max(1, high-low))
	return math.Mod(a, b)
}

func (m *machine) finite(n *node, f float64) value {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return m.fail(n, notANumber, "gives a number too large for a double")
	}
	return numberValue(f)
}

func (v value) isInteger() bool { return v.kind == bigInteger || isSafeInteger(v.num) }

func (m *machine) combineExactly(n *node, op byte, a, b value) value {
	x, y := m.toBig(n, a), m.toBig(n, b)
	switch op {
	case '+':
		x.Add(x, y)
	case '-':
		x.Sub(x, y)
	case '*':
		x.Mul(x, y)
	case '%':
		x.Rem(x, y)
	default:
		quotient := new(big.Rat).SetFrac(x, y)
		if !quotient.IsInt() {
			f, _ := quotient.Float64()
			return m.finite(n, f)
		}
		x = quotient.Num()
	}
	digits := x.String()
	m.reserve(len(digits))
	return m.parseNumber(digits)
}

func (m *machine) toBig(n *node, v value) *big.Int {
	m.charge(bigFuel)
	if v.kind == number {
		return big.NewInt(int64(v.num))
	}
	if len(v.str()) > maxDigits {
		m.fail(n, notANumber, "takes integers of at most "+strconv.Itoa(maxDigits)+" digits")
	}
	m.charge(len(v.str()) * digitFuel)
	exact, _ := new(big.Int).SetString(v.str(), 10)
	return exact
}

// extreme is max when sign is 1, and min when it is -1.
func extreme(sign int) operator {
	return func(m *machine, n *node) value {
		args := m.arguments(n)
		if !args.more() {
			return m.tooFew(n, 1)
		}
		best := m.toNumber(n, m.next(&args))
		for args.more() {
			if other := m.toNumber(n, m.next(&args)); m.compareNumbers(other, best) == sign {
				best = other
			}
		}
		return best
	}
}
