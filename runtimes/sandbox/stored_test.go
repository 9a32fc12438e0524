package sandbox

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestACachedSnapshotIsMadeOnceUnlessItsFileIsDamaged(t *testing.T) {
	dir, drives := t.TempDir(), 0
	// Each call stands for a new process.
	start := func(key string) {
		program, err := NewHost(dir).Compile(t.Context(), counter())
		require.NoError(t, err)
		defer program.Close()
		parent, err := program.Initial().Extend(t.Context(), StartUp(), count)
		require.NoError(t, err)
		defer parent.Close()
		cached, err := parent.ExtendCached(t.Context(), key, StartUp(), func(in *Instance) error {
			drives++
			return count(in)
		})
		require.NoError(t, err)
		defer cached.Close()
		child, err := cached.Extend(t.Context(), StartUp(), count)
		require.NoError(t, err)
		defer child.Close()
		for range 3 {
			require.Equal(t, "[308,4]", string(cached.Run(t.Context(), StartUp(), count).Output))
			require.Equal(t, "[409,5]", string(child.Run(t.Context(), StartUp(), count).Output))
		}
	}
	start("one")
	start("one")
	require.Equal(t, 1, drives)

	files, err := filepath.Glob(filepath.Join(dir, "compiled/*/snapshot-*"))
	require.NoError(t, err)
	require.Len(t, files, 1)
	saved, err := os.ReadFile(files[0])
	require.NoError(t, err)
	for i, damaged := range [][]byte{nil, saved[:len(saved)-1], saved[1:]} {
		require.NoError(t, os.WriteFile(files[0], damaged, 0o600))
		start("one")
		require.Equal(t, 2+i, drives)
	}
	start("one")
	require.Equal(t, 4, drives)
	start("another")
	require.Equal(t, 5, drives)
}
