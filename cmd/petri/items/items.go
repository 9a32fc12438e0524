// Package items streams the items of a file or of standard input.
package items

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/cmd/petri/textfile"
)

// The most that a block holds, unless one item is larger.
const (
	blockBytes = 256 << 10
	blockItems = 1024
)

// Item is one item's data, on one line and not yet checked.
type Item struct {
	Data []byte
	// Line counts from 1 in JSON Lines, and is 0 in a JSON document.
	Line int
	// Cut says that Data is only the start of a line that is past the size limit.
	Cut bool
}

// Check returns the item's invalid_input error, if it has one. The context has
// passed [ReadContext], so only its size matters.
func (i Item) Check(context []byte) *api.Error {
	var err *api.Error
	switch {
	case i.Cut:
		err = api.Errorf(api.CodeInvalidInput, "data is larger than the limit of %d bytes", api.MaxItemBytes)
	case len(i.Data)+len(context) > api.MaxItemBytes:
		err = api.CheckInput(i.Data, context)
	default:
		err = api.CheckInput(i.Data, nil)
	}
	if err != nil && i.Line > 0 {
		err.Message = fmt.Sprintf("input line %d: %s", i.Line, err.Message)
	}
	return err
}

// Source passes its items to yield, in order and in blocks that yield may keep.
// It never waits for input while it holds an item.
type Source func(yield func([]Item) error) error

// Input is an open file or stream of items.
type Input struct {
	name   string
	reader io.Reader
	// again is set if the input can be read more than once.
	again io.ReaderAt
	files []*os.File
}

// Open opens path, or stdin if path is empty or "-".
func Open(path string, stdin io.Reader) (*Input, error) {
	if path == "" || path == "-" {
		return &Input{name: "standard input", reader: stdin}, nil
	}
	switch strings.ToLower(filepath.Ext(path)) {
	case ".csv", ".tsv", ".xls", ".xlsx":
		return nil, fmt.Errorf("%s: %w", path, errTable)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	input := &Input{name: path, reader: file, files: []*os.File{file}}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		input.again = file
	}
	return input, nil
}

// Repeatable reports whether Read may be called again, even at the same time.
func (in *Input) Repeatable() bool { return in.again != nil }

// Read is the input's [Source]. An error of yield is returned as it is.
func (in *Input) Read(yield func([]Item) error) error {
	blocks := &blocker{yield: yield}
	var err error
	switch {
	case !in.Repeatable():
		err = readLines(in.reader, blocks)
	case strings.EqualFold(filepath.Ext(in.name), ".json"):
		// A syntax error loses the way through a document, so find it before anything runs.
		if err = readDocument(in.fromStart(), nil); err == nil {
			err = readDocument(in.fromStart(), blocks)
		}
	default:
		err = readLines(in.fromStart(), blocks)
	}
	if blocks.flush(); blocks.err != nil {
		return blocks.err
	}
	if err != nil {
		return fmt.Errorf("%s: %w", in.name, err)
	}
	return nil
}

// Count reads a repeatable input through, and returns how many items it has.
func (in *Input) Count() (count int64, err error) {
	err = in.Read(func(block []Item) error {
		count += int64(len(block))
		return nil
	})
	return count, err
}

// Close closes the files that the input has opened.
func (in *Input) Close() {
	for _, file := range in.files {
		file.Close()
	}
}

func (in *Input) fromStart() io.Reader { return io.NewSectionReader(in.again, 0, 1<<62) }

// blocker gathers items into blocks, so that handing one over costs next to nothing.
type blocker struct {
	yield func([]Item) error
	items []Item
	text  []byte
	size  int
	err   error
}

// add copies item.
func (b *blocker) add(item Item) {
	if len(item.Data) > cap(b.text)-len(b.text) {
		b.text = make([]byte, 0, max(blockBytes, len(item.Data)))
	}
	start := len(b.text)
	b.text = append(b.text, item.Data...)
	item.Data = b.text[start:len(b.text):len(b.text)]
	b.items = append(b.items, item)
	if b.size += len(item.Data); b.size >= blockBytes || len(b.items) == blockItems {
		b.flush()
	}
}

func (b *blocker) flush() {
	if len(b.items) > 0 && b.err == nil {
		b.err = b.yield(b.items)
		b.items, b.size = make([]Item, 0, len(b.items)), 0
	}
}

// ReadContext reads the file that holds the items' context, if path names one.
func ReadContext(path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	text, err := textfile.Read(path, api.MaxItemBytes)
	if err != nil {
		return nil, err
	}
	if err := api.CheckInput([]byte("0"), text); err != nil {
		return nil, fmt.Errorf("%s: %s", path, err.Message)
	}
	context := jsontext.Value(text)
	if err := context.Compact(); err != nil {
		return nil, fmt.Errorf("%s holds no JSON object", path)
	}
	return context, nil
}
