package sandbox

import (
	"crypto/sha256"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/petri-run/petri/runtimes/rewrite"
)

// Module is WebAssembly to compile, and what it may import.
type Module struct {
	// Name is shown while it compiles, as in "compiling NAME".
	Name   string
	Binary []byte
	// Zstd says that Binary is compressed. It is unpacked only to compile it.
	Zstd bool
	// Trusted is for Petri's own guests. They may take longer to compile.
	Trusted bool
	// Owner keeps tenants' cache entries apart.
	Owner   string
	Imports Imports
}

// cacheKey changes with anything that the machine code depends on.
func (m *Module) cacheKey() string {
	hash := sha256.New()
	fmt.Fprintln(hash, entryFile, rewrite.Fingerprint(), wazeroVersion(), runtime.GOOS, runtime.GOARCH, m.Trusted, m.Zstd)
	if m.Owner != "" {
		fmt.Fprintf(hash, "%q", m.Owner)
	}
	hash.Write(m.Binary)
	return fmt.Sprintf("%x", hash.Sum(nil)[:20])
}

var wazeroVersion = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dependency := range info.Deps {
			if dependency.Path == "github.com/tetratelabs/wazero" {
				return dependency.Version
			}
		}
	}
	return "dev"
})

// Imports are host functions by module and name.
type Imports map[string]map[string]HostFunc

// HostFunc is a function that a guest can call.
type HostFunc struct {
	// Signature has a letter for each parameter, a colon, and one for each
	// result: i is i32, I is i64, f is f32 and F is f64.
	Signature string
	// Call finds the parameters in stack and leaves the results there. Only the
	// low half of an i32 is meaningful. Work that grows with its input must be
	// paid for with [Instance.Charge].
	Call func(in *Instance, stack []uint64)
}
