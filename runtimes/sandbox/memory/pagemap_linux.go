package memory

import (
	"encoding/binary"
	"io"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A write to a private mapping replaces the file's page by an anonymous one.
// The process's page map tells the two apart, also for a page in swap.
var pagemap = sync.OnceValue(func() int {
	fd, _ := unix.Open("/proc/self/pagemap", unix.O_RDONLY|unix.O_CLOEXEC, 0) // seesWrites rejects a bad one
	return fd
})

func trackers() []func() tracker {
	return []func() tracker{
		func() tracker { return new(pagemapScanner) },
		func() tracker { return new(pagemapReader) },
	}
}

func addressOf[T any](first *T) uint64 { return uint64(uintptr(unsafe.Pointer(first))) }

// pagemapScanner uses the PAGEMAP_SCAN ioctl of Linux 6.7, which skips what was
// never touched.
type pagemapScanner struct {
	regions [128]struct{ start, end, categories uint64 }
	spans   []span
}

// scanRequest is struct pm_scan_arg.
type scanRequest struct {
	size, flags, start, end, walkEnd, regions, regionCount, maxPages uint64
	inverted, required, anyOf, returned                              uint64
}

func (p *pagemapScanner) written(memory []byte) ([]span, error) {
	const (
		pagemapScan                      = 0xc0606610
		file, present, swapped, zeroPage = 1 << 2, 1 << 3, 1 << 4, 1 << 5
	)
	p.spans = p.spans[:0]
	base := addressOf(unsafe.SliceData(memory))
	request := scanRequest{
		size: uint64(unsafe.Sizeof(scanRequest{})), start: base, end: base + uint64(len(memory)),
		regions: addressOf(&p.regions), regionCount: uint64(len(p.regions)),
		inverted: file | zeroPage, required: file | zeroPage, anyOf: present | swapped,
	}
	for ; request.start < request.end; request.start = request.walkEnd {
		// Raw, since the call is too short for the scheduler to gain by taking the thread's processor.
		count, _, errno := unix.RawSyscall(unix.SYS_IOCTL, uintptr(pagemap()), pagemapScan, uintptr(unsafe.Pointer(&request)))
		if errno != 0 {
			return nil, errno
		}
		for _, region := range p.regions[:count] {
			p.spans = append(p.spans, span{int(region.start - base), int(region.end - base)})
		}
	}
	return p.spans, nil
}

// pagemapReader reads one entry for each page, which any kernel offers.
type pagemapReader struct {
	entries []byte
	spans   []span
}

func (p *pagemapReader) written(memory []byte) ([]span, error) {
	const (
		entrySize              = 8
		file, swapped, present = 1 << 61, 1 << 62, 1 << 63
	)
	pages := len(memory) / pageSize
	p.entries = slices.Grow(p.entries[:0], pages*entrySize)[:pages*entrySize]
	n, err := unix.Pread(pagemap(), p.entries, int64(addressOf(unsafe.SliceData(memory)))/int64(pageSize)*entrySize)
	if err != nil {
		return nil, err
	}
	if n < len(p.entries) {
		return nil, io.ErrUnexpectedEOF
	}
	p.spans = p.spans[:0]
	for page := range pages {
		if entry := binary.NativeEndian.Uint64(p.entries[page*entrySize:]); entry&(present|swapped) != 0 && entry&file == 0 {
			p.spans = appendPage(p.spans, page*pageSize)
		}
	}
	return p.spans, nil
}
