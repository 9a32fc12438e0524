package link

import (
	"slices"

	bin "github.com/petri-run/petri/runtimes/wasmbin"
)

// What the linked module exports, besides [Functions], the addresses of
// [Variables], and the table slot of each library's R_init_NAME under that name.
const (
	// StartExport is the function that sets up the stack and runs the constructors.
	StartExport = "start"
	// StackTopExport is the constant address from which the C stack grows down.
	StackTopExport = "stack_top"
	// UnwindingExport is the global that is not zero after a call that a longjmp left.
	UnwindingExport = "unwinding"
	// RoutineExport is the table slot of a routine for R's .Call, which takes two
	// values and returns the host's reply to them as a raw vector.
	RoutineExport = "host_routine"
)

// What it imports from HostModule, besides Emscripten's calls.
const (
	HostModule = "petri.r"
	// RequestImport is func(name, arguments SEXP) (size of the reply).
	RequestImport = "request"
	// ReplyImport is func(address), and copies the reply there.
	ReplyImport = "reply"
	// SeedImport is func() (seed), for a generator that was given none.
	SeedImport = "seed"
)

// StackBytes is the size of the C stack. webR's own is 1 MiB, which R's
// recursion limit outruns.
const StackBytes = 16 << 20

// Functions and Variables are the parts of R's C interface that stay exported.
var (
	Functions = []string{
		"malloc", "sbrk", "Rf_initialize_R", "setup_Rmainloop", "Rf_install", "Rf_defineVar", "Rf_mkString", "R_PreserveObject",
		"R_MakeExternalPtrFn", "R_ParseString", "R_tryEval", "R_tryEvalSilent", "R_curErrorBuf", "Rf_allocList", "Rf_allocVector", "Rf_length", "DATAPTR_RO",
	}
	Variables = []string{"R_BaseEnv", "R_GlobalEnv", "R_NilValue", "R_NaString", "R_CStackStart", "R_CStackLimit", "R_CStackDir", "R_Interactive"}
)

const (
	relocationsExport  = "__wasm_apply_data_relocs"
	constructorsExport = "__wasm_call_ctors"
)

func (l *linker) addInterface() {
	for _, name := range Functions {
		l.exportedFunctions[name] = l.mainFunction(name)
	}
	for _, name := range Variables {
		l.exportedConstants[name] = l.mainAddress(name)
	}
	for _, o := range l.objects {
		if f := o.definition("R_init_" + o.name); f != nil {
			l.exportedConstants["R_init_"+o.name] = l.slot(f)
		}
	}
	l.exportedConstants[StackTopExport] = l.stackTop()
	l.exportedFunctions[StartExport] = l.startFunction()
	l.exportedConstants[RoutineExport] = l.slot(l.hostRoutine())
	l.replaceSeed()
}

func (l *linker) stackTop() int32 { return l.dataEnd + StackBytes }

// refer is the index by which code that belongs to the main module can call f.
func (l *linker) refer(f *function) uint32 {
	l.main.functions = append(l.main.functions, f)
	return uint32(len(l.main.functions) - 1)
}

func (l *linker) define(signature bin.FuncType, body bin.Code) *function {
	f := &function{owner: l.main, signature: signature, Func: &bin.Func{Body: body.Op(bin.End)}}
	l.refer(f)
	return f
}

func (l *linker) importFromHost(name string, signature bin.FuncType) uint32 {
	return l.refer(&function{signature: signature, imported: bin.Import{Module: HostModule, Name: name}})
}

func (l *linker) startFunction() *function {
	// The first sbrk keeps malloc off the libraries' data and the stack.
	body := bin.Code{}.I32(l.stackTop()-l.heapBase).Op(bin.Call, l.refer(l.mainFunction("sbrk"))).Op(bin.Drop).
		I32(l.stackTop()).Op(bin.GlobalSet, l.main.exports["__stack_pointer"].Index)
	for _, name := range []string{relocationsExport, constructorsExport} {
		for _, o := range l.objects {
			if f := o.definition(name); f != nil {
				body = body.Op(bin.Call, l.refer(f))
			}
		}
	}
	return l.define(bin.FuncType{}, body)
}

var (
	word      = bin.Types(bin.I32)
	twoToWord = bin.FuncType{Params: word + word, Results: word}
)

// hostRoutine allocates the reply itself, so that the host need not call back.
func (l *linker) hostRoutine() *function {
	const rawVector, name, arguments = 24, 0, 1
	const reply = name // the parameter is free by then
	return l.define(twoToWord, bin.Code{}.I32(rawVector).
		Op(bin.LocalGet, name).Op(bin.LocalGet, arguments).Op(bin.Call, l.importFromHost(RequestImport, twoToWord)).
		Op(bin.Call, l.refer(l.mainFunction("Rf_allocVector"))).Op(bin.LocalTee, reply).
		Op(bin.Call, l.refer(l.mainFunction("RAW"))).Op(bin.Call, l.importFromHost(ReplyImport, bin.FuncType{Params: word})).
		Op(bin.LocalGet, reply))
}

// replaceSeed replaces R's TimeToSeed, which would give all items one seed. It is
// not exported, and is known by mixing the clock with Emscripten's process id.
func (l *linker) replaceSeed() {
	const processID = 42
	clock, signature := l.mainFunction("clock_gettime"), bin.FuncType{Results: word}
	found := slices.DeleteFunc(slices.Clone(l.main.functions), func(f *function) bool {
		return f.Func == nil || f.signature != signature ||
			!f.has(func(in bin.Instruction) bool { return in.Op == bin.Call && f.owner.functions[in.Index] == clock }) ||
			!f.has(func(in bin.Instruction) bool { return in.Op == bin.I32Const && in.Value == processID<<16 })
	})
	if len(found) != 1 {
		fail("%d functions look like TimeToSeed", len(found))
	}
	found[0].Body = bin.Code{}.Op(bin.Call, l.importFromHost(SeedImport, signature)).Op(bin.End)
}

func (f *function) has(wanted func(bin.Instruction) bool) bool {
	return slices.ContainsFunc(instructions(f.Body), wanted)
}
