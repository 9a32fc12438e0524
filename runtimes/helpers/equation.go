package helpers

import (
	"math"
	"strings"
)

// parameters are a, b and c.
type parameters [3]float64

type equation struct {
	at func(p *parameters, x float64) float64
	// curvature is the parameter that sets the curve's shape.
	curvature int
}

// equations are keyed by their text without spaces.
var equations = map[string]equation{
	"b+a*e(-x/c)":     {func(p *parameters, x float64) float64 { return p[1] + p[0]*math.Exp(-x/p[2]) }, 2},
	"(a-c)*e(-b*t)+c": {func(p *parameters, x float64) float64 { return (p[0]-p[2])*math.Exp(-p[1]*x) + p[2] }, 1},
	"(c+a/(1+b/x))":   {func(p *parameters, x float64) float64 { return p[2] + p[0]/(1+p[1]/x) }, 1},
	"(c+a*a/(1+b/x))": {func(p *parameters, x float64) float64 { return p[2] + p[0]*p[0]/(1+p[1]/x) }, 1},
}

// smallestSigma stands in for a sigma of zero.
const smallestSigma = 0.001

func unitSigma(float64) float64 { return 1 }

var sigmas = map[string]func(y float64) float64{
	"Sqrt(Y)": math.Sqrt,
	"w":       func(y float64) float64 { return y },
	"Rep":     func(float64) float64 { return smallestSigma },
}

// fitOptions is the second argument of NonLinearRegression.
type fitOptions struct {
	equation
	initial                            parameters
	iterations, relaxation, percentile float64
	sigma                              func(y float64) float64
	leastAbsolute                      bool
}

const optionsArgument = 1

func readFitOptions(c *call) fitOptions {
	object := c.args[optionsArgument]
	if object.tag != TagObject {
		c.misuse(optionsArgument, "must be an object with equation and initial, not %v", object)
	}
	o := fitOptions{iterations: 200, relaxation: 1, percentile: 50, sigma: unitSigma}
	var formula, initial value
	for range object.count {
		name, v := c.shift(&object).text(), c.shift(&object)
		if v.tag == TagNull {
			continue
		}
		f, isNumber := c.toNumber(v)
		check := func(ok bool, wanted string) {
			if !ok {
				c.misuse(optionsArgument, "needs %s to be %s, not %v", name, wanted, v)
			}
		}
		switch name {
		case "equation":
			formula = v
		case "initial":
			initial = v
		case "iterations":
			check(isWhole(f) && f >= 1, "a whole number from 1 up")
			o.iterations = f
		case "RelaxF":
			check(f > 0 && isFinite(f), "a positive number")
			o.relaxation = f
		case "Percentile":
			check(f >= 0 && f <= 100, "from 0 to 100")
			o.percentile = f
		case "LeastAbs":
			check(isNumber, "true or false")
			o.leastAbsolute = f != 0
		case "SEy":
			if o.sigma = sigmas[v.text()]; f == 1 {
				o.sigma = unitSigma
			}
			check(o.sigma != nil, `"Sqrt(Y)", "w" or "Rep"`)
		}
	}
	o.readEquation(c, formula)
	o.readInitial(c, initial)
	return o
}

func (o *fitOptions) readEquation(c *call, formula value) {
	if formula.count <= maxNumericText {
		o.equation = equations[strings.Join(strings.Fields(formula.text()), "")]
	}
	if o.at == nil {
		c.misuse(optionsArgument, `needs equation to be "b + a * e(- x / c)", "( a - c ) * e( - b * t ) + c", `+
			`"( c + a / ( 1 + b / x ) )" or "( c + a * a / ( 1 + b / x ) )", not %v`, formula)
	}
}

func (o *fitOptions) readInitial(c *call, initial value) {
	if !initial.isArray() || initial.count != len(o.initial) {
		c.misuse(optionsArgument, "needs initial to be the three numbers a, b and c, not %v", initial)
	}
	for j := range o.initial {
		element := c.shift(&initial)
		var ok bool
		if o.initial[j], ok = c.toNumber(element); !ok {
			c.misuse(optionsArgument, "needs initial to hold numbers, but element %d is %v", j, element)
		}
	}
}
