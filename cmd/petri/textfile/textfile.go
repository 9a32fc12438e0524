// Package textfile reads text as editors and shells save it: UTF-8, with or
// without a byte-order mark, or UTF-16 with one.
package textfile

import (
	"fmt"
	"io"
	"os"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader turns r into UTF-8 without a byte-order mark.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Read returns the text of a file, and refuses more than limit bytes of it.
func Read(path string, limit int) ([]byte, error) { return read(path, limit, NewReader) }

// ReadBinary is [Read] for a file that is not text.
func ReadBinary(path string, limit int) ([]byte, error) {
	return read(path, limit, func(r io.Reader) io.Reader { return r })
}

func read(path string, limit int, decode func(io.Reader) io.Reader) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(decode(file), int64(limit)+1))
	if len(content) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %s", path, humanize.IBytes(uint64(limit)))
	}
	return content, err
}
