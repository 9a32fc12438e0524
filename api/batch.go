package api

import "time"

// State says how far a batch has come.
type State string

// The states of a batch. The last two are final.
const (
	StateQueued    State = "queued"
	StateRunning   State = "running"
	StateDone      State = "done"
	StateCancelled State = "cancelled"
)

// Final reports whether every item has its outcome.
func (s State) Final() bool { return s == StateDone || s == StateCancelled }

// Lane is a queue with slots of its own.
type Lane string

// Single runs take the interactive lane, and batches the bulk lane.
const (
	LaneInteractive Lane = "interactive"
	LaneBulk        Lane = "bulk"
)

// Lanes lists both lanes, the more urgent first.
func Lanes() []Lane { return []Lane{LaneInteractive, LaneBulk} }

// BatchOptions apply to a whole batch. With an NDJSON body they are query parameters.
type BatchOptions struct {
	// Wait holds the answer until every item has its outcome.
	Wait bool `json:"wait,omitzero"`
	// Timeout is the seconds after which items that have not finished are given up.
	Timeout float64 `json:"timeout,omitzero"`
	// Now is the time that scripts see; by default, when the batch was accepted.
	Now time.Time `json:"now,omitzero"`
}

// BatchRequest is the JSON body of a submit.
type BatchRequest struct {
	Items []Item `json:"items"`
	BatchOptions
}

// Batch is a submitted batch and its progress.
type Batch struct {
	ID        string    `json:"id"`
	State     State     `json:"state"`
	Total     int64     `json:"total"`
	Succeeded int64     `json:"succeeded"`
	Failed    int64     `json:"failed"`
	CreatedAt time.Time `json:"created_at"`
	// FinishedAt is when the last item got its outcome.
	FinishedAt time.Time `json:"finished_at,omitzero"`
	Lane       Lane      `json:"lane,omitzero"`
	// Now is the time that scripts see. A replayed item keeps its original's.
	Now time.Time `json:"now,omitzero"`
	// Deadline is when items without an outcome become deadline_exceeded.
	Deadline time.Time `json:"deadline,omitzero"`
	// Replay says that the items are failures of earlier batches.
	Replay bool `json:"replay,omitzero"`
	// Scripts are the versions that the batch is pinned to.
	Scripts []ScriptRef `json:"scripts,omitempty"`
	// Runtimes are the interpreters that have run its items so far.
	Runtimes []string `json:"runtimes,omitempty"`
	// Results is present in the answer to a request that waited.
	Results []Envelope `json:"results,omitzero"`
}

// RunResult is the answer to a single run.
type RunResult struct {
	Batch string `json:"batch"`
	Envelope
}

// BatchList is one page of batches, newest first.
type BatchList struct {
	Batches []Batch `json:"batches"`
	// Next, if set, is the "before" parameter that gives the next page.
	Next string `json:"next,omitzero"`
}

// StoredItem is one item of a batch as it was accepted, and its outcome so far.
type StoredItem struct {
	Index int64 `json:"index"`
	Item
	// Text is the start of an input that was refused as invalid_input.
	Text string `json:"text,omitzero"`
	// Now is the time that the script sees.
	Now    time.Time `json:"now"`
	Result *Envelope `json:"result,omitzero"`
}
