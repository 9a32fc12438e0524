package rewrite

import (
	"fmt"

	bin "github.com/petri-run/petri/runtimes/wasmbin"
)

// Bounds on what every instantiation sets up, and on what a few bytes of a module
// can make the process that runs it hold.
const (
	maxImports      = 1_000
	maxGlobals      = 10_000
	maxSegments     = 10_000
	maxTableEntries = 1 << 20
	maxLocals       = 10_000_000
)

func checkSize(m *bin.Module) error {
	for _, imported := range m.Imports {
		if imported.Kind != bin.KindFunc {
			return fmt.Errorf("the module imports %q from %q, which is not a function", imported.Name, imported.Module)
		}
		if imported.Module == MeterModule {
			return fmt.Errorf("the module imports %q from %q, which does not exist", imported.Name, imported.Module)
		}
	}
	var slots, elements, locals int64
	for _, table := range m.Tables {
		slots += int64(table.Min)
	}
	for _, element := range m.Elements {
		elements += int64(len(element.Funcs))
	}
	for _, f := range m.Funcs {
		for _, group := range f.Locals {
			locals += int64(group.Count)
		}
	}
	for _, bound := range []struct {
		what         string
		count, limit int64
	}{
		{"imports", int64(len(m.Imports)), maxImports},
		{"globals", int64(len(m.Globals)), maxGlobals},
		{"tables", int64(len(m.Tables)), maxSegments},
		{"table entries", max(slots, elements), maxTableEntries},
		{"locals", locals, maxLocals},
	} {
		if bound.count > bound.limit {
			return fmt.Errorf("the module has %d %s; the limit is %d", bound.count, bound.what, bound.limit)
		}
	}
	return nil
}
