// Package emscripten is the host side of the C library that webR is built on:
// read-only files, a clock that stands still, and libraries that are linked in
// already. Whatever would change the world or wait for it fails.
package emscripten

import (
	"bytes"
	"encoding/binary"
	"math"
	"path"
	"strings"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes/r/link"
	"github.com/petri-run/petri/runtimes/sandbox"
	"github.com/petri-run/petri/runtimes/wasmbin"
)

// Process is what the host keeps for one instance.
type Process struct {
	Files *Files
	// MaxMemory is the size past which the heap does not grow.
	MaxMemory int64
	// WasRefusedMemory says that the heap has tried to.
	WasRefusedMemory bool

	open map[int32]*openFile
}

// Holder is what an instance's State must be.
type Holder interface{ Process() *Process }

func processOf(in *sandbox.Instance) *Process { return in.State.(Holder).Process() }

// Emscripten numbers errors as WASI does. Its system calls return them negated.
const (
	errBadFile      = 8
	errInvalid      = 28
	errIO           = 29
	errIsDirectory  = 31
	errTooManyFiles = 33
	errNoEntry      = 44
	errNotSupported = 52
	errNotDirectory = 54
	errNotTerminal  = 59
	errReadOnly     = 69
)

var le = binary.LittleEndian

// call makes a host function of one that returns an i32.
func call(params string, run func(in *sandbox.Instance, args []uint64) int32) sandbox.HostFunc {
	return sandbox.HostFunc{Signature: params + ":i", Call: func(in *sandbox.Instance, stack []uint64) {
		stack[0] = uint64(uint32(run(in, stack)))
	}}
}

func returning(params string, result int32) sandbox.HostFunc {
	return call(params, func(*sandbox.Instance, []uint64) int32 { return result })
}

func ignored(params string) sandbox.HostFunc {
	return sandbox.HostFunc{Signature: params + ":", Call: func(*sandbox.Instance, []uint64) {}}
}

func ending(signature, message string) sandbox.HostFunc {
	return sandbox.HostFunc{Signature: signature, Call: func(in *sandbox.Instance, _ []uint64) {
		in.Abort(api.Errorf(api.CodeScriptError, "%s", message))
	}}
}

// Imports are all that the linked R imports from Emscripten. The map is the caller's.
func Imports() sandbox.Imports {
	const quit, localTime = "the script made R quit", "the script asked the C library for the local time"
	clock := sandbox.HostFunc{Signature: ":F", Call: now}
	env := map[string]sandbox.HostFunc{
		"emscripten_date_now":     clock,
		"emscripten_get_now":      clock,
		"emscripten_resize_heap":  call("i", resizeHeap),
		"emscripten_get_heap_max": returning("", math.MaxInt32),
		"_dlopen_js":              call("i", openLibrary),
		"_dlsym_js":               call("iii", func(in *sandbox.Instance, args []uint64) int32 { return slotOf(in, CString(in, args[1])) }),

		"exit":               ending("i:", quit),
		"_abort_js":          ending(":", "R crashed"),
		"_emscripten_system": ending("i:i", "scripts cannot run programs or quit R"), // quitting runs rm
		"__syscall_poll":     ending("iii:i", "the script tried to sleep, but the clock stands still"),
		// R has time zone code of its own.
		"_mktime_js":    ending("i:I", localTime),
		"_localtime_js": ending("Ii:", localTime),

		"emscripten_asm_const_int":           returning("iii", 0), // webR's event loop
		"emscripten_set_canvas_element_size": returning("iii", 0),
		"_emscripten_lookup_name":            returning("i", 0),
		"_setitimer_js":                      returning("iF", 0),
		"__syscall_fcntl64":                  returning("iii", 0),
		"__syscall_ioctl":                    returning("iii", -errNotTerminal),
	}
	for name, params := range map[string]string{
		"_emscripten_fs_load_embedded_files": "i", "_emscripten_get_progname": "ii", "_emscripten_runtime_keepalive_clear": "",
		"_tzset_js": "iiii", "__call_sighandler": "ii", "emscripten_promise_resolve": "iii", "emscripten_promise_destroy": "i",
	} {
		env[name] = ignored(params)
	}
	for name, params := range map[string]string{
		"_mmap_js": "iiiiIii", "_munmap_js": "iiiiiI", "__syscall_chdir": "i", "__syscall_dup": "i", "__syscall_dup3": "iii", "__syscall_pipe2": "ii",
	} {
		env[name] = returning(params, -errNotSupported)
	}
	wasi := sandbox.WASI()
	wasi["proc_exit"] = ending("i:", quit)
	addFileCalls(env, wasi)
	return sandbox.Imports{"env": env, sandbox.WASIModule: wasi}
}

func now(in *sandbox.Instance, stack []uint64) {
	var milliseconds float64
	if !in.Item.Now.IsZero() {
		milliseconds = float64(in.Item.Now.UnixMicro()) / 1e3
	}
	stack[0] = math.Float64bits(milliseconds)
}

// resizeHeap lets malloc fail at the limit, where other guests are stopped,
// because R then collects its garbage and tries again.
func resizeHeap(in *sandbox.Instance, args []uint64) int32 {
	process, wanted := processOf(in), int64(uint32(args[0]))+link.SpareBytes
	growth := max(0, wanted-int64(len(in.Memory())))
	if growth > in.Item.Limits.MemoryBytes {
		in.Abort(in.MemoryError())
	}
	pages := (growth + wasmbin.PageSize - 1) / wasmbin.PageSize
	if int64(len(in.Memory()))+pages*wasmbin.PageSize > process.MaxMemory {
		process.WasRefusedMemory = true
		return 0
	}
	in.GrowMemory(uint32(pages))
	return 1
}

// openLibrary succeeds for a library that is linked in.
func openLibrary(in *sandbox.Instance, args []uint64) int32 {
	const nameOffset = 36 // in the C library's struct dso
	name := strings.TrimSuffix(path.Base(CString(in, args[0]+nameOffset)), ".so")
	return min(1, slotOf(in, "R_init_"+name))
}

// slotOf finds only the libraries' entry points. They register the rest with R.
func slotOf(in *sandbox.Instance, symbol string) int32 {
	if slot := in.Global(symbol); slot != nil && strings.HasPrefix(symbol, "R_init_") {
		return int32(slot.Get())
	}
	return 0
}

// CString reads a string of the guest's, and cuts it after a few kilobytes.
func CString(in *sandbox.Instance, pointer uint64) string {
	const maxBytes = 8 << 10
	memory := in.Memory()
	rest := memory[min(int(uint32(pointer)), len(memory)):]
	text, _, _ := bytes.Cut(rest[:min(len(rest), maxBytes)], []byte{0})
	in.Charge(8 * int64(len(text)))
	return string(text)
}
