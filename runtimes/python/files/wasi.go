package files

import (
	"encoding/binary"
	"path"
	"slices"
	"strings"

	"github.com/petri-run/petri/runtimes/sandbox"
)

// errno is a WASI error number.
type errno uint64

const (
	success        errno = 0
	badDescriptor  errno = 8
	invalid        errno = 28
	inputOutput    errno = 29
	isDirectory    errno = 31
	tooManyFiles   errno = 33
	nameTooLong    errno = 37
	noSuchFile     errno = 44
	notADirectory  errno = 54
	readOnlySystem errno = 69
)

const (
	// rootDescriptor follows the standard streams, and is always open.
	rootDescriptor = 3
	maxOpenFiles   = 256
	maxPathBytes   = 4096
	// lookupFuel is the price of finding a path, beyond reading it.
	lookupFuel = 1024

	directoryType, regularFileType = 3, 4
)

var le = binary.LittleEndian

type openFile struct {
	*node
	offset int64
}

// descriptors are an instance's open files, from rootDescriptor on. They are
// not part of a snapshot.
type descriptors struct{ open []*openFile }

// call is a WASI call whose first argument is one of the tree's descriptors.
type call struct {
	*sandbox.Instance
	*descriptors
	nodes index
	file  *openFile
	args  []uint64
}

// WASI is [sandbox.WASI] with the tree as the root directory. It uses the
// State of each instance.
func (t *Tree) WASI() map[string]sandbox.HostFunc {
	calls := sandbox.WASI()
	for name, serve := range map[string]func(call) errno{
		"fd_prestat_get": describeRoot, "fd_prestat_dir_name": nameRoot,
		"path_open": open, "fd_close": closeFile, "fd_read": read, "fd_readdir": list,
		"fd_seek": seek, "fd_tell": tell, "path_readlink": readLink,
		"path_filestat_get": statPath, "fd_filestat_get": statFile, "fd_fdstat_get": describeDescriptor,
		"path_create_directory": refuse, "path_remove_directory": refuse, "path_unlink_file": refuse,
		"path_rename": refuse, "path_filestat_set_times": refuse,
	} {
		onStream := calls[name]
		calls[name] = sandbox.HostFunc{Signature: onStream.Signature, Call: func(in *sandbox.Instance, stack []uint64) {
			if uint32(stack[0]) < rootDescriptor {
				onStream.Call(in, stack)
			} else {
				stack[0] = uint64(t.serve(in, stack, serve))
			}
		}}
	}
	return calls
}

func (t *Tree) serve(in *sandbox.Instance, args []uint64, serve func(call) errno) errno {
	nodes, err := t.nodes()
	if err != nil {
		return inputOutput
	}
	if in.State == nil {
		in.State = &descriptors{open: []*openFile{{node: nodes["."]}}}
	}
	d, at := in.State.(*descriptors), uint32(args[0])-rootDescriptor
	if at >= uint32(len(d.open)) || d.open[at] == nil {
		return badDescriptor
	}
	return serve(call{in, d, nodes, d.open[at], args})
}

func refuse(call) errno { return readOnlySystem }

func describeRoot(c call) errno {
	if uint32(c.args[0]) != rootDescriptor {
		return badDescriptor
	}
	le.PutUint64(c.Bytes(c.args[1], 8), uint64(len("/"))<<32)
	return success
}

func nameRoot(c call) errno {
	copy(c.Bytes(c.args[1], c.args[2]), "/")
	return success
}

// find looks up the path that is given by two arguments, from the first on.
func (c call) find(first int) (*node, errno) {
	if uint32(c.args[first+1]) > maxPathBytes {
		return nil, nameTooLong
	}
	c.Charge(lookupFuel)
	// Joining to the root keeps ".." within the tree.
	name := path.Join("/", c.file.path, string(c.Bytes(c.args[first], c.args[first+1])))
	if found := c.nodes[path.Clean(strings.TrimPrefix(name, "/"))]; found != nil {
		return found, success
	}
	return nil, noSuchFile
}

