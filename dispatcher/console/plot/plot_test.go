package plot

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBarsStackUnderARoundScale(t *testing.T) {
	p := Spec{Steps: []string{"a", "b"}, Format: Compact, Series: []Series{{Name: "x", Values: []float64{1000, 0}}, {Name: "y", Values: []float64{2900, 2000}}}}.Bars()
	require.Equal(t, []string{"4k", "3k", "2k", "1k", "0"}, p.Ticks)
	require.Equal(t, "M60.0 100.00v-25.00h380.0v25.00z", p.Paths[0].Data)
	require.Equal(t, "M60.0 75.00v-72.50h380.0v72.50zM560.0 100.00v-50.00h380.0v50.00z", p.Paths[1].Data)
	require.Equal(t, "a\nx: 1k\ny: 2.9k", p.Columns[0].Tip)
}

func TestLinesBreakAtGaps(t *testing.T) {
	spec := Spec{Steps: make([]string, 4), Format: Number, Series: []Series{{Values: []float64{0, 4, math.NaN(), 2}}}}
	require.Equal(t, "M125.0 100.0L375.0 0.0M870.0 50.0h10", spec.Lines().Paths[0].Data)
	spec.Series[0].Values = []float64{math.NaN(), math.NaN(), math.NaN(), math.NaN()}
	require.True(t, spec.Lines().Empty)
}

func TestSparksAreOfNumericArraysOnly(t *testing.T) {
	sparks := Sparks([]byte(`{"short": [1, 2], "mixed": [1, 2, "3", 4], "nested": [0, [5, 5, 5], 1, 2, 3], "a/b": [1, null, 3, 2], "huge": [-1e999, 0, 1e308]}`))
	require.Len(t, sparks, 3)
	require.Equal(t, Spark{"/nested/1", "M0.0 50.0L500.0 50.0L1000.0 50.0", 3, "5", "5"}, sparks[0])
	require.Equal(t, Spark{"/a~1b", "M-5.0 100.0h10M666.7 0.0L1000.0 50.0", 4, "1", "3"}, sparks[1])
	require.NotRegexp(t, "NaN|Inf", sparks[2].Data)
}

func TestALongSparkKeepsItsSpike(t *testing.T) {
	zeros := strings.Repeat("0,", 50_001)
	spark := Sparks([]byte("[" + zeros + "9," + zeros + "0]"))[0]
	require.LessOrEqual(t, strings.Count(spark.Data, "L"), maxPoints)
	require.Equal(t, 1, strings.Count(spark.Data, " 0.0"))
}
