package memory

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// A saved image is a sparse file that holds the memory at its own offsets, so
// that it can be mapped as it is. The caller's note and a trailer follow.
type trailer struct {
	Size, Stored, NoteBytes int64
	Format                  [8]byte
}

var savedFormat = [8]byte([]byte("petrim\x00\x01"))

// Save writes all of the image and a note to path, atomically.
func (im *Image) Save(path string, note []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), "partial")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(im.writeTo(file, note), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func (im *Image) writeTo(file *os.File, note []byte) error {
	end := trailer{Size: int64(im.size), NoteBytes: int64(len(note)), Format: savedFormat}
	for _, e := range im.extents {
		for _, s := range pagesWhere([]span{e.span}, func(at int) bool { return !bytes.Equal(e.view[at:at+pageSize], zeroPage) }) {
			if _, err := file.WriteAt(e.view[s.start:s.end], int64(s.start)); err != nil {
				return err
			}
			end.Stored += int64(s.end - s.start)
		}
	}
	rest, err := binary.Append(bytes.Clone(note), binary.LittleEndian, end)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(rest, end.Size)
	return err
}

// Open maps an image that was saved, without reading it, and returns its note.
// The file may be replaced or removed afterwards, but not written to.
func Open(path string) (*Image, []byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	image, note, err := mapSaved(file)
	if err != nil {
		file.Close()
	}
	return image, note, err
}

func mapSaved(file *os.File) (*Image, []byte, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, nil, err
	}
	var end trailer
	encoded := make([]byte, binary.Size(end))
	trailerAt := info.Size() - int64(len(encoded))
	if _, err := file.ReadAt(encoded, trailerAt); err != nil {
		return nil, nil, err
	}
	if _, err := binary.Decode(encoded, binary.LittleEndian, &end); err != nil {
		return nil, nil, err
	}
	if end.Format != savedFormat || end.Size <= 0 || end.Size > trailerAt || end.Size+end.NoteBytes != trailerAt {
		return nil, nil, errors.New("not a saved image")
	}
	note := make([]byte, end.NoteBytes)
	if _, err := file.ReadAt(note, end.Size); err != nil {
		return nil, nil, err
	}
	size, own := int(end.Size), &layer{file: file, stored: end.Stored}
	if own.view, err = unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ, unix.MAP_PRIVATE); err != nil {
		return nil, nil, err
	}
	all := span{0, size}
	return &Image{size: size, extents: []extent{{all, own}}, own: own, changed: []span{all}}, note, nil
}
