package helpers_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/runtimes/helpers"
	"github.com/petri-run/petri/test/cases"
)

func argumentsOf(t testing.TB, vector cases.HelperVector, change func(any) any) list {
	args := make(list, len(vector.Args))
	for i, text := range vector.Args {
		require.NoError(t, json.Unmarshal(text, &args[i]))
		args[i] = rewrite(args[i], change)
	}
	return args
}

func TestVectors(t *testing.T) {
	tested := map[string]bool{}
	for i, vector := range cases.LoadHelpers(t) {
		if idOf(vector.Helper) < 0 {
			continue // it lives in the bindings
		}
		tested[vector.Helper] = true
		t.Run(fmt.Sprint(vector.Helper, "/", i+1), func(t *testing.T) {
			vector.Check(t, toJSON(t, call(t, vector.Helper, argumentsOf(t, vector, packed)...)))
			vector.Check(t, toJSON(t, call(t, vector.Helper, argumentsOf(t, vector, func(v any) any { return v })...)))
		})
	}
	require.Len(t, tested, len(helpers.Names()))
}

func TestResultsBeyondTheVectors(t *testing.T) {
	for _, c := range []struct {
		helper string
		args   list
		want   string
	}{
		{"ArrayRange", list{3}, `[0,1,2]`},
		{"ArrayRange", list{0, 2.5}, `[0,1,2]`},
		{"ArrayRange", list{0.7, 1, 0.1}, `[0.7,0.7999999999999999,0.8999999999999999,0.9999999999999999]`},
		{"ArrayRange", list{"0", 3}, `null`},
		{"MathSUM", list{list{1e16, 1, -1e16, true, " 2 "}}, `4`},
		{"MathSUM", list{list{"Infinity"}}, `null`},
		{"MathMAX", list{list{1, math.NaN(), 3}}, `null`},
		{"MathMEDIAN", list{list{1, math.NaN(), 3}}, `null`},
		{"MathSTDEV", list{list{0.1, 0.1, 0.1}}, `0`},
		{"MathVARIANCE", list{list{1e15 + 1, 1e15 + 2, 1e15 + 3}}, `1`},
		{"MathSTDERR", list{list{nil, 4, nil}}, `0`},
		{"MathLOG", list{1000, "extra", 2, 3, 4, 5, 6}, `3`},
		{"MathROUND", list{0.49999999999999994, 0}, `0`},
		{"MathROUND", list{1e308}, `1e308`},
		{"MathROUND", list{5, -400}, `0`},
		{"MathLINREG", list{list{1, 2, 3}, list{0.1, 0.1, 0.1}}, `{"m":0,"b":0.1,"r":null,"r2":null}`},
		{"MathLINREG", list{list{0.1, 0.1, 0.1}, list{1, 2, 3}}, `{"m":null,"b":null,"r":null,"r2":null}`},
		{"MathPOLYREG", list{list{list{2, 1}, list{2, 3}}, 0}, `{"points":[[2,2],[2,2]],"slopes":[2],"error":2}`},
		{"MathPOLYREG", list{list{list{2, 1}, list{2, 3}}, 1}, `{"points":[[2,null],[2,null]],"slopes":[null,null],"error":null}`},
		{"TransformTrace", list{"normToMax", list{1, nil, "4"}}, `[0.25,null,1]`},
		{"TransformTrace", list{"abs", list{100, 10}, 10}, `[-1,0]`},
		{"TransformTrace", list{"+", list{}, list{}}, `[]`},
	} {
		assert.JSONEq(t, c.want, string(toJSON(t, call(t, c.helper, c.args...))), "%s%v", c.helper, c.args)
	}
}

func TestWholeRangesAreIntegers(t *testing.T) {
	require.Equal(t, list{1, 4}, call(t, "ArrayRange", 1, 3, nil, "x2"))
	require.Equal(t, list{1.0, 1.5}, call(t, "ArrayRange", 1, 2, 0.5))
	require.Equal(t, list{0.0}, call(t, "ArrayRange", 1, 2, 1, "ln"))
}

