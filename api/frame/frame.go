// Package frame reads and writes the fields of Petri's binary formats. Unlike
// JSON, they let a process pass users' data on without scanning it again.
package frame

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// ErrMalformed says that a frame ends early or holds an impossible length.
var ErrMalformed = errors.New("malformed frame")

// AppendInt appends a number.
func AppendInt(b []byte, n int64) []byte { return binary.AppendVarint(b, n) }

// AppendBool appends a flag.
func AppendBool(b []byte, flag bool) []byte {
	if flag {
		return AppendInt(b, 1)
	}
	return AppendInt(b, 0)
}

// AppendBytes appends value after its length.
func AppendBytes[T ~[]byte | ~string](b []byte, value T) []byte {
	return append(AppendInt(b, int64(len(value))), value...)
}

// AppendStrings appends texts after their count.
func AppendStrings(b []byte, texts []string) []byte {
	b = AppendInt(b, int64(len(texts)))
	for _, text := range texts {
		b = AppendBytes(b, text)
	}
	return b
}

// Reader reads fields in the order of their writing. After its first error
// every field is zero, so callers check [Reader.Err] once, at the end.
type Reader struct {
	rest []byte
	err  error
}

// NewReader reads a frame whose first byte must be version.
func NewReader(data []byte, version byte) Reader {
	switch {
	case len(data) == 0:
		return Reader{err: ErrMalformed}
	case data[0] != version:
		return Reader{err: fmt.Errorf("frame has format %d, and this build reads %d", data[0], version)}
	}
	return Reader{rest: data[1:]}
}

// Resume reads on from what [Reader.Rest] returned.
func Resume(rest []byte) Reader { return Reader{rest: rest} }

// Err is the first error met.
func (r *Reader) Err() error { return r.err }

// More reports whether anything is left to read.
func (r *Reader) More() bool { return len(r.rest) > 0 }

// Rest is what has not been read.
func (r *Reader) Rest() []byte { return r.rest }

// Fail ends the reading with [ErrMalformed].
func (r *Reader) Fail() {
	if r.rest = nil; r.err == nil {
		r.err = ErrMalformed
	}
}

// Int reads a number.
func (r *Reader) Int() int64 {
	n, size := binary.Varint(r.rest)
	if size <= 0 {
		r.Fail()
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

// Bool reads a flag.
func (r *Reader) Bool() bool { return r.Int() != 0 }

// Count reads a number that may be no more than limit, or than the bytes left.
func (r *Reader) Count(limit int) int {
	n := r.Int()
	if n < 0 || n > int64(min(limit, len(r.rest))) {
		r.Fail()
		return 0
	}
	return int(n)
}

// Bytes reads a value without copying it. An empty one is nil.
func (r *Reader) Bytes() []byte {
	n := r.Count(len(r.rest))
	if n == 0 {
		return nil
	}
	value := r.rest[:n:n]
	r.rest = r.rest[n:]
	return value
}

// Text reads a value as a string.
func (r *Reader) Text() string { return string(r.Bytes()) }

// Strings reads at most limit texts.
func (r *Reader) Strings(limit int) []string {
	var texts []string
	for range r.Count(limit) {
		texts = append(texts, r.Text())
	}
	return texts
}

// ID reads a value of 16 bytes.
func (r *Reader) ID() (id [16]byte) {
	if value := r.Bytes(); len(value) == len(id) {
		return [16]byte(value)
	}
	r.Fail()
	return id
}
