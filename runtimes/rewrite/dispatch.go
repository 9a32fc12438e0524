package rewrite

import (
	"fmt"
	"slices"

	bin "github.com/petri-run/petri/runtimes/wasmbin"
)

// dispatch replaces tables that never change by functions that switch on the
// index and call directly. wazero spends 80 ns on each element of a table at
// every instantiation, which is most of the cost of a small item.
type dispatch struct {
	targets map[callee][]target
	// callees has one entry for each dispatcher that some call needs.
	callees []callee
	numbers map[callee]uint32
}

// callee is what a call_indirect names.
type callee struct {
	table     uint32
	signature bin.FuncType
}

// target is a function, by its original index, and its place in a table.
type target struct{ slot, function uint32 }

func newDispatch(m *bin.Module) (*dispatch, error) {
	tables := make([][]uint32, len(m.Tables))
	for i, table := range m.Tables {
		tables[i] = slices.Repeat([]uint32{bin.NullRef}, int(table.Min))
	}
	for i, element := range m.Elements {
		if element.Mode != bin.Active {
			continue
		}
		offset, ok := element.Offset.Offset()
		if !ok || int64(offset)+int64(len(element.Funcs)) > int64(len(tables[element.Table])) {
			return nil, fmt.Errorf("element segment %d does not lie within its table", i)
		}
		copy(tables[element.Table][offset:], element.Funcs)
	}

	d := &dispatch{targets: map[callee][]target{}, numbers: map[callee]uint32{}}
	signatures := m.FuncTypes()
	for i, table := range tables {
		for slot, function := range table {
			if function != bin.NullRef {
				key := callee{uint32(i), signatures[function]}
				d.targets[key] = append(d.targets[key], target{uint32(slot), function})
			}
		}
	}
	return d, nil
}

// number is the position, among the dispatchers, of the one for a call.
func (d *dispatch) number(table uint32, signature bin.FuncType) uint32 {
	key := callee{table, signature}
	number, ok := d.numbers[key]
	if !ok {
		number = uint32(len(d.callees))
		d.numbers[key] = number
		d.callees = append(d.callees, key)
	}
	return number
}

// functions builds the dispatchers. Each takes its callee's arguments and then the slot.
func (d *dispatch) functions(r *rewriter) []bin.Func {
	var funcs []bin.Func
	for _, key := range d.callees {
		signature := bin.FuncType{Params: key.signature.Params + bin.Types(bin.I32), Results: key.signature.Results}
		s := switcher{rewriter: r, out: bin.Code{}.Open(bin.Block, bin.Void), slot: uint32(len(key.signature.Params))}
		s.choose(d.targets[key])
		funcs = append(funcs, bin.Func{Type: r.module.TypeIndex(signature), Body: s.out.Op(bin.End).Op(bin.Unreachable).Op(bin.End)})
	}
	return funcs
}

type switcher struct {
	*rewriter
	out bin.Code
	// slot is the parameter that holds the table index.
	slot uint32
	// depth is the label of the block after which the function traps.
	depth uint32
}

// choose writes code that calls the target in the slot and returns, or traps.
// It bisects for the reason that translateSwitch does.
func (s *switcher) choose(targets []target) {
	switch len(targets) {
	case 0:
		s.out = s.out.Op(bin.Unreachable)
	case 1:
		s.out = s.out.Op(bin.LocalGet, s.slot).I32(int32(targets[0].slot)).Op(bin.I32Ne).Op(bin.BrIf, s.depth)
		for param := range s.slot {
			s.out = s.out.Op(bin.LocalGet, param)
		}
		s.out = s.out.Op(bin.Call, s.moved(targets[0].function)).Op(bin.Return)
	default:
		half := len(targets) / 2
		s.out = s.out.Op(bin.LocalGet, s.slot).I32(int32(targets[half].slot)).Op(bin.I32LtU).Open(bin.If, bin.Void)
		s.depth++
		s.choose(targets[:half])
		s.depth--
		s.out = s.out.Op(bin.End)
		s.choose(targets[half:])
	}
}
