package helpers_test

import (
	"encoding/json"
	"fmt"
	"testing"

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
