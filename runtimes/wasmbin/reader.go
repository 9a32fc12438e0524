package wasmbin

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

// Reader consumes encoded values. After its first error it is empty and every
// read gives zero, so callers check Err once.
type Reader struct {
	rest []byte
	err  error
}

// NewReader reads from b.
func NewReader(b []byte) *Reader { return &Reader{rest: b} }

// More reports whether any bytes are left.
func (r *Reader) More() bool { return len(r.rest) > 0 }

// Err is the first error met.
func (r *Reader) Err() error { return r.err }

var errTruncated = errors.New("unexpected end")

func (r *Reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.rest = nil
}

func (r *Reader) failf(format string, args ...any) { r.fail(fmt.Errorf(format, args...)) }

// Byte reads one byte.
func (r *Reader) Byte() byte {
	if len(r.rest) == 0 {
		r.fail(errTruncated)
		return 0
	}
	b := r.rest[0]
	r.rest = r.rest[1:]
	return b
}

// Bytes reads n bytes.
func (r *Reader) Bytes(n uint32) []byte {
	if uint64(n) > uint64(len(r.rest)) {
		r.fail(errTruncated)
		return nil
	}
	b := r.rest[:n:n]
	r.rest = r.rest[n:]
	return b
}

// Uint reads an unsigned LEB128 number.
func (r *Reader) Uint() uint32 {
	value, size := binary.Uvarint(r.rest)
	if size <= 0 || value > math.MaxUint32 {
		r.failf("malformed integer")
		return 0
	}
	r.rest = r.rest[size:]
	return uint32(value)
}

// Int reads a signed LEB128 number.
func (r *Reader) Int() int64 {
	var value int64
	for shift := 0; shift < 70; shift += 7 {
		b := r.Byte()
		value |= int64(b&0x7f) << shift
		if b&0x80 == 0 {
			if b&0x40 != 0 {
				value |= -1 << (shift + 7)
			}
			return value
		}
	}
	r.failf("malformed integer")
	return 0
}

// Name reads a string that follows its length.
func (r *Reader) Name() string { return string(r.Bytes(r.Uint())) }

// since is what was read after the reader held start.
func (r *Reader) since(start []byte) []byte {
	n := len(start) - len(r.rest)
	return start[:n:n]
}

// vector reads a counted list. It allocates as it goes, since the count may lie.
func vector[T any](r *Reader, read func(*Reader) T) []T {
	var list []T
	for n := r.Uint(); n > 0 && r.err == nil; n-- {
		list = append(list, read(r))
	}
	return list
}
