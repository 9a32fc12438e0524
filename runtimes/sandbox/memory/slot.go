package memory

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A page stays private, and so is copied back after every item, from the first
// write to it until the slot is remapped. Remapping costs a page fault for each
// page in use, so it waits until as much has been wasted on copying.
const (
	copiesPerFault       = 20
	maxUsesBetweenRemaps = 2048
	maxPrivateBytes      = 32 << 20
	// What an item grew into is cleared, rather than given back, up to this much.
	maxKeptGrowth = 8 << 20
)

// Slot is an address range that holds a private copy of one image.
type Slot struct {
	image    *Image
	reserved []byte
	// used is the most of reserved that the current item could reach.
	used int
	uses int
	// leastCopied is the fewest bytes that a restore has copied, and wasted sums
	// what restores since the last remap have copied beyond twice that.
	leastCopied, wasted int
	tracker             tracker
	// kept is how much of reserved is restored by copying.
	kept    int
	private privatePages
}

// tracker finds the pages of a range that may have been written since it was
// mapped. Its answer is valid until the next call.
type tracker interface {
	written(memory []byte) ([]span, error)
}

func newSlot(image *Image, capacity int, t tracker) (*Slot, error) {
	reserved, err := unix.Mmap(-1, 0, roundUp(max(capacity, 1)), unix.PROT_READ|unix.PROT_WRITE, anonymous)
	if err != nil {
		return nil, fmt.Errorf("reserve %d MiB of address space: %w", capacity>>20, err)
	}
	s := &Slot{image: image, reserved: reserved, used: image.size, leastCopied: maxPrivateBytes, tracker: t}
	if err := s.mapImage(); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

const anonymous = unix.MAP_PRIVATE | unix.MAP_ANON | unix.MAP_NORESERVE

func roundUp(size int) int { return (size + pageSize - 1) &^ (pageSize - 1) }

// Bytes is the first size bytes of the memory, at an address that never
// changes. Beyond the image they are zero.
func (s *Slot) Bytes(size int) []byte {
	s.used = max(s.used, roundUp(size))
	return s.reserved[:size:size]
}

// Capture makes an image of the first size bytes. The slot's image is its parent.
// A slot never passes between the images of different owners.
func (s *Slot) Capture(size int, owner string) (image *Image, err error) {
	memory := s.Bytes(size)
	written := []span{{0, size}}
	if s.tracker != nil {
		if written, err = s.tracker.written(memory); err != nil {
			return nil, fmt.Errorf("find written pages: %w", err)
		}
	}
	if image, err = s.image.derive(memory, written); err == nil {
		image.family.owner = owner
	}
	return image, err
}

// suits reports whether becoming image is allowed, and cheaper than the page faults of a new slot.
func (s *Slot) suits(image *Image) bool {
	// A mapping costs about as much as a fault.
	faulted := min(s.leastCopied, s.image.size) + len(image.extents)*pageSize
	return s.image.family == image.family && s.tracker != nil && image.size <= s.kept &&
		totalBytes(s.image.changed)+totalBytes(image.changed) <= copiesPerFault/2*faulted
}

// become turns a restored slot into a copy of another image of its family. The
// pages that it writes are private from then on, so restore keeps them right.
func (s *Slot) become(image *Image) {
	s.copyFrom(image, s.image.changed)
	s.copyFrom(image, image.changed)
	s.image, s.used = image, image.size
	// Copying those pages is no waste, or a slot that keeps passing on would keep being remapped.
	s.leastCopied = max(s.leastCopied, totalBytes(image.changed))
}

func (s *Slot) copyFrom(image *Image, spans []span) {
	for _, w := range spans {
		image.read(s.reserved[w.start:w.end], w.start)
	}
}

// restore undoes every write. After an error the slot must not be used again.
func (s *Slot) restore() error {
	used := s.used
	s.used = s.image.size
	if s.uses++; s.tracker == nil || s.uses >= maxUsesBetweenRemaps {
		return s.remap()
	}
	if used > s.kept {
		if err := s.mapOver(span{s.kept, used}, nil); err != nil {
			return err
		}
		used = s.kept
	}
	written, err := s.private.within(s.reserved, used)
	if err != nil {
		return err
	}
	total := totalBytes(written)
	s.leastCopied = min(s.leastCopied, total)
	s.wasted += max(0, total-2*s.leastCopied)
	if total > maxPrivateBytes || s.wasted > copiesPerFault*total {
		return s.remap()
	}
	s.copyFrom(s.image, written)
	return nil
}

func (s *Slot) remap() error {
	s.uses, s.wasted = 0, 0
	if err := s.mapOver(span{0, len(s.reserved)}, nil); err != nil {
		return err
	}
	return s.mapImage()
}

func (s *Slot) mapImage() error {
	for _, e := range s.image.extents {
		if err := s.mapOver(e.span, e.layer); err != nil {
			return err
		}
	}
	s.kept = min(len(s.reserved), s.image.size+maxKeptGrowth)
	// One write to a huge page would have 2 MiB copied back after every item.
	s.private = privatePages{tracker: s.tracker, unmerged: avoidHugePages(s.reserved[:s.kept])}
	return nil
}

// mapOver replaces part of the slot by a private copy of from, or by zeros.
func (s *Slot) mapOver(part span, from *layer) error {
	fd, offset, flags := -1, 0, anonymous
	if from != nil {
		fd, offset, flags = int(from.file.Fd()), part.start, unix.MAP_PRIVATE
	}
	_, err := unix.MmapPtr(fd, int64(offset), unsafe.Pointer(&s.reserved[part.start]), uintptr(part.end-part.start),
		unix.PROT_READ|unix.PROT_WRITE, flags|unix.MAP_FIXED)
	if err != nil {
		return fmt.Errorf("map memory: %w", err)
	}
	return nil
}

func (s *Slot) close() {
	_ = unix.Munmap(s.reserved) // fails only for a range that is not mapped
}
