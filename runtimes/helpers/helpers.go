// Package helpers is the arithmetic of the helper library, written once for
// JavaScript, Python and R. Defaults, coercions, misuse and the shapes of
// results are all decided here, so a binding only encodes its arguments, makes
// one host call and decodes the result. [Tag] describes the encoding.
package helpers

import (
	"fmt"
	"iter"

	"github.com/petri-run/petri/api"
)

type helper struct {
	name       string
	parameters []string
	// arrays are the positions of the parameters that must be arrays.
	arrays []int
	run    func(*call)
}

func statistic(name string, of func(*call, []float64) float64) helper {
	return helper{name, []string{"values"}, []int{0}, func(c *call) { summarize(c, of) }}
}

// library is in the order of the ids.
var library = []helper{
	{"ArrayRange", []string{"start", "stop", "step", "transform"}, nil, arrayRange},
	statistic("MathSUM", sum),
	statistic("MathMEAN", mean),
	statistic("MathMEDIAN", median),
	statistic("MathMIN", minimum),
	statistic("MathMAX", maximum),
	statistic("MathSTDEV", populationDeviation),
	statistic("MathSTDEVS", sampleDeviation),
	statistic("MathSTDERR", standardError),
	statistic("MathVARIANCE", sampleVariance),
	{"MathLN", []string{"value"}, nil, naturalLogarithm},
	{"MathLOG", []string{"value"}, nil, commonLogarithm},
	{"MathROUND", []string{"value", "digits"}, nil, round},
	{"MathLINREG", []string{"xs", "ys"}, []int{0, 1}, fitLine},
	{"MathMULTREG", []string{"rows"}, []int{0}, fitPlane},
	{"MathPOLYREG", []string{"pairs", "degree"}, []int{0}, fitPolynomial},
	{"MathEXPINVREG", []string{"pairs"}, []int{0}, fitExponential},
	{"NonLinearRegression", []string{"pairs", "options"}, []int{0}, fitEquation},
	{"TransformTrace", []string{"mode", "trace", "operand"}, []int{1}, transformTrace},
	{"calcSunAngle", []string{"roll", "pitch", "compass", "azimuth", "altitude"}, nil, sunAngle},
}

// Names lists the helpers that Call serves; a helper's position is its id.
func Names() []string {
	names := make([]string, len(library))
	for id, h := range library {
		names[id] = h.name
	}
	return names
}

// Parameters names the arguments of helper id, for languages that can pass them by name.
func Parameters(id int) []string { return append([]string(nil), library[id].parameters...) }

// ArrayArguments lists the positions at which helper id expects an array. R
// must send a vector of length one there as an array, and elsewhere as a scalar.
func ArrayArguments(id int) []int { return append([]int(nil), library[id].arrays...) }

// UsageError is a script's misuse of a helper. The binding raises it as an
// error that the script can catch.
type UsageError struct {
	Helper, Argument string
	// Problem reads on from the argument's name.
	Problem string
}

func (e *UsageError) Error() string { return e.Helper + ": " + e.Argument + " " + e.Problem }

// Call decodes args, runs helper id and appends its encoded result to dst, which
// must not overlap args. Arguments beyond the helper's own are ignored.
//
// It calls charge with fuel before each piece of work, which is one allocation
// or about a millisecond at most, and stops with charge's error. The result and
// all working space together stay within maxBytes, or else the error is an
// *api.Error with memory_limit. Misuse, an unknown id and malformed args are a
// *UsageError. With any error, dst comes back as it was.
func Call(dst []byte, id int, args []byte, maxBytes int64, charge func(fuel int64) error) (result []byte, err error) {
	if id < 0 || id >= len(library) {
		return dst, &UsageError{"helper", "id", fmt.Sprintf("%d is unknown", id)}
	}
	c := &call{helper: &library[id], out: dst, bytesLeft: maxBytes, charge: charge}
	defer func() {
		if c.err != nil {
			_ = recover()
			result, err = dst, c.err
		}
	}()
	c.readArguments(args)
	c.helper.run(c)
	return c.out, nil
}

// Prices in fuel, of which about four make a nanosecond.
const (
	passFuel     = 6   // a few additions on one element
	valueFuel    = 60  // decoding or encoding one value
	functionFuel = 60  // a logarithm, an exponential or a rotation
	textFuel     = 16  // each byte of a numeric string
	minimumFuel  = 800 // the least that is charged at once
	pieceFuel    = 2_000_000
)

const maxParameters = 5

// call is one call of a helper. Errors leave it by panic, which keeps them out
// of the arithmetic.
type call struct {
	helper *helper
	// args has null for those from given on.
	args  [maxParameters]value
	given int
	out   []byte

	bytesLeft int64
	charge    func(int64) error
	// credit is fuel that was charged and is not yet spent.
	credit int
	err    error
}

func (c *call) abort(err error) {
	c.err = err
	panic(err)
}

// misuse blames the argument at a position.
func (c *call) misuse(position int, format string, args ...any) {
	c.abort(&UsageError{c.helper.name, c.helper.parameters[position], fmt.Sprintf(format, args...)})
}

func (c *call) spend(fuel int) {
	if c.credit -= fuel; c.credit < 0 {
		c.buyCredit()
	}
}

func (c *call) buyCredit() {
	fuel := max(-c.credit, minimumFuel)
	if err := c.charge(int64(fuel)); err != nil {
		c.abort(err)
	}
	c.credit += fuel
}

// pieces cuts 0..n into ranges, and pays for each before it yields it.
func (c *call) pieces(n, fuelEach int) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for from, size := 0, max(1, pieceFuel/fuelEach); from < n; from += size {
			to := min(n, from+size)
			if c.spend((to - from) * fuelEach); !yield(from, to) {
				return
			}
		}
	}
}

// reserve accounts for words of 8 bytes that are about to be allocated.
func (c *call) reserve(words int) {
	if int64(words) > c.bytesLeft/wordBytes {
		c.abort(api.Errorf(api.CodeMemoryLimit, "%s needs more memory than the script may use", c.helper.name))
	}
	c.bytesLeft -= int64(words) * wordBytes
}

func (c *call) newNumbers(n int) []float64 {
	c.reserve(n)
	c.spend(n)
	return make([]float64, n)
}
