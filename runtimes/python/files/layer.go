package files

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"path"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// contents maps the paths of files, which have no leading slash, to what they hold.
type contents map[string][]byte

// Layer is a set of files.
type Layer struct {
	files    func() (contents, error)
	checksum func() uint32
}

// Archive is the layer in a tar archive that is compressed with zstd. It is
// unpacked only when a guest looks for a file, which few do after their start.
func Archive(packed []byte) Layer {
	return Layer{
		files:    sync.OnceValues(func() (contents, error) { return unpack(packed) }),
		checksum: func() uint32 { return crc32.ChecksumIEEE(packed) },
	}
}

func unpack(packed []byte) (contents, error) {
	archive, err := zstd.DecodeTo(nil, packed)
	if err != nil {
		return nil, fmt.Errorf("decompress files: %w", err)
	}
	files, rest := contents{}, bytes.NewReader(archive)
	for entries := tar.NewReader(rest); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err != nil {
			return nil, fmt.Errorf("unpack files: %w", err)
		}
		if header.Typeflag == tar.TypeReg {
			files[path.Clean(header.Name)] = archive[len(archive)-rest.Len():][:header.Size]
		}
	}
}

// Read copies all the files of source into a layer, under dir.
func Read(source fs.FS, dir string) (Layer, error) {
	files, hash := contents{}, crc32.NewIEEE()
	err := fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := fs.ReadFile(source, name)
		name = path.Join(dir, name)
		files[name] = content
		fmt.Fprintln(hash, name, len(content))
		hash.Write(content)
		return err
	})
	return Layer{files: func() (contents, error) { return files, nil }, checksum: hash.Sum32}, err
}
