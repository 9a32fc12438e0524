package javascript_test

import (
	"bytes"
	"encoding/json"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
)

// meaning decodes JSON as the contract reads it: exact integers, and doubles otherwise.
func meaning(t *testing.T, text []byte) any {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	require.NoError(t, decoder.Decode(&value))
	var settle func(any) any
	settle = func(value any) any {
		switch value := value.(type) {
		case json.Number:
			return settleNumber(string(value))
		case []any:
			for i := range value {
				value[i] = settle(value[i])
			}
		case map[string]any:
			for key := range value {
				value[key] = settle(value[key])
			}
		}
		return value
	}
	return settle(value)
}

func settleNumber(text string) any {
	if !strings.ContainsAny(text, ".eE") {
		whole, _ := new(big.Int).SetString(text, 10)
		return json.Number(whole.String())
	}
	double, _ := strconv.ParseFloat(text, 64)
	switch {
	case math.IsInf(double, 0):
		return nil
	case double == math.Trunc(double) && math.Abs(double) < 1e21:
		return settleNumber(strconv.FormatFloat(double, 'f', -1, 64))
	}
	return double
}

func requireEcho(t *testing.T, echo runtimes.Script, text []byte) {
	item := runtimes.Item{Data: text, Context: []byte(`{"v":` + string(text) + `}`), Limits: api.Limits{}.WithDefaults()}
	outcome := echo.Run(t.Context(), &item)
	require.Nil(t, outcome.Error)
	want := meaning(t, text)
	require.Equal(t, []any{want, want}, meaning(t, outcome.Output), "%s", text)
}

const echoScript = `return [json, ctx.v]`

func randomJSON(rng *rand.Rand, depth int) string {
	space := []string{"", "", "", " ", "\r\n\t"}[rng.IntN(5)]
	text := func() string {
		pieces := []string{"a", "b", "7", "__proto__", "é", "🌱", `\n`, `\"`, `\\`, `\/`, `\u0000`, `\u00b5`, `\ud83c\udf31`, "[{"}
		var s strings.Builder
		for range rng.IntN(3) {
			s.WriteString(pieces[rng.IntN(len(pieces))])
		}
		return `"` + s.String() + `"`
	}
	several := func(one func() string) string {
		parts := make([]string, rng.IntN(1<<rng.IntN(6)+1))
		for i := range parts {
			parts[i] = one()
		}
		return space + strings.Join(parts, ",")
	}
	var value string
	switch choice := rng.IntN(8); {
	case choice == 0:
		value = []string{"true", "false", "null", "-0", "1E400", "9007199254740991", "-9007199254740992", "123456789012345678901234567890"}[rng.IntN(8)]
	case choice == 1:
		value = strconv.FormatInt(int64(rng.Uint64())>>rng.IntN(64), 10)
	case choice == 2:
		value = strconv.FormatFloat(rng.NormFloat64()*math.Pow(10, float64(rng.IntN(40)-20)), "feg"[rng.IntN(3)], rng.IntN(20)-1, 64)
	case choice < 5 || depth == 0:
		value = text()
	case choice == 5:
		value = "[" + several(func() string { return randomJSON(rng, depth-1) }) + "]"
	default:
		value = "{" + several(func() string { return space + text() + space + ":" + randomJSON(rng, depth-1) }) + "}"
	}
	return space + value + space
}

func TestAnyJSONSurvivesAnEcho(t *testing.T) {
	echo, rng := load(t, echoScript), rand.New(rand.NewPCG(3, 4))
	for range 1000 {
		requireEcho(t, echo, []byte(randomJSON(rng, 3)))
	}
}

func TestAnItemAtTheLimitsSurvivesAnEcho(t *testing.T) {
	echo := load(t, `return json`)
	for _, text := range []string{
		strings.Repeat("[", api.MaxJSONDepth) + strings.Repeat("]", api.MaxJSONDepth),
		strings.Repeat(`{"a":`, api.MaxJSONDepth) + "1" + strings.Repeat("}", api.MaxJSONDepth),
		`"` + strings.Repeat("µ", api.MaxItemBytes/2-1) + `"`,
		`[` + strings.Repeat("0,", api.MaxItemBytes/2-2) + `0]`,
	} {
		outcome := run(t, echo, text)
		require.Nil(t, outcome.Error)
		require.True(t, text == string(outcome.Output), "%.20s changed", text)
	}
}

func TestAnIntegerBeyondABigIntIsNamedAsTheCause(t *testing.T) {
	outcome := run(t, load(t, `return 1`), strings.Repeat("7", 320_000))
	require.Equal(t, api.Errorf(api.CodeScriptError, "an integer has more than 310,000 digits, the most that a BigInt holds"), outcome.Error)
}

func FuzzEcho(f *testing.F) {
	for _, seed := range []string{`[{"a":1,"b":2},{"a":3,"b":4},{"a":5,"a":6}]`, `"\ud800\ud83c\udf31x"`, `[1.5e-7,0.1,-12345678901234567890]`} {
		f.Add([]byte(seed))
	}
	echo := load(f, echoScript)
	f.Fuzz(func(t *testing.T, text []byte) {
		if api.CheckJSON([]byte("["+string(text)+"]")) == nil && api.CheckJSON(text) == nil {
			requireEcho(t, echo, text)
		}
	})
}
