package wasm_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/sandbox"
	"github.com/petri-run/petri/runtimes/wasm"
	bin "github.com/petri-run/petri/runtimes/wasmbin"
	"github.com/petri-run/petri/test/cases"
)

var limits = api.Limits{TimeoutMS: 500}.WithDefaults()

func load(t *testing.T, binary []byte) (runtimes.Script, error) {
	script, err := wasm.New(sandbox.NewHost(cases.CacheDir(t))).Load(t.Context(), binary, limits)
	if err == nil {
		t.Cleanup(script.Close)
	}
	return script, err
}

func loadFile(t *testing.T, path string) runtimes.Script {
	binary, err := os.ReadFile(path)
	require.NoError(t, err)
	script, err := load(t, binary)
	require.NoError(t, err)
	return script
}

func fails(mentions string, codes ...api.Code) cases.Want {
	return cases.Want{Error: codes, Mentions: mentions}
}

func TestAModuleBuiltByGo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "total.wasm")
	build := exec.Command("go", "build", "-trimpath", "-o", path, "../../docs/examples/wasm")
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	script := loadFile(t, path)

	item := runtimes.Item{
		Data: []byte(`{"cents":[250,9007199254740993]}`), Context: []byte(`{"shipping":50}`),
		Limits: limits, Now: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC),
	}
	require.Equal(t, `{"day":"2026-03-01","total":9007199254741293}`, string(script.Run(t.Context(), &item).Output))

	outcome := script.Run(t.Context(), &runtimes.Item{Data: []byte(`{}`), Limits: limits})
	fails("exited with status 1", api.CodeScriptError).Check(t, outcome)
	require.Equal(t, []string{"the order is empty"}, outcome.Logs)
}

func TestAModuleBuiltByClang(t *testing.T) {
	script := loadFile(t, "testdata/probe.wasm")
	counts := cases.Want{Output: []byte(`{"runs":1,"sum":166500}`)}
	for order, want := range map[string]cases.Want{
		"count":    counts,
		"open":     {Output: []byte(`false`)},
		"babble":   fails("the result is not JSON", api.CodeInvalidOutput),
		"nothing":  fails("the result is missing", api.CodeInvalidOutput),
		"sleep":    fails("tried to sleep", api.CodeScriptError),
		"abort":    fails("wasm trap: unreachable", api.CodeScriptError),
		"recurse":  fails("stack overflow", api.CodeScriptError),
		"flood":    fails("10 MiB", api.CodeOutputLimit),
		"allocate": fails("128 MiB", api.CodeMemoryLimit),
	} {
		t.Run(order, func(t *testing.T) {
			outcome := script.Run(t.Context(), &runtimes.Item{Data: []byte(`"` + order + `"`), Limits: limits})
			want.Check(t, outcome)
			require.Equal(t, []string{"asked to " + order}, outcome.Logs)
			counts.Check(t, script.Run(t.Context(), &runtimes.Item{Data: []byte(`"count"`), Limits: limits}))
		})
	}
}

// command is a module whose _start has body, after change has been applied.
func command(body bin.Code, change func(*bin.Module)) []byte {
	m := &bin.Module{Types: []bin.FuncType{{}}, Memories: []bin.Limits{{Min: 1}}, Funcs: []bin.Func{{Body: body.Op(bin.End)}}}
	if change != nil {
		change(m)
	}
	m.Exports = append(m.Exports, bin.Export{Name: "_start", Index: uint32(len(m.Imports))})
	return m.Encode()
}

func forever(body bin.Code) bin.Code {
	return bin.Code{}.Open(bin.Loop, bin.Void).Raw(body...).Op(bin.Br, 0).Op(bin.End)
}

func importing(module, name string, signature bin.FuncType) func(*bin.Module) {
	return func(m *bin.Module) {
		m.Imports = []bin.Import{{Module: module, Name: name, Type: m.TypeIndex(signature)}}
		m.Memories[0].Min = 1000
	}
}

