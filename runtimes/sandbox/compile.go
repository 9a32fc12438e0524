package sandbox

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/klauspost/compress/zstd"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/rewrite"
	"github.com/petri-run/petri/runtimes/subprocess"
)

// A module is rewritten and compiled in a child, which leaves a directory of
// the rewrite's result and wazero's machine code. Compiling cannot be
// interrupted, can be fatal, and takes memory that Go is slow to give back.
var (
	compileTenant = subprocess.Define("compile-module", subprocess.Limits{CPU: time.Minute, MemoryBytes: 2 << 30}, compileInto)
	compileGuest  = subprocess.Define("compile-guest", subprocess.Limits{CPU: time.Hour, MemoryBytes: 6 << 30}, compileInto)
)

const entryFile = "entry.gob"

// cacheEntry is a rewrite's result, with an [outline] for its binary.
type cacheEntry struct {
	rewrite.Result
	ModuleBytes int
	MachineCode string
}

type compileRequest struct {
	Dir           string
	Binary        []byte
	Zstd, Trusted bool
}

// compileReply carries a failure of the machine. One of the module is the job's error.
type compileReply struct{ DiskError string }

// CompiledCheck returns a function that reports whether [Host.Compile] will be
// quick. Only its first call builds and hashes the module.
func (h *Host) CompiledCheck(module func() Module) func() bool {
	dir := sync.OnceValue(func() string { return h.entryDir(new(module())) })
	return func() bool { return exists(dir()) }
}

// Compile makes a module ready to run. The error is a compile_error if a
// tenant's module is at fault.
func (h *Host) Compile(ctx context.Context, module Module) (*Program, error) {
	dir := h.entryDir(&module)
	if exists(dir) {
		program, err := h.load(ctx, dir, module.Imports)
		if !errors.Is(err, errDamagedEntry) {
			return program, err
		}
		if err := os.RemoveAll(dir); err != nil {
			return nil, fmt.Errorf("remove a damaged cache entry: %w", err)
		}
	}
	runtimes.Progress(ctx, "compiling "+module.Name+", once for this machine")
	if err := compileOnce(ctx, dir, &module); err != nil {
		return nil, err
	}
	h.noteAdded(dir)
	return h.load(ctx, dir, module.Imports)
}

func (h *Host) entryDir(module *Module) string {
	return filepath.Join(h.cacheDir, "compiled", module.cacheKey())
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// compileOnce fills dir atomically, unless another process gets there first.
func compileOnce(ctx context.Context, dir string, module *Module) error {
	cache := filepath.Dir(dir)
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return fmt.Errorf("create the cache: %w", err)
	}
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return fmt.Errorf("lock the cache: %w", err)
	}
	defer lock.Close()
	defer os.Remove(lock.Path()) // the lock only saves work; the rename is what is safe
	if exists(dir) {
		return nil
	}

	partial, err := os.MkdirTemp(cache, "partial")
	if err != nil {
		return fmt.Errorf("write to the cache: %w", err)
	}
	defer os.RemoveAll(partial)
	job := compileTenant
	if module.Trusted {
		job = compileGuest
	}
	reply, err := job.Run(ctx, compileRequest{Dir: partial, Binary: module.Binary, Zstd: module.Zstd, Trusted: module.Trusted})
	var failure *subprocess.Failure
	switch {
	case errors.As(err, &failure) && !module.Trusted:
		return api.Errorf(api.CodeCompileError, "the module cannot be used: %s", clip(firstLine(failure.Message), api.MaxMessageBytes/2))
	case err != nil:
		return fmt.Errorf("compile %s: %w", module.Name, err)
	case reply.DiskError != "":
		return fmt.Errorf("write to the cache: %s", reply.DiskError)
	}
	if err := os.Rename(partial, dir); err != nil && !exists(dir) {
		return fmt.Errorf("write to the cache: %w", err)
	}
	return nil
}

func compileInto(request compileRequest) (compileReply, error) {
	err := compileRequested(context.Background(), request)
	if pathError := new(fs.PathError); errors.As(err, &pathError) {
		return compileReply{DiskError: pathError.Err.Error()}, nil
	}
	return compileReply{}, err
}

func compileRequested(ctx context.Context, request compileRequest) (err error) {
	if request.Zstd {
		if request.Binary, err = zstd.DecodeTo(nil, request.Binary); err != nil {
			return err
		}
	}
	result, err := rewrite.Module(ctx, request.Binary, rewrite.Options{Trusted: request.Trusted})
	if err != nil {
		return err
	}
	if request.Trusted {
		// More workers gain little and multiply the memory.
		ctx = experimental.WithCompilationWorkers(ctx, min(4, runtime.GOMAXPROCS(0)))
	}
	if err := compileWith(ctx, request.Dir, result.Binary); err != nil {
		return err
	}
	entry := cacheEntry{Result: *result, ModuleBytes: len(result.Binary)}
	if entry.Binary, entry.MachineCode, err = outline(ctx, request.Dir, result.Binary); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(request.Dir, entryFile))
	if err != nil {
		return err
	}
	return errors.Join(gob.NewEncoder(file).Encode(entry), file.Sync(), file.Close())
}

// compileWith leaves a module's machine code in dir.
func compileWith(ctx context.Context, dir string, binary []byte) error {
	compiler, _, err := newRuntime(ctx, dir)
	if err == nil {
		_, err = compiler.CompileModule(ctx, binary)
	}
	return err
}

// newRuntime leaves exception handling off, because wazero 1.12 loses writes to
// locals across a catch, and WithCloseOnContextDone off, because fuel does its
// job at a tenth of the cost.
func newRuntime(ctx context.Context, dir string) (wazero.Runtime, wazero.CompilationCache, error) {
	cache, err := wazero.NewCompilationCacheWithDir(dir)
	if err != nil {
		return nil, nil, err
	}
	config := wazero.NewRuntimeConfig().WithCompilationCache(cache).WithDebugInfoEnabled(false)
	return wazero.NewRuntimeWithConfig(ctx, config), cache, nil
}