func TestMisuseNamesTheHelperAndArgument(t *testing.T) {
	pairs := list{list{0, 1}, list{1, 2}, list{2, 4}}
	options := func(name string, v any) list {
		o := object{"equation": decay, "initial": list{1, 1, 1}}
		o[name] = v
		return list{pairs, o}
	}
	for message, args := range map[string]list{
		`ArrayRange: step is too small to change`:                            {1e17, 1e17 + 64, 0.5},
		`MathMEAN: values must hold numbers, but element 1 is an array of 1`: {list{1, list{2}}},
		`MathLN: value must be a number, not an object`:                      {object{}},
		`MathLINREG: ys has 1 elements, but xs has 2`:                        {list{1, 2}, list{1}},
		`MathLINREG: xs must hold numbers, but element 1 is null`:            {list{1, nil}, list{1, 2}},
		`MathLINREG: ys must be an array, not a value of another type`:       {list{1}, t},
		`MathMULTREG: rows is empty`:                                         {list{}},
		`MathMULTREG: rows has 1 elements, too few`:                          {list{list{1, 2}}},
		`MathMULTREG: rows must hold arrays of 2 numbers, but element 1`:     {list{list{1, 2}, list{1}}},
		`MathPOLYREG: degree must be a whole number`:                         {pairs, 1.5},
		`MathPOLYREG: pairs has 3 elements, too few for degree 1e+09`:        {pairs, 1e9},
		`MathEXPINVREG: pairs must hold arrays of numbers, but element 0`:    {list{list{1, "x"}}},
		`NonLinearRegression: options must be an object`:                     {pairs},
		`NonLinearRegression: options needs equation to be`:                  options("equation", "a*x"),
		`NonLinearRegression: options needs initial to be`:                   options("initial", list{1}),
		`NonLinearRegression: options needs SEy to be`:                       options("SEy", "sqrt"),
		`NonLinearRegression: options needs iterations to be`:                options("iterations", 0),
		`TransformTrace: mode must be add`:                                   {"smooth", list{}},
		`TransformTrace: operand must be a number, not null`:                 {"add", list{1}},
		`TransformTrace: operand has 1 elements, but the trace has 2`:        {"add", list{1, 2}, list{1}},
		`calcSunAngle: compass must be a number, not "NE"`:                   {0, 0, "NE", 0, 0},
	} {
		name, _, _ := strings.Cut(message, ":")
		_, err := try(name, args...)
		var misuse *helpers.UsageError
		require.ErrorAs(t, err, &misuse, message)
		assert.ErrorContains(t, err, message)
	}
}

func TestArrayArgumentsAreThoseThatRefuseAScalar(t *testing.T) {
	for _, vector := range cases.LoadHelpers(t) {
		id := idOf(vector.Helper)
		if id < 0 {
			continue
		}
		require.GreaterOrEqual(t, len(helpers.Parameters(id)), len(vector.Args))
		for _, position := range helpers.ArrayArguments(id) {
			args := argumentsOf(t, vector, packed)
			args[position] = 1
			if result, err := try(vector.Helper, args...); err != nil {
				require.ErrorContains(t, err, helpers.Parameters(id)[position]+" must be an array")
			} else {
				got, _ := decode(result)
				require.True(t, math.IsNaN(got.(float64)))
			}
		}
	}
}

func TestMedianMatchesSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for n := 1; n < 300; n++ {
		values, distinct := make([]float64, n), 1+random.IntN(2*n)
		for i := range values {
			values[i] = float64(random.IntN(distinct))
		}
		sorted := slices.Sorted(slices.Values(values))
		require.Equal(t, (sorted[(n-1)/2]+sorted[n/2])/2, call(t, "MathMEDIAN", values))
	}
}
