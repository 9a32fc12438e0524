// Package cases holds small scripts with their right answers, one file per
// language, so that every way of running a script is tested on the same ones.
// The answers are model-labelled.
package cases

import (
	"bytes"
	"embed"
	"encoding/json"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
)

//go:embed *.jsonl
var files embed.FS

// Case is a script, its items and what each must give.
type Case struct {
	Name     string            `json:"name"`
	Language api.Language      `json:"language"`
	Script   string            `json:"script"`
	Items    []json.RawMessage `json:"items"`
	Want     []Want            `json:"want"`
	Context  json.RawMessage   `json:"context"`
	// Timeout is a duration such as "300ms", or empty.
	Timeout string    `json:"timeout"`
	Now     time.Time `json:"now"`
}

// Want is an output, or an error with one of several codes.
type Want struct {
	Output json.RawMessage `json:"output"`
	Error  []api.Code      `json:"error"`
	Line   int             `json:"line"`
	// Mentions is part of the message, in any letter case.
	Mentions string `json:"mentions"`
}

// Load reads the cases of NAME.jsonl.
func Load(t testing.TB, name string) []Case { return read[Case](t, name) }

func read[T any](t testing.TB, name string) []T {
	t.Helper()
	text, err := files.ReadFile(name + ".jsonl")
	require.NoError(t, err)
	var all []T
	for line := range bytes.Lines(text) {
		var one T
		require.NoError(t, json.Unmarshal(line, &one))
		all = append(all, one)
	}
	require.NotEmpty(t, all)
	return all
}

// Limits are the limits that the case sets.
func (c Case) Limits(t testing.TB) api.Limits {
	t.Helper()
	if c.Timeout == "" {
		return api.Limits{}
	}
	timeout, err := time.ParseDuration(c.Timeout)
	require.NoError(t, err)
	return api.Limits{TimeoutMS: timeout.Milliseconds()}
}

// Check fails the test unless got is what is wanted.
func (w Want) Check(t testing.TB, got api.Outcome) {
	t.Helper()
	if len(w.Error) == 0 {
		require.Nil(t, got.Error)
		EqualJSON(t, string(w.Output), string(got.Output))
		return
	}
	require.NotNil(t, got.Error, "the item gave %.200s", got.Output)
	require.Contains(t, w.Error, got.Error.Code, got.Error.Message)
	require.Contains(t, strings.ToLower(got.Error.Message), strings.ToLower(w.Mentions))
	if w.Line != 0 {
		require.Equal(t, w.Line, got.Error.Line, got.Error.Stack)
	}
}

// EqualJSON compares two JSON texts with exact numbers, so 2 equals 2.0 and
// integers that share a double differ.
func EqualJSON(t testing.TB, want, got string) {
	t.Helper()
	require.Equal(t, decodeExact(t, want), decodeExact(t, got), "got %.500s", got)
}

func decodeExact(t testing.TB, text string) any {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	require.NoError(t, decoder.Decode(&value), "in %.200q", text)
	return normalize(value)
}

func normalize(value any) any {
	switch value := value.(type) {
	case json.Number:
		exact, _ := new(big.Rat).SetString(string(value))
		return json.Number(exact.RatString())
	case []any:
		for i := range value {
			value[i] = normalize(value[i])
		}
	case map[string]any:
		for key := range value {
			value[key] = normalize(value[key])
		}
	}
	return value
}
