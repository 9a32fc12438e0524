package helpers

import (
	"math"
	"slices"
)

// exponentialFit finds y = L + A exp(kx) by variable projection. For a given k
// the best L and A are a straight-line fit, so only k is searched for: on a grid
// that covers every rate the points can show, and then to full precision. It
// needs no starting guess, and the offset and scale of x do not matter.
type exponentialFit struct {
	c         *call
	xs, ys    []float64
	low, high float64
	// curve is exp(k (x - origin)) - 1 for the latest rate tried.
	curve []float64
}

// trial is the best fit at one rate, which is k times the range of x.
type trial struct {
	rate float64
	// origin is the end of x at which the exponential is largest, so that it cannot overflow.
	origin float64
	line
	residual float64
	// gradient is the residual's derivative by rate.
	gradient float64
}

const (
	// Below this rate the curve is a straight line, which has no asymptote.
	slowestRate = 1e-5
	// After this many lifetimes nothing of the exponential is left in a double.
	spentLifetimes = 40
)

func (f *exponentialFit) try(rate float64) trial {
	if rate == 0 {
		rate = slowestRate / 2
	}
	t := trial{rate: rate, origin: f.low}
	if rate > 0 {
		t.origin = f.high
	}
	perX := 1 / (f.high - f.low)
	for from, to := range f.c.pieces(len(f.xs), functionFuel) {
		for i := from; i < to; i++ {
			f.curve[i] = math.Expm1((f.xs[i] - t.origin) * perX * rate)
		}
	}
	t.line = lineThrough(f.c, f.curve, f.ys)
	for from, to := range f.c.pieces(len(f.xs), 2*passFuel) {
		for i := from; i < to; i++ {
			miss := f.ys[i] - t.intercept - t.slope*f.curve[i]
			t.residual += miss * miss
			t.gradient -= 2 * miss * t.slope * (f.xs[i] - t.origin) * perX * (f.curve[i] + 1)
		}
	}
	return t
}

// rates doubles away from zero on both sides, until the exponential has died
// away between the outermost point and its neighbour.
func (f *exponentialFit) rates() (rates []float64) {
	span := f.high - f.low
	firstGap, lastGap := span, span
	for _, x := range f.xs {
		if f.c.spend(2 * passFuel); x > f.low && x < f.high {
			firstGap, lastGap = min(firstGap, x-f.low), min(lastGap, f.high-x)
		}
	}
	if firstGap == span { // two distinct values of x fit every rate alike
		return nil
	}
	for rate := 0.25; rate < min(1e18, 2*spentLifetimes*span/firstGap); rate *= 2 {
		rates = append(rates, -rate)
	}
	slices.Reverse(rates)
	for rate := 0.25; rate < min(1e18, 2*spentLifetimes*span/lastGap); rate *= 2 {
		rates = append(rates, rate)
	}
	return rates
}

// search fails if the best curve is in truth a straight line or a single jump.
func (f *exponentialFit) search(total float64) (best trial, ok bool) {
	if !isFinite(f.high-f.low) || !isFinite(total) || total == 0 {
		return best, false
	}
	var grid []trial
	at := 0
	for i, rate := range f.rates() {
		if grid = append(grid, f.try(rate)); grid[i].residual < grid[at].residual {
			at = i
		}
	}
	if at == 0 || at == len(grid)-1 {
		return best, false
	}
	downhill := at + 1
	if grid[at].gradient > 0 {
		downhill = at - 1
	}
	best = f.refine(grid[at], grid[downhill])
	jump := min(grid[0].residual, grid[len(grid)-1].residual)
	return best, math.Abs(best.rate) > slowestRate && best.residual < jump-1e-14*total
}

// refine finds the minimum that lies downhill from near and before far, as the
// zero of the gradient (the Illinois method). The residual itself is too flat
// there to give more than half the digits.
func (f *exponentialFit) refine(near, far trial) trial {
	for range 100 {
		if near.gradient == 0 {
			break
		}
		bracketed := (near.gradient < 0) != (far.gradient < 0)
		share := 0.5
		if bracketed {
			share = near.gradient / (near.gradient - far.gradient)
		}
		step := share * (far.rate - near.rate)
		if !(math.Abs(step) > 1e-13*math.Abs(near.rate)) {
			break
		}
		switch next := f.try(near.rate + step); {
		case bracketed && (next.gradient < 0) != (near.gradient < 0):
			near, far = next, near
		case bracketed:
			near, far.gradient = next, far.gradient/2
		case (next.gradient < 0) == (near.gradient < 0) && next.residual <= near.residual:
			near = next
		default:
			far = next
		}
	}
	return f.try(near.rate)
}

func fitExponential(c *call) {
	xs, ys := c.pairs()
	f := exponentialFit{c: c, xs: xs, ys: ys, curve: c.newNumbers(len(xs))}
	f.low, f.high = bounds(c, xs)
	total := squaredDeviations(c, ys)
	best, ok := f.search(total)
	if !ok {
		best = trial{rate: nan, line: line{nan, nan, nan}, residual: nan}
	}
	combine(c, f.curve, f.curve, '*', []float64{best.slope})
	combine(c, f.curve, f.curve, '+', []float64{best.intercept})
	k := best.rate / (f.high - f.low)
	amplitude := best.slope * math.Exp(-k*best.origin)

	c.putObject(7)
	c.putPoints(xs, f.curve)
	c.putString("results")
	c.putNumbers(amplitude, k)
	c.putField("error", best.residual/float64(len(xs)-1))
	c.putField("asymptote", best.intercept-best.slope)
	c.putField("rsquared", explained(best.residual, total))
	c.putField("lifetime", -1/k)
	c.putField("slope", -amplitude*k)
}
