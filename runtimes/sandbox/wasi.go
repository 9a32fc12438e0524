package sandbox

import (
	"encoding/binary"

	"github.com/petri-run/petri/api"
)

// WASIModule is the import module of WASI preview 1.
const WASIModule = "wasi_snapshot_preview1"

// Stdio is the little of a process that an instance can be given. Standard
// error always goes to the logs.
type Stdio struct {
	// Args and Environment hold strings that each end in NUL.
	Args, Environment [][]byte
	Stdin             []byte
	// StdoutIsOutput makes standard output the item's result instead of logs.
	StdoutIsOutput bool
}

// The WASI error numbers that these calls give.
const (
	errnoBadFile      = 8
	errnoInvalid      = 28
	errnoNotSupported = 58
	errnoIllegalSeek  = 70
)

// WASI is all of preview 1, with three standard streams, a clock that stands
// still, the item's own randomness, and no files or sockets. wazero's version is
// not used because its calls burn no fuel. The map is the caller's to change.
func WASI() map[string]HostFunc {
	args := func(in *Instance) [][]byte { return in.Stdio.Args }
	environment := func(in *Instance) [][]byte { return in.Stdio.Environment }
	calls := map[string]HostFunc{
		"args_get":            {"ii:i", stringsGet(args)},
		"args_sizes_get":      {"ii:i", stringsSizes(args)},
		"environ_get":         {"ii:i", stringsGet(environment)},
		"environ_sizes_get":   {"ii:i", stringsSizes(environment)},
		"clock_res_get":       {"ii:i", clockResolution},
		"clock_time_get":      {"iIi:i", clockTime},
		"fd_read":             {"iiii:i", readStdin},
		"fd_write":            {"iiii:i", writeStream},
		"fd_fdstat_get":       {"ii:i", describeStream(24, 0)},
		"fd_filestat_get":     {"ii:i", describeStream(64, 16)},
		"fd_close":            {"i:i", onStream(0)},
		"fd_sync":             {"i:i", onStream(0)},
		"fd_datasync":         {"i:i", onStream(0)},
		"fd_fdstat_set_flags": {"ii:i", onStream(0)},
		"fd_seek":             {"iIii:i", onStream(errnoIllegalSeek)},
		"fd_tell":             {"ii:i", onStream(errnoIllegalSeek)},
		"fd_prestat_get":      {"ii:i", answer(errnoBadFile)},
		"poll_oneoff":         {"iiii:i", poll},
		"proc_exit":           {"i:", exit},
		"proc_raise":          {"i:i", answer(errnoNotSupported)},
		"random_get":          {"ii:i", randomBytes},
		"sched_yield":         {":i", answer(0)},
	}
	for name, params := range unsupportedCalls {
		calls[name] = HostFunc{params + ":i", onStream(errnoNotSupported)}
	}
	return calls
}

var unsupportedCalls = map[string]string{
	"fd_advise": "iIIi", "fd_allocate": "iII", "fd_fdstat_set_rights": "iII", "fd_filestat_set_size": "iI",
	"fd_filestat_set_times": "iIIi", "fd_pread": "iiiIi", "fd_prestat_dir_name": "iii", "fd_pwrite": "iiiIi",
	"fd_readdir": "iiiIi", "fd_renumber": "ii", "path_create_directory": "iii", "path_filestat_get": "iiiii",
	"path_filestat_set_times": "iiiiIIi", "path_link": "iiiiiii", "path_open": "iiiiiIIii", "path_readlink": "iiiiii",
	"path_remove_directory": "iii", "path_rename": "iiiiii", "path_symlink": "iiiii", "path_unlink_file": "iii",
	"sock_accept": "iii", "sock_recv": "iiiiii", "sock_send": "iiiii", "sock_shutdown": "ii",
}

var le = binary.LittleEndian

func answer(errno uint64) func(*Instance, []uint64) {
	return func(_ *Instance, stack []uint64) { stack[0] = errno }
}

func isStream(fd uint64) bool { return uint32(fd) <= 2 }

func onStream(errno uint64) func(*Instance, []uint64) {
	return func(_ *Instance, stack []uint64) {
		if isStream(stack[0]) {
			stack[0] = errno
		} else {
			stack[0] = errnoBadFile
		}
	}
}

// describeStream fills a record of size bytes that has the file type at typeAt.
func describeStream(size uint64, typeAt int) func(*Instance, []uint64) {
	// libc takes a character device for a terminal, and flushes it line by line,
	// so what was printed before a crash reaches the logs.
	const characterDevice, readAndWriteRights = 2, 1<<1 | 1<<6
	return func(in *Instance, stack []uint64) {
		if !isStream(stack[0]) {
			stack[0] = errnoBadFile
			return
		}
		record := in.Bytes(stack[1], size)
		clear(record)
		if record[typeAt] = characterDevice; typeAt == 0 {
			record[8] = readAndWriteRights
		}
		stack[0] = 0
	}
}

