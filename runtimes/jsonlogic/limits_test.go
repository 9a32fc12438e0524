package jsonlogic_test

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/jsonlogic"
	"github.com/petri-run/petri/test/cases"
)

// joined repeats a format n times between commas, with %[1]d counting from 0.
func joined(n int, format string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, ",")
}

func count(n int) string { return "[" + joined(n, "%d") + "]" }

// fold applies step to its own result n times. ACC stands for that result.
func fold(n int, step, initial string) string {
	return `{"reduce":[` + count(n) + "," + strings.ReplaceAll(step, "ACC", `{"var":"accumulator"}`) + "," + initial + "]}"
}

// endless takes 10^18 steps and builds nothing.
var endless = strings.Repeat(`{"all":[`+count(1000)+",", 6) + "true" + strings.Repeat("]}", 6)

func TestLimits(t *testing.T) {
	doubling := fold(100, "[ACC,ACC]", "0")
	for name, c := range map[string]struct {
		rule   string
		limits api.Limits
		want   api.Code
	}{
		"steps":                  {endless, api.Limits{Fuel: 1e7}, api.CodeFuelExhausted},
		"time":                   {endless, api.Limits{TimeoutMS: 10, Fuel: math.MaxInt64}, api.CodeTimeout},
		"try catches no limit":   {`{"try":[` + endless + `,1]}`, api.Limits{Fuel: 1e5}, api.CodeFuelExhausted},
		"a doubling string":      {fold(100, `{"cat":[ACC,ACC]}`, `"x"`), api.Limits{MemoryBytes: 1 << 20}, api.CodeMemoryLimit},
		"a doubling array":       {fold(100, `{"merge":[ACC,ACC]}`, `1`), api.Limits{MemoryBytes: 1 << 20}, api.CodeMemoryLimit},
		"shared output":          {doubling, api.Limits{OutputBytes: 1 << 20}, api.CodeOutputLimit},
		"output past the memory": {doubling, api.Limits{MemoryBytes: 1 << 20}, api.CodeMemoryLimit},
		"shared text":            {`{"cat":[` + doubling + `]}`, api.Limits{MemoryBytes: 1 << 20}, api.CodeMemoryLimit},
		"a shared error":         {`{"throw":[` + doubling + `]}`, api.Limits{}, api.CodeScriptError},
		"deep output":            {fold(513, "[ACC]", "0"), api.Limits{}, api.CodeInvalidOutput},
		"deep with parsed data":  {fold(511, "[ACC]", `{"var":""}`), api.Limits{}, api.CodeInvalidOutput},
		"deep text":              {`{"cat":[` + fold(5000, "[ACC]", "0") + `]}`, api.Limits{}, api.CodeScriptError},
		"a squaring integer":     {fold(100, `{"*":[ACC,ACC]}`, `3`), api.Limits{}, api.CodeScriptError},
	} {
		t.Run(name, func(t *testing.T) {
			got := cases.RunOne(t, jsonlogic.New(), c.rule, runtimes.Item{Data: []byte("[[0]]"), Limits: c.limits})
			cases.Want{Error: []api.Code{c.want}}.Check(t, got)
			require.Empty(t, got.Output)
		})
	}
}

func TestLimitsAreExact(t *testing.T) {
	rule := fold(api.MaxJSONDepth, "[ACC]", "0")
	with := func(limits api.Limits) api.Outcome {
		return cases.RunOne(t, jsonlogic.New(), rule, runtimes.Item{Limits: limits})
	}
	first := with(api.Limits{})
	require.Nil(t, first.Error)
	size := int64(len(first.Output))
	again := with(api.Limits{Fuel: first.Fuel, OutputBytes: size})
	require.Equal(t, first.Output, again.Output)
	require.Equal(t, first.Fuel, again.Fuel)
	require.Equal(t, api.CodeFuelExhausted, with(api.Limits{Fuel: first.Fuel - 1}).Error.Code)
	require.Equal(t, api.CodeOutputLimit, with(api.Limits{OutputBytes: size - 1}).Error.Code)
}

func TestCancellationStopsARule(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	item := runtimes.Item{Data: []byte("0"), Limits: api.Limits{}.WithDefaults(), Yield: cancel}
	script, err := jsonlogic.New().Load(ctx, []byte(endless), item.Limits)
	require.NoError(t, err)
	require.Equal(t, api.CodeCancelled, script.Run(ctx, &item).Error.Code)
}

