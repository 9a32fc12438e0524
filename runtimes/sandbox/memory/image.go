// Package memory gives each item a linear memory that equals a snapshot, at a
// cost that follows the pages the last item wrote rather than the snapshot's size.
package memory

import (
	"bytes"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

var (
	pageSize = os.Getpagesize()
	zeroPage = make([]byte, pageSize)
)

// Each run of pages is a mapping, of which a process may have about 65,000. A gap
// that is closed is stored too.
const (
	maxRuns = 96
	minGap  = 8 << 10
)

// span is a range of bytes that starts and ends on page boundaries.
type span struct{ start, end int }

func totalBytes(spans []span) (total int) {
	for _, s := range spans {
		total += s.end - s.start
	}
	return total
}

// Image is an immutable memory. It stores only the pages in which it differs
// from its parent, which must outlive it. The zero Image is empty.
type Image struct {
	size int
	// extents is sorted, and says which file holds what. The rest is zero.
	extents []extent
	own     *layer
	// changed is all in which it differs from its family's parent.
	changed []span
	family  family
}

// family is the images that one owner made from one parent, which is nil if it is empty.
type family struct {
	parent *Image
	owner  string
}

type extent struct {
	span
	*layer
}

// layer is a sparse read-only file that holds pages at their memory offsets.
type layer struct {
	file   *os.File
	view   []byte
	stored int64
}

// Size is the length of the memory.
func (im *Image) Size() int { return im.size }

// Stored is the number of bytes that the image holds beyond its parent's.
func (im *Image) Stored() int64 {
	if im.own == nil {
		return 0
	}
	return im.own.stored
}

func (im *Image) close() {
	if im.own != nil {
		_ = unix.Munmap(im.own.view) // fails only for a range that is not mapped
		im.own.file.Close()
	}
}

// read copies the image's bytes from offset into dst.
func (im *Image) read(dst []byte, offset int) {
	first, _ := slices.BinarySearchFunc(im.extents, offset+1, func(e extent, at int) int { return e.end - at })
	for _, e := range im.extents[first:] {
		if e.start >= offset+len(dst) {
			break
		}
		if gap := e.start - offset; gap > 0 {
			clear(dst[:gap])
			dst, offset = dst[gap:], e.start
		}
		n := copy(dst, e.view[offset:e.end])
		dst, offset = dst[n:], offset+n
	}
	clear(dst)
}

// derive makes the image of memory, which differs from im only within written.
func (im *Image) derive(memory []byte, written []span) (*Image, error) {
	child := &Image{size: len(memory), extents: im.extents, changed: im.differences(memory, written)}
	if im.size > 0 {
		child.family.parent = im
	}
	runs := coalesce(slices.Clone(child.changed))
	if len(runs) == 0 {
		return child, nil
	}
	var err error
	if child.own, err = newLayer(memory, runs); err != nil {
		return nil, fmt.Errorf("store a snapshot: %w", err)
	}
	for _, run := range runs {
		child.extents = overlay(child.extents, extent{run, child.own})
	}
	return child, nil
}

func (im *Image) differences(memory []byte, written []span) []span {
	original := make([]byte, pageSize)
	return pagesWhere(written, func(at int) bool {
		im.read(original, at)
		return !bytes.Equal(original, memory[at:at+pageSize])
	})
}

func pagesWhere(spans []span, wanted func(at int) bool) []span {
	var found []span
	for _, s := range spans {
		for at := s.start; at < s.end; at += pageSize {
			if wanted(at) {
				found = appendPage(found, at)
			}
		}
	}
	return found
}

func appendPage(spans []span, at int) []span {
	if last := len(spans) - 1; last >= 0 && spans[last].end == at {
		spans[last].end += pageSize
		return spans
	}
	return append(spans, span{at, at + pageSize})
}

// coalesce closes the smallest gaps until none is under minGap and at most maxRuns are left.
func coalesce(runs []span) []span {
	for gap := minGap; len(runs) > maxRuns || gap == minGap && len(runs) > 1; gap *= 2 {
		merged := runs[:1]
		for _, run := range runs[1:] {
			if last := &merged[len(merged)-1]; run.start-last.end <= gap {
				last.end = run.end
			} else {
				merged = append(merged, run)
			}
		}
		runs = merged
	}
	return runs
}

func overlay(extents []extent, top extent) []extent {
	var before, after []extent
	for _, e := range extents {
		if e.start < top.start {
			before = append(before, extent{span{e.start, min(e.end, top.start)}, e.layer})
		}
		if e.end > top.end {
			after = append(after, extent{span{max(e.start, top.end), e.end}, e.layer})
		}
	}
	return slices.Concat(before, []extent{top}, after)
}

func newLayer(memory []byte, runs []span) (*layer, error) {
	file, err := newBackingFile()
	if err != nil {
		return nil, err
	}
	l := &layer{file: file}
	if err := l.fill(memory, runs); err != nil {
		file.Close()
		return nil, err
	}
	return l, nil
}

func (l *layer) fill(memory []byte, runs []span) (err error) {
	size := runs[len(runs)-1].end
	if err := l.file.Truncate(int64(size)); err != nil {
		return err
	}
	for _, s := range pagesWhere(runs, func(at int) bool { return !bytes.Equal(memory[at:at+pageSize], zeroPage) }) {
		if _, err := l.file.WriteAt(memory[s.start:s.end], int64(s.start)); err != nil {
			return err
		}
		l.stored += int64(s.end - s.start)
	}
	if err := seal(l.file); err != nil {
		return err
	}
	l.view, err = unix.Mmap(int(l.file.Fd()), 0, size, unix.PROT_READ, unix.MAP_PRIVATE)
	return err
}
