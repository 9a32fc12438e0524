package link

import (
	"fmt"

	bin "github.com/petri-run/petri/runtimes/wasmbin"
)

// object is the main module or a shared library, with its index spaces.
type object struct {
	*bin.Module
	name      string
	functions []*function
	globals   []*global
	// tags names the exception tags. All objects share the main module's.
	tags    []string
	exports map[string]bin.Export
	// memoryBase and tableBase are where a library's data and slots were put.
	memoryBase, tableBase int32
}

// function is a definition, or an import that only the host can satisfy.
type function struct {
	owner     *object
	signature bin.FuncType
	// Func is nil for an import.
	*bin.Func
	imported bin.Import

	// The rest is set for the functions that are reachable.
	reached       bool
	callees       []*function
	indirectCalls []bin.FuncType
	mayThrow      bool
	index         uint32
}

// global is a constant once linked, unless it is one of the main module's variables.
type global struct {
	imported bin.Import
	value    int32
	variable bool
	index    uint32
}

func newObject(name string, binary []byte) (*object, error) {
	module, err := bin.Decode(binary)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	o := &object{Module: module, name: name, exports: map[string]bin.Export{}}
	for _, imported := range o.Imports {
		switch imported.Kind {
		case bin.KindFunc:
			o.functions = append(o.functions, &function{owner: o, signature: o.Types[imported.Type], imported: imported})
		case bin.KindGlobal:
			o.globals = append(o.globals, &global{imported: imported})
		case bin.KindTag:
			o.tags = append(o.tags, imported.Name)
		}
	}
	for i := range o.Funcs {
		o.functions = append(o.functions, &function{owner: o, signature: o.Types[o.Funcs[i].Type], Func: &o.Funcs[i]})
	}
	for range o.Globals {
		o.globals = append(o.globals, new(global))
	}
	o.tags = append(o.tags, make([]string, len(o.Tags))...)
	for _, export := range o.Exports {
		if o.exports[export.Name] = export; export.Kind == bin.KindTag {
			o.tags[export.Index] = export.Name
		}
	}
	return o, nil
}

// definition is the function that o defines and exports as name, or nil.
func (o *object) definition(name string) *function {
	if export, ok := o.exports[name]; ok && export.Kind == bin.KindFunc && o.functions[export.Index].Func != nil {
		return o.functions[export.Index]
	}
	return nil
}

// address is where the data symbol that o exports as name lies.
func (o *object) address(name string) (int32, bool) {
	export, ok := o.exports[name]
	if !ok || export.Kind != bin.KindGlobal {
		return 0, false
	}
	return o.memoryBase + o.globals[export.Index].value, true
}

// needs reads how much memory and how many table slots a library asks for.
func (o *object) needs() (memory, slots int32) {
	r := bin.NewReader(o.Custom["dylink.0"])
	r.Byte() // the first subsection is the one about memory
	r.Uint()
	memory = int32(r.Uint())
	r.Uint() // the alignment, which libraryAlignment covers
	return memory, int32(r.Uint())
}

// evaluate runs a constant expression, or a library's start function, which
// only relocates globals and clears memory that is still zero.
func (o *object) evaluate(code bin.Code) int32 {
	stack := []int32{0}
	for r := bin.NewReader(code); r.More(); {
		top := len(stack) - 1
		switch in := r.Instruction(); in.Op {
		case bin.I32Const:
			stack = append(stack, int32(in.Value))
		case bin.GlobalGet:
			stack = append(stack, o.globals[in.Index].value)
		case bin.GlobalSet:
			o.globals[in.Index].value, stack = stack[top], stack[:top]
		case bin.I32Add:
			stack = append(stack[:top-1], stack[top-1]+stack[top])
		case bin.MemoryFill:
			stack = stack[:top-2]
		case bin.Call:
			o.evaluate(o.functions[in.Index].Body)
		case bin.End:
		default:
			fail("%s: instruction %#x cannot be evaluated while linking", o.name, in.Op)
		}
	}
	return stack[len(stack)-1]
}

func instructions(code bin.Code) []bin.Instruction {
	var all []bin.Instruction
	for r := bin.NewReader(code); r.More(); {
		all = append(all, r.Instruction())
	}
	return all
}
