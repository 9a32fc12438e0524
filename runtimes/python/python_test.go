package python_test

import (
	"sync"
	"testing"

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
