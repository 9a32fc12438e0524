package dispatcher

import (
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/frame"
	"github.com/petri-run/petri/api/wire"
)

// headsFormat is the first byte of a chunk's stored heads.
const headsFormat = 1

// head is what identifies an item. It never goes to an executor, which therefore
// cannot put an outcome under another index or id.
type head struct {
	index int64
	id    []byte
	// original is set for a replayed item.
	original *place
	// refusal is set for an item that cannot run.
	refusal *api.Error
	// warnings are about the input, and go before the script's own.
	warnings []string
	// script, version and release are what a refused item asked for.
	script  string
	version int
	release string
}

// place is where an item is in a batch.
type place struct {
	batch uuid.UUID
	index int64
}

// firstPlace is where an item of this batch was first submitted.
func (h *head) firstPlace(batch uuid.UUID) place {
	if h.original != nil {
		return *h.original
	}
	return place{batch, h.index}
}

func appendHead(list []byte, h *head) []byte {
	if len(list) == 0 {
		list = append(list, headsFormat)
	}
	list = frame.AppendBool(frame.AppendBytes(frame.AppendInt(list, h.index), h.id), h.original != nil)
	if h.original != nil {
		list = frame.AppendInt(frame.AppendBytes(list, h.original.batch[:]), h.original.index)
	}
	if list = wire.AppendError(frame.AppendStrings(list, h.warnings), h.refusal); h.refusal != nil {
		list = frame.AppendBytes(frame.AppendInt(frame.AppendBytes(list, h.script), int64(h.version)), h.release)
	}
	return list
}

// decodeHeads reads the heads of a chunk whose script has this name and version.
func decodeHeads(list []byte, script string, version int) ([]head, error) {
	heads := make([]head, 0, min(len(list)/4, wire.MaxTaskItems))
	r := frame.NewReader(list, headsFormat)
	for r.More() {
		h := head{index: r.Int(), id: r.Bytes(), script: script, version: version}
		if r.Bool() {
			h.original = &place{batch: r.ID(), index: r.Int()}
		}
		if h.warnings, h.refusal = r.Strings(api.MaxWarnings), wire.ReadError(&r); h.refusal != nil {
			h.script, h.version, h.release = r.Text(), int(r.Int()), r.Text()
		}
		heads = append(heads, h)
	}
	if r.Err() != nil {
		return nil, fmt.Errorf("decode heads: %w", r.Err())
	}
	return heads, nil
}

func (h *head) envelope(outcome *api.Outcome) api.Envelope {
	e := api.Envelope{Index: h.index, ID: h.id, Script: h.script, Version: h.version, Success: outcome.Error == nil, Outcome: *outcome}
	if h.original != nil {
		e.OriginalBatch, e.OriginalIndex = h.original.batch.String(), &h.original.index
	}
	if len(h.warnings) > 0 {
		e.Warnings = slices.Concat(h.warnings, e.Warnings)
	}
	return e
}
