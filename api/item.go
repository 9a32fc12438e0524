package api

import "encoding/json"

// Item is one piece of data and the script to run on it.
type Item struct {
	// ID is the caller's own JSON string or number. It may repeat or be missing.
	ID     json.RawMessage `json:"id,omitzero"`
	Script string          `json:"script,omitzero"`
	// Version pins the script; 0 means its latest version when the batch is accepted.
	Version int             `json:"version,omitzero"`
	Data    json.RawMessage `json:"data,omitzero"`
	Context json.RawMessage `json:"context,omitzero"`
	// TimeoutMS lowers the script's time limit for this item.
	TimeoutMS int64 `json:"timeout_ms,omitzero"`
}
