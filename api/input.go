package api

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// LenientJSON are the options with which Petri reads users' JSON: a repeated
// name and an escaped half of a surrogate pair are both allowed.
var LenientJSON = jsonv2.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// CheckInput returns the invalid_input error of an item's data and context, if
// they have one. An empty context is absent.
func CheckInput(data, context []byte) *Error {
	if len(data)+len(context) <= MaxItemBytes { // anything larger is refused unread
		if err := checkSyntax(data); err != nil {
			return Errorf(CodeInvalidInput, "data %v", err)
		}
		if len(context) > 0 {
			if err := checkSyntax(context); err != nil {
				return Errorf(CodeInvalidInput, "context %v", err)
			}
		}
	}
	return CheckScannedInput(data, context)
}

// CheckScannedInput is CheckInput for values that were read with [LenientJSON].
func CheckScannedInput(data, context []byte) *Error {
	if size := len(data) + len(context); size > MaxItemBytes {
		return Errorf(CodeInvalidInput, "data and context are %d bytes; the limit is %d", size, MaxItemBytes)
	}
	if err := checkTextAndDepth(data); err != nil {
		return Errorf(CodeInvalidInput, "data %v", err)
	}
	if err := checkTextAndDepth(context); err != nil {
		return Errorf(CodeInvalidInput, "context %v", err)
	}
	if context = bytes.TrimSpace(context); len(context) > 0 && context[0] != '{' && context[0] != 'n' {
		return Errorf(CodeInvalidInput, "context must be a JSON object")
	}
	return nil
}

// CheckJSON reports why value is not one JSON value in UTF-8 within
// [MaxJSONDepth]. The message reads on from the value's name.
func CheckJSON(value []byte) error {
	if err := checkSyntax(value); err != nil {
		return err
	}
	return checkTextAndDepth(value)
}

func checkSyntax(value []byte) error {
	if jsontext.Value(value).IsValid(LenientJSON) {
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), LenientJSON)
	_, err := decoder.ReadValue()
	var syntax *jsontext.SyntacticError
	switch {
	case errors.Is(err, io.EOF):
		return errors.New("is missing")
	case errors.As(err, &syntax):
		return fmt.Errorf("is not JSON: %w at byte %d", syntax.Err, syntax.ByteOffset)
	}
	return fmt.Errorf("is not JSON: more follows the value at byte %d", decoder.InputOffset())
}

func checkTextAndDepth(value []byte) error {
	if !utf8.Valid(value) {
		return errors.New("is not UTF-8 text")
	}
	if nestsTooDeep(value) {
		return fmt.Errorf("nests deeper than %d levels", MaxJSONDepth)
	}
	return nil
}

func nestsTooDeep(value []byte) bool {
	// Counting is far faster than scanning, and settles nearly every item.
	if len(value) <= 2*MaxJSONDepth || bytes.Count(value, []byte("["))+bytes.Count(value, []byte("{")) <= MaxJSONDepth {
		return false
	}
	depth, inString := 0, false
	for i := 0; i < len(value); i++ {
		switch c := value[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '[' || c == '{':
			if depth++; depth > MaxJSONDepth {
				return true
			}
		case c == ']' || c == '}':
			depth--
		}
	}
	return false
}
