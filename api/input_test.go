package api_test

import (
	"encoding/json"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
)

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestCheckInputNamesTheCause(t *testing.T) {
	for _, c := range []struct{ data, context, want string }{
		{"", "", "data is missing"},
		{`{"a":1,}`, "", "data is not JSON: invalid character ',' at start of value at byte 6"},
		{`[1`, "", "data is not JSON: unexpected EOF at byte 2"},
		{`1 2`, "", "data is not JSON: more follows the value at byte 1"},
		{"\"\xff\"", "", "data is not UTF-8 text"},
		{nested(513), "", "data nests deeper than 512 levels"},
		{`1`, `[]`, "context must be a JSON object"},
		{strings.Repeat("x", api.MaxItemBytes), `{}`, "data and context are 10485762 bytes; the limit is 10485760"},
	} {
		require.Equal(t, api.Errorf(api.CodeInvalidInput, "%s", c.want), api.CheckInput([]byte(c.data), []byte(c.context)))
	}
	require.Nil(t, api.CheckInput([]byte(nested(512)), []byte(` {"a":"\ud800","a":1}`)))
	require.NotNil(t, api.CheckScannedInput([]byte(nested(513)), nil))
}

func agreesWithEncodingJSON(t *testing.T, text []byte) bool {
	valid := json.Valid(text) && utf8.Valid(text)
	require.Equal(t, valid, api.CheckJSON(text) == nil, "%q", text)
	return valid
}

const sample = ` {"a": [10,2,305,0, -1.5e+3, 2E7, true, false, null, {}, []], "\u00b5\n\\": "µ"}`

func TestCheckJSONAgreesWithEncodingJSON(t *testing.T) {
	const alphabet = "{}[]\",:\\u0019-+.eEafg \t\x00\x1f\xff"
	rng, valid := rand.New(rand.NewPCG(7, 8)), 0
	for range 50_000 {
		text := []byte(sample)
		for range 1 + rng.IntN(2) {
			at := rng.IntN(len(text))
			inserted := alphabet[rng.IntN(len(alphabet)):][:rng.IntN(2)]
			text = []byte(string(text[:at]) + inserted + string(text[at+rng.IntN(2):]))
		}
		if agreesWithEncodingJSON(t, text) {
			valid++
		}
		agreesWithEncodingJSON(t, text[:rng.IntN(len(text))])
	}
	require.InDelta(t, 25_000, valid, 20_000)
}

func FuzzCheckJSON(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, text []byte) {
		if len(text) <= 2*api.MaxJSONDepth {
			agreesWithEncodingJSON(t, text)
		}
	})
}

func TestAnEnvelopeIsWrittenAsEncodingJSONWould(t *testing.T) {
	for _, envelope := range []api.Envelope{
		{Success: true, Outcome: api.Outcome{Output: []byte(`{"a":1}`)}},
		{Index: 3, ID: []byte(`7`), Script: "s", Version: 2, Outcome: api.Outcome{
			CodeMS: 0.004, Fuel: 9, Logs: []string{"a\x00\"", ""}, Warnings: []string{"µ"},
			Error: &api.Error{Code: api.CodeCancelled, Message: "m\n", Line: 4, Stack: "at", Retryable: true},
		}},
	} {
		want, err := json.Marshal(envelope)
		require.NoError(t, err)
		require.JSONEq(t, string(want), string(envelope.AppendJSON(nil)))
	}
}

func TestCodeTimeIsWrittenInItsShortestForm(t *testing.T) {
	for tenths := range 25_000 {
		envelope := api.Envelope{Outcome: api.Outcome{CodeMS: float64(tenths) / 10_000}}
		require.Contains(t, string(envelope.AppendJSON(nil)), `"code_ms":`+strconv.FormatFloat(envelope.CodeMS, 'f', -1, 64)+",")
	}
}
