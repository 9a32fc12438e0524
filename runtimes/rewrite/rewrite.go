// Package rewrite prepares a WebAssembly module for the sandbox. The rewritten
// module computes what the original does, and besides:
//
//   - burns fuel and counts call depth, and calls the host when either runs out;
//   - has no data segments to write over a snapshot at instantiation;
//   - has no table to fill at instantiation, unless it changes its tables;
//   - avoids a select that wazero 1.12 miscompiles, and branches that it compiles slowly.
package rewrite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tetratelabs/wazero"

	"github.com/petri-run/petri/runtimes"
	bin "github.com/petri-run/petri/runtimes/wasmbin"
)

// What the host sees of a rewritten module.
const (
	// MeterModule.RefuelImport is func(fuel, stack int64) (fuel int64). It is
	// called once either is negative, and must not return if stack is.
	MeterModule  = "petri.meter"
	RefuelImport = "refuel"
	// FuelExport is the global that counts down from [runtimes.FuelSlice].
	FuelExport = reservedPrefix + "fuel"
	// StartExport is the original start function, which no longer runs by itself.
	StartExport = reservedPrefix + "start"

	reservedPrefix = "petri."
)

// Options adjust the rewrite to what is known of a module.
type Options struct {
	// Trusted says that the module is a compiler's ordinary output, whose stack
	// frames can be estimated tightly.
	Trusted bool
}

// Result is a rewritten module, and the state that was taken out of it.
type Result struct {
	Binary []byte
	// Pages is the size of the memory at the start.
	Pages uint32
	// Data is what the memory holds at the start, to be written in order.
	Data []Segment
	// Globals are the exported names of the original's mutable numeric globals.
	Globals  []string
	HasStart bool
}

// Segment is a run of initial memory.
type Segment struct {
	Offset uint32
	Bytes  []byte
}

// Module rewrites binary. Its time and memory are not bounded for a hostile
// module, so call it in a process that may die.
func Module(ctx context.Context, binary []byte, options Options) (*Result, error) {
	m, err := bin.Decode(binary)
	if err != nil {
		return nil, err
	}
	if err := checkSize(m); err != nil {
		return nil, err
	}
	// An index that is out of range now could name the fuel counter afterwards.
	if !options.Trusted {
		if err := validate(ctx, binary); err != nil {
			return nil, err
		}
	}
	uses, err := survey(m)
	if err != nil {
		return nil, err
	}
	result := &Result{HasStart: m.Start != nil}
	if err := stripData(m, uses, result); err != nil {
		return nil, err
	}
	exportState(m, result)

	r := newRewriter(m, options)
	if !uses.tables {
		if r.dispatch, err = newDispatch(m); err != nil {
			return nil, err
		}
	}
	for i := range m.Funcs {
		r.function(&m.Funcs[i])
	}
	r.finish()
	if len(m.Data) > maxSegments || len(m.Elements) > maxSegments {
		return nil, fmt.Errorf("the module keeps more than %d data or element segments", maxSegments)
	}
	result.Binary = m.Encode()
	return result, nil
}

func validate(ctx context.Context, binary []byte) error {
	runtime := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter().WithDebugInfoEnabled(false))
	defer runtime.Close(ctx)
	_, err := runtime.CompileModule(ctx, binary)
	return err
}

// usage says which parts of a module its code reaches at run time.
type usage struct{ data, tables bool }

func survey(m *bin.Module) (usage, error) {
	var uses usage
	for i, f := range m.Funcs {
		r := bin.NewReader(f.Body)
		for r.More() {
			switch r.Instruction().Op {
			case bin.MemoryInit, bin.DataDrop:
				uses.data = true
			case bin.TableGet, bin.TableSet, bin.RefFunc, bin.TableInit, bin.ElemDrop, bin.TableCopy, bin.TableGrow, bin.TableSize, bin.TableFill:
				uses.tables = true
			case bin.Try, bin.Throw:
				return uses, errors.New("exception handling is not supported")
			}
		}
		if r.Err() != nil {
			return uses, fmt.Errorf("function %d: %w", i, r.Err())
		}
	}
	return uses, nil
}