func TestLogsAreCutWithAMarker(t *testing.T) {
	got := run(t, fold(1000, `{"log":[ACC]}`, `"`+strings.Repeat("é", 500)+`"`), "0")
	require.Nil(t, got.Error)
	last := len(got.Logs) - 1
	require.Contains(t, got.Logs[last], "cut")
	require.InDelta(t, api.MaxLogBytes-50, len(strings.Join(got.Logs[:last], "")), 50)
}

func TestTheLargestItemFitsTheDefaults(t *testing.T) {
	const ones = api.MaxItemBytes/2 - 1
	got := run(t, `{"+":{"var":""}}`, "["+strings.Repeat("1,", ones-1)+"1]")
	require.Equal(t, fmt.Sprint(ones), string(got.Output), got.Error)
}

func TestEverydayLoopsTakeLinearFuel(t *testing.T) {
	for rule, want := range map[string]string{
		`{"map":[{"var":"ids"},{"val":[[2],"table",{"var":""}]}]}`:                                   "ids",
		`{"map":[{"var":"ids"},{"val":[[2],"ids",{"var":""}]}]}`:                                     "ids",
		`{"reduce":[{"var":"ids"},{"merge":[{"var":"accumulator"},[{"var":"current"}]]},[]]}`:        "ids",
		`{"reduce":[{"var":"ids"},{"cat":[{"var":"accumulator"},{"cat":[",",{"var":"current"}]}]}]}`: "text",
	} {
		fuel := func(n int) int64 {
			got := run(t, rule, `{"ids":`+count(n)+`,"table":{`+joined(n, `"%[1]d":%[1]d`)+`}}`)
			require.Equal(t, map[string]string{"ids": count(n), "text": `"` + joined(n, "%d") + `"`}[want], string(got.Output), rule)
			return got.Fuel
		}
		assert.Less(t, fuel(10_000), 12*fuel(1000), rule)
	}
}

func TestSearchFindsTextAcrossItsWindows(t *testing.T) {
	for at := 4090; at < 4100; at++ {
		got := run(t, `[{"in":["abc",{"var":""}]},{"in":["abd",{"var":""}]}]`, `"`+strings.Repeat("a", at)+`bc"`)
		require.Equal(t, "[true,false]", string(got.Output))
	}
}

// BenchmarkFuel shows how fast each kind of work burns fuel. The prices aim at
// 4,000,000 a millisecond.
func BenchmarkFuel(b *testing.B) {
	data := []byte(`{"rows":[` + joined(5000, `{"id":%d,"name":"a\nb","price":12.25}`) + `],"text":"` + strings.Repeat("a", 50_000) + `"}`)
	each := func(rule string) string { return `{"map":[{"var":"rows"},` + rule + `]}` }
	for name, rule := range map[string]string{
		"index":   `0`,
		"steps":   strings.Repeat(`{"all":[`+count(50)+",", 3) + `{"<":[{"var":""},99]}` + strings.Repeat("]}", 3),
		"numbers": each(`{"/":[{"var":"id"},{"var":"price"}]}`),
		"text":    each(`{"cat":[{"var":"name"},{"var":"id"}]}`),
		"build":   each(`{"merge":[[{"var":"id"}],1,2]}`),
		"try":     each(`{"try":[{"/":[1,0]},1]}`),
		"big":     each(`{"*":[{"var":"id"},` + strings.Repeat("7", 200) + `]}`),
		"search":  `{"in":["` + strings.Repeat("a", 5000) + `b",{"var":"text"}]}`,
	} {
		b.Run(name, func(b *testing.B) {
			item := runtimes.Item{Data: data, Limits: api.Limits{}.WithDefaults()}
			script, err := jsonlogic.New().Load(b.Context(), []byte(rule), item.Limits)
			require.NoError(b, err)
			var fuel, ms float64
			for b.Loop() {
				got := script.Run(b.Context(), &item)
				require.Nil(b, got.Error)
				fuel, ms = fuel+float64(got.Fuel), ms+got.CodeMS
			}
			b.ReportMetric(fuel/ms, "fuel/ms")
		})
	}
}