func stringsSizes(list func(*Instance) [][]byte) func(*Instance, []uint64) {
	return func(in *Instance, stack []uint64) {
		size := 0
		for _, text := range list(in) {
			size += len(text)
		}
		le.PutUint32(in.Bytes(stack[0], 4), uint32(len(list(in))))
		le.PutUint32(in.Bytes(stack[1], 4), uint32(size))
		stack[0] = 0
	}
}

func stringsGet(list func(*Instance) [][]byte) func(*Instance, []uint64) {
	return func(in *Instance, stack []uint64) {
		pointers, at := stack[0], stack[1]
		for i, text := range list(in) {
			le.PutUint32(in.Bytes(pointers+4*uint64(i), 4), uint32(at))
			at += uint64(copy(in.Bytes(at, uint64(len(text))), text))
		}
		stack[0] = 0
	}
}

func clockResolution(in *Instance, stack []uint64) {
	le.PutUint64(in.Bytes(stack[1], 8), 1000)
	stack[0] = 0
}

func clockTime(in *Instance, stack []uint64) {
	const realtime = 0
	nanoseconds := int64(1e9) // Go's runtime refuses a monotonic clock of zero
	if uint32(stack[0]) == realtime && !in.Item.Now.IsZero() {
		nanoseconds = in.Item.Now.UnixNano()
	}
	le.PutUint64(in.Bytes(stack[2], 8), uint64(nanoseconds))
	stack[0] = 0
}

func randomBytes(in *Instance, stack []uint64) {
	const piece = 1 << 20
	for rest := in.Bytes(stack[0], stack[1]); len(rest) > 0; rest = rest[min(piece, len(rest)):] {
		in.Charge(int64(min(piece, len(rest))))
		_, _ = in.Random().Read(rest[:min(piece, len(rest))]) // never fails
	}
	stack[0] = 0
}

// Transfer does the work of a call with fd_read's or fd_write's parameters:
// it hands each buffer to move, until that moves less than it was given.
func (in *Instance) Transfer(stack []uint64, move func(buffer []byte) int) {
	const maxBuffers = 1024
	count := uint64(uint32(stack[2]))
	if count > maxBuffers {
		stack[0] = errnoInvalid
		return
	}
	total := 0
	for vectors := in.Bytes(stack[1], 8*count); len(vectors) > 0; vectors = vectors[8:] {
		buffer := in.Bytes(uint64(le.Uint32(vectors)), uint64(le.Uint32(vectors[4:])))
		moved := move(buffer)
		if total += moved; moved < len(buffer) {
			break
		}
	}
	le.PutUint32(in.Bytes(stack[3], 4), uint32(total))
	stack[0] = 0
}

func readStdin(in *Instance, stack []uint64) {
	if uint32(stack[0]) != 0 {
		stack[0] = errnoBadFile
		return
	}
	in.Transfer(stack, func(buffer []byte) int {
		n := copy(buffer, in.Stdio.Stdin)
		in.Stdio.Stdin = in.Stdio.Stdin[n:]
		return n
	})
}

func writeStream(in *Instance, stack []uint64) {
	fd := uint32(stack[0])
	if fd != 1 && fd != 2 {
		stack[0] = errnoBadFile
		return
	}
	in.Transfer(stack, func(buffer []byte) int {
		if fd == 1 && in.Stdio.StdoutIsOutput {
			in.WriteOutput(buffer)
		} else {
			in.Print(buffer)
		}
		return len(buffer)
	})
}

// poll reports streams as ready at once. A wait for the clock would never end.
func poll(in *Instance, stack []uint64) {
	const subscriptionSize, eventSize, maxSubscriptions, clockEvent = 48, 32, 1024, 0
	count := uint64(uint32(stack[2]))
	if count == 0 || count > maxSubscriptions {
		stack[0] = errnoInvalid
		return
	}
	subscriptions, events := in.Bytes(stack[0], count*subscriptionSize), in.Bytes(stack[1], count*eventSize)
	ready := 0
	for ; len(subscriptions) > 0; subscriptions = subscriptions[subscriptionSize:] {
		userData, kind, timeout := le.Uint64(subscriptions), subscriptions[8], le.Uint64(subscriptions[24:])
		if kind != clockEvent || timeout == 0 {
			event := events[ready*eventSize:][:eventSize]
			clear(event)
			le.PutUint64(event, userData)
			event[10] = kind
			ready++
		}
	}
	if ready == 0 {
		in.Abort(api.Errorf(api.CodeScriptError, "the script tried to sleep, but the clock stands still"))
	}
	le.PutUint32(in.Bytes(stack[3], 4), uint32(ready))
	stack[0] = 0
}

func exit(in *Instance, stack []uint64) {
	if status := uint32(stack[0]); status != 0 {
		in.Abort(api.Errorf(api.CodeScriptError, "the script exited with status %d", status))
	}
	in.Abort(nil)
}
