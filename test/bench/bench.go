package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/petri-run/petri/test/system"
	"github.com/petri-run/petri/test/workloads"
)

// bench is what the measures share.
type bench struct {
	petri, scratch, cacheDir string
	server                   *system.Server // started by the first measure that needs it
	// cores is what the wide table has confined the program to, and pushed counts its copies of each script.
	cores  int
	pushed map[string]int
	// histories are those stored so far, by scale.
	histories map[int]history
}

func newBench(petri string) (*bench, error) {
	b := &bench{pushed: map[string]int{}, histories: map[int]history{}}
	var errs [3]error
	b.petri, errs[0] = filepath.Abs(petri)
	b.scratch, errs[1] = os.MkdirTemp("", "petri-bench-")
	b.cacheDir, errs[2] = os.UserCacheDir()
	b.cacheDir = filepath.Join(b.cacheDir, "petri-test") // where `make test-setup` installs runtimes
	return b, errors.Join(errs[:]...)
}

func (b *bench) close() {
	b.stopServer()
	os.RemoveAll(b.scratch)
}

// script returns the path of a workload, which it compiles if it is in C.
func (b *bench) script(ctx context.Context, name string) (string, error) {
	source := system.Path("test", "workloads", "scripts", name)
	stem, inC := strings.CutSuffix(name, ".c")
	if !inC {
		return source, nil
	}
	module := filepath.Join(b.scratch, stem+".wasm")
	_, err := execute(ctx, nil, "clang-19", "--target=wasm32-wasi", "-O2", "-s", "-o", module, source)
	return module, err
}

// items writes a file of items for script, in place of the one before.
func (b *bench) items(script string, count int) (string, error) {
	file, err := os.Create(filepath.Join(b.scratch, "items.jsonl"))
	if err != nil {
		return "", err
	}
	return file.Name(), errors.Join(workloads.WriteItems(file, script, count), file.Close())
}

// A runner is a command line that lacks only a file of items.
type runner []string

func (b *bench) petriRun(ctx context.Context, name string) (runner, error) {
	script, err := b.script(ctx, name)
	return runner{b.petri, "run", "--cache-dir", b.cacheDir, script}, err
}

// over runs the command on count items for script. It fails unless each gives a line of output.
func (b *bench) over(ctx context.Context, command runner, script string, count int) (usage, error) {
	items, err := b.items(script, count)
	if err != nil {
		return usage{}, err
	}
	var out output
	used, err := execute(ctx, &out, append(command, items)...)
	if used.head = out.head; err == nil && out.lines != count {
		err = fmt.Errorf("%s gave %d results for %d items", filepath.Base(command[0]), out.lines, count)
	}
	return used, err
}

// usage is what a command and its children used, and the start of what it printed.
type usage struct {
	wall, cpu time.Duration
	peakMB    float64
	head      []byte
}

func execute(ctx context.Context, stdout io.Writer, argv ...string) (usage, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	// Idle BLAS threads would count against a peer.
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "OPENBLAS_NUM_THREADS=1"), stdout, &stderr
	started := time.Now()
	if err := cmd.Run(); errors.Is(err, exec.ErrNotFound) {
		return usage{}, fmt.Errorf("%s is not installed; see `make bench-peers`", argv[0])
	} else if err != nil {
		return usage{}, fmt.Errorf("%s: %w: %.400s", filepath.Base(argv[0]), err, bytes.TrimSpace(stderr.Bytes()))
	}
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "linux" {
		peak *= 1024
	}
	return usage{wall: time.Since(started), cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), peakMB: peak / 1e6}, nil
}

// output counts lines, and keeps the first few.
type output struct {
	head  []byte
	lines int
}

func (o *output) Write(p []byte) (int, error) {
	if o.lines < fewItems {
		o.head = append(o.head, p...)
	}
	o.lines += bytes.Count(p, []byte("\n"))
	return len(p), nil
}
