package items

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/petri-run/petri/api"
)

// An Encoder appends an item as a line of a submit, without its newline.
type Encoder func(text []byte, item Item) []byte

// Whole sends lines that are items in the API's own form.
func Whole(text []byte, item Item) []byte {
	if item.Cut {
		return AsData(nil, 0)(text, item)
	}
	return append(text, item.Data...)
}

// AsData sends each line as an item's data, with the context and the timeout if
// they are set. A bad line is sent so that the server refuses it for the same reason.
func AsData(context []byte, timeoutMS int64) Encoder {
	opening := []byte("{")
	if len(context) > 0 {
		opening = fmt.Appendf(opening, `"context":%s,`, context)
	}
	if timeoutMS > 0 {
		opening = fmt.Appendf(opening, `"timeout_ms":%d,`, timeoutMS)
	}
	opening = append(opening, `"data":`...)
	return func(text []byte, item Item) []byte {
		switch {
		case item.Cut:
			item.Data = api.AppendString(nil, strings.Repeat("x", len(item.Data)))
		case isJSON(item):
		case errors.Is(api.CheckJSON(item.Data), api.ErrTooDeep): // too deep to tell whether it is JSON
			item.Data = []byte(strings.Repeat("[", api.MaxJSONDepth+1) + strings.Repeat("]", api.MaxJSONDepth+1))
		default:
			// Inside an object, a line such as `1,"script":"other"` would be well-formed.
			return append(text, item.Data...)
		}
		return append(append(append(text, opening...), item.Data...), '}')
	}
}

// Upload makes the input repeatable, and returns a function that writes it as
// the NDJSON of a submit.
func (in *Input) Upload(encode Encoder) (func(io.Writer) error, error) {
	if !in.Repeatable() {
		file, err := os.CreateTemp("", "petri-items-")
		if err != nil {
			return nil, fmt.Errorf("keep %s for a retry: %w", in.name, err)
		}
		_ = os.Remove(file.Name()) // it lasts until it is closed
		in.again, in.files = &spool{stream: in.reader, file: file}, append(in.files, file)
	}
	return func(w io.Writer) error {
		var text []byte
		return in.Read(func(block []Item) error {
			for i, item := range block {
				if text = append(encode(text, item), '\n'); len(text) >= blockBytes || i == len(block)-1 {
					if _, err := w.Write(text); err != nil {
						return err
					}
					text = text[:0]
				}
			}
			return nil
		})
	}, nil
}

// spool reads a stream on demand, and keeps what it has read.
type spool struct {
	mu     sync.Mutex
	stream io.Reader
	file   *os.File
	size   int64
	err    error
}

// ReadAt may return less than asked for, and serves only readers that skip nothing.
func (s *spool) ReadAt(p []byte, offset int64) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if offset < s.size {
		return s.file.ReadAt(p[:min(int64(len(p)), s.size-offset)], offset)
	}
	if s.err != nil {
		return 0, s.err
	}
	var n int
	n, s.err = io.TeeReader(s.stream, s.file).Read(p)
	s.size += int64(n)
	return n, s.err
}
