// Package javascript runs scripts in QuickJS. The engine and its shim are built
// from guest/ by `make guests`; prelude/ adds the globals that are written in
// JavaScript.
package javascript

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/helpers"
	"github.com/petri-run/petri/runtimes/sandbox"
)

//go:embed quickjs.wasm.zst
var quickJS []byte

// Runtime is the JavaScript [runtimes.Installer].
type Runtime struct {
	host       *sandbox.Host
	isCompiled func() bool
	started    sandbox.Lazy[*sandbox.Snapshot]
}

// New returns a runtime that starts QuickJS when it loads its first script.
func New(host *sandbox.Host) *Runtime {
	return &Runtime{host: host, isCompiled: host.CompiledCheck(module)}
}

// Version names the engine.
func (*Runtime) Version() string { return "quickjs 2025-04-26" }

// State says whether QuickJS has been compiled on this machine.
func (r *Runtime) State() runtimes.State {
	if r.isCompiled() {
		return runtimes.Ready
	}
	return runtimes.Uncompiled
}

// Install compiles QuickJS.
func (r *Runtime) Install(ctx context.Context, _ string) error {
	_, err := r.started.Get(ctx, r.start)
	return err
}

// Load compiles a script.
func (r *Runtime) Load(ctx context.Context, source []byte, limits api.Limits) (runtimes.Script, error) {
	return r.LoadGenerated(ctx, source, limits, func(line, _ int) int { return line })
}

// LoadGenerated compiles JavaScript that was made from another language.
// authorLine turns a line and column in it, both from 1, into the author's line.
func (r *Runtime) LoadGenerated(ctx context.Context, source []byte, limits api.Limits, authorLine func(line, column int) int) (runtimes.Script, error) {
	started, err := r.started.Get(ctx, r.start)
	if err != nil {
		return nil, err
	}
	loaded, err := started.Extend(ctx, sandbox.Loading(source, limits), call("load"))
	if failure := new(api.Error); errors.As(err, &failure) {
		locate(failure, authorLine)
		ExplainSyntax(failure, source)
	}
	if err != nil {
		return nil, err
	}
	return &script{loaded.Script(call("run")), authorLine}, nil
}

type script struct {
	runtimes.Script
	authorLine func(line, column int) int
}

func (s *script) Run(ctx context.Context, item *runtimes.Item) api.Outcome {
	outcome := s.Script.Run(ctx, item)
	if outcome.Error != nil {
		locate(outcome.Error, s.authorLine)
	}
	return outcome
}

func call(export string) sandbox.Drive {
	return func(in *sandbox.Instance) error { return in.CallWithInput(export) }
}

func module() sandbox.Module {
	calls := sandbox.GuestCalls()
	calls["parse_url"] = sandbox.HostFunc{Signature: "ii:i", Call: parseURL}
	return sandbox.Module{
		Name: "QuickJS", Binary: quickJS, Zstd: true, Trusted: true,
		Imports: sandbox.Imports{sandbox.GuestModule: calls, sandbox.WASIModule: sandbox.WASI()},
	}
}

func (r *Runtime) start(ctx context.Context) (*sandbox.Snapshot, error) {
	program, err := r.host.Compile(ctx, module())
	if err != nil {
		return nil, err
	}
	item := sandbox.StartUp()
	item.Data = prelude()
	item.Context, _ = json.Marshal(helpers.Names()) // strings always encode
	started, err := program.Initial().ExtendCached(ctx, string(item.Data)+string(item.Context), item, func(in *sandbox.Instance) error {
		if _, err := in.Call("_initialize"); err != nil {
			return err
		}
		return in.CallWithInput("start")
	})
	if err != nil {
		program.Close()
		return nil, fmt.Errorf("start QuickJS: %s", err.Error()) // unwrapped, since no script is at fault
	}
	return started, nil
}
