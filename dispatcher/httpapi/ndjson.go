package httpapi

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"mime"
	"net/http"
	"slices"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/dispatcher"
)

const (
	ndjsonType = "application/x-ndjson"
	// maxLineBytes leaves room for an item's other members.
	maxLineBytes = api.MaxItemBytes + 64<<10
)

func isNDJSON(r *http.Request) bool {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	return slices.Contains([]string{ndjsonType, "application/ndjson", "application/jsonl", "application/jsonlines", "application/x-jsonlines"}, mediaType)
}

// readLines adds an entry for each line that is not blank.
func readLines(body io.Reader, defaults api.Item, add func(*dispatcher.Entry) error) error {
	lines := lineReader{reader: bufio.NewReaderSize(body, 64<<10)}
	var s scanner
	var entry dispatcher.Entry
	for first := true; ; first = false {
		line, err := lines.next()
		if err != nil && !errors.Is(err, io.EOF) {
			return brokenBody(err)
		}
		if first {
			line = bytes.TrimPrefix(line, byteOrderMark)
		}
		line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
		if tooLong := len(line) > maxLineBytes; tooLong || len(bytes.TrimSpace(line)) > 0 {
			if s.lineEntry(line, defaults, &entry); tooLong {
				entry.Refusal = api.Errorf(api.CodeInvalidInput, "the line is over %d bytes; the limit for data and context is %d", maxLineBytes, api.MaxItemBytes)
			}
			if err := add(&entry); err != nil {
				return err
			}
		}
		if err != nil {
			return nil //nolint:nilerr // the end of the body
		}
	}
}

// lineReader reads past a line that is too long, which bufio.Scanner cannot.
type lineReader struct {
	reader *bufio.Reader
	long   []byte
}

// next returns a line, or enough of one that is too long to show that it is.
func (l *lineReader) next() ([]byte, error) {
	const keep = len("\uFEFF") + maxLineBytes + len("\r\n")
	line, err := l.reader.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return line, err
	}
	l.long = append(l.long[:0], line...)
	for errors.Is(err, bufio.ErrBufferFull) {
		if line, err = l.reader.ReadSlice('\n'); len(l.long) <= keep {
			l.long = append(l.long, line...)
		}
	}
	return l.long, err
}
