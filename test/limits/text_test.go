//go:build linux

package limits

import (
	"fmt"
	"io"
	"strings"
	"sync/atomic"
)

// text is a JSON string of exactly size bytes.
func text(size int) string { return `"` + strings.Repeat("a", size-2) + `"` }

func nested(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }

func nestedObjects(levels int) string {
	return strings.Repeat(`{"a":`, levels) + "0" + strings.Repeat("}", levels)
}

// repeated joins count copies of an element with commas.
func repeated(element string, count int) string {
	return strings.Repeat(element+",", count-1) + element
}

// numbered is repeated for an element that has a verb for its position.
func numbered(format string, count int) string {
	var list []byte
	for i := range count {
		list = append(fmt.Appendf(list, format, i), ',')
	}
	return string(list[:len(list)-1])
}

// padded fills JSON up to size bytes with spaces.
func padded(value string, size int) string { return value + strings.Repeat(" ", size-len(value)) }

// flood repeats a piece for ever, and counts what has been taken of it.
type flood struct {
	block string
	taken atomic.Int64
}

func floodOf(piece string) *flood { return &flood{block: strings.Repeat(piece, 64*KiB/len(piece)+1)} }

func (f *flood) Read(b []byte) (int, error) {
	n := copy(b, f.block[f.taken.Load()%int64(len(f.block)):])
	f.taken.Add(int64(n))
	return n, nil
}

// around streams count copies of a piece between two texts, without holding them.
func around(before, piece string, count int, after string) io.Reader {
	return io.MultiReader(strings.NewReader(before), io.LimitReader(floodOf(piece), int64(count*len(piece))), strings.NewReader(after))
}
