package sandbox

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/petri-run/petri/api"
)

// WriteOutput adds to the item's result, which in the end must be one JSON value.
func (in *Instance) WriteOutput(part []byte) {
	if limit := in.Item.Limits.OutputBytes; int64(len(in.output)+len(part)) > limit {
		in.Abort(api.Errorf(api.CodeOutputLimit, "the result is larger than the limit of %s", humanize.IBytes(uint64(limit))))
	}
	in.output = append(in.output, part...)
}

// finishOutput trusts no guest: a result goes into its envelope unread.
func finishOutput(output []byte) ([]byte, *api.Error) {
	if err := api.CheckJSON(output); err != nil {
		return nil, api.Errorf(api.CodeInvalidOutput, "the result %v", err)
	}
	// An envelope is one line, and has no half of a surrogate pair.
	if bytes.IndexByte(output, '\n') >= 0 || bytes.IndexByte(output, '\r') >= 0 || bytes.Contains(output, []byte(`\u`)) {
		value := jsontext.Value(output)
		if err := value.Format(api.LenientJSON); err != nil {
			return nil, api.Errorf(api.CodeInvalidOutput, "the result is not JSON: %v", err)
		}
		return value, nil
	}
	return output, nil
}

// Fail ends the item with an error whose text comes from the guest.
func (in *Instance) Fail(code api.Code, message, stack []byte, line int) {
	failure := api.Errorf(code, "%s", clip(message, api.MaxMessageBytes))
	failure.Stack, failure.Line = clip(stack, api.MaxMessageBytes), max(line, 0)
	in.Abort(failure)
}

// Warn adds an entry to the item's warnings, unless it is there or they are full.
func (in *Instance) Warn(text []byte) {
	if len(in.outcome.Warnings) >= api.MaxWarnings {
		return
	}
	if warning := clip(text, maxWarningBytes); !slices.Contains(in.outcome.Warnings, warning) {
		in.outcome.Warnings = append(in.outcome.Warnings, warning)
	}
}

const maxWarningBytes = 1 << 10

// clip makes text valid UTF-8 of at most limit bytes, and marks a cut.
func clip[T string | []byte](text T, limit int) string {
	const mark = "…"
	valid := strings.ToValidUTF8(string(text[:min(len(text), limit+utf8.UTFMax)]), "\uFFFD")
	if len(text) <= limit && len(valid) <= limit {
		return valid
	}
	return cutAtCharacter(valid, limit-len(mark)) + mark
}

func cutAtCharacter(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
