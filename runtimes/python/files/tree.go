// Package files gives a guest a read-only tree of files in memory, through the
// WASI calls that a C library uses to read them.
package files

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"sync"
)

// Tree is a file system that never changes.
type Tree struct {
	layers []Layer
	nodes  func() (index, error)
}

// index finds a node by its path. The root's is ".".
type index map[string]*node

type node struct {
	path    string
	inode   uint64
	isDir   bool
	content []byte
	// entries is sorted, so that a listing is the same on every run.
	entries []*node
}

// NewTree merges layers, when a guest first looks. A later one wins a clash.
func NewTree(layers ...Layer) *Tree {
	return &Tree{layers: layers, nodes: sync.OnceValues(func() (index, error) { return merge(layers) })}
}

// Digest changes with any file. It is quick, and no defence against forgery.
func (t *Tree) Digest() string {
	var digest []byte
	for _, layer := range t.layers {
		digest = fmt.Appendf(digest, "%08x", layer.checksum())
	}
	return string(digest)
}

func merge(layers []Layer) (index, error) {
	nodes := index{".": {path: ".", isDir: true}}
	for _, layer := range layers {
		files, err := layer.files()
		if err != nil {
			return nil, err
		}
		for name, content := range files {
			nodes.add(name).content = content
		}
	}
	nodes["."].number(1)
	return nodes, nil
}

func (nodes index) add(name string) *node {
	if nodes[name] == nil {
		nodes[name] = &node{path: name}
		parent := nodes.add(path.Dir(name))
		parent.isDir, parent.entries = true, append(parent.entries, nodes[name])
	}
	return nodes[name]
}

// number sorts all that is below n, gives it inodes from first on, and returns the next.
func (n *node) number(first uint64) (next uint64) {
	n.inode, next = first, first+1
	slices.SortFunc(n.entries, func(a, b *node) int { return cmp.Compare(a.path, b.path) })
	for _, entry := range n.entries {
		next = entry.number(next)
	}
	return next
}
