package api

// Problem is the RFC 9457 body of a request that failed as a whole.
type Problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
	// Code and Line are set when a pushed script does not compile, or its language is on offer nowhere.
	Code Code `json:"code,omitzero"`
	Line int  `json:"line,omitzero"`
	// Batch is set when the request failed after its batch was accepted.
	Batch string `json:"batch,omitzero"`
}

func (p *Problem) Error() string { return p.Detail }
