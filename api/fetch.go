package api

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
