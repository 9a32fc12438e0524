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

// BatchOptions apply to a whole batch. With an NDJSON body they are query parameters.
type BatchOptions struct {
	// Wait holds the answer until every item has its outcome.
	Wait bool `json:"wait,omitzero"`
	// Timeout is the seconds after which items that have not started are given up.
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
	// Results is present in the answer to a request that waited.
	Results []Envelope `json:"results,omitzero"`
}

// RunResult is the answer to a single run.
type RunResult struct {
	Batch string `json:"batch"`
	Envelope
}
