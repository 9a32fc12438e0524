package api

import (
	"bytes"
	"encoding/json"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Outcome is what came of running one item: its Output, or else its Error.
type Outcome struct {
	Output json.RawMessage `json:"output,omitzero"`
	// CodeMS is the CPU time that the item used. Queueing, compiling and waits
	// for a CPU or the network are not in it.
	CodeMS   float64  `json:"code_ms"`
	Fuel     int64    `json:"fuel"`
	Logs     []string `json:"logs,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	Error    *Error   `json:"error,omitzero"`
}

// Envelope is an item's outcome together with what identifies the item.
type Envelope struct {
	// Index is the item's position in its batch, from 0.
	Index   int64           `json:"index"`
	ID      json.RawMessage `json:"id,omitzero"`
	Script  string          `json:"script,omitzero"`
	Version int             `json:"version,omitzero"`
	// OriginalBatch and OriginalIndex say where a replayed item was first submitted.
	OriginalBatch string `json:"original_batch,omitzero"`
	OriginalIndex *int64 `json:"original_index,omitzero"`
	Success       bool   `json:"success"`
	Outcome
}

// AppendJSON appends the envelope as one JSON object, without a newline. It
// trusts ID and Output to be compact JSON, and so copies them unread.
func (e *Envelope) AppendJSON(b []byte) []byte {
	b = strconv.AppendInt(append(b, `{"index":`...), e.Index, 10)
	if len(e.ID) > 0 {
		b = append(append(b, `,"id":`...), e.ID...)
	}
	if e.Script != "" {
		b = AppendString(append(b, `,"script":`...), e.Script)
	}
	if e.Version != 0 {
		b = strconv.AppendInt(append(b, `,"version":`...), int64(e.Version), 10)
	}
	if e.OriginalIndex != nil {
		b = AppendString(append(b, `,"original_batch":`...), e.OriginalBatch)
		b = strconv.AppendInt(append(b, `,"original_index":`...), *e.OriginalIndex, 10)
	}
	b = strconv.AppendBool(append(b, `,"success":`...), e.Success)
	if len(e.Output) > 0 {
		b = append(append(b, `,"output":`...), e.Output...)
	}
	b = appendMilliseconds(append(b, `,"code_ms":`...), e.CodeMS)
	b = strconv.AppendInt(append(b, `,"fuel":`...), e.Fuel, 10)
	b = appendStrings(b, `,"logs":[`, e.Logs)
	b = appendStrings(b, `,"warnings":[`, e.Warnings)
	if e.Error != nil {
		b = e.Error.appendJSON(append(b, `,"error":`...))
	}
	return append(b, '}')
}

func (e *Error) appendJSON(b []byte) []byte {
	b = AppendString(append(b, `{"code":`...), string(e.Code))
	b = AppendString(append(b, `,"message":`...), e.Message)
	if e.Line != 0 {
		b = strconv.AppendInt(append(b, `,"line":`...), int64(e.Line), 10)
	}
	if e.Stack != "" {
		b = AppendString(append(b, `,"stack":`...), e.Stack)
	}
	b = strconv.AppendBool(append(b, `,"retryable":`...), e.Retryable)
	return append(b, '}')
}

// appendMilliseconds is quick for a measured time, which is whole microseconds.
func appendMilliseconds(b []byte, ms float64) []byte {
	micros := int64(ms*1000 + 0.5)
	if micros <= 0 || float64(micros)/1000 != ms {
		return strconv.AppendFloat(b, ms, 'f', -1, 64)
	}
	b = strconv.AppendInt(b, micros/1000, 10)
	if rest := micros % 1000; rest > 0 {
		b = bytes.TrimRight(append(b, '.', byte('0'+rest/100), byte('0'+rest/10%10), byte('0'+rest%10)), "0")
	}
	return b
}

func appendStrings(b []byte, opening string, texts []string) []byte {
	if len(texts) == 0 {
		return b
	}
	b = append(b, opening...)
	for _, text := range texts {
		b = append(AppendString(b, text), ',')
	}
	b[len(b)-1] = ']'
	return b
}

// AppendString appends text as a JSON string. Invalid UTF-8 becomes U+FFFD.
func AppendString(b []byte, text string) []byte {
	b, _ = jsontext.AppendQuote(b, text) // the only error reports that replacement
	return b
}
