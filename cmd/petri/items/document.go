package items

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/cmd/petri/textfile"
)

// maxIndentedItem bounds memory, yet leaves room for indentation.
const maxIndentedItem = 4 * api.MaxItemBytes

// readDocument reads a .json file: an array of items, or else items one after
// another. With no blocks, it only checks the syntax.
func readDocument(r io.Reader, blocks *blocker) error {
	text := &io.LimitedReader{R: textfile.NewReader(bufio.NewReaderSize(r, blockBytes)), N: maxIndentedItem}
	err := readValues(jsontext.NewDecoder(text, api.LenientJSON), func(value jsontext.Value) error {
		text.N = maxIndentedItem
		if blocks == nil {
			return nil
		}
		value = value.Clone()
		if err := value.Compact(); err != nil {
			return err
		}
		blocks.add(Item{Data: value})
		return blocks.err
	})
	if text.N == 0 {
		return fmt.Errorf("an item is larger than the limit of %d bytes", api.MaxItemBytes)
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if strings.Count(string(syntax.JSONPointer), "/") > api.MaxJSONDepth {
			return fmt.Errorf("an item %w at byte %d", api.ErrTooDeep, syntax.ByteOffset)
		}
		return fmt.Errorf("this is not JSON: %w at byte %d", syntax.Err, syntax.ByteOffset)
	}
	return err
}

func readValues(decoder *jsontext.Decoder, each func(jsontext.Value) error) error {
	isArray := decoder.PeekKind() == '['
	if isArray {
		if _, err := decoder.ReadToken(); err != nil {
			return err
		}
	}
	for !isArray || decoder.PeekKind() != ']' {
		value, err := decoder.ReadValue()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := each(value); err != nil {
			return err
		}
	}
	if _, err := decoder.ReadToken(); err != nil {
		return err
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("more follows the array of items; if this is JSON Lines, name it .jsonl")
	}
	return nil
}
