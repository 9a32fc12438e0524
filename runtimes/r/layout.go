package r

// fillHoles uses up the free space between R's live values. Otherwise an item's
// few allocations land on pages all over the heap, each of which must be copied
// back after it, and a loaded script holds megabytes for the same reason.
func (s *session) fillHoles() {
	const rawVector, cellsAtOnce = 24, 100
	top := s.call("sbrk", 0)
	fill := func(function string, args ...uint32) {
		// A collection would open the holes again, so the count is bounded too.
		for n := 0; n < 1<<19 && s.call(function, args...) < top; n++ {
			continue
		}
	}
	for _, size := range []uint32{4096, 512, 128, 24} {
		fill("malloc", size)
	}
	fill("Rf_allocList", cellsAtOnce)
	for _, size := range []uint32{8, 16, 32, 64, 128} { // R's classes of small vectors
		fill("Rf_allocVector", rawVector, size)
	}
}
