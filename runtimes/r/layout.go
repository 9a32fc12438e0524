package r

import (
	"encoding/binary"
	"math"
)

const rawVector = 24

// smallVectorBytes has the size of each of R's classes of small vectors.
var smallVectorBytes = []uint32{8, 16, 32, 64, 128}

// pinValues gives all that lives the reference count that R never changes, as it
// does itself for constants. Otherwise an item writes to the page of each function
// and constant that it uses.
func (s *session) pinValues() error {
	const countAt, nextAt, largeVectorBytes = 4, 12, 256
	// The collector has a ring of values for each class and generation.
	rings := []uint32{s.variable("R_GlobalEnv")}
	for _, size := range append([]uint32{largeVectorBytes}, smallVectorBytes...) {
		member := s.call("Rf_allocVector", rawVector, size)
		s.call("R_PreserveObject", member)
		rings = append(rings, member)
	}
	// All that lives is then in the oldest generation, which is rarely collected.
	if err := s.run("{gc(); gc(); gc()}"); err != nil {
		return err
	}
	for _, first := range rings {
		for value := s.load(first + nextAt); value != first; value = s.load(value + nextAt) {
			binary.LittleEndian.PutUint16(s.Bytes(uint64(value+countAt), 2), math.MaxUint16)
		}
	}
	return nil
}

// fillHoles uses up the free space between R's live values. Otherwise an item's
// few allocations land on pages all over the heap, each of which must be copied
// back after it, and a loaded script holds megabytes for the same reason.
func (s *session) fillHoles() {
	const cellsAtOnce = 100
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
	for _, size := range smallVectorBytes {
		fill("Rf_allocVector", rawVector, size)
	}
}
