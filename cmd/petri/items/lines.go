package items

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/cmd/petri/textfile"
)

// readLines reads JSON Lines. Blank lines are no items.
func readLines(r io.Reader, blocks *blocker) error {
	text := textfile.NewReader(bufio.NewReaderSize(flushingReader{r, blocks}, blockBytes))
	lines := lineReader{text: bufio.NewReaderSize(text, 64<<10)}

	// If the first line is malformed, a few more tell whether the whole format is wrong.
	var sample []Item
	for len(sample) == 0 || len(sample) < sampleLines && !sample[0].Cut && !isJSON(sample[0]) {
		item, err := lines.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		item.Data = slices.Clone(item.Data)
		sample = append(sample, item)
	}
	if err := checkFormat(sample); err != nil {
		return err
	}
	for _, item := range sample {
		blocks.add(item)
	}

	for blocks.err == nil {
		item, err := lines.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		blocks.add(item)
	}
	return nil
}

// flushingReader hands over the items so far before each read, which may block.
type flushingReader struct {
	r      io.Reader
	blocks *blocker
}

func (f flushingReader) Read(p []byte) (int, error) {
	f.blocks.flush()
	return f.r.Read(p)
}

type lineReader struct {
	text   *bufio.Reader
	number int
	long   []byte
}

// next returns the next line that is not blank. It is valid until the next call.
func (l *lineReader) next() (Item, error) {
	const keep = api.MaxItemBytes + len("\r\n")
	for {
		l.number++
		line, err := l.text.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			l.long = append(l.long[:0], line...)
			for errors.Is(err, bufio.ErrBufferFull) {
				if line, err = l.text.ReadSlice('\n'); len(l.long) <= keep {
					l.long = append(l.long, line...)
				}
			}
			line = l.long
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return Item{}, err
		}
		if len(line) > keep {
			return Item{Data: line, Line: l.number, Cut: true}, nil
		}
		// Files that were joined with cat keep their byte-order marks.
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))); len(line) > 0 {
			return Item{Data: line, Line: l.number}, nil
		}
		if err != nil {
			return Item{}, err
		}
	}
}
