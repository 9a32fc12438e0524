package helpers

import "math"

// summarize runs a statistic on the first argument, less its nulls.
func summarize(c *call, of func(*call, []float64) float64) {
	result := nan
	if c.args[0].isArray() {
		if values := c.numbers(0, skipNull); len(values) > 0 {
			result = of(c, values)
		}
	}
	c.putNumber(result)
}

// sum carries each addition's rounding error along (Knuth's two-sum), so the
// result does not drift with the length.
func sum(c *call, values []float64) float64 {
	var total, lost float64
	for from, to := range c.pieces(len(values), passFuel) {
		for _, v := range values[from:to] {
			next := total + v
			added := next - total
			lost += (total - (next - added)) + (v - added)
			total = next
		}
	}
	if !isFinite(total) {
		return total
	}
	return total + lost
}

func mean(c *call, values []float64) float64 { return sum(c, values) / float64(len(values)) }

// bounds gives NaN for both if any value is NaN.
func bounds(c *call, values []float64) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for from, to := range c.pieces(len(values), passFuel) {
		for _, v := range values[from:to] {
			if v >= low && v <= high {
				continue
			}
			low, high = min(low, v), max(high, v)
		}
	}
	return low, high
}

func minimum(c *call, values []float64) float64 {
	low, _ := bounds(c, values)
	return low
}

func maximum(c *call, values []float64) float64 {
	_, high := bounds(c, values)
	return high
}

// squaredDeviations sums the squares about the mean. Its last term cancels the
// mean's own rounding error, so equal values give exactly 0.
func squaredDeviations(c *call, values []float64) float64 {
	centre := mean(c, values)
	var squares, drift float64
	for from, to := range c.pieces(len(values), passFuel) {
		for _, v := range values[from:to] {
			squares += (v - centre) * (v - centre)
			drift += v - centre
		}
	}
	return max(0, squares-drift*(drift/float64(len(values))))
}

func populationDeviation(c *call, values []float64) float64 {
	if len(values) < 3 {
		return nan
	}
	return math.Sqrt(squaredDeviations(c, values) / float64(len(values)))
}

func sampleDeviation(c *call, values []float64) float64 {
	if len(values) < 3 {
		return nan
	}
	return math.Sqrt(sampleVariance(c, values))
}

func sampleVariance(c *call, values []float64) float64 {
	return squaredDeviations(c, values) / float64(len(values)-1)
}

// standardError counts nulls towards its minimum length, as PhotosynQ's does.
func standardError(c *call, values []float64) float64 {
	if c.args[0].count < 3 {
		return nan
	}
	return math.Sqrt(squaredDeviations(c, values)) / float64(len(values))
}

func median(c *call, values []float64) float64 {
	if math.IsNaN(minimum(c, values)) {
		return nan
	}
	work := c.newNumbers(len(values))
	for from, to := range c.pieces(len(values), passFuel) {
		copy(work[from:to], values[from:to])
	}
	middle := len(work) / 2
	placeNth(c, work, middle)
	if len(work)%2 == 1 {
		return work[middle]
	}
	return maximum(c, work[:middle])/2 + work[middle]/2
}

// placeNth moves the n-th smallest value to position n, with none larger before
// it. Unlike a library sort it is linear, and can be stopped part of the way.
func placeNth(c *call, values []float64, n int) {
	// Pivots are scattered by a fixed sequence, so fuel is the same on every run.
	for scatter := uint64(1); len(values) > 1; {
		scatter = scatter*6364136223846793005 + 1442695040888963407
		pivot := values[(scatter>>33)%uint64(len(values))]
		below, at, above := 0, 0, len(values)
		for from, to := range c.pieces(len(values), 4*passFuel) {
			for range to - from {
				switch v := values[at]; {
				case v < pivot:
					values[at], values[below] = values[below], v
					below++
					at++
				case v > pivot:
					above--
					values[at], values[above] = values[above], v
				default:
					at++
				}
			}
		}
		switch {
		case n < below:
			values = values[:below]
		case n >= above:
			values, n = values[above:], n-above
		default:
			return
		}
	}
}
