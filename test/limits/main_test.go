//go:build linux

// Package limits tests the built binary at, just past and far past each limit in
// docs/limits.md. Its figures are written out, and not taken from package api, so
// that a change to a limit fails here. Every process is held to a cap on its peak
// resident memory, which is read from /proc.
package limits

import (
	"flag"
	"log"
	"os"
	"path/filepath"
	"sync"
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

// scratch lasts as long as the tests, and every user may enter it.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "petri-limits-"); err != nil {
		log.Fatal(err)
	}
	if err := os.Chmod(scratch, 0o755); err != nil {
		log.Fatal(err)
	}
	status := m.Run()
	if shared != nil {
		if err := shared.Stop(); err != nil {
			log.Printf("petri serve: %v\n%s", err, shared.Log())
			status = 1
		}
	}
	os.RemoveAll(scratch)
	os.Exit(status)
}

var build = sync.OnceValue(func() error { return system.Build(filepath.Join(scratch, "petri"), system.Petri) })

func binary(t *testing.T) string {
	t.Helper()
	require.NoError(t, build())
	return filepath.Join(scratch, "petri")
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
