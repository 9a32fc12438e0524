package jsonlogic_test

import (
	"bytes"
	"encoding/json"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/jsonlogic"
)

func decode(t *testing.T, text []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&value))
	return value
}

// FuzzRule checks that any rule on any data ends in compact JSON or a clear
// error, that spacing makes no difference, and that data is read as encoding/json reads it.
func FuzzRule(f *testing.F) {
	for _, example := range examples {
		f.Add([]byte(example[0]), []byte(example[1]))
	}
	f.Add([]byte(`{"map":[{"var":""},{"val":[[2],{"var":""}]}]}`), []byte(count(50)))
	limits := api.Limits{Fuel: 5e6, MemoryBytes: 1 << 20, OutputBytes: 1 << 16}.WithDefaults()
	f.Fuzz(func(t *testing.T, rule, data []byte) {
		script, err := jsonlogic.New().Load(t.Context(), rule, limits)
		if err != nil {
			var failure *api.Error
			require.ErrorAs(t, err, &failure)
			require.Equal(t, api.CodeCompileError, failure.Code)
			return
		}
		if api.CheckInput(data, nil) != nil {
			return
		}
		require.Equal(t, decode(t, data), decode(t, run(t, `{"var":""}`, string(data)).Output))

		got := script.Run(t.Context(), &runtimes.Item{Data: data, Limits: limits})
		if got.Error != nil {
			require.NotEmpty(t, got.Error.Message)
			require.True(t, utf8.ValidString(got.Error.Message))
			return
		}
		require.NoError(t, api.CheckJSON(got.Output))
		var compact bytes.Buffer
		require.NoError(t, json.Compact(&compact, got.Output))
		require.Equal(t, compact.String(), string(got.Output))
		require.Equal(t, decode(t, got.Output), decode(t, run(t, string(rule), " "+string(data)).Output))
	})
}
