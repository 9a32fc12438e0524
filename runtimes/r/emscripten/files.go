package emscripten

import (
	"io/fs"
	"path"
	"sync"
)

// TempDir exists, and stays empty.
const TempDir = "/tmp"

// Files is a read-only file system that all instances share. It keeps what has
// been read, and is safe for concurrent use.
type Files struct {
	nodes func() (map[string]*node, error)
}

type node struct {
	isDir    bool
	size     int64
	children []string
	contents func() ([]byte, error)
}

// NewFiles looks at root only once a guest does.
func NewFiles(root fs.FS) *Files {
	return &Files{nodes: sync.OnceValues(func() (map[string]*node, error) {
		nodes := map[string]*node{TempDir: {isDir: true}}
		return nodes, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			info, err := entry.Info()
			if err != nil {
				return err
			}
			absolute := path.Join("/", name)
			if parent := nodes[path.Dir(absolute)]; parent != nil {
				parent.children = append(parent.children, entry.Name())
			}
			nodes[absolute] = &node{
				isDir: entry.IsDir(), size: info.Size(),
				contents: sync.OnceValues(func() ([]byte, error) { return fs.ReadFile(root, name) }),
			}
			return nil
		})
	})}
}

// find resolves a path against the root, which is also the working directory.
func (f *Files) find(name string) (found *node, errno int32) {
	nodes, err := f.nodes()
	if err != nil {
		return nil, errIO
	}
	// R takes a package for installed if the empty path exists.
	if found = nodes[path.Join("/", name)]; found == nil || name == "" {
		return nil, errNoEntry
	}
	return found, 0
}
