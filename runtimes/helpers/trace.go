package helpers

import "math"

// The positions of TransformTrace's arguments.
const (
	modeArgument = iota
	traceArgument
	operandArgument
)

func transformTrace(c *call) {
	trace := c.numbers(traceArgument, nullIsNaN)
	out := c.putArray(TagNumbers, len(trace))
	switch c.args[modeArgument].text() {
	case "add", "+":
		combine(c, out, trace, '+', operand(c, len(trace)))
	case "subtract", "-":
		combine(c, out, trace, '-', operand(c, len(trace)))
	case "multiply", "*":
		combine(c, out, trace, '*', operand(c, len(trace)))
	case "divide", "/":
		combine(c, out, trace, '/', operand(c, len(trace)))
	case "normToMin":
		low, _ := traceBounds(c, trace)
		combine(c, out, trace, '/', []float64{low})
	case "normToMax":
		_, high := traceBounds(c, trace)
		combine(c, out, trace, '/', []float64{high})
	case "normToRange":
		low, high := traceBounds(c, trace)
		combine(c, out, trace, '-', []float64{low})
		combine(c, out, out, '/', []float64{high - low})
	case "normToIdx":
		reference := nan
		if at := c.number(operandArgument); isWhole(at) && at >= 0 && at < float64(len(trace)) {
			reference = trace[int(at)]
		}
		combine(c, out, trace, '/', []float64{reference})
	case "normToVal":
		combine(c, out, trace, '/', []float64{c.number(operandArgument)})
	case "abs":
		absorbance(c, out, trace)
	case "ma":
		movingAverage(c, out, trace)
	case "sgf":
		savitzkyGolay(c, out, trace)
	default:
		c.misuse(modeArgument, "must be add, subtract, multiply, divide, normToMin, normToMax, "+
			"normToRange, normToIdx, normToVal, abs, ma or sgf, not %v", c.args[modeArgument])
	}
}

// operand returns one number, or one for each point of the trace.
func operand(c *call, length int) []float64 {
	if !c.args[operandArgument].isArray() {
		return []float64{c.number(operandArgument)}
	}
	numbers := c.numbers(operandArgument, nullIsNaN)
	if len(numbers) != length {
		c.misuse(operandArgument, "has %d elements, but the trace has %d", len(numbers), length)
	}
	return numbers
}

func combine(c *call, out, trace []float64, op byte, operand []float64) {
	stride := min(1, len(operand)-1)
	for from, to := range c.pieces(len(trace), passFuel) {
		for i := from; i < to; i++ {
			switch v, w := trace[i], operand[i*stride]; op {
			case '+':
				out[i] = v + w
			case '-':
				out[i] = v - w
			case '*':
				out[i] = v * w
			default:
				out[i] = v / w
			}
		}
	}
}

// traceBounds passes over nulls, so that one gap does not spoil every point.
func traceBounds(c *call, trace []float64) (low, high float64) {
	if c.args[traceArgument].tag == TagList {
		trace = c.numbers(traceArgument, skipNull)
	}
	return bounds(c, trace)
}

func absorbance(c *call, out, trace []float64) {
	reference := trace[:min(1, len(trace))]
	if c.args[operandArgument].tag != TagNull {
		reference = operand(c, len(trace))
	}
	combine(c, out, trace, '/', reference)
	for from, to := range c.pieces(len(out), functionFuel*2/3) {
		for i := from; i < to; i++ {
			// Nearly all ratios are close to 1, where Log1p is as exact and twice as fast.
			var logarithm float64
			if ratio := out[i]; ratio > 0.5 && ratio < 2 {
				logarithm = math.Log1p(ratio - 1)
			} else {
				logarithm = math.Log(ratio)
			}
			out[i] = 0 - logarithm/math.Ln10 // negation would give -0 at the reference
		}
	}
}

// window returns the points from reach before i to reach after it. Past either
// end the trace is mirrored (c b a, a b c), which takes spare.
func window(trace []float64, i, reach int, spare []float64) []float64 {
	if i >= reach && i+reach < len(trace) {
		return trace[i-reach : i+reach+1]
	}
	for j := range spare {
		at := max(i-reach+j, reach-i-j-1)
		spare[j] = trace[min(at, 2*len(trace)-1-at)]
	}
	return spare
}

func movingAverage(c *call, out, trace []float64) {
	var spare [3]float64
	for from, to := range c.pieces(len(trace), 2*passFuel) {
		for i := from; i < to; i++ {
			w := window(trace, i, 1, spare[:])
			out[i] = (w[0] + w[1] + w[2]) / 3
		}
	}
}

func savitzkyGolay(c *call, out, trace []float64) {
	if len(trace) < 3 {
		combine(c, out, trace, '+', []float64{nan})
		return
	}
	var spare [7]float64
	for from, to := range c.pieces(len(trace), 2*passFuel) {
		for i := from; i < to; i++ {
			w := (*[7]float64)(window(trace, i, 3, spare[:]))
			out[i] = (7*w[3] + 6*(w[2]+w[4]) + 3*(w[1]+w[5]) - 2*(w[0]+w[6])) / 21
		}
	}
}