func TestWhatARunawayModuleCosts(t *testing.T) {
	stopped := fails("", api.CodeTimeout, api.CodeFuelExhausted)
	twoToOne := bin.FuncType{Params: bin.Types(bin.I32, bin.I32), Results: bin.Types(bin.I32)}
	withTable := func(m *bin.Module) { m.Tables = []bin.Table{{Type: bin.FuncRef}} }
	for name, c := range map[string]struct {
		binary []byte
		want   cases.Want
	}{
		"an endless loop": {command(forever(nil), nil), stopped},
		"an endless start function": {command(nil, func(m *bin.Module) {
			m.Funcs, m.Start = append(m.Funcs, bin.Func{Body: forever(nil).Op(bin.End)}), new(uint32(1))
		}), stopped},
		"endless large host calls": {command(forever(bin.Code{}.I32(0).I32(60<<20).Op(bin.Call, 0).Op(bin.Drop)),
			importing(sandbox.WASIModule, "random_get", twoToOne)), stopped},
		"a host call past the memory": {command(bin.Code{}.I32(-8).I32(16).Op(bin.Call, 0).Op(bin.Drop),
			importing(sandbox.WASIModule, "random_get", twoToOne)), fails("outside its memory", api.CodeScriptError)},
		"growing the memory": {command(bin.Code{}.I32(60_000).Op(bin.MemoryGrow, 0).Op(bin.Drop), nil), fails("128 MiB", api.CodeMemoryLimit)},
		"growing a table": {command(bin.Code{}.Op(bin.RefNull).Raw(bin.FuncRef).I32(1<<30).Op(bin.TableGrow, 0).
			I32(-1).Op(bin.I32Ne).Op(bin.BrIf, 0).Op(bin.Unreachable), withTable), fails("unreachable", api.CodeScriptError)},
	} {
		t.Run(name, func(t *testing.T) {
			script, err := load(t, c.binary)
			require.NoError(t, err)
			c.want.Check(t, script.Run(t.Context(), &runtimes.Item{Data: []byte("0"), Limits: limits}))
		})
	}
}

func TestWhatIsRefusedAtLoading(t *testing.T) {
	refused := func(mentions string) cases.Want { return fails(mentions, api.CodeCompileError) }
	for name, c := range map[string]struct {
		binary []byte
		want   cases.Want
	}{
		"text":              {[]byte("(module)"), refused("not a WebAssembly module")},
		"a type error":      {command(bin.Code{}.Op(bin.Drop), nil), refused("invalid")},
		"a library":         {(&bin.Module{}).Encode(), refused("exports no function _start")},
		"an unknown import": {command(nil, importing("env", "now", bin.FuncType{})), refused(`imports "now" from "env"`)},
		"a guest's import":  {command(nil, importing(sandbox.GuestModule, "fetch", bin.FuncType{})), refused("does not provide")},
		"a mistyped import": {command(nil, importing(sandbox.WASIModule, "fd_write", bin.FuncType{})), refused("wrong signature")},
		"a large memory":    {command(nil, func(m *bin.Module) { m.Memories[0].Min = 3000 }), fails("starts with 188 MiB", api.CodeMemoryLimit)},
		"a huge memory":     {command(nil, func(m *bin.Module) { m.Memories[0].Min = 65536 }), refused("starts with 4096 MiB")},
		"a huge table": {command(nil, func(m *bin.Module) {
			m.Tables = []bin.Table{{Type: bin.FuncRef, Limits: bin.Limits{Min: 100_000_000}}}
		}), refused("has 100000000 table entries")},
		"billions of locals": {command(nil, func(m *bin.Module) {
			m.Funcs[0].Locals = []bin.Locals{{Count: 1<<32 - 2, Type: bin.I64}}
		}), refused("has 4294967294 locals")},
		// Each call leaves 100,000 values, whose types a validator keeps.
		"a module that is fatal to compile": {command(slices.Repeat(bin.Code{}.Op(bin.Call, 1), 100_000), func(m *bin.Module) {
			many := m.TypeIndex(bin.FuncType{Results: strings.Repeat(bin.Types(bin.I32), 100_000)})
			m.Funcs = append(m.Funcs, bin.Func{Type: many, Body: bin.Code{}.Op(bin.Unreachable).Op(bin.End)})
		}), refused("compiling it takes more than")},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := load(t, c.binary)
			var failure *api.Error
			require.ErrorAs(t, err, &failure)
			c.want.Check(t, runtimes.Fail(failure))
		})
	}
}
