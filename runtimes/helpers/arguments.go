package helpers

import (
	"math"
	"strconv"
	"strings"
)

// maxNumericText is longer than any double's exact decimal form.
const maxNumericText = 2 << 10

var nan = math.NaN()

// String describes the value in an error.
func (v value) String() string {
	switch v.tag {
	case TagNull:
		return "null"
	case TagBoolean:
		return "a boolean"
	case TagNumber:
		return strconv.FormatFloat(v.float(), 'g', -1, 64)
	case TagString:
		return strconv.Quote(strings.ToValidUTF8(v.text()[:min(v.count, 60)], ""))
	case TagNumbers, TagList:
		return "an array of " + strconv.Itoa(v.count)
	case TagObject:
		return "an object"
	default:
		return "a value of another type"
	}
}

// toNumber converts a number, a boolean or a numeric string, and gives NaN and
// false for the rest.
func (c *call) toNumber(v value) (float64, bool) {
	switch {
	case v.tag == TagNumber:
		return v.float(), true
	case v.tag == TagBoolean:
		return float64(v.count), true
	case v.tag == TagString && v.count <= maxNumericText:
		c.spend(4*valueFuel + v.count*textFuel)
		// ParseFloat alone would also take "inf", "nan", hexadecimal and underscores.
		if s := strings.TrimSpace(v.text()); strings.Trim(s, "0123456789+-.eE") == "" {
			if f, err := strconv.ParseFloat(s, 64); err == nil {
				return f, true
			}
		}
	}
	return nan, false
}

// number returns an argument that must be a number.
func (c *call) number(position int) float64 {
	f, ok := c.toNumber(c.args[position])
	if !ok {
		c.misuse(position, "must be a number, not %v", c.args[position])
	}
	return f
}

// numberOrNaN is number, but gives NaN for null and for text that is no number.
func (c *call) numberOrNaN(position int) float64 {
	if v := c.args[position]; v.tag == TagNull || v.tag == TagString {
		f, _ := c.toNumber(v)
		return f
	}
	return c.number(position)
}

func (c *call) array(position int) value {
	v := c.args[position]
	if !v.isArray() {
		c.misuse(position, "must be an array, not %v", v)
	}
	return v
}

// gaps says what becomes of the elements of an array that are not numbers.
type gaps int

const (
	refuseGaps gaps = iota
	nullIsNaN
	skipNull // and other text is NaN
)

// numbers returns an argument that must be an array of numbers. The result may
// be the guest's own memory, so it must not be modified.
func (c *call) numbers(position int, policy gaps) []float64 {
	list := c.array(position)
	if list.tag == TagNumbers {
		return floatsIn(list.payload)
	}
	numbers := c.newNumbers(list.count)[:0]
	for i := range list.count {
		element := c.shift(&list)
		f, ok := c.toNumber(element)
		switch {
		case element.tag == TagNull && policy == skipNull:
			continue
		case ok, element.tag == TagNull && policy == nullIsNaN, element.tag == TagString && policy == skipNull:
			numbers = append(numbers, f)
		default:
			c.misuse(position, "must hold numbers, but element %d is %v", i, element)
		}
	}
	return numbers
}

// columns returns the columns of an argument that must be rows of width numbers.
func (c *call) columns(position, width int) [][]float64 {
	rows := c.array(position)
	c.reserve(3 * width)
	columns := make([][]float64, width)
	for j := range columns {
		c.spend(valueFuel)
		columns[j] = c.newNumbers(rows.count)
	}
	for i := range rows.count {
		row := c.shift(&rows)
		if !row.isArray() || row.count != width {
			c.misuse(position, "must hold arrays of %d numbers, but element %d is %v", width, i, row)
		}
		for _, column := range columns {
			c.spend(valueFuel)
			cell := c.shift(&row)
			var ok bool
			if column[i], ok = c.toNumber(cell); !ok {
				c.misuse(position, "must hold arrays of numbers, but element %d holds %v", i, cell)
			}
		}
	}
	return columns
}

// pairs returns the columns of a first argument of the form [[x, y], ...].
func (c *call) pairs() (xs, ys []float64) {
	columns := c.columns(0, 2)
	return columns[0], columns[1]
}

func isWhole(f float64) bool { return f == math.Trunc(f) && math.Abs(f) <= 1<<53 }

func isFinite(f float64) bool { return math.Abs(f) <= math.MaxFloat64 }
