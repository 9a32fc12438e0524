package helpers_test

import (
	"bytes"
	"errors"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes/helpers"
	"github.com/petri-run/petri/test/cases"
)

var errNoFuel = errors.New("no fuel")

func budget(left int64) func(int64) error {
	return func(fuel int64) error {
		if left -= fuel; left < 0 {
			return errNoFuel
		}
		return nil
	}
}

// callsOn gives a call of each kind on n points, by helper and mode.
func callsOn(n int) map[[2]string][]byte {
	trace := make([]float64, n)
	pairs := sample(n, func(i float64) (x, y float64) {
		trace[int(i)] = math.Round(20000 + 4000*math.Exp(-3*i/float64(n)) + 30*math.Sin(i*i))
		return i, trace[int(i)]
	})
	calls := map[[2]string][]byte{}
	for name, args := range map[[2]string]list{
		{"ArrayRange"}:            {n},
		{"MathMEAN"}:              {trace},
		{"MathSTDEV"}:             {trace},
		{"MathMAX"}:               {trace},
		{"MathMEDIAN"}:            {trace},
		{"MathLINREG"}:            {trace, trace},
		{"MathMULTREG"}:           {pairs},
		{"MathPOLYREG"}:           {pairs, 4},
		{"MathEXPINVREG"}:         {pairs},
		{"NonLinearRegression"}:   {pairs, object{"equation": decay, "initial": list{3000, 19000, n}}},
		{"TransformTrace", "abs"}: {"abs", trace},
		{"TransformTrace", "sgf"}: {"sgf", trace},
	} {
		calls[name] = encode(nil, args)
	}
	return calls
}

func TestWorkIsChargedInPiecesAndStopsWithTheFuel(t *testing.T) {
	const n = 100_000
	for name, args := range callsOn(n) {
		var total, largest int64
		_, err := helpers.Call(nil, idOf(name[0]), args, api.DefaultMemoryBytes, func(fuel int64) error {
			total, largest = total+fuel, max(largest, fuel)
			return nil
		})
		require.NoError(t, err)
		require.GreaterOrEqual(t, total, int64(4*n), name)
		require.LessOrEqual(t, largest, int64(4_000_000), name)

		kept, err := helpers.Call([]byte("kept"), idOf(name[0]), args, api.DefaultMemoryBytes, budget(total/10))
		require.ErrorIs(t, err, errNoFuel, name)
		require.Equal(t, "kept", string(kept))
	}
}

func TestSizesAreCheckedBeforeWork(t *testing.T) {
	for _, args := range []list{{1e12}, {0, math.Inf(1)}, {0, 1, 1e-300}, {-1e308, 1e308, 0.5}, {1 << 17}} {
		_, err := helpers.Call(nil, idOf("ArrayRange"), encode(nil, args), 1<<20, budget(10_000))
		var failure *api.Error
		require.ErrorAs(t, err, &failure, args)
		require.Equal(t, api.CodeMemoryLimit, failure.Code)
	}
	_, err := helpers.Call(nil, idOf("MathPOLYREG"), encode(nil, list{sample(1000, math.Sincos), 999}), 1<<20, free)
	require.ErrorContains(t, err, "memory_limit: MathPOLYREG")
}

func TestMalformedArgumentsAreRefused(t *testing.T) {
	one := func(tag helpers.Tag, count int) []byte { return header(header(nil, helpers.TagList, 1), tag, count) }
	for problem, args := range map[string][]byte{
		"not a list":      encode(nil, 1),
		"cut short":       one(helpers.TagNumbers, math.MaxUint32),
		"are cut":         one(helpers.TagList, math.MaxUint32),
		"unknown tag":     one(helpers.TagIntegers, 0),
		"neither 0 nor 1": one(helpers.TagBoolean, 2),
		"not a string":    encode(encode(one(helpers.TagObject, 1), 1), 1),
		"other bytes":     encode(one(helpers.TagNull, 0), nil),
		"too deeply":      bytes.Repeat(header(nil, helpers.TagList, 1), 1<<20),
	} {
		_, err := helpers.Call(nil, 1, args, 1<<20, free)
		require.ErrorContains(t, err, problem)
	}
	for _, id := range []int{-1, len(helpers.Names())} {
		_, err := helpers.Call(nil, id, encode(nil, list{}), 1<<20, free)
		require.ErrorContains(t, err, "is unknown")
	}
}

// FuzzCall checks that any bytes give one well-formed value or a known error,
// that they are left unchanged, and that nothing of an earlier result shows through.
func FuzzCall(f *testing.F) {
	for _, vector := range cases.LoadHelpers(f) {
		if id := idOf(vector.Helper); id >= 0 {
			f.Add(uint8(id), encode(nil, argumentsOf(f, vector, packed)))
		}
	}
	const maxBytes = 1 << 14
	f.Fuzz(func(t *testing.T, id uint8, args []byte) {
		original := bytes.Clone(args)
		result, err := helpers.Call(nil, int(id), args, maxBytes, budget(4e6))
		require.True(t, bytes.Equal(original, args))
		if err != nil {
			_, misuse := errors.AsType[*helpers.UsageError](err)
			_, tooLarge := errors.AsType[*api.Error](err)
			require.True(t, misuse || tooLarge || errors.Is(err, errNoFuel), err)
			return
		}
		require.LessOrEqual(t, len(result), maxBytes)
		_, rest := decode(result)
		require.Empty(t, rest)
		again, err := helpers.Call(bytes.Repeat([]byte{0xAA}, maxBytes)[:3], int(id), args, maxBytes, free)
		require.NoError(t, err)
		require.Equal(t, result, again[3:])
	})
}

// BenchmarkCall also shows how fast each helper burns fuel. The prices aim at
// 4,000,000 a millisecond.
func BenchmarkCall(b *testing.B) {
	for name, args := range callsOn(2500) {
		b.Run(name[0]+name[1], func(b *testing.B) {
			var result []byte
			var total int64
			var err error
			id, charge := idOf(name[0]), func(fuel int64) error {
				total += fuel
				return nil
			}
			for b.Loop() {
				if result, err = helpers.Call(result[:0], id, args, api.DefaultMemoryBytes, charge); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(total)*float64(time.Millisecond)/float64(b.Elapsed()), "fuel/ms")
		})
	}
}
