package helpers

import "math"

// line is y = slope x + intercept, with the correlation of the points it was fitted to.
type line struct{ slope, intercept, correlation float64 }

// lineThrough works about the means, so a large offset in x costs no digits.
func lineThrough(c *call, xs, ys []float64) line {
	n, meanX, meanY := float64(len(xs)), mean(c, xs), mean(c, ys)
	var sumX, sumY, xx, xy, yy float64
	for from, to := range c.pieces(len(xs), 2*passFuel) {
		for i := from; i < to; i++ {
			dx, dy := xs[i]-meanX, ys[i]-meanY
			sumX, sumY = sumX+dx, sumY+dy
			xx, xy, yy = xx+dx*dx, xy+dx*dy, yy+dy*dy
		}
	}
	// As in squaredDeviations, this leaves exactly 0 for a constant.
	xx, xy, yy = xx-sumX*(sumX/n), xy-sumX*(sumY/n), yy-sumY*(sumY/n)
	switch {
	case !(xx > 0):
		return line{nan, nan, nan}
	case yy <= 0:
		return line{0, ys[0], nan}
	}
	return line{xy / xx, meanY - xy/xx*meanX, max(-1, min(1, xy/xx*math.Sqrt(xx/yy)))}
}

func fitLine(c *call) {
	xs, ys := c.numbers(0, refuseGaps), c.numbers(1, refuseGaps)
	if len(xs) != len(ys) {
		c.misuse(1, "has %d elements, but xs has %d", len(ys), len(xs))
	}
	fit := lineThrough(c, xs, ys)
	c.putObject(4)
	c.putField("m", fit.slope)
	c.putField("b", fit.intercept)
	c.putField("r", fit.correlation)
	c.putField("r2", fit.correlation*fit.correlation)
}

// fitCentred fits ys to k terms, of which the first must be the constant 1.
// terms writes those of point i. It returns the coefficients and fitted values.
func fitCentred(c *call, ys []float64, k int, terms func(i int, row []float64)) (coefficients, fitted []float64) {
	solver, centre := newLeastSquares(c, k), mean(c, ys)
	for i, y := range ys {
		terms(i, solver.row[:k])
		solver.row[k] = y - centre
		solver.add()
	}
	coefficients, fitted = solver.solveOrNaN(), c.newNumbers(len(ys))
	coefficients[0] += centre
	for i := range fitted {
		c.spend(valueFuel + k*2*passFuel)
		terms(i, solver.row[:k])
		for j, coefficient := range coefficients {
			fitted[i] += coefficient * solver.row[j]
		}
	}
	return coefficients, fitted
}

func fitPlane(c *call) {
	rows := c.array(0)
	if rows.count == 0 {
		c.misuse(0, "is empty")
	}
	first := c.shift(&rows)
	if !first.isArray() || first.count < 2 {
		c.misuse(0, "must hold arrays of the predictors and then the response, but element 0 is %v", first)
	}
	k := first.count
	if rows.count < k {
		c.misuse(0, "has %d elements, too few for %d coefficients", rows.count, k)
	}
	columns := c.columns(0, k)
	predictors, ys := columns[:k-1], columns[k-1]
	centres := c.newNumbers(k - 1)
	for j, column := range predictors {
		centres[j] = mean(c, column)
	}
	slopes, fitted := fitCentred(c, ys, k, func(i int, row []float64) {
		row[0] = 1
		for j, column := range predictors {
			row[j+1] = column[i] - centres[j]
		}
	})
	for j, centre := range centres {
		slopes[0] -= slopes[j+1] * centre
	}

	c.putObject(3)
	c.putField("rsquared", explained(residualSquares(c, ys, fitted), squaredDeviations(c, ys)))
	c.putString("slopes")
	c.putNumbers(slopes...)
	c.putString("points")
	c.putList(2)
	c.putList(len(predictors))
	for _, column := range predictors {
		c.putNumbers(column...)
	}
	c.putNumbers(fitted...)
}

// fitPolynomial fits in u = (x - centre) / radius, which runs from -1 to 1. The
// powers of x itself, if it is a time or a wavelength, are nearly parallel.
func fitPolynomial(c *call) {
	xs, ys := c.pairs()
	degree := c.number(1)
	if !isWhole(degree) || degree < 0 {
		c.misuse(1, "must be a whole number from 0 up, not %g", degree)
	}
	if degree >= float64(len(xs)) {
		c.misuse(0, "has %d elements, too few for degree %g", len(xs), degree)
	}
	low, high := bounds(c, xs)
	centre, radius := low/2+high/2, high/2-low/2
	inU, fitted := fitCentred(c, ys, int(degree)+1, func(i int, row []float64) {
		power, u := 1.0, (xs[i]-centre)/radius
		for j := range row {
			row[j] = power
			power *= u
		}
	})

	// Horner's rule, on polynomials in x.
	slopes := c.newNumbers(len(inU))
	slopes[0] = inU[len(inU)-1]
	for j := len(inU) - 2; j >= 0; j-- {
		c.spend(len(slopes) * 2 * passFuel)
		for i := len(slopes) - 1; i > 0; i-- {
			slopes[i] = (slopes[i-1] - slopes[i]*centre) / radius
		}
		slopes[0] = inU[j] - slopes[0]*centre/radius
	}

	c.putObject(3)
	c.putPoints(xs, fitted)
	c.putString("slopes")
	c.putNumbers(slopes...)
	c.putField("error", residualSquares(c, ys, fitted)/float64(len(xs)-1))
}
