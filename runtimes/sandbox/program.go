package sandbox

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tetratelabs/wazero"
	wazeroapi "github.com/tetratelabs/wazero/api"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/rewrite"
	"github.com/petri-run/petri/runtimes/sandbox/memory"
	"github.com/petri-run/petri/runtimes/wasmbin"
)

// Program is a compiled module.
type Program struct {
	host     *Host
	dir      string
	runtime  wazero.Runtime
	cache    wazero.CompilationCache
	compiled wazero.CompiledModule
	config   wazero.ModuleConfig
	// globals names the mutable globals, which a snapshot saves beside the memory.
	globals   []string
	hasStart  bool
	codeBytes int64
	initial   *Snapshot
}

var errDamagedEntry = errors.New("damaged cache entry")

func (h *Host) load(ctx context.Context, dir string, imports Imports) (*Program, error) {
	markUsed(dir)
	result, err := readEntry(dir)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errDamagedEntry, err)
	}
	p := &Program{
		host: h, dir: dir, globals: result.Globals, hasStart: result.HasStart,
		// Its machine code, measured on the guests.
		codeBytes: 5*int64(result.ModuleBytes) + 64<<10,
		// wazero seeds a generator for each instance unless it is given one.
		config: wazero.NewModuleConfig().WithName("").WithStartFunctions().WithRandSource(strings.NewReader("")),
	}
	if p.runtime, p.cache, err = newRuntime(ctx, dir); err != nil {
		return nil, fmt.Errorf("open the cache: %w", err)
	}
	if p.compiled, err = p.runtime.CompileModule(ctx, result.Binary); err != nil {
		err = fmt.Errorf("%w: %w", errDamagedEntry, err)
	} else if machineCode(dir) != result.MachineCode {
		err = fmt.Errorf("%w: its machine code is missing, or for another CPU", errDamagedEntry)
	} else if err = p.link(ctx, imports); err == nil {
		err = p.writeInitialMemory(ctx, &result.Result)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func readEntry(dir string) (*cacheEntry, error) {
	file, err := os.Open(filepath.Join(dir, entryFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	entry := new(cacheEntry)
	return entry, gob.NewDecoder(bufio.NewReader(file)).Decode(entry)
}

// link gives the runtime the host functions that the module imports.
func (p *Program) link(ctx context.Context, imports Imports) error {
	builders := map[string]wazero.HostModuleBuilder{}
	for _, wanted := range p.compiled.ImportedFunctions() {
		module, name, _ := wanted.Import()
		offered, ok := imports[module][name]
		if module == rewrite.MeterModule {
			offered, ok = HostFunc{"II:I", refuel}, true
		}
		if !ok {
			return api.Errorf(api.CodeCompileError, "the module imports %.100q from %.100q, which Petri does not provide", name, module)
		}
		if got := signatureOf(wanted); got != offered.Signature {
			return api.Errorf(api.CodeCompileError, "the module imports %q from %q with the wrong signature", name, module)
		}
		if builders[module] == nil {
			builders[module] = p.runtime.NewHostModuleBuilder(module)
		}
		builders[module].NewFunctionBuilder().
			WithGoFunction(bind(offered), wanted.ParamTypes(), wanted.ResultTypes()).Export(name)
	}
	for module, builder := range builders {
		if _, err := builder.Instantiate(ctx); err != nil {
			return fmt.Errorf("link %s: %w", module, err)
		}
	}
	return nil
}

// hostCallFuel is the price of leaving compiled code and coming back.
const hostCallFuel = 256

func bind(f HostFunc) wazeroapi.GoFunc {
	return func(ctx context.Context, stack []uint64) {
		in := ctx.Value(instanceKey{}).(*Instance)
		in.Charge(hostCallFuel)
		f.Call(in, stack)
	}
}

var typeLetters = strings.NewReplacer(
	wasmbin.Types(wasmbin.I32), "i", wasmbin.Types(wasmbin.I64), "I", wasmbin.Types(wasmbin.F32), "f", wasmbin.Types(wasmbin.F64), "F")

func signatureOf(f wazeroapi.FunctionDefinition) string {
	return typeLetters.Replace(string(f.ParamTypes()) + ":" + string(f.ResultTypes()))
}

func (p *Program) writeInitialMemory(ctx context.Context, result *rewrite.Result) error {
	size := int(result.Pages) * wasmbin.PageSize
	if size > api.MaxMemoryBytes {
		return api.Errorf(api.CodeCompileError, "the module starts with %d MiB of memory; the limit is at most %d MiB", size>>20, api.MaxMemoryBytes>>20)
	}
	slot, err := p.host.pool.Get(new(memory.Image), size)
	if err != nil {
		return err
	}
	defer p.host.pool.Discard(slot)
	for _, segment := range result.Data {
		copy(slot.Bytes(size)[segment.Offset:], segment.Bytes)
	}
	image, err := slot.Capture(size, runtimes.Owner(ctx))
	if err != nil {
		return err
	}
	p.initial = &Snapshot{program: p, image: image}
	return nil
}

// Initial is the module as it is before any of its code has run, a start
// function included. It lasts as long as the program.
func (p *Program) Initial() *Snapshot { return p.initial }

// Signature describes an exported function as [HostFunc] does, or is empty.
func (p *Program) Signature(export string) string {
	if f, ok := p.compiled.ExportedFunctions()[export]; ok {
		return signatureOf(f)
	}
	return ""
}

// Size estimates the bytes that the program holds.
func (p *Program) Size() int64 { return p.codeBytes + p.initial.Size() }

// Close frees the program. Close its other snapshots first.
func (p *Program) Close() {
	if p.initial != nil {
		p.initial.Close()
	}
	ctx := context.Background()
	p.runtime.Close(ctx)
	p.cache.Close(ctx)
}
