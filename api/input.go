package api

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// LenientJSON are the options with which Petri reads users' JSON: a repeated
// name and an escaped half of a surrogate pair are both allowed.
var LenientJSON = jsonv2.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// CheckInput returns the invalid_input error of an item's data and context, if
// they have one. An empty context is absent.
func CheckInput(data, context []byte) *Error { return checkInput(data, context, CheckJSON) }

// CheckScannedInput is CheckInput for values that were read with [LenientJSON].
func CheckScannedInput(data, context []byte) *Error { return checkInput(data, context, checkScanned) }

func checkInput(data, context []byte, check func([]byte) error) *Error {
	if size := len(data) + len(context); size > MaxItemBytes {
		return Errorf(CodeInvalidInput, "data and context are %d bytes; the limit is %d", size, MaxItemBytes)
	}
	if err := check(data); err != nil {
		return Errorf(CodeInvalidInput, "data %v", err)
	}
	if len(context) == 0 {
		return nil
	}
	if err := check(context); err != nil {
		return Errorf(CodeInvalidInput, "context %v", err)
	}
	if kind := jsontext.Value(context).Kind(); kind != '{' && kind != 'n' {
		return Errorf(CodeInvalidInput, "context must be a JSON object")
	}
	return nil
}

// ErrTooDeep is what [CheckJSON] says of a value that nests past [MaxJSONDepth].
var ErrTooDeep = fmt.Errorf("nests deeper than %d levels", MaxJSONDepth)

// CheckJSON reports why value is not one JSON value in UTF-8 within
// [MaxJSONDepth]. The message reads on from the value's name.
func CheckJSON(value []byte) error {
	if isJSON(value) {
		return checkText(value)
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), LenientJSON)
	for {
		_, err := decoder.ReadToken()
		var syntax *jsontext.SyntacticError
		switch {
		case errors.As(err, &syntax):
			return fmt.Errorf("is not JSON: %w at byte %d", syntax.Err, syntax.ByteOffset)
		case err != nil:
			return errors.New("is missing")
		case decoder.StackDepth() > MaxJSONDepth:
			return ErrTooDeep
		case decoder.StackDepth() == 0:
			return fmt.Errorf("is not JSON: more follows the value at byte %d", decoder.InputOffset())
		}
	}
}

func checkScanned(value []byte) error {
	// Counting is far faster than scanning again, and settles nearly every item.
	if len(value) > 2*MaxJSONDepth && bytes.Count(value, []byte("["))+bytes.Count(value, []byte("{")) > MaxJSONDepth && !isJSON(value) {
		return ErrTooDeep // its syntax is known to be right
	}
	return checkText(value)
}

func checkText(value []byte) error {
	if !utf8.Valid(value) {
		return errors.New("is not UTF-8 text")
	}
	return nil
}
