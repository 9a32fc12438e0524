package rewrite_test

import (
	"encoding/binary"
	"math"
	"slices"

	bin "github.com/petri-run/petri/runtimes/wasmbin"
)

// generator turns any bytes into a valid module that uses what the rewriter
// changes: nested control flow, selects of every type, direct and indirect calls,
// early returns, several results and bulk memory.
type generator struct {
	choices []byte
	out     bin.Code
	// labels has what a branch to each open frame carries, or 0 for nothing.
	labels []bin.ValueType
	result bin.ValueType
}

// Every function has these as its parameters, and returns one of them and an i32.
var valueTypes = []bin.ValueType{bin.I32, bin.I64, bin.F32, bin.F64, bin.V128}

const (
	functionCount = 10
	tableSize     = 40
	// unusable marks the function's own label, which carries two values.
	unusable = 0xff
)

func (g *generator) choose(n int) int {
	if len(g.choices) == 0 {
		return 0
	}
	choice := int(g.choices[0])
	g.choices = g.choices[1:]
	return choice % n
}

func generate(choices []byte) *bin.Module {
	g := &generator{choices: choices}
	m := &bin.Module{
		Tables:   []bin.Table{{Type: bin.FuncRef, Limits: bin.Limits{Min: tableSize}}},
		Memories: []bin.Limits{{Min: 1, Max: 2, HasMax: true}},
		Globals:  []bin.Global{{Type: bin.I32, Mutable: true, Init: bin.Code{}.I32(7).Op(bin.End)}},
		Data:     []bin.Data{{Offset: bin.Code{}.I32(5).Op(bin.End), Bytes: []byte("some initial memory")}},
		Exports:  []bin.Export{{Name: "main"}},
	}
	for _, t := range valueTypes {
		m.Types = append(m.Types, bin.FuncType{Params: string(valueTypes), Results: bin.Types(t, bin.I32)})
	}
	slots := make([]uint32, tableSize-2)
	for i := range slots {
		slots[i] = uint32(i % functionCount)
	}
	slots[13] = bin.NullRef
	m.Elements = []bin.Element{{Offset: bin.Code{}.I32(0).Op(bin.End), Type: bin.FuncRef, Funcs: slots}}

	keepsTable := g.choose(4) == 1
	for i := range functionCount {
		g.out, g.labels, g.result = nil, []bin.ValueType{unusable}, valueTypes[i%len(valueTypes)]
		if keepsTable {
			g.out = g.out.I32(13).Op(bin.RefFunc, 3).Op(bin.TableSet, 0)
		}
		g.statements(4)
		g.results(4)
		m.Funcs = append(m.Funcs, bin.Func{Type: uint32(i % len(valueTypes)), Body: g.out.Op(bin.End)})
	}
	return m
}

func (g *generator) results(depth int) {
	g.value(g.result, depth)
	g.value(bin.I32, depth)
}

func (g *generator) nested(op bin.Opcode, blockType bin.BlockType, carries bin.ValueType, inside func()) {
	g.out, g.labels = g.out.Open(op, blockType), append(g.labels, carries)
	inside()
	g.out, g.labels = g.out.Op(bin.End), g.labels[:len(g.labels)-1]
}

// label picks an open frame that carries the type, counting from the innermost.
func (g *generator) label(carries bin.ValueType) (uint32, bool) {
	var fitting []uint32
	for i, label := range g.labels {
		if label == carries {
			fitting = append(fitting, uint32(len(g.labels)-1-i))
		}
	}
	if len(fitting) == 0 {
		return 0, false
	}
	return fitting[g.choose(len(fitting))], true
}

func (g *generator) masked(mask int32, depth int) {
	g.value(bin.I32, depth)
	g.out = g.out.I32(mask).Op(0x71) // i32.and
}

func (g *generator) statements(depth int) {
	for n := g.choose(4); n > 0 && depth > 0; n-- {
		g.statement(depth - 1)
	}
}