func stripData(m *bin.Module, uses usage, result *Result) error {
	if len(m.Memories) == 0 {
		m.Memories = []bin.Limits{{HasMax: true}}
	}
	result.Pages = m.Memories[0].Min
	for i, data := range m.Data {
		if data.Mode != bin.Active {
			continue
		}
		offset, ok := data.Offset.Offset()
		if !ok || int64(offset)+int64(len(data.Bytes)) > int64(result.Pages)*bin.PageSize {
			return fmt.Errorf("data segment %d does not lie within the memory", i)
		}
		result.Data = append(result.Data, Segment{offset, data.Bytes})
		m.Data[i] = bin.Data{Mode: bin.Passive} // as empty as an applied segment is
	}
	if !uses.data {
		m.Data = nil
	}
	return nil
}

// exportState exports what the host must save, restore or call, and drops the
// exports that it never uses.
func exportState(m *bin.Module, result *Result) {
	m.Exports = slices.DeleteFunc(m.Exports, func(export bin.Export) bool {
		return export.Kind == bin.KindTable || export.Kind == bin.KindMemory || strings.HasPrefix(export.Name, reservedPrefix)
	})
	for i, global := range m.Globals {
		if global.Mutable && global.Type >= bin.F64 {
			name := reservedPrefix + "global" + strconv.Itoa(i)
			m.Exports = append(m.Exports, bin.Export{Name: name, Kind: bin.KindGlobal, Index: uint32(i)})
			result.Globals = append(result.Globals, name)
		}
	}
	if m.Start != nil {
		m.Exports = append(m.Exports, bin.Export{Name: StartExport, Kind: bin.KindFunc, Index: *m.Start})
		m.Start = nil
	}
}

// rewriter holds what the rewriting of every function shares.
type rewriter struct {
	module    *bin.Module
	options   Options
	funcTypes []bin.FuncType
	imports   uint32
	// dispatch is nil if the module keeps its tables.
	dispatch *dispatch
	// The indices, in the new module, of what is added to it.
	fuel, stack, refuel uint32
}

func newRewriter(m *bin.Module, options Options) *rewriter {
	r := &rewriter{module: m, options: options, funcTypes: m.FuncTypes(), imports: uint32(len(m.Imports))}
	r.fuel = uint32(len(m.Globals))
	r.stack = r.fuel + 1
	r.refuel = uint32(len(r.funcTypes)) + 1
	return r
}

// moved is a function's new index, behind the added import.
func (r *rewriter) moved(index uint32) uint32 {
	if index >= r.imports && index != bin.NullRef {
		return index + 1
	}
	return index
}

func (r *rewriter) finish() {
	m := r.module
	r.moveReferences()

	refuelType := m.TypeIndex(bin.FuncType{Params: bin.Types(bin.I64, bin.I64), Results: bin.Types(bin.I64)})
	m.Imports = append(m.Imports, bin.Import{Module: MeterModule, Name: RefuelImport, Type: refuelType})
	for _, initial := range []int64{runtimes.FuelSlice, stackBudget} {
		m.Globals = append(m.Globals, bin.Global{Type: bin.I64, Mutable: true, Init: bin.Code{}.I64(initial).Op(bin.End)})
	}
	m.Exports = append(m.Exports, bin.Export{Name: FuelExport, Kind: bin.KindGlobal, Index: r.fuel})
	m.Funcs = append(m.Funcs, bin.Func{
		Type: m.TypeIndex(bin.FuncType{}),
		Body: bin.Code{}.Op(bin.GlobalGet, r.fuel).Op(bin.GlobalGet, r.stack).
			Op(bin.Call, r.imports).Op(bin.GlobalSet, r.fuel).Op(bin.End),
	})

	if r.dispatch != nil {
		m.Funcs = append(m.Funcs, r.dispatch.functions(r)...)
		m.Tables, m.Elements = nil, nil
	}
	for i := range m.Tables {
		table := &m.Tables[i]
		if ceiling := max(table.Min, maxTableEntries/uint32(len(m.Tables))); !table.HasMax || table.Max > ceiling {
			table.Max, table.HasMax = ceiling, true
		}
	}
}

func (r *rewriter) moveReferences() {
	m := r.module
	for i, export := range m.Exports {
		if export.Kind == bin.KindFunc {
			m.Exports[i].Index = r.moved(export.Index)
		}
	}
	for _, element := range m.Elements {
		for i, index := range element.Funcs {
			element.Funcs[i] = r.moved(index)
		}
	}
	for i, global := range m.Globals {
		if in := bin.NewReader(global.Init).Instruction(); in.Op == bin.RefFunc {
			m.Globals[i].Init = bin.Code{}.Op(bin.RefFunc, r.moved(in.Index)).Op(bin.End)
		}
	}
}
