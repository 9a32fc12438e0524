package cases

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
)

// Run runs the case's items on runtime, in order, and checks each.
func (c Case) Run(t *testing.T, runtime runtimes.Runtime) {
	t.Helper()
	limits := c.Limits(t).WithDefaults()
	script, err := runtime.Load(t.Context(), []byte(c.Script), limits)
	require.NoError(t, err)
	defer script.Close()
	require.Len(t, c.Want, len(c.Items))
	for i, data := range c.Items {
		item := runtimes.Item{Data: data, Context: c.Context, Limits: limits, Now: c.Now, Seed: 1, Index: int64(i)}
		c.Want[i].Check(t, script.Run(t.Context(), &item))
	}
}

// RunOne loads source and runs item on it, with defaults for the limits that
// item leaves out and null for missing data.
func RunOne(t testing.TB, runtime runtimes.Runtime, source string, item runtimes.Item) api.Outcome {
	t.Helper()
	item.Limits = item.Limits.WithDefaults()
	if item.Data == nil {
		item.Data = []byte("null")
	}
	script, err := runtime.Load(t.Context(), []byte(source), item.Limits)
	require.NoError(t, err)
	defer script.Close()
	return script.Run(t.Context(), &item)
}

// CacheDir is the engine cache that all tests share, so that each guest is
// compiled once per machine rather than once per package.
func CacheDir(t testing.TB) string {
	t.Helper()
	base, err := os.UserCacheDir()
	require.NoError(t, err)
	dir := filepath.Join(base, "petri-test")
	require.NoError(t, os.MkdirAll(dir, 0o700))
	return dir
}
