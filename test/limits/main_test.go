//go:build linux

// Package limits tests the built binary at, just past and far past each limit in
// docs/limits.md. Its figures are written out, and not taken from package api, so
// that a change to a limit fails here. Every process is held to a cap on its peak
// resident memory, which is read from /proc.
package limits

import (
	"flag"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/test/system"
)

const (
	KiB = 1 << 10
	MiB = 1 << 20
	GiB = 1 << 30
)

var heavy = flag.Bool("heavy", false, "also run what takes gigabytes or minutes")

var suite system.Suite

func TestMain(m *testing.M) { suite.Main(m.Run) }

func binary(t *testing.T) string {
	t.Helper()
	path, err := suite.Binary()
	require.NoError(t, err)
	return path
}

func onlyIfHeavy(t *testing.T) {
	t.Helper()
	if !*heavy {
		t.Skip("`make limits` runs this")
	}
}

// sized picks a size for `make test`, or the one for `make limits`.
func sized(quick, full int) int {
	if *heavy {
		return full
	}
	return quick
}
