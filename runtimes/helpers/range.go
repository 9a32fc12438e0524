package helpers

import "math"

var rangeTransforms = map[string]func(float64) float64{
	"none": nil,
	"log":  log10,
	"ln":   math.Log,
	"x2":   func(v float64) float64 { return v * v },
}

func arrayRange(c *call) {
	strictly := func(v value) float64 {
		if v.tag != TagNumber {
			return nan
		}
		return v.float()
	}
	start, stop, step, name := strictly(c.args[0]), strictly(c.args[1]), 1.0, "none"
	if c.given == 1 {
		start, stop = 0, start
	}
	if c.args[2].tag != TagNull {
		step = strictly(c.args[2])
	}
	if c.args[3].tag != TagNull {
		name = c.args[3].text()
	}
	transform, known := rangeTransforms[name]
	if !known || step == 0 || math.IsNaN(start) || math.IsNaN(stop) || math.IsNaN(step) {
		c.putNull()
		return
	}

	tag, largest := TagNumbers, max(math.Abs(start), math.Abs(stop))
	whole := isWhole(start) && isWhole(step) && largest <= 1<<52
	if whole && (name == "none" || name == "x2" && largest <= 1<<26) {
		tag = TagIntegers
	}
	values := c.putArray(tag, rangeLength(c, start, stop, step, whole && isWhole(stop)))
	for from, to := range c.pieces(len(values), passFuel) {
		for i := from; i < to; i++ {
			values[i] = start
			start += step
		}
	}
	if transform != nil {
		for from, to := range c.pieces(len(values), 2*functionFuel) {
			for i := from; i < to; i++ {
				values[i] = transform(values[i])
			}
		}
	}
}

// rangeLength counts the steps before stop. Unless they are exact, rounding
// errors add up, so it has to take them.
func rangeLength(c *call, start, stop, step float64, exact bool) int {
	if step < 0 {
		start, stop, step = -start, -stop, -step
	}
	if start >= stop {
		return 0
	}
	estimate, most := math.Ceil((stop-start)/step), float64(min(c.bytesLeft/wordBytes, math.MaxInt32))
	if exact && estimate <= most {
		return int(estimate)
	}
	if estimate > most {
		c.reserve(math.MaxInt)
	}
	count := 0
	for v := start; v < stop; v += step {
		if c.spend(passFuel); v+step == v {
			c.misuse(2, "is too small to change a number as large as %g", math.Abs(v))
		}
		count++
	}
	return count
}
