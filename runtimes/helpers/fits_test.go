package helpers_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const decay = "b + a * e(- x / c)"

func sample(n int, point func(i float64) (x, y float64)) list {
	pairs := make(list, n)
	for i := range pairs {
		x, y := point(float64(i))
		pairs[i] = []float64{x, y}
	}
	return pairs
}

func TestPolynomialFitSurvivesALargeOffset(t *testing.T) {
	pairs := sample(50, func(i float64) (x, y float64) { return 1.7e9 + i, 5 - i + 0.5*i*i - 0.01*i*i*i })
	fit := call(t, "MathPOLYREG", pairs, 3).(object)
	require.InEpsilon(t, -0.01, fit["slopes"].(list)[3], 1e-10)
	require.Less(t, fit["error"], 1e-20)
}

// The normal equations get few digits of this, the Wampler1 problem, right.
func TestPolynomialFitOfHighDegree(t *testing.T) {
	pairs := sample(21, func(x float64) (_, y float64) { return x, 1 + x*(1+x*(1+x*(1+x*(1+x)))) })
	require.InEpsilonSlice(t, list{1, 1, 1, 1, 1, 1}, call(t, "MathPOLYREG", pairs, 5).(object)["slopes"], 1e-8)
}

func TestMultipleRegression(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var scaled, dependent list
	for range 100 {
		a, b := 1e6+random.Float64(), 1e-9*random.Float64()
		scaled = append(scaled, list{a, b, 7 + 2*a - 3e9*b})
		dependent = append(dependent, list{b, 3 * b, a})
	}
	require.InEpsilonSlice(t, list{7, 2, -3e9}, call(t, "MathMULTREG", scaled).(object)["slopes"], 1e-4)
	require.JSONEq(t, `[null,null,null]`, string(toJSON(t, call(t, "MathMULTREG", dependent).(object)["slopes"])))
}

// A least-squares fit can be no worse than the curve that made the points.
func TestExponentialFitBeatsTheTrueCurve(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	either := func(a, b float64) float64 { return []float64{a, b}[random.IntN(2)] }
	for trial := range 400 {
		n, unit := 30+random.IntN(200), math.Pow(10, float64(random.IntN(19)-9))
		start, rate := unit*either(0, 1e6), either(-1, 1)*math.Pow(10, 1.3*random.Float64())
		amplitude := either(-1, 1) * math.Pow(10, float64(random.IntN(13)-6))
		noise, level := either(1e-7, 0.02)*amplitude, amplitude*either(0.5, 1e4)
		var trueResidual float64
		pairs := sample(n, func(float64) (x, y float64) {
			u, miss := random.Float64(), noise*random.NormFloat64()
			trueResidual += miss * miss
			return start + u*unit, level + amplitude*math.Exp(rate*u-max(0, rate)) + miss
		})
		fit := call(t, "MathEXPINVREG", pairs).(object)
		require.LessOrEqual(t, fit["error"], 1.001*trueResidual/float64(n-1), "trial %d", trial)
		if math.Abs(noise/amplitude) < 1e-6 {
			require.InEpsilon(t, -unit/rate, fit["lifetime"], 1e-3, "trial %d", trial)
			require.InEpsilon(t, level, fit["asymptote"], 1e-3, "trial %d", trial)
		}
	}
}

func TestExponentialFitIsNaNWhenNoneIsBest(t *testing.T) {
	for name, pairs := range map[string]list{
		"no points":  {},
		"two points": sample(2, func(i float64) (x, y float64) { return i, i }),
		"constant":   sample(9, func(i float64) (x, y float64) { return i, 0.1 }),
		"constant x": sample(9, func(i float64) (x, y float64) { return 1, i }),
		"line":       sample(9, func(i float64) (x, y float64) { return i, 0.3*i + 0.7 }),
		"jump":       sample(9, func(i float64) (x, y float64) { return i, min(i, 1) }),
		"infinite":   sample(9, func(i float64) (x, y float64) { return i, 1 / i }),
	} {
		fit := call(t, "MathEXPINVREG", pairs).(object)
		assert.Len(t, fit["points"], len(pairs))
		delete(fit, "points")
		assert.JSONEq(t, `{"results":[null,null],"error":null,"asymptote":null,"rsquared":null,"lifetime":null,"slope":null}`,
			string(toJSON(t, fit)), name)
	}
}

var measured = sample(12, func(i float64) (x, y float64) {
	return i, []float64{9.1, 6.7, 5.6, 4.1, 3.7, 2.8, 2.9, 2.2, 2.4, 1.9, 2.2, 1.8}[int(i)]
})

func column(fit object, name string) (values list) {
	for _, parameter := range fit["parameters"].(list) {
		values = append(values, parameter.(object)[name])
	}
	return values
}

// The answers are from R's nls. Forward differences account for the tolerances.
func TestNonLinearRegressionAgreesWithR(t *testing.T) {
	for sigma, want := range map[any][4]list{
		nil: {
			{7.263462824, 1.785731606, 2.818099680}, {0.2129654693, 0.1495100085, 0.2163748170},
			{7.900711803e-11, 8.013412508e-07, 3.821571288e-07}, {0.2187472331, 0.9923557215},
		},
		"w": {
			{7.282606812, 1.741006275, 2.844664039}, {0.5141849236, 0.1397137203, 0.3186995345},
			{1.855092688e-07, 5.580588732e-07, 9.135434250e-06}, {0.07869977304, 0.96908509818},
		},
	} {
		for _, initial := range []list{{5, 1, 2}, {0, 0, 1}, {1, 1, 30}, {100, -5, 0.5}} {
			fit := call(t, "NonLinearRegression", measured, object{"equation": decay, "initial": initial, "SEy": sigma}).(object)
			require.InEpsilonSlice(t, want[0], column(fit, "value"), 1e-4, "from %v", initial)
			require.InEpsilonSlice(t, want[1], column(fit, "sd_error"), 1e-3)
			require.InEpsilonSlice(t, want[2], column(fit, "p"), 1e-2)
			require.InEpsilonSlice(t, want[3], list{fit["RMS_error"], fit["r2"]}, 1e-6)
		}
	}
}

func TestNonLinearRegressionOptions(t *testing.T) {
	spiked := sample(40, func(x float64) (_, y float64) {
		if x == 20 {
			return x, 9
		}
		return x, 1 + 4*math.Exp(-x/5) + 0.05*math.Sin(7*x)
	})
	fit := func(options object) object {
		options["equation"], options["initial"] = decay, list{3, 0.5, 4}
		return call(t, "NonLinearRegression", spiked, options).(object)
	}
	level := func(options object) float64 { return column(fit(options), "value")[1].(float64) }
	require.Greater(t, level(object{}), 1.2)
	require.InDelta(t, 1, level(object{"LeastAbs": true}), 0.03)
	require.Less(t, level(object{"LeastAbs": true, "Percentile": 10}), level(object{"LeastAbs": true, "Percentile": 90}))
	require.Equal(t, 2, fit(object{"iterations": 2})["iterations"])
	require.Greater(t, fit(object{"RelaxF": 0.2})["iterations"], fit(object{})["iterations"])
	require.InEpsilon(t, 1000*fit(object{})["RMS_error"].(float64), fit(object{"SEy": "Rep"})["RMS_error"], 1e-6)
}
