package emscripten

import (
	"io"
	"path"

	"github.com/petri-run/petri/runtimes/sandbox"
)

const (
	firstFile    = 3 // after the standard streams
	maxOpenFiles = 128
)

type openFile struct {
	*node
	data []byte
	// position counts bytes of a file, and entries of a directory.
	position int64
}

// HasOpenFiles reports whether a snapshot would lose track of a file.
func (p *Process) HasOpenFiles() bool { return len(p.open) > 0 }

func addFileCalls(env, wasi map[string]sandbox.HostFunc) {
	env["__syscall_openat"] = call("iiii", open)
	env["__syscall_stat64"] = call("ii", stat)
	env["__syscall_lstat64"] = call("ii", stat)
	env["__syscall_newfstatat"] = call("iiii", func(in *sandbox.Instance, args []uint64) int32 { return stat(in, args[1:]) })
	env["__syscall_fstat64"] = call("ii", statOpenFile)
	env["__syscall_faccessat"] = call("iiii", access)
	env["__syscall_readlinkat"] = call("iiii", readLink)
	env["__syscall_getdents64"] = call("iii", readDirectory)
	env["__syscall_mkdirat"] = call("iii", makeDirectory)
	env["__syscall_getcwd"] = call("ii", func(in *sandbox.Instance, args []uint64) int32 {
		return int32(copy(in.Bytes(args[0], args[1]), "/\x00"))
	})
	for name, params := range map[string]string{
		"chmod": "ii", "ftruncate64": "iI", "mknodat": "iiii", "renameat": "iiii", "rmdir": "i", "symlinkat": "iii", "unlinkat": "iii", "utimensat": "iiii",
	} {
		env["__syscall_"+name] = returning(params, -errReadOnly)
	}
	for name, onFile := range map[string]func(*sandbox.Instance, *openFile, []uint64){
		"fd_read": read, "fd_seek": seek, "fd_close": closeFile, "fd_fdstat_get": describe,
	} {
		onStream := wasi[name]
		wasi[name] = sandbox.HostFunc{Signature: onStream.Signature, Call: func(in *sandbox.Instance, stack []uint64) {
			if file := processOf(in).open[int32(stack[0])]; file != nil {
				onFile(in, file, stack)
			} else {
				onStream.Call(in, stack)
			}
		}}
	}
}

func lookUp(in *sandbox.Instance, name uint64) (*node, int32) {
	return processOf(in).Files.find(CString(in, name))
}

func open(in *sandbox.Instance, args []uint64) int32 {
	const writeOnly, readWrite, create, directory = 0o1, 0o2, 0o100, 0o200000
	process, flags := processOf(in), args[2]
	found, errno := lookUp(in, args[1])
	switch {
	case flags&(writeOnly|readWrite|create) != 0:
		return -errReadOnly
	case errno != 0:
		return -errno
	case flags&directory != 0 && !found.isDir:
		return -errNotDirectory
	case len(process.open) >= maxOpenFiles:
		return -errTooManyFiles
	}
	file := &openFile{node: found}
	if !found.isDir {
		var err error
		if file.data, err = found.contents(); err != nil {
			return -errIO
		}
	}
	descriptor := int32(firstFile)
	for process.open[descriptor] != nil {
		descriptor++
	}
	if process.open == nil {
		process.open = map[int32]*openFile{}
	}
	process.open[descriptor] = file
	return descriptor
}

func stat(in *sandbox.Instance, args []uint64) int32 {
	found, errno := lookUp(in, args[0])
	if errno == 0 {
		found.writeStat(in, args[1])
	}
	return -errno
}

func statOpenFile(in *sandbox.Instance, args []uint64) int32 {
	file := processOf(in).open[int32(args[0])]
	if file == nil {
		return -errBadFile
	}
	file.writeStat(in, args[1])
	return 0
}

func (n *node) writeStat(in *sandbox.Instance, pointer uint64) {
	const size, modeAt, linksAt, sizeAt, blockSizeAt = 96, 4, 8, 24, 32
	mode := uint32(0o100555)
	if n.isDir {
		mode = 0o40777 // R does not start without a temporary directory that looks writable
	}
	record := in.Bytes(pointer, size)
	clear(record)
	le.PutUint32(record[modeAt:], mode)
	le.PutUint32(record[linksAt:], 1)
	le.PutUint64(record[sizeAt:], uint64(n.size))
	le.PutUint32(record[blockSizeAt:], 4096)
}

func access(in *sandbox.Instance, args []uint64) int32 {
	_, errno := lookUp(in, args[1])
	return -errno
}

func readLink(in *sandbox.Instance, args []uint64) int32 {
	if _, errno := lookUp(in, args[1]); errno != 0 {
		return -errno
	}
	return -errInvalid
}

// makeDirectory only pretends, and only for the one that R must make to start.
func makeDirectory(in *sandbox.Instance, args []uint64) int32 {
	if isSessionDir, _ := path.Match(TempDir+"/Rtmp??????", CString(in, args[1])); isSessionDir {
		return 0
	}
	return -errReadOnly
}

func readDirectory(in *sandbox.Instance, args []uint64) int32 {
	const entrySize, lengthAt, nameAt = 280, 16, 19
	dir := processOf(in).open[int32(args[0])]
	if dir == nil {
		return -errBadFile
	}
	buffer, used := in.Bytes(args[1], args[2]), 0
	for ; dir.position < int64(len(dir.children)) && used+entrySize <= len(buffer); used += entrySize {
		entry := buffer[used:][:entrySize]
		clear(entry)
		entry[0] = 1 // the inode, where zero would mean a deleted entry
		le.PutUint16(entry[lengthAt:], entrySize)
		copy(entry[nameAt:entrySize-1], dir.children[dir.position])
		dir.position++
	}
	return int32(used)
}

func read(in *sandbox.Instance, file *openFile, stack []uint64) {
	if file.isDir {
		stack[0] = errIsDirectory
		return
	}
	in.Transfer(stack, func(buffer []byte) int {
		n := copy(buffer, file.data[min(file.position, int64(len(file.data))):])
		file.position += int64(n)
		return n
	})
}

func seek(in *sandbox.Instance, file *openFile, stack []uint64) {
	position := int64(stack[1])
	switch uint32(stack[2]) {
	case io.SeekCurrent:
		position += file.position
	case io.SeekEnd:
		position += file.size
	}
	if position < 0 {
		stack[0] = errInvalid
		return
	}
	file.position, stack[0] = position, 0
	le.PutUint64(in.Bytes(stack[3], 8), uint64(position))
}

func closeFile(in *sandbox.Instance, _ *openFile, stack []uint64) {
	delete(processOf(in).open, int32(stack[0]))
	stack[0] = 0
}

func describe(in *sandbox.Instance, _ *openFile, stack []uint64) {
	const recordSize, regularFile = 24, 4
	record := in.Bytes(stack[1], recordSize)
	clear(record)
	record[0], stack[0] = regularFile, 0
}
