package api

import "time"

// FetchAttempt is one request of a script, or one redirect of it, whether or not it was sent.
type FetchAttempt struct {
	Method string `json:"method"`
	// URL has no user, password, fragment or query values. It is empty if it could not be read.
	URL     string `json:"url"`
	Host    string `json:"host"`
	Allowed bool   `json:"allowed"`
	// Reason says why the request was denied.
	Reason string `json:"reason,omitzero"`
}

// FetchOutcome is what came of an allowed [FetchAttempt]. It is zero while the
// request is under way, and stays so if its dispatcher dies.
type FetchOutcome struct {
	// Address is the IP address and port that the request went to.
	Address string `json:"address,omitzero"`
	Status  int    `json:"status,omitzero"`
	// Bytes counts the answer's body, after decompression.
	Bytes      int64   `json:"bytes,omitzero"`
	DurationMS float64 `json:"duration_ms,omitzero"`
	Error      string  `json:"error,omitzero"`
}

// AuditEntry records a fetch and the item that asked for it.
type AuditEntry struct {
	ID      string    `json:"id"`
	At      time.Time `json:"at"`
	Batch   string    `json:"batch"`
	Index   int64     `json:"index"`
	Script  string    `json:"script"`
	Version int       `json:"version"`
	FetchAttempt
	FetchOutcome
}

// AuditFilter selects a page of the audit. A zero field selects all.
type AuditFilter struct {
	Batch, Script, Host string
	// Denied leaves out the requests that were allowed.
	Denied bool
	// From is inclusive and To exclusive.
	From, To time.Time
	// Before is the Next of an earlier page.
	Before string
	// Limit is the size of the page; 0 means 100.
	Limit int
}

// AuditList is one page of the audit, newest first.
type AuditList struct {
	Entries []AuditEntry `json:"entries"`
	// Next, if set, is the "before" parameter that gives the next page.
	Next string `json:"next,omitzero"`
}
