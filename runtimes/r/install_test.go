package r_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/r"
	"github.com/petri-run/petri/runtimes/r/pack"
	"github.com/petri-run/petri/runtimes/sandbox"
	"github.com/petri-run/petri/test/cases"
)

func TestWithoutASoundPackLoadingNamesTheCure(t *testing.T) {
	installed(t)
	dir := t.TempDir()
	runtime := r.New(sandbox.NewHost(dir))
	refused := func() {
		_, err := runtime.Load(t.Context(), nil, api.Limits{}.WithDefaults())
		failure := new(api.Error)
		require.ErrorAs(t, err, &failure)
		require.Equal(t, api.CodeRuntimeUnavailable, failure.Code)
		require.Contains(t, failure.Message, "petri runtime install r")
	}
	require.Equal(t, runtimes.Missing, runtime.State())
	refused()

	sound, err := os.ReadFile(pack.Path(cases.CacheDir(t)))
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(filepath.Dir(pack.Path(dir)), 0o700))
	require.NoError(t, os.WriteFile(pack.Path(dir), sound[:len(sound)/2], 0o600))
	require.Equal(t, runtimes.Missing, runtime.State())
	refused()

	require.NoError(t, os.WriteFile(pack.Path(dir), sound, 0o600))
	require.Equal(t, runtimes.Uncompiled, runtime.State())
	require.NoError(t, pack.Verify(pack.Path(dir)))
	sound[len(sound)/2]++
	require.NoError(t, os.WriteFile(pack.Path(dir), sound, 0o600))
	require.Error(t, pack.Verify(pack.Path(dir)))
}

func TestAFailedInstallSaysWhyAndLeavesNothing(t *testing.T) {
	dir, other := t.TempDir(), filepath.Join(t.TempDir(), "webr.tgz")
	runtime := r.New(sandbox.NewHost(dir))
	require.ErrorIs(t, runtime.Install(t.Context(), other), os.ErrNotExist)
	require.NoError(t, os.WriteFile(other, []byte("another release"), 0o600))
	require.ErrorContains(t, runtime.Install(t.Context(), other), "SHA-256")
	t.Setenv("PATH", t.TempDir())
	require.ErrorContains(t, runtime.Install(t.Context(), ""), "--from")

	require.Equal(t, runtimes.Missing, runtime.State())
	left, err := os.ReadDir(filepath.Dir(pack.Path(dir)))
	require.NoError(t, err)
	require.Empty(t, left)
}