func open(c call) errno {
	const create, directory, truncate, writeRight = 1, 2, 8, 1 << 6
	flags, rights := uint32(c.args[4]), c.args[5]
	found, failure := c.find(2)
	switch {
	case flags&(create|truncate) != 0 || rights&writeRight != 0:
		return readOnlySystem
	case failure != success:
		return failure
	case flags&directory != 0 && !found.isDir:
		return notADirectory
	}
	at := slices.Index(c.open, nil)
	if at < 0 {
		if at = len(c.open); at > maxOpenFiles {
			return tooManyFiles
		}
		c.open = append(c.open, nil)
	}
	c.open[at] = &openFile{node: found}
	le.PutUint32(c.Bytes(c.args[8], 4), uint32(rootDescriptor+at))
	return success
}

func closeFile(c call) errno {
	if at := uint32(c.args[0]) - rootDescriptor; at > 0 {
		c.open[at] = nil
	}
	return success
}

func read(c call) errno {
	if c.file.isDir {
		return isDirectory
	}
	c.Transfer(c.args, func(buffer []byte) int {
		n := copy(buffer, c.file.content[min(c.file.offset, int64(len(c.file.content))):])
		c.file.offset += int64(n)
		return n
	})
	return errno(c.args[0])
}

func seek(c call) errno {
	origins := []int64{0, c.file.offset, int64(len(c.file.content))}
	whence := uint32(c.args[2])
	if whence >= uint32(len(origins)) || origins[whence]+int64(c.args[1]) < 0 {
		return invalid
	}
	c.file.offset = origins[whence] + int64(c.args[1])
	le.PutUint64(c.Bytes(c.args[3], 8), uint64(c.file.offset))
	return success
}

func tell(c call) errno {
	le.PutUint64(c.Bytes(c.args[1], 8), uint64(c.file.offset))
	return success
}

// list fills the buffer with entries. A cut-off one tells the caller to go on.
func list(c call) errno {
	if !c.file.isDir {
		return notADirectory
	}
	buffer, used := c.Bytes(c.args[1], c.args[2]), 0
	var record []byte
	for at := c.args[3]; at < uint64(len(c.file.entries)) && used < len(buffer); at++ {
		entry := c.file.entries[at]
		name := path.Base(entry.path)
		record = le.AppendUint64(le.AppendUint64(record[:0], at+1), entry.inode)
		record = le.AppendUint32(le.AppendUint32(record, uint32(len(name))), uint32(entry.fileType()))
		record = append(record, name...)
		used += copy(buffer[used:], record)
	}
	le.PutUint32(c.Bytes(c.args[4], 4), uint32(used))
	return success
}

func readLink(c call) errno {
	if _, failure := c.find(1); failure != success {
		return failure
	}
	return invalid
}

func statPath(c call) errno {
	found, failure := c.find(2)
	if failure == success {
		found.stat(c.Bytes(c.args[4], 64))
	}
	return failure
}

func statFile(c call) errno {
	c.file.stat(c.Bytes(c.args[1], 64))
	return success
}

// describeDescriptor offers all rights to what is opened from a directory. The
// C library would otherwise drop a request to write, which open must see to refuse.
func describeDescriptor(c call) errno {
	const allRights, writeRight = 1<<30 - 1, 1 << 6
	record := c.Bytes(c.args[1], 24)
	le.PutUint64(record, uint64(c.file.fileType()))
	le.PutUint64(record[8:], allRights&^writeRight)
	le.PutUint64(record[16:], allRights)
	return success
}

func (n *node) stat(record []byte) {
	clear(record)
	le.PutUint64(record[8:], n.inode)
	record[16] = n.fileType()
	le.PutUint64(record[24:], 1) // links
	le.PutUint64(record[32:], uint64(len(n.content)))
}

func (n *node) fileType() byte {
	if n.isDir {
		return directoryType
	}
	return regularFileType
}
