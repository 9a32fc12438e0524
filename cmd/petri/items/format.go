package items

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/petri-run/petri/api"
)

const sampleLines = 8

var (
	errTable = errors.New("this is a table, such as CSV, but items are JSON Lines, one JSON value a line; " +
		"convert it, for example with `mlr --icsv --ojsonl cat`")
	errPretty = errors.New("this JSON spreads over several lines, but items are JSON Lines, one JSON value a line; " +
		"give it as a file whose name ends in .json, or pipe it through `jq -c .` (`jq -c '.[]'` for an array of items)")
	errBinary = errors.New("this is not text in UTF-8, or in UTF-16 with a byte-order mark")
)

func isJSON(item Item) bool { return jsontext.Value(item.Data).IsValid(api.LenientJSON) }

// checkFormat names the format of an input that is not JSON Lines, from its
// first lines. One malformed line among good ones is only that item's fault.
func checkFormat(sample []Item) error {
	if len(sample) == 0 || sample[0].Cut || isJSON(sample[0]) {
		return nil
	}
	var text []byte
	for _, item := range sample {
		text = append(append(text, item.Data...), '\n')
	}
	_, err := jsontext.NewDecoder(bytes.NewBuffer(text), api.LenientJSON).ReadValue()
	opens := text[0] == '{' || text[0] == '['
	_, firstErr := jsontext.NewDecoder(bytes.NewBuffer(sample[0].Data), api.LenientJSON).ReadValue()
	switch {
	case opens && firstErr != nil && (err == nil || errors.Is(err, io.ErrUnexpectedEOF) && len(sample) == sampleLines):
		return errPretty
	case slices.ContainsFunc(sample, isJSON):
		return nil
	case bytes.IndexByte(text, 0) >= 0:
		return errBinary
	case !opens && len(sample) > 1 && bytes.ContainsAny(text, ",;\t"):
		return errTable
	}
	return nil
}
