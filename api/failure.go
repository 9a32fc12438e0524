package api

import "time"

// FailureFilter selects open failures: those that no replay has mended. A zero
// field selects all.
type FailureFilter struct {
	Batch   string `json:"batch,omitzero"`
	Script  string `json:"script,omitzero"`
	Version int    `json:"version,omitzero"`
	Codes   []Code `json:"codes,omitempty"`
	// Message is the message of a [FailureGroup].
	Message string `json:"message,omitzero"`
	// From is inclusive and To exclusive. They apply to when an item failed.
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
}

// FailureGroup counts the open failures that have one cause.
type FailureGroup struct {
	Script  string    `json:"script"`
	Version int       `json:"version"`
	Code    Code      `json:"code"`
	Message string    `json:"message"`
	Count   int64     `json:"count"`
	FirstAt time.Time `json:"first_at"`
	LastAt  time.Time `json:"last_at"`
	// Batch and Index name one item of the group.
	Batch string `json:"batch"`
	Index int64  `json:"index"`
}

// FailureList holds the largest groups of open failures, largest first.
type FailureList struct {
	Failures []FailureGroup `json:"failures"`
	// Total counts the items of all groups, listed or not.
	Total int64 `json:"total"`
}

// ReplayRequest is the body of a replay.
type ReplayRequest struct {
	FailureFilter
	// Latest runs each script's latest version in place of the one that failed.
	Latest bool `json:"latest,omitzero"`
	Wait   bool `json:"wait,omitzero"`
}
