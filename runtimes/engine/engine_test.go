package engine_test

import (
	"context"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/engine"
)

func TestTenantsShareNoCompiledModule(t *testing.T) {
	module, err := os.ReadFile("../wasm/testdata/probe.wasm")
	require.NoError(t, err)
	scripts, err := engine.New(engine.Config{CacheDir: t.TempDir()})
	require.NoError(t, err)
	defer scripts.Close()
	compiles := func(owner, key string) (compiled bool) {
		ctx := runtimes.WithProgress(t.Context(), func(string) { compiled = true })
		script, err := scripts.Load(ctx, key, func(context.Context) (engine.Source, error) {
			return engine.Source{Language: api.Wasm, Code: module, Owner: owner}, nil
		})
		require.NoError(t, err)
		script.Release()
		return compiled
	}
	require.Equal(t, []bool{true, false, true}, []bool{compiles("a", "1"), compiles("a", "2"), compiles("b", "3")})
}
