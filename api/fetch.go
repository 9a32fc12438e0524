package api

import "time"

// Limits of fetch.
const (
	MaxFetches    = 50               // for one item
	MaxFetchBytes = 10 << 20         // of a request's body, and of an answer's after decompression
	MaxFetchTime  = 30 * time.Second // for one request and its redirects
)

// TooManyFetches is why the requests past [MaxFetches] are denied.
const TooManyFetches = "an item may make 50 requests; this and all later ones are refused"

// FetchRequest is an HTTP request that a script asks for.
type FetchRequest struct {
	Method  string      `json:"method"`
	URL     string      `json:"url"`
	Headers [][2]string `json:"headers,omitempty"`
	Body    []byte      `json:"body,omitempty"`
}

// FetchResponse is the whole answer to a [FetchRequest].
type FetchResponse struct {
	Status int `json:"status"`
	// URL is where the answer came from, after any redirects.
	URL     string      `json:"url"`
	Headers [][2]string `json:"headers,omitempty"`
	Body    []byte      `json:"body,omitempty"`
}
