package helpers

import (
	"cmp"
	"math"
	"strconv"

	"gonum.org/v1/gonum/mathext"
)

// gaussNewton fits one of the equations to points.
type gaussNewton struct {
	fitOptions
	c      *call
	xs, ys []float64
	// weights are 1/sigma, as of the latest call of linearize.
	weights []float64
	solver  *leastSquares
	// keepSign bars the equation's curvature from changing sign.
	keepSign bool
}

func (g *gaussNewton) weight(y, fitted float64) float64 {
	sigma := cmp.Or(g.sigma(y), smallestSigma)
	if g.leastAbsolute {
		side := g.percentile / 100
		if y >= fitted {
			side = 1 - side
		}
		sigma = cmp.Or(sigma*max(smallestSigma*y, math.Sqrt(side*math.Abs(y-fitted))), smallestSigma)
	}
	return 1 / sigma
}

// linearize loads the solver with the derivatives at p, and returns the weighted
// sum of squared residuals there.
func (g *gaussNewton) linearize(p parameters) (residual float64) {
	var steps parameters
	nudged := [len(p)]parameters{p, p, p}
	for j := range p {
		steps[j] = cmp.Or(p[j]/1000, 0.0001)
		nudged[j][j] += steps[j]
	}
	g.solver.reset()
	for i, x := range g.xs {
		g.c.spend(5 * functionFuel)
		fitted := g.at(&p, x)
		g.weights[i] = g.weight(g.ys[i], fitted)
		for j := range p {
			g.solver.row[j] = (g.at(&nudged[j], x) - fitted) / steps[j] * g.weights[i]
		}
		miss := (g.ys[i] - fitted) * g.weights[i]
		g.solver.row[len(p)] = miss
		g.solver.add()
		residual += miss * miss
	}
	return residual
}

func (g *gaussNewton) residualAt(p parameters) (residual float64) {
	for from, to := range g.c.pieces(len(g.xs), functionFuel) {
		for i := from; i < to; i++ {
			miss := (g.ys[i] - g.at(&p, g.xs[i])) * g.weights[i]
			residual += miss * miss
		}
	}
	return residual
}

// step halves a step that would make the fit worse. A full one from a poor
// guess can overshoot, which the stopping rule would take for convergence.
func (g *gaussNewton) step(p parameters, residual float64) parameters {
	var direction parameters
	g.solver.solve(direction[:])
	for length := g.relaxation; length > g.relaxation*1e-9; length /= 2 {
		next := p
		for j := range next {
			next[j] += length * direction[j]
		}
		if g.keepSign && g.flipped(next) {
			continue
		}
		// Forward differences settle a hair from the true minimum: allow for that.
		if g.residualAt(next) <= residual*(1+1e-6) {
			return next
		}
	}
	return p
}

func (g *gaussNewton) flipped(p parameters) bool { return p[g.curvature]*g.initial[g.curvature] < 0 }

// descend iterates from the initial parameters.
func (g *gaussNewton) descend() (p parameters, residual float64, passes int) {
	p, residual = g.initial, g.linearize(g.initial)
	for falling := true; falling && isFinite(residual) && float64(passes) < g.iterations; {
		previous := residual
		p = g.step(p, residual)
		residual = g.linearize(p)
		passes++
		falling = passes < 3 || residual < previous
	}
	return p, residual, passes
}

// fit tries a second time if the first ended with the curve bent the other way
// than the guess, since a step across zero can seldom find its way back.
func (g *gaussNewton) fit() (p parameters, residual float64, passes int) {
	p, residual, passes = g.descend()
	if g.keepSign = g.flipped(p); g.keepSign {
		if other, otherResidual, otherPasses := g.descend(); otherResidual < residual {
			return other, otherResidual, otherPasses
		}
		g.linearize(p)
	}
	return p, residual, passes
}

// totalSquares is the weighted sum of squares about the weighted mean.
func (g *gaussNewton) totalSquares() (total float64) {
	var centre, mass float64
	for i, y := range g.ys {
		g.c.spend(4 * passFuel)
		weight, before := g.weights[i]*g.weights[i], y-centre
		mass += weight
		centre += before * (weight / mass)
		total += weight * before * (y - centre)
	}
	return total
}

func fitEquation(c *call) {
	xs, ys := c.pairs()
	g := gaussNewton{fitOptions: readFitOptions(c), c: c, xs: xs, ys: ys, weights: c.newNumbers(len(xs))}
	if len(xs) < len(g.initial) {
		c.misuse(0, "has %d elements, too few for %d parameters", len(xs), len(g.initial))
	}
	g.solver = newLeastSquares(c, len(g.initial))
	p, residual, passes := g.fit()
	if !isFinite(residual) {
		p, residual = parameters{nan, nan, nan}, nan
	}

	freedom := float64(max(1, len(xs)-len(p)))
	rms := math.Sqrt(residual / freedom)
	c.putObject(4)
	c.putString("parameters")
	c.putList(len(p))
	for j, variance := range g.solver.variances() {
		deviation := rms * math.Sqrt(variance)
		c.spend(100 * functionFuel)
		c.putObject(4)
		c.putString("name")
		c.putString("P" + strconv.Itoa(j+1))
		c.putField("value", p[j])
		c.putField("sd_error", deviation)
		c.putField("p", twoSidedStudent(p[j]/deviation, freedom))
	}
	c.putField("RMS_error", rms)
	c.putField("r2", explained(residual, g.totalSquares()))
	c.putString("iterations")
	c.putInteger(passes)
}

func twoSidedStudent(t, freedom float64) float64 {
	if math.IsNaN(t) {
		return nan
	}
	return mathext.RegIncBeta(freedom/2, 0.5, freedom/(freedom+t*t))
}
