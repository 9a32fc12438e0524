package api

import "encoding/json"

// Bounds of a comparison.
const (
	DefaultCompareItems   = 1_000
	MaxCompareItems       = 10_000
	DefaultCompareSeconds = 60
	MaxCompareSeconds     = 600
	// MaxChanges is how many items of each kind a [Comparison] lists.
	MaxChanges = 100
)

// TryRequest runs a draft on a sample, or else on the past item that Batch and Index name.
type TryRequest struct {
	ScriptSpec
	Data    json.RawMessage `json:"data,omitzero"`
	Context json.RawMessage `json:"context,omitzero"`
	Batch   string          `json:"batch,omitzero"`
	Index   int64           `json:"index,omitzero"`
}

// CompareRequest runs a candidate on a script's recent items.
type CompareRequest struct {
	ScriptSpec
	// Items is how many to take, newest first.
	Items int `json:"items,omitzero"`
	// Batch, if set, is the only batch to take them from.
	Batch string `json:"batch,omitzero"`
	// Timeout is the seconds after which items are left unfinished.
	Timeout float64 `json:"timeout,omitzero"`
}

// Comparison sets a candidate's outcomes beside the stored ones.
type Comparison struct {
	Script string `json:"script"`
	// Items is the sum of the six counts after it.
	Items        int `json:"items"`
	Unchanged    int `json:"unchanged"`
	Changed      int `json:"changed"`
	Mended       int `json:"mended"`
	Broken       int `json:"broken"`
	StillFailing int `json:"still_failing"`
	// Unfinished items got no outcome from the candidate, most often for lack of time.
	Unfinished int `json:"unfinished"`
	// CodeMS is what the candidate used and is billed. StoredCodeMS is what the same items used before.
	CodeMS       float64 `json:"code_ms"`
	StoredCodeMS float64 `json:"stored_code_ms"`
	// Paths are the places that changed in the most items, with * for any array index.
	Paths []ChangedPath `json:"paths"`
	// Changes has up to [MaxChanges] of each kind.
	Changes []Change `json:"changes"`
}

// Count is how many items had a kind of change, listed or not.
func (c *Comparison) Count(kind ChangeKind) int {
	return map[ChangeKind]int{ChangeBroken: c.Broken, ChangeChanged: c.Changed, ChangeStillFailing: c.StillFailing, ChangeMended: c.Mended}[kind]
}

// ChangedPath counts the items whose output changed in one place.
type ChangedPath struct {
	Path  string `json:"path"`
	Items int    `json:"items"`
}

// ChangeKind says how a candidate's outcome stands to the stored one.
type ChangeKind string

// The kinds of change, the most alarming first.
const (
	ChangeBroken       ChangeKind = "broken"
	ChangeChanged      ChangeKind = "changed"
	ChangeStillFailing ChangeKind = "still_failing"
	ChangeMended       ChangeKind = "mended"
)

// ChangeKinds lists the kinds of change, the most alarming first.
func ChangeKinds() []ChangeKind {
	return []ChangeKind{ChangeBroken, ChangeChanged, ChangeStillFailing, ChangeMended}
}

// Change is an item that did not succeed both times with the same output.
type Change struct {
	Kind ChangeKind `json:"kind"`
	// Batch, Index, ID and Version are those of the stored outcome.
	Batch       string          `json:"batch"`
	Index       int64           `json:"index"`
	ID          json.RawMessage `json:"id,omitzero"`
	Version     int             `json:"version"`
	StoredError *Error          `json:"stored_error,omitzero"`
	Error       *Error          `json:"error,omitzero"`
	// Differences are the first of a changed output's, and More counts the rest.
	Differences []Difference `json:"differences,omitempty"`
	More        int          `json:"more,omitzero"`
}

// Difference is one place where two outputs differ.
type Difference struct {
	// Path is a JSON Pointer; the empty one is the whole output.
	Path string `json:"path"`
	// Before and After are JSON text, cut short if long, and empty where there is no value.
	Before string `json:"before,omitzero"`
	After  string `json:"after,omitzero"`
}
