package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/petri-run/petri/test/system"
)

// fewItems is the size of the run that shows a command's start-up, and whose outputs are compared.
const fewItems = 8

// A peer is another way to run a script.
type peer struct {
	name    string
	command func(ctx context.Context, b *bench, script string) (runner, error)
	// envelopes says that it prints envelopes rather than bare outputs.
	envelopes bool
}

var (
	v8Context  = interpreted("a V8 context", "node", "context.js")
	pythonFork = interpreted("a CPython fork", systemPython(), "fork.py")
	rFork      = interpreted("an R fork", "Rscript", "fork.R")

	goJSONLogic = peer{name: "diegoholiveira/jsonlogic", command: func(ctx context.Context, b *bench, name string) (runner, error) {
		program := filepath.Join(b.scratch, "jsonlogic")
		if _, err := execute(ctx, nil, "go", "build", "-C", peerPath("jsonlogic"), "-buildvcs=false", "-o", program, "./lines"); err != nil {
			return nil, err
		}
		script, err := b.script(ctx, name)
		return runner{program, script}, err
	}}

	sumInJavaScript = peer{name: "sum.js", envelopes: true, command: func(ctx context.Context, b *bench, _ string) (runner, error) {
		return b.petriRun(ctx, "sum.js")
	}}

	petriItself = peer{name: "Petri", envelopes: true, command: func(ctx context.Context, b *bench, name string) (runner, error) {
		return b.petriRun(ctx, name)
	}}
)

func peerPath(name string) string { return system.Path("test", "peers", name) }

func interpreted(name, interpreter, program string) peer {
	return peer{name: name, command: func(ctx context.Context, b *bench, name string) (runner, error) {
		script, err := b.script(ctx, name)
		return runner{interpreter, peerPath(program), script}, err
	}}
}

// systemPython is the one for which `make bench-peers` installs numpy, unless PYTHON names another.
func systemPython() string {
	if python := os.Getenv("PYTHON"); python != "" {
		return python
	}
	return "/usr/bin/python3"
}

// cheaper measures how many times less CPU an item costs in `petri run` than in other.
func cheaper(script string, other peer) measure {
	return func(ctx context.Context, b *bench) (float64, string, error) {
		ours, got, err := petriItself.cost(ctx, b, script)
		if err != nil {
			return 0, "", err
		}
		theirs, want, err := other.cost(ctx, b, script)
		if err != nil {
			return 0, "", err
		}
		if difference := cmp.Diff(want, got, cmpopts.EquateApprox(1e-6, 1e-12)); difference != "" {
			return 0, "", fmt.Errorf("%s and Petri disagree:\n%s", other.name, difference)
		}
		return theirs / ours, fmt.Sprintf("%s µs; %s %s µs", number(ours), other.name, number(theirs)), nil
	}
}

// cost returns the microseconds of CPU that one more item takes, and the first few outputs.
func (p peer) cost(ctx context.Context, b *bench, script string) (float64, []any, error) {
	command, err := p.command(ctx, b, script)
	if err != nil {
		return 0, nil, err
	}
	var startup usage
	for range 2 { // the first run fills caches
		if startup, err = b.over(ctx, command, script, fewItems); err != nil {
			return 0, nil, err
		}
	}
	outputs, err := p.outputs(startup.head)
	if err != nil {
		return 0, nil, err
	}
	// The items must outweigh the start-up, whose own cost varies.
	enough := max(700*time.Millisecond, startup.cpu)
	for count := 100; ; {
		used, err := b.over(ctx, command, script, fewItems+count)
		if err != nil {
			return 0, nil, err
		}
		extra := used.cpu - startup.cpu
		if extra >= enough {
			return extra.Seconds() * 1e6 / float64(count), outputs, nil
		}
		count = int(float64(count) * 1.4 * enough.Seconds() / max(extra, enough/20).Seconds())
	}
}

func (p peer) outputs(lines []byte) (outputs []any, err error) {
	for line := range bytes.Lines(lines) {
		var value any
		if err := json.Unmarshal(line, &value); err != nil {
			return nil, fmt.Errorf("%s printed %.200q", p.name, line)
		}
		if p.envelopes {
			value = value.(map[string]any)["output"]
		}
		outputs = append(outputs, value)
	}
	return outputs, nil
}
