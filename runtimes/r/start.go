package r

import (
	"context"
	"embed"
	"encoding/json"
	"io/fs"
	"strings"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/helpers"
	"github.com/petri-run/petri/runtimes/r/emscripten"
	"github.com/petri-run/petri/runtimes/r/link"
	"github.com/petri-run/petri/runtimes/r/pack"
	"github.com/petri-run/petri/runtimes/sandbox"
)

// startUpSource is the guest code, and the Go that shapes a started R. With the
// pack and the helpers, it is the key of the stored snapshot.
//
//go:embed guest/*.R start.go layout.go
var startUpSource embed.FS

// interpreter is R, started and ready for a script.
type interpreter struct {
	snapshot *sandbox.Snapshot
	files    *emscripten.Files
}

var (
	// R collects garbage only once this much is in use. Less makes more items pay
	// for a collection, and more wastes their memory limit.
	arguments = []string{"R", "--vanilla", "--no-echo", "--min-nsize=1600k", "--min-vsize=32M"}

	environment = []string{
		"R_HOME=" + pack.Home, "HOME=" + emscripten.TempDir, "LANG=C.UTF-8", "TZ=UTC",
		"R_DEFAULT_PACKAGES=datasets,utils,grDevices,graphics,stats,methods",
		"R_ENABLE_JIT=0", // it would compile again in every item
	}
)

func module(opened *pack.Pack) sandbox.Module {
	imports := emscripten.Imports()
	imports[link.HostModule] = hostCalls()
	return sandbox.Module{Name: "R", Binary: opened.Module, Zstd: true, Trusted: true, Imports: imports}
}

func startInterpreter(ctx context.Context, host *sandbox.Host, opened *pack.Pack) (*interpreter, error) {
	program, err := host.Compile(ctx, module(opened))
	if err != nil {
		return nil, err
	}
	r := &interpreter{files: emscripten.NewFiles(opened.Root)}
	item := sandbox.StartUp()
	item.Data = describeHelpers()
	key := sourceOf("*.go") + sourceOf("guest/*.R") + string(item.Data) + pack.Path("")
	r.snapshot, err = program.Initial().ExtendCached(ctx, key, item, r.drive(func(s *session) error {
		runtimes.Progress(ctx, "starting R, once for this machine")
		return s.boot()
	}))
	if err != nil {
		program.Close()
		return nil, err
	}
	return r, nil
}

func sourceOf(pattern string) string {
	var all strings.Builder
	names, _ := fs.Glob(startUpSource, pattern) // embedded files always read
	for _, name := range names {
		text, _ := startUpSource.ReadFile(name)
		all.Write(text)
	}
	return all.String()
}

// describeHelpers lists each helper's name and parameters, in the order of the ids.
func describeHelpers() []byte {
	var described []any
	for id, name := range helpers.Names() {
		described = append(described, map[string]any{"name": name, "parameters": helpers.Parameters(id)})
	}
	text, _ := json.Marshal(described) // strings always encode
	return text
}

func (s *session) boot() error {
	for _, variable := range environment {
		s.Stdio.Environment = append(s.Stdio.Environment, []byte(variable+"\x00"))
	}
	s.call(link.StartExport)
	argv := s.call("malloc", uint32(4*len(arguments)))
	for i, argument := range arguments {
		s.store(argv+uint32(4*i), s.newCString(argument))
	}
	s.call("Rf_initialize_R", uint32(len(arguments)), argv)
	const stackMargin = 256 << 10
	s.store(s.constant("R_CStackStart"), s.constant(link.StackTopExport))
	s.store(s.constant("R_CStackLimit"), link.StackBytes-stackMargin)
	s.store(s.constant("R_CStackDir"), 1)
	s.store(s.constant("R_Interactive"), 0)
	s.call("setup_Rmainloop")

	routine := s.call("R_MakeExternalPtrFn", s.constant(link.RoutineExport), s.symbol("native symbol"), s.variable("R_NilValue"))
	s.call("R_PreserveObject", routine)
	s.call("Rf_defineVar", s.symbol("host_routine"), routine, s.variable("R_GlobalEnv"))
	// The guest's files share an environment that scripts do not see.
	if err := s.run("local({\n" + sourceOf("guest/*.R") + "\nstart_up()\n}, new.env(parent = baseenv()))"); err != nil {
		return err
	}
	for entry, code := range entryPoints {
		s.store(s.entryAddress(entryPoint(entry)), s.parse(code))
	}
	if err := s.pinValues(); err != nil {
		return err
	}
	s.fillHoles()
	return s.checkNoFileIsOpen()
}

func (s *session) run(code string) error {
	if s.call("R_tryEval", s.parse(code), s.variable("R_GlobalEnv"), 0) == 0 {
		return api.Errorf(api.CodeScriptError, "%s", s.lastError())
	}
	return nil
}

func (s *session) parse(code string) uint32 {
	parsed := s.call("R_ParseString", s.newCString(code))
	s.call("R_PreserveObject", parsed)
	return parsed
}

func (s *session) symbol(name string) uint32 { return s.call("Rf_install", s.newCString(name)) }

func (s *session) newCString(text string) uint32 {
	address := s.call("malloc", uint32(len(text)+1))
	copy(s.Bytes(uint64(address), uint64(len(text)+1)), text+"\x00")
	return address
}

// entryPoint is a call of the guest code's. Its parsed form is kept at the far
// end of the C stack, where a process that maps a stored snapshot finds it.
type entryPoint uint32

const (
	loadCompiled entryPoint = iota
	loadInterpreted
	runItem
	reportFailure
)

var entryPoints = []string{
	loadCompiled:    ".petri$load_script(TRUE)",
	loadInterpreted: ".petri$load_script(FALSE)",
	runItem:         ".petri$run_item()",
	reportFailure:   ".petri$report_failure()",
}

func (s *session) entryAddress(entry entryPoint) uint32 {
	return s.constant(link.StackTopExport) - link.StackBytes + 4*uint32(entry)
}

func (s *session) checkNoFileIsOpen() error {
	if s.process.HasOpenFiles() {
		return api.Errorf(api.CodeRuntimeUnavailable, "R left a file open")
	}
	return nil
}
