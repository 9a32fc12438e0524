//go:build linux

package limits

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/petri-run/petri/api"
	bin "github.com/petri-run/petri/runtimes/wasmbin"
)

// module is a command that prints 7, after the changes.
func module(changes ...func(*bin.Module)) script {
	const stdout, vector, written = 1, 0, 12
	m := &bin.Module{Memories: []bin.Limits{{Min: 1}}}
	start := m.TypeIndex(bin.FuncType{})
	write := m.TypeIndex(bin.FuncType{Params: bin.Types(bin.I32, bin.I32, bin.I32, bin.I32), Results: bin.Types(bin.I32)})
	m.Imports = []bin.Import{{Module: "wasi_snapshot_preview1", Name: "fd_write", Type: write}}
	m.Data = []bin.Data{{Offset: constant(vector), Bytes: []byte("\x08\x00\x00\x00\x01\x00\x00\x007")}}
	m.Funcs = []bin.Func{{Type: start}}
	for _, change := range changes {
		change(m)
	}
	m.Funcs[0].Body = m.Funcs[0].Body.I32(stdout).I32(vector).I32(1).I32(written).Op(bin.Call, 0).Op(bin.Drop).Op(bin.End)
	m.Exports = []bin.Export{{Name: "_start", Index: uint32(len(m.Imports))}, {Name: "memory", Kind: bin.KindMemory}}
	return script{language: api.Wasm, source: string(m.Encode())}
}

func constant(value int32) bin.Code { return bin.Code{}.I32(value).Op(bin.End) }

func countTo(steps int32) func(*bin.Module) {
	return func(m *bin.Module) {
		m.Funcs[0].Locals = []bin.Locals{{Count: 1, Type: bin.I32}}
		m.Funcs[0].Body = bin.Code{}.Open(bin.Loop, bin.Void).
			Op(bin.LocalGet, 0).I32(1).Op(bin.I32Add).Op(bin.LocalTee, 0).I32(steps).Op(bin.I32Ne).Op(bin.BrIf, 0).Op(bin.End)
	}
}

func growTo(pages int32) func(*bin.Module) {
	return func(m *bin.Module) { m.Funcs[0].Body = bin.Code{}.I32(pages-1).Op(bin.MemoryGrow, 0).Op(bin.Drop) }
}

func TestWhatAModuleMayDeclare(t *testing.T) {
	c := sharedServer(t).newTenant(t)
	for _, limit := range []struct {
		name    string
		most    int
		declare func(m *bin.Module, count int)
	}{
		{"imports", 1_000, func(m *bin.Module, count int) { m.Imports = slices.Repeat(m.Imports, count) }},
		{"globals", 10_000, func(m *bin.Module, count int) {
			m.Globals = slices.Repeat([]bin.Global{{Type: bin.I32, Mutable: true, Init: constant(0)}}, count)
		}},
		{"tables", 10_000, func(m *bin.Module, count int) { m.Tables = slices.Repeat([]bin.Table{{Type: bin.FuncRef}}, count) }},
		{"table entries", 1 << 20, func(m *bin.Module, count int) {
			m.Tables = []bin.Table{{Type: bin.FuncRef, Limits: bin.Limits{Min: uint32(count)}}}
		}},
		{"locals", 10_000_000, func(m *bin.Module, count int) {
			for ; count > 0; count -= 10_000 {
				m.Funcs = append(m.Funcs, bin.Func{Locals: []bin.Locals{{Count: uint32(min(count, 10_000)), Type: bin.I32}}, Body: bin.Code{}.Op(bin.End)})
			}
		}},
	} {
		with := func(count int) script { return module(func(m *bin.Module) { limit.declare(m, count) }) }
		t.Run(limit.name, func(t *testing.T) {
			if limit.name == "locals" {
				onlyIfHeavy(t)
			}
			c.runRows(t, bothWays, job{script: with(limit.most)}, row{"at", "0", gives("7")})
			c.cannotLoad(t, with(limit.most+1), fmt.Sprintf("has %d %s; the limit is %d", limit.most+1, limit.name, limit.most))
		})
	}
}

func TestAModulesMemory(t *testing.T) {
	c := sharedServer(t).newTenant(t)
	for limit, message := range map[int64]string{128 * MiB: "128 MiB", GiB: "1.0 GiB"} {
		pages, limits := int32(limit/bin.PageSize), api.Limits{MemoryBytes: limit}
		startingWith := func(pages int32) script {
			return module(func(m *bin.Module) { m.Memories[0].Min = uint32(pages) }).within(limits)
		}
		c.runRows(t, bothWays, job{script: module(growTo(pages)).within(limits)}, row{"grown to it", "0", gives("7")})
		c.runRows(t, bothWays, job{script: module(growTo(pages + 1)).within(limits)}, row{"grown past it", "0", fails(api.CodeMemoryLimit, message)})
		c.runRows(t, bothWays, job{script: startingWith(pages)}, row{"at it from the start", "0", gives("7")})
		c.cannotLoad(t, startingWith(pages+1), "of memory; the limit is")
	}
}

func TestAModulesSize(t *testing.T) {
	onlyIfHeavy(t)
	c := sharedServer(t).newTenant(t)
	holding := func(size int) script {
		return module(func(m *bin.Module) {
			m.Memories[0].Min = 33 * MiB / bin.PageSize
			m.Data = append(m.Data, bin.Data{Offset: constant(16), Bytes: []byte(strings.Repeat("a", size))})
		})
	}
	room := 32*MiB - (len(holding(31*MiB).source) - 31*MiB)
	c.runRows(t, bothWays, job{script: holding(room)}, row{"at", "0", gives("7")})
	past := holding(room + 1)
	c.rejects(t, http.StatusRequestEntityTooLarge, "the script is 33554433 bytes; the limit is 33554432", past.push("s"))
	c.refuses(t, "larger than the limit of 32 MiB", "run", past.arguments(t)[0])
}
