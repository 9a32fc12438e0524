package python_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/python"
	"github.com/petri-run/petri/runtimes/sandbox"
	"github.com/petri-run/petri/test/cases"
)

var shared struct {
	sync.Once
	*python.Runtime
}

// runtime is shared, so that each image starts once.
func runtime(t testing.TB) *python.Runtime {
	t.Helper()
	shared.Do(func() { shared.Runtime = python.New(sandbox.NewHost(cases.CacheDir(t))) })
	return shared.Runtime
}

func TestCases(t *testing.T) {
	for _, c := range cases.Load(t, "python") {
		t.Run(c.Name, func(t *testing.T) { c.Run(t, runtime(t)) })
	}
}

func load(t testing.TB, source string) runtimes.Script {
	t.Helper()
	script, err := runtime(t).Load(t.Context(), []byte(source), api.Limits{}.WithDefaults())
	require.NoError(t, err)
	t.Cleanup(script.Close)
	return script
}

func run(t *testing.T, source string) api.Outcome {
	t.Helper()
	return cases.RunOne(t, runtime(t), source, runtimes.Item{})
}

// output is the result of a script that must succeed.
func output(t *testing.T, source string) string {
	t.Helper()
	outcome := run(t, source)
	require.Nil(t, outcome.Error, source)
	return string(outcome.Output)
}
