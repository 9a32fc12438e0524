// Package pack builds and opens the file that holds R: webR's modules linked
// into one, and the part of R's home directory that scripts need. webR is under
// the GPL, so Petri carries none of it, and each machine builds its own pack.
package pack

import (
	"archive/zip"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// The pinned release. Run `make conformance` before changing it.
const (
	RVersion      = "4.6.0"
	WebRVersion   = "0.6.1"
	tarballSHA256 = "f9b59c8e179f2348110d74c6422f672912ada2df27ce32a902bfb4f3610de89b"
	tarballBytes  = 37_801_241
)

// format must go up with any change to what the linker or this package writes.
// Operators then have to install R again.
const format = 4

// The members of a pack, which is a zip archive.
const (
	moduleMember = "r.wasm.zst"
	rootMember   = "root"
)

// Path is where the pack belongs in a cache directory.
func Path(cacheDir string) string {
	return filepath.Join(cacheDir, "r", fmt.Sprintf("webr-%s-pack%d.zip", WebRVersion, format))
}

// Pack is an open pack. It is safe for concurrent use.
type Pack struct {
	// Module is the linked module, compressed with zstd.
	Module []byte
	// Root is the file system that R sees.
	Root fs.FS

	file *os.File
}

// Open reads the module, and the files only as they are asked for.
func Open(path string) (*Pack, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	p := &Pack{file: file}
	if err := p.read(); err != nil {
		file.Close()
		return nil, err
	}
	return p, nil
}

func (p *Pack) read() error {
	size, err := p.file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(p.file, size)
	if err != nil {
		return err
	}
	if p.Module, err = fs.ReadFile(archive, moduleMember); err != nil {
		return err
	}
	p.Root, err = fs.Sub(archive, rootMember)
	return err
}

// Close releases the file.
func (p *Pack) Close() error { return p.file.Close() }

// Verify checks every member of a pack against its checksum.
func Verify(path string) error {
	p, err := Open(path)
	if err != nil {
		return err
	}
	defer p.Close()
	return fs.WalkDir(p.Root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			_, err = fs.ReadFile(p.Root, name)
		}
		return err
	})
}
