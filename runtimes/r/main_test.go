package r_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/r"
	"github.com/petri-run/petri/runtimes/sandbox"
	"github.com/petri-run/petri/test/cases"
)

var (
	shared     *r.Runtime
	makeShared sync.Once
)

// installed is the one R of these tests, which installs it if it is missing.
func installed(t testing.TB) *r.Runtime {
	t.Helper()
	makeShared.Do(func() { shared = r.New(sandbox.NewHost(cases.CacheDir(t))) })
	if shared.State() == runtimes.Missing {
		require.NoError(t, shared.Install(t.Context(), ""))
	}
	return shared
}

func run(t testing.TB, source, data string) api.Outcome {
	t.Helper()
	return cases.RunOne(t, installed(t), source, runtimes.Item{Data: []byte(data)})
}

func output(t testing.TB, outcome api.Outcome) string {
	t.Helper()
	require.Nil(t, outcome.Error)
	return string(outcome.Output)
}

func load(t testing.TB, source string) runtimes.Script {
	t.Helper()
	script, err := installed(t).Load(t.Context(), []byte(source), api.Limits{}.WithDefaults())
	require.NoError(t, err)
	t.Cleanup(script.Close)
	return script
}

func item(data string) *runtimes.Item {
	return &runtimes.Item{Data: []byte(data), Limits: api.Limits{}.WithDefaults()}
}

func TestCases(t *testing.T) {
	for _, c := range cases.Load(t, "r") {
		t.Run(c.Name, func(t *testing.T) { c.Run(t, installed(t)) })
	}
}
