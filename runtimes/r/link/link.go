// Package link turns webR's main module and shared libraries, which Emscripten
// would link at run time in JavaScript, into one ordinary module: no imports but
// functions, no exception instructions, and a table that never changes.
//
// It is written for one release, which the caller has checked by its hash.
package link

import (
	"fmt"
	"maps"
	"slices"

	bin "github.com/petri-run/petri/runtimes/wasmbin"
)

// Library is a shared library. Its name has no directory and no ".so".
type Library struct {
	Name   string
	Binary []byte
}

// Main is R's main module.
type Main struct {
	object *object
	memory []byte
	// Files is what Emscripten embedded in it, by absolute path.
	Files map[string][]byte
}

// failure is how the linker gives up, from any depth.
type failure struct{ error }

func fail(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

func recoverFailure(err *error) {
	switch recovered := recover().(type) {
	case nil:
	case failure:
		*err = recovered.error
	default:
		panic(recovered)
	}
}

// ReadMain decodes the main module and takes the embedded files out of it.
func ReadMain(binary []byte) (m *Main, err error) {
	defer recoverFailure(&err)
	o, err := newObject("R", binary)
	if err != nil {
		return nil, err
	}
	m = &Main{object: o, memory: make([]byte, o.Memories[0].Min*bin.PageSize)}
	o.writeData(m.memory)
	m.Files = takeEmbeddedFiles(o, m.memory)
	return m, nil
}

const libraryAlignment = 64

func alignUp(address int32) int32 { return (address + libraryAlignment - 1) &^ (libraryAlignment - 1) }

type linker struct {
	main *object
	// objects has the main module and then the libraries.
	objects []*object
	memory  []byte
	// heapBase and dataEnd bound the libraries' data.
	heapBase, dataEnd int32
	variables         []*global
	table             []*function
	slots             map[*function]int32

	exportedFunctions map[string]*function
	exportedConstants map[string]int32
}

// Link uses up m, and returns the encoded module. A name that a library imports
// is looked for in the main module, in the library itself, and then in the
// libraries in their order.
func (m *Main) Link(libraries []Library) (binary []byte, err error) {
	defer recoverFailure(&err)
	l := &linker{
		main: m.object, objects: []*object{m.object}, memory: m.memory, slots: map[*function]int32{},
		exportedFunctions: map[string]*function{}, exportedConstants: map[string]int32{},
	}
	for _, library := range libraries {
		o, err := newObject(library.Name, library.Binary)
		if err != nil {
			return nil, err
		}
		l.objects = append(l.objects, o)
	}
	removeInterpreterSpills(l.main)
	l.layOut()
	for _, o := range l.objects {
		l.resolveFunctions(o)
		l.fillTable(o)
	}
	for _, o := range l.objects {
		l.relocate(o)
	}
	l.addInterface()
	return l.emit().Encode(), nil
}

// layOut puts each library's data above the main module's, and its slots after.
func (l *linker) layOut() {
	l.setGlobals(l.main)
	l.heapBase = l.mainAddress("__heap_base")
	l.dataEnd = alignUp(l.heapBase)
	l.table = make([]*function, l.main.Tables[0].Min)
	for _, o := range l.objects[1:] {
		memory, slots := o.needs()
		o.memoryBase, o.tableBase = l.dataEnd, int32(len(l.table))
		l.dataEnd = alignUp(l.dataEnd + memory)
		l.table = append(l.table, make([]*function, slots)...)
		l.setGlobals(o)
	}
}

func (l *linker) setGlobals(o *object) {
	imports := len(o.globals) - len(o.Globals)
	for i, g := range o.globals[:imports] {
		switch g.imported.Name {
		case "__memory_base":
			g.value = o.memoryBase
		case "__table_base":
			g.value = o.tableBase
		case "__stack_pointer":
			o.globals[i] = l.stackPointer()
		}
	}
	for i, g := range o.globals[imports:] {
		g.value = o.evaluate(o.Globals[i].Init)
		if o == l.main && o.Globals[i].Mutable {
			g.variable, g.index = true, uint32(len(l.variables))
			l.variables = append(l.variables, g)
		}
	}
}

func (l *linker) stackPointer() *global {
	return l.main.globals[l.main.exports["__stack_pointer"].Index]
}

func (l *linker) mainAddress(name string) int32 {
	address, ok := l.main.address(name)
	if !ok {
		fail("R has no variable %s", name)
	}
	return address
}

func (l *linker) mainFunction(name string) *function {
	f := l.main.definition(name)
	if f == nil {
		fail("R has no function %s", name)
	}
	return f
}

func (l *linker) searchOrder(o *object) []*object {
	return slices.Concat([]*object{l.main, o}, l.objects[1:])
}

func (l *linker) findFunction(o *object, name string) *function {
	for _, candidate := range l.searchOrder(o) {
		if f := candidate.definition(name); f != nil {
			return f
		}
	}
	return nil
}

// resolveFunctions replaces o's imports by their definitions, or by the main
// module's imports. A library's call to what nothing offers traps.
func (l *linker) resolveFunctions(o *object) {
	for i, f := range o.functions {
		if f.Func != nil {
			continue
		}
		target := l.findFunction(o, f.imported.Name)
		if target == nil {
			target = l.main.hostImport(f.imported.Name)
		}
		if target != nil && target.signature == f.signature {
			o.functions[i] = target
		} else {
			f.Func = &bin.Func{Body: bin.Code{}.Op(bin.Unreachable).Op(bin.End)}
		}
	}
}

func (o *object) hostImport(name string) *function {
	for _, f := range o.functions[:len(o.functions)-len(o.Funcs)] {
		if f.imported.Name == name {
			return f
		}
	}
	return nil
}

func (l *linker) fillTable(o *object) {
	for _, element := range o.Elements {
		for i, index := range element.Funcs {
			slot, f := o.evaluate(element.Offset)+int32(i), o.functions[index]
			if l.table[slot] = f; l.slots[f] == 0 {
				l.slots[f] = slot
			}
		}
	}
}

// slot is a function's address. C compares them, so it has only one.
func (l *linker) slot(f *function) int32 {
	if l.slots[f] == 0 {
		l.slots[f] = int32(len(l.table))
		l.table = append(l.table, f)
	}
	return l.slots[f]
}

// relocate fills o's global offset table and writes a library's data. Names that
// nothing defines, which are those of OpenGL and the like, stay null.
func (l *linker) relocate(o *object) {
	for _, g := range o.globals {
		switch g.imported.Module {
		case "GOT.mem":
			for _, candidate := range l.searchOrder(o) {
				if address, ok := candidate.address(g.imported.Name); ok {
					g.value = address
					break
				}
			}
		case "GOT.func":
			if f := l.findFunction(o, g.imported.Name); f != nil {
				g.value = l.slot(f)
			}
		}
	}
	if o == l.main {
		return
	}
	if o.Start != nil {
		o.evaluate(o.functions[*o.Start].Body)
	}
	o.writeData(l.memory)
}

// reachable lists the functions that the table or an export leads to.
func (l *linker) reachable() (imports, definitions []*function) {
	for _, f := range slices.Concat(l.table, slices.Collect(maps.Values(l.exportedFunctions))) {
		if f != nil {
			f.reach()
		}
	}
	var all []*function
	for _, o := range l.objects {
		all = append(all, o.functions...)
	}
	listed := map[*function]bool{}
	for _, f := range all {
		switch {
		case !f.reached || listed[f]:
		case f.Func == nil:
			imports = append(imports, f)
		default:
			definitions = append(definitions, f)
		}
		listed[f] = true
	}
	return imports, definitions
}

func (f *function) reach() {
	if f.reached {
		return
	}
	if f.reached = true; f.Func == nil {
		return
	}
	for r := bin.NewReader(f.Body); r.More(); {
		switch in := r.Instruction(); in.Op {
		case bin.Call:
			callee := f.owner.functions[in.Index]
			f.callees = append(f.callees, callee)
			callee.reach()
		case bin.CallIndirect:
			f.indirectCalls = append(f.indirectCalls, f.owner.Types[in.Index])
		case bin.Throw, bin.Rethrow:
			f.mayThrow = true
		}
	}
}
