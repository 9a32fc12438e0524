// Package wasm runs tenants' own WASI preview 1 commands: the item's data on
// standard input, its result on standard output and logs on standard error.
package wasm

import (
	"bytes"
	"context"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/sandbox"
)

const entryPoint = "_start"

// Runtime is the WebAssembly [runtimes.Runtime].
type Runtime struct{ host *sandbox.Host }

// New compiles modules on host.
func New(host *sandbox.Host) Runtime { return Runtime{host} }

// Version names the interface that modules are written to.
func (Runtime) Version() string { return "wasi preview 1, wazero 1.12" }

// Load validates, meters and compiles a module. None of its code runs.
func (r Runtime) Load(ctx context.Context, binary []byte, limits api.Limits) (runtimes.Script, error) {
	program, err := r.host.Compile(ctx, sandbox.Module{
		Name: "the module", Binary: binary, Owner: runtimes.Owner(ctx),
		Imports: sandbox.Imports{sandbox.WASIModule: sandbox.WASI()},
	})
	if err != nil {
		return nil, err
	}
	failure := checkMemory(program, limits)
	if program.Signature(entryPoint) != ":" {
		failure = api.Errorf(api.CodeCompileError, "the module is not a WASI command: it exports no function %s()", entryPoint)
	}
	if failure != nil {
		program.Close()
		return nil, failure
	}
	return script{program}, nil
}

// checkMemory counts a module's initial memory towards the limit, since no
// runtime of ours is in it.
func checkMemory(program *sandbox.Program, limits api.Limits) *api.Error {
	if initial := program.Initial().MemoryBytes(); initial > limits.MemoryBytes {
		return api.Errorf(api.CodeMemoryLimit, "the module starts with %s of memory; the limit is %s",
			humanize.IBytes(uint64(initial)), humanize.IBytes(uint64(limits.MemoryBytes)))
	}
	return nil
}

type script struct{ *sandbox.Program }

func (s script) Run(ctx context.Context, item *runtimes.Item) api.Outcome {
	if failure := checkMemory(s.Program, item.Limits); failure != nil {
		return runtimes.Fail(failure)
	}
	return s.Initial().Run(ctx, item, runCommand)
}

var args = [][]byte{[]byte("script\x00")}

func runCommand(in *sandbox.Instance) error {
	in.CountAllMemory()
	context := bytes.TrimSpace(in.Item.Context)
	if len(context) == 0 || context[0] != '{' {
		context = []byte("{}")
	}
	in.Stdio = sandbox.Stdio{
		Args: args, Environment: [][]byte{slices.Concat([]byte("PETRI_CONTEXT="), context, []byte{0})},
		Stdin: in.Item.Data, StdoutIsOutput: true,
	}
	if err := in.Start(); err != nil {
		return err
	}
	_, err := in.Call(entryPoint)
	return err
}
