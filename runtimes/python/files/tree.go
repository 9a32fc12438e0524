// Package files gives a guest a read-only tree of files in memory, through the
// WASI calls that a C library uses to read them.
package files

import (
	"archive/tar"
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"path"
	"slices"

	"github.com/klauspost/compress/zstd"
)

// Layer maps the paths of files, which have no leading slash, to their contents.
type Layer map[string][]byte

// Unpack reads a tar archive that is compressed with zstd.
func Unpack(packed []byte) (Layer, error) {
	archive, err := zstd.DecodeTo(nil, packed)
	if err != nil {
		return nil, fmt.Errorf("decompress files: %w", err)
	}
	layer, rest := Layer{}, bytes.NewReader(archive)
	for entries := tar.NewReader(rest); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return layer, nil
		}
		if err != nil {
			return nil, fmt.Errorf("unpack files: %w", err)
		}
		if header.Typeflag == tar.TypeReg {
			layer[path.Clean(header.Name)] = archive[len(archive)-rest.Len():][:header.Size]
		}
	}
}

// Read copies all the files of source into a layer, under dir.
func Read(source fs.FS, dir string) (Layer, error) {
	layer := Layer{}
	return layer, fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			layer[path.Join(dir, name)], err = fs.ReadFile(source, name)
		}
		return err
	})
}

// Tree is a file system that never changes.
type Tree struct {
	nodes  map[string]*node
	digest string
}

type node struct {
	path    string
	inode   uint64
	isDir   bool
	content []byte
	// entries is sorted, so that a listing is the same on every run.
	entries []*node
}

// NewTree merges layers. A later one wins a clash.
func NewTree(layers ...Layer) *Tree {
	t := &Tree{nodes: map[string]*node{".": {path: ".", isDir: true}}}
	for _, layer := range layers {
		for name, content := range layer {
			t.add(name).content = content
		}
	}
	var inodes uint64
	hash := sha256.New()
	var number func(*node)
	number = func(n *node) {
		inodes++
		n.inode = inodes
		fmt.Fprintln(hash, n.path, len(n.content), crc32.ChecksumIEEE(n.content))
		slices.SortFunc(n.entries, func(a, b *node) int { return cmp.Compare(a.path, b.path) })
		for _, entry := range n.entries {
			number(entry)
		}
	}
	number(t.nodes["."])
	t.digest = string(hash.Sum(nil))
	return t
}

// Digest changes with any file. It is quick, and no defence against forgery.
func (t *Tree) Digest() string { return t.digest }

func (t *Tree) add(name string) *node {
	if t.nodes[name] == nil {
		t.nodes[name] = &node{path: name}
		parent := t.add(path.Dir(name))
		parent.isDir, parent.entries = true, append(parent.entries, t.nodes[name])
	}
	return t.nodes[name]
}
