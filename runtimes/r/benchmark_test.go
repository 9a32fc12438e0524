package r_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes/r"
	"github.com/petri-run/petri/runtimes/sandbox"
	"github.com/petri-run/petri/test/cases"
)

func BenchmarkWorkloads(b *testing.B) {
	cases.BenchmarkWorkloads(b, installed(b), "../../test/workloads/scripts/*.R")
}

// BenchmarkWarmStart is what `petri run` pays before its first result.
func BenchmarkWarmStart(b *testing.B) {
	installed(b)
	cases.Measure(b, func() {
		script, err := r.New(sandbox.NewHost(cases.CacheDir(b))).Load(b.Context(), []byte("return(json)"), api.Limits{}.WithDefaults())
		require.NoError(b, err)
		output(b, script.Run(b.Context(), item("1")))
		script.Close()
	})
}