func (g *generator) statement(depth int) {
	switch g.choose(10) {
	case 0, 1:
		local := g.choose(len(valueTypes))
		g.value(valueTypes[local], depth)
		g.out = g.out.Op(bin.LocalSet, uint32(local))
	case 2:
		kind := g.choose(len(valueTypes))
		g.masked(0xff, depth)
		g.value(valueTypes[kind], depth)
		g.out = g.out.Op([]bin.Opcode{0x36, 0x37, 0x38, 0x39, 0xfd0b}[kind], 0, 0) // the stores
	case 3:
		g.nested(bin.Block, bin.Void, 0, func() { g.statements(depth + 1) })
	case 4:
		g.nested(bin.Loop, bin.Void, unusable, func() {
			g.statements(depth)
			g.out = g.out.Op(bin.GlobalGet, 0).I32(1).Op(bin.I32Add).Op(bin.GlobalSet, 0).
				Op(bin.GlobalGet, 0).I32(3).Op(0x71).Op(bin.BrIf, 0)
		})
	case 5:
		if label, ok := g.label(0); ok {
			g.masked(1, depth)
			g.out = g.out.Op(bin.BrIf, label)
		}
	case 6:
		g.nested(bin.Block, bin.Void, 0, func() {
			g.masked(7, depth)
			count := uint32(g.choose(8))
			g.out = g.out.Op(bin.BrTable, count)
			for range count + 1 {
				label, _ := g.label(0)
				g.out = g.out.Uint(label)
			}
			g.statements(depth) // never reached
		})
	case 7:
		g.masked(1, depth)
		g.nested(bin.If, bin.Void, 0, func() {
			g.results(depth)
			if g.choose(2) == 0 {
				g.out = g.out.Op(bin.Return)
			} else {
				g.out = g.out.Op(bin.Br, uint32(len(g.labels)-1))
			}
		})
	case 8:
		for range 3 {
			g.masked(0x7f, depth)
		}
		if g.choose(2) == 0 {
			g.out = g.out.Op(bin.MemoryFill, 0)
		} else {
			g.out = g.out.Op(bin.MemoryCopy, 0, 0)
		}
	case 9:
		g.masked(1, depth)
		g.out = g.out.Op(bin.MemoryGrow, 0).Op(bin.GlobalSet, 0)
	}
}

func (g *generator) value(t bin.ValueType, depth int) {
	kind := slices.Index(valueTypes, t)
	choice := g.choose(12)
	if depth <= 0 {
		choice %= 2
	}
	switch choice {
	case 0:
		g.out = g.out.Op(bin.LocalGet, uint32(kind))
	case 1:
		g.constant(t, g.choose(256))
	case 2, 3: // only exact arithmetic, since the bits of a NaN may differ between engines
		g.value(t, depth-1)
		g.value(t, depth-1)
		g.out = g.out.Op([]bin.Opcode{bin.I32Add, bin.I64Sub, 0x98, 0xa6, 0xfd51}[kind]).Op(bin.LocalTee, uint32(kind))
	case 4, 5, 6:
		g.value(t, depth-1)
		g.value(t, depth-1)
		g.masked(1, depth-1)
		if choice == 6 {
			g.out = g.out.Op(bin.SelectTyped, 1).Raw(t)
		} else {
			g.out = g.out.Op(bin.Select)
		}
	case 7:
		g.masked(0xff, depth-1)
		g.out = g.out.Op([]bin.Opcode{0x28, 0x29, 0x2a, 0x2b, 0xfd00}[kind], 0, 0) // the loads
	case 8:
		g.masked(1, depth-1)
		g.nested(bin.If, bin.Yields(t), t, func() {
			g.value(t, depth-1)
			g.out = g.out.Op(bin.Else)
			g.statements(depth - 1)
			g.value(t, depth-1)
		})
	case 9:
		g.nested(bin.Block, bin.Yields(t), t, func() {
			g.value(t, depth-1)
			g.masked(1, depth-1)
			label, _ := g.label(t)
			g.out = g.out.Op(bin.BrIf, label).Op(bin.Drop)
			g.value(t, depth-1)
		})
	default:
		g.call(kind, depth-1)
	}
}

// call recurses only while a counter in memory lasts.
func (g *generator) call(kind, depth int) {
	const counter, maxCalls = 1024, 60
	g.out = g.out.I32(counter).I32(counter).Op(bin.I32Load, 0, 0).I32(1).Op(bin.I32Add).Op(bin.I32Store, 0, 0).
		I32(counter).Op(bin.I32Load, 0, 0).I32(maxCalls).Op(bin.I32LtU)
	g.nested(bin.If, bin.Yields(valueTypes[kind]), valueTypes[kind], func() {
		for _, t := range valueTypes {
			g.value(t, min(depth, 1))
		}
		switch choice := g.choose(32); {
		case choice == 31: // any slot, most of which trap
			g.out = g.out.I32(int32(g.choose(tableSize+4))-2).Op(bin.CallIndirect, uint32(kind), 0)
		case choice%2 == 0:
			g.out = g.out.I32(int32(kind+len(valueTypes)*g.choose(7))).Op(bin.CallIndirect, uint32(kind), 0)
		default:
			g.out = g.out.Op(bin.Call, uint32(kind+len(valueTypes)*g.choose(2)))
		}
		g.out = g.out.Op(bin.Drop).Op(bin.Else).Op(bin.LocalGet, uint32(kind))
	})
}

func (g *generator) constant(t bin.ValueType, n int) {
	le := binary.LittleEndian
	switch t {
	case bin.I32:
		g.out = g.out.I32(int32(n))
	case bin.I64:
		g.out = g.out.I64(int64(n) << 30)
	case bin.F32:
		g.out = le.AppendUint32(g.out.Op(bin.F32Const), math.Float32bits(float32(n)-99.5))
	case bin.F64:
		g.out = le.AppendUint64(g.out.Op(bin.F64Const), math.Float64bits(float64(n)-99.5))
	default:
		g.out = le.AppendUint64(le.AppendUint64(g.out.Op(bin.V128Const), uint64(n)), uint64(n)<<9)
	}
}
