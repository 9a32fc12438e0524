package api

import "encoding/json"

// Item is one piece of data and the script to run on it.
type Item struct {
	// ID is the caller's own JSON string or number. It may repeat or be missing.
	ID     json.RawMessage `json:"id,omitzero"`
	Script string          `json:"script,omitzero"`
	// Version pins the script; 0 means its latest version when the batch is accepted.
	Version int `json:"version,omitzero"`
	// Release, in place of Version, names the release that gives it.
	Release string          `json:"release,omitzero"`
	Data    json.RawMessage `json:"data,omitzero"`
	Context json.RawMessage `json:"context,omitzero"`
	// Upstream, the cells above the item in a workbook, and Device stand in for
	// Context, and for Data if that is absent.
	Upstream []Cell `json:"upstream,omitzero"`
	// Device is an object with an id, or the id alone.
	Device json.RawMessage `json:"device,omitzero"`
	// TimeoutMS lowers the script's time limit for this item.
	TimeoutMS int64 `json:"timeout_ms,omitzero"`
}

// MaxCells is the most cells that an item may have upstream.
const MaxCells = 10_000

// CellKind says what a workbook's cell does.
type CellKind string

// The kinds of cell. A question has an answer, and the others an output.
const (
	CellQuestion CellKind = "question"
	CellProtocol CellKind = "protocol"
	CellCommand  CellKind = "command"
	CellMacro    CellKind = "macro"
)

// Cell is a step of a workbook and what came of it.
type Cell struct {
	Name   string          `json:"name"`
	Kind   CellKind        `json:"kind"`
	Answer json.RawMessage `json:"answer,omitzero"`
	Output json.RawMessage `json:"output,omitzero"`
	// DeviceOutputs has an output for each device's id.
	DeviceOutputs map[string]json.RawMessage `json:"device_outputs,omitzero"`
}
