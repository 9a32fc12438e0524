package httpapi

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/dispatcher"
	"github.com/petri-run/petri/dispatcher/workbook"
)

// scanner reads JSON text once, and returns raw values that point into it.
// Unmarshalling would copy every item's data, and let one bad item fail them all.
type scanner struct {
	source  []byte
	buffer  bytes.Buffer
	decoder jsontext.Decoder
	// lastText spares an allocation when items name the same script.
	lastText string
}

// scan calls read, which must consume one value, and checks that nothing follows it.
func (s *scanner) scan(text []byte, read func() error) error {
	err := s.scanOnce(text, read)
	if _, syntax := errors.AsType[*jsontext.SyntacticError](err); syntax && flatten(text) {
		return s.scanOnce(text, read)
	}
	return err
}

func (s *scanner) scanOnce(text []byte, read func() error) error {
	s.source, s.buffer = text, *bytes.NewBuffer(text)
	s.decoder.Reset(&s.buffer, api.LenientJSON)
	if err := read(); err != nil {
		return err
	}
	if end := s.decoder.InputOffset(); len(bytes.TrimLeft(text[end:], " \t\r\n")) > 0 {
		return &jsontext.SyntacticError{ByteOffset: end, Err: errors.New("more follows the value")}
	}
	return nil
}

// forget lets go of the text.
func (s *scanner) forget() { _ = s.scanOnce(nil, func() error { return nil }) }

// flatten blanks out whatever nests far past the limit, and reports whether
// anything did. The decoder gives up on a whole text at 10,000 levels; after
// this only the item fails, by the usual check.
func flatten(text []byte) (changed bool) {
	const limit = 2 * api.MaxJSONDepth
	depth, start, inString := 0, 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '[' || c == '{':
			if depth++; depth == limit {
				start = i
			}
		case c == ']' || c == '}':
			if depth--; depth == limit-1 {
				copy(text[start:], bytes.Repeat([]byte(" "), i-start))
				text[i], changed = '0', true
			}
		}
	}
	return changed
}

func (s *scanner) value() ([]byte, error) {
	value, err := s.decoder.ReadValue()
	end := int(s.decoder.InputOffset())
	return s.source[end-len(value) : end : end], err
}

// members calls visit, which must read the value, with each name of an object.
func (s *scanner) members(visit func(name []byte) error) error {
	if _, err := s.decoder.ReadToken(); err != nil {
		return err
	}
	for s.decoder.PeekKind() != '}' {
		name, err := s.value()
		if err != nil {
			return err
		}
		if err := visit(unquote(name)); err != nil {
			return err
		}
	}
	_, err := s.decoder.ReadToken()
	return err
}

// elements calls visit, which must read the value, for each element of an array.
func (s *scanner) elements(visit func() error) error {
	if _, err := s.decoder.ReadToken(); err != nil {
		return err
	}
	for s.decoder.PeekKind() != ']' {
		if err := visit(); err != nil {
			return err
		}
	}
	_, err := s.decoder.ReadToken()
	return err
}

func (s *scanner) text(name, value []byte) (string, *api.Error) {
	if value[0] != '"' {
		return "", api.Errorf(api.CodeInvalidInput, "%s must be a string", name)
	}
	if text := unquote(value); string(text) != s.lastText {
		s.lastText = string(text)
	}
	return s.lastText, nil
}

func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted) // the only error reports a replaced character
	return text
}

// item reads the next value into e, which holds the defaults. It returns only
// errors of syntax; any other fault becomes the entry's refusal.
func (s *scanner) item(e *dispatcher.Entry) (err error) {
	if s.decoder.PeekKind() != '{' {
		e.Refusal = api.Errorf(api.CodeInvalidInput, `an item must be an object, such as {"script": "NAME", "data": ...}`)
		e.Data, err = s.value()
		return err
	}
	err = s.members(func(name []byte) error { return s.itemMember(e, name, (*scanner).setMember) })
	warnings, refusal := workbook.Resolve(&e.Item)
	e.Warnings, e.Refusal = warnings, cmp.Or(e.Refusal, refusal)
	return err
}

// A memberSetter puts a member's value into an entry, or says why it cannot.
type memberSetter func(s *scanner, e *dispatcher.Entry, name, value []byte) (refusal *api.Error)

// itemMember reads the value of an item's member. The entry keeps its first refusal.
func (s *scanner) itemMember(e *dispatcher.Entry, name []byte, set memberSetter) error {
	value, err := s.value()
	if err == nil && (value[0] != 'n' || string(name) == "data") { // null is how many encoders write an absent member
		e.Refusal = cmp.Or(e.Refusal, set(s, e, name, value))
	}
	return err
}

func (s *scanner) setMember(e *dispatcher.Entry, name, value []byte) (refusal *api.Error) {
	switch string(name) {
	case "id":
		e.ID = value
	case "data":
		e.Data = value
	case "context":
		e.Context = value
	case "script":
		e.Script, refusal = s.text(name, value)
	case "release":
		e.Release, refusal = s.text(name, value)
	case "upstream":
		e.Upstream, refusal = readCells(value)
	case "device":
		e.Device = value
	case "version":
		var version int64
		version, refusal = wholeNumber(name, value)
		e.Version = int(version)
	case "timeout_ms":
		e.TimeoutMS, refusal = wholeNumber(name, value)
	default:
		return api.Errorf(api.CodeInvalidInput, "an item has no member %.80q; a script's input goes in data", name)
	}
	return refusal
}

// wholeNumber takes 3.0 too, which is how a data frame writes a column with gaps.
func wholeNumber(name, value []byte) (int64, *api.Error) {
	n, err := strconv.ParseFloat(string(value), 64)
	if err != nil || n != math.Trunc(n) || math.Abs(n) >= 1<<53 {
		return 0, api.Errorf(api.CodeInvalidInput, "%s must be a whole number below 2^53", name)
	}
	return int64(n), nil
}

// lineEntry reads one line of NDJSON, whose faults are all its own item's.
func (s *scanner) lineEntry(line []byte, defaults api.Item, e *dispatcher.Entry) {
	err := s.scan(line, func() error {
		*e = dispatcher.Entry{Item: defaults}
		return s.item(e)
	})
	if err == nil {
		return
	}
	cause := io.ErrUnexpectedEOF.Error()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		cause = describeSyntax(syntax)
	}
	e.Data, e.Refusal = line, api.Errorf(api.CodeInvalidInput, "the line is not JSON: %s", cause)
}
