package memory

// privatePages finds the pages of a slot that may differ from its image.
//
// A page of a file, or one that was never written, is write-protected, so it takes
// a page fault to make it private. While the process has had none, the last answer
// still holds, and asking for the count is far cheaper than walking a large image.
// The one other way is for the kernel to merge pages into a huge one.
type privatePages struct {
	tracker tracker
	// unmerged says that the kernel has agreed to use no huge pages here.
	unmerged bool

	spans   []span
	scanned int
	faults  int64
}

// within returns the private pages of at least the first size bytes of memory.
func (p *privatePages) within(memory []byte, size int) ([]span, error) {
	faults := pageFaults() // before the scan, so that none goes unnoticed
	if p.unmerged && faults > 0 && faults == p.faults && size <= p.scanned {
		return p.spans, nil
	}
	p.scanned = max(p.scanned, size)
	found, err := p.tracker.written(memory[:p.scanned])
	if err != nil {
		return nil, err
	}
	p.spans, p.faults = append(p.spans[:0], found...), faults
	return p.spans, nil
}
