// Package r runs scripts in GNU R, as built for WebAssembly by webR. R is not part
// of Petri: [Runtime.Install] builds a pack of it on each machine. guest/ holds
// the R code that runs a script, and asks the host for what requests.go offers.
package r

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/r/pack"
	"github.com/petri-run/petri/runtimes/r/sexp"
	"github.com/petri-run/petri/runtimes/sandbox"
)

// Runtime is the R [runtimes.Installer].
type Runtime struct {
	host    *sandbox.Host
	started sandbox.Lazy[*interpreter]
	running atomic.Bool
	// isCompiled is made when the pack is first found, since every pack has the same module.
	isCompiled func() bool
	foundPack  sync.Once
}

// New returns a runtime that starts R when it loads its first script.
func New(host *sandbox.Host) *Runtime { return &Runtime{host: host} }

// Version names R and its build.
func (*Runtime) Version() string { return "R " + pack.RVersion + " (webR " + pack.WebRVersion + ")" }

func (r *Runtime) packPath() string { return pack.Path(r.host.CacheDir()) }

// State says whether the pack is there, and whether this Petri has compiled it.
func (r *Runtime) State() runtimes.State {
	if r.running.Load() {
		return runtimes.Ready
	}
	opened, err := pack.Open(r.packPath())
	if err != nil {
		return runtimes.Missing
	}
	defer opened.Close()
	r.foundPack.Do(func() {
		found := module(opened)
		r.isCompiled = r.host.CompiledCheck(func() sandbox.Module { return found })
	})
	if !r.isCompiled() {
		return runtimes.Uncompiled
	}
	return runtimes.Ready
}

// Install builds the pack, from the tarball that from names or else from one that
// npm downloads, and compiles and starts R so that no script waits for that. It
// keeps a sound pack, unless it is given a tarball.
func (r *Runtime) Install(ctx context.Context, from string) error {
	if from != "" || pack.Verify(r.packPath()) != nil {
		if err := pack.Build(ctx, r.packPath(), from); err != nil {
			return err
		}
	}
	_, err := r.started.Get(ctx, r.start)
	return err
}

// compilerFuel is enough for a few hundred lines of statements that hold loops.
const compilerFuel = 1e9

// Load parses and compiles a script.
func (r *Runtime) Load(ctx context.Context, source []byte, limits api.Limits) (runtimes.Script, error) {
	started, err := r.started.Get(ctx, r.start)
	if err != nil {
		return nil, err
	}
	if source, err = normalize(source); err != nil {
		return nil, err
	}
	// Compiled loops run six times as fast, but R's compiler is slow and can fail.
	compiling := sandbox.Loading(source, limits)
	compiling.Limits.Fuel = compilerFuel
	loaded, err := started.snapshot.Extend(ctx, compiling, started.load(loadCompiled))
	if failure := new(api.Error); errors.As(err, &failure) && failure.Code != api.CodeCompileError {
		loaded, err = started.snapshot.Extend(ctx, sandbox.Loading(source, limits), started.load(loadInterpreted))
	}
	if err != nil {
		return nil, err
	}
	return script{loaded.Script(started.drive((*session).runItem))}, nil
}

type script struct{ runtimes.Script }

func (s script) Run(ctx context.Context, item *runtimes.Item) api.Outcome {
	outcome := s.Script.Run(ctx, item)
	for i, line := range outcome.Logs {
		outcome.Logs[i] = string(sexp.RestoreNULs([]byte(line)))
	}
	return outcome
}

// normalize undoes what editors add and R's parser refuses.
func normalize(source []byte) ([]byte, error) {
	source = withoutBOM(source)
	source = bytes.ReplaceAll(source, []byte("\r\n"), []byte("\n"))
	source = bytes.ReplaceAll(source, []byte("\r"), []byte("\n"))
	number := 0
	for line := range bytes.Lines(source) {
		if number++; !utf8.Valid(line) {
			return nil, &api.Error{Code: api.CodeCompileError, Message: "the script is not UTF-8 text", Line: number}
		}
	}
	return source, nil
}

func (r *Runtime) start(ctx context.Context) (*interpreter, error) {
	const cure = "run `petri runtime install r`"
	opened, err := pack.Open(r.packPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, api.Errorf(api.CodeRuntimeUnavailable, "R is not installed: "+cure)
	}
	if err != nil {
		return nil, api.Errorf(api.CodeRuntimeUnavailable, "R's pack cannot be read: "+cure)
	}
	started, err := startInterpreter(ctx, r.host, opened)
	if err != nil {
		opened.Close()
		return nil, fmt.Errorf("start R: %s", err.Error()) // unwrapped, since no script is at fault
	}
	r.running.Store(true)
	return started, nil
}
