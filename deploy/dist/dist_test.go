package main

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryGuestLibraryIsListedAndHasItsLicence(t *testing.T) {
	t.Chdir("../..")
	components, err := guestComponents()
	require.NoError(t, err)
	var names []string
	for _, guest := range components {
		names = append(names, guest.Name)
		licences, err := filepath.Glob("runtimes/*/licences/" + guest.Name + ".txt")
		require.NoError(t, err)
		require.NotEmpty(t, licences, guest.Name)
	}
	require.Subset(t, names, []string{"quickjs", "wasi-libc", "python3.13", "numpy", "pandas", "scipy", "zlib"})
}
