package wire

import (
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/frame"
)

// maxHeaders bounds the headers that a decoder allocates for.
const maxHeaders = 1 << 18

// Fetch asks a dispatcher to send a script's request.
type Fetch struct {
	Task uuid.UUID
	// Position is that of the item in its task, from 0.
	Position int
	// Sequence counts the item's requests from 1. Of those past [api.MaxFetches] only the
	// first comes here. Once the item has ended, a Fetch with no request gives the last number.
	Sequence int
	// Timeout is the time that the item has left.
	Timeout time.Duration
	Request api.FetchRequest
}

// Encode returns the request as a message.
func (f *Fetch) Encode() []byte {
	b := frame.AppendInt(frame.AppendBytes([]byte{Version}, f.Task[:]), int64(f.Position))
	b = frame.AppendInt(frame.AppendInt(b, int64(f.Sequence)), int64(f.Timeout))
	b = frame.AppendBytes(frame.AppendBytes(b, f.Request.Method), f.Request.URL)
	return frame.AppendBytes(appendHeaders(b, f.Request.Headers), f.Request.Body)
}

// DecodeFetch reads a message. The body points into it.
func DecodeFetch(message []byte) (*Fetch, error) {
	r := frame.NewReader(message, Version)
	f := &Fetch{
		Task: r.ID(), Position: int(r.Int()), Sequence: int(r.Int()), Timeout: time.Duration(r.Int()),
		Request: api.FetchRequest{Method: r.Text(), URL: r.Text(), Headers: readHeaders(&r), Body: r.Bytes()},
	}
	if f.Position < 0 || f.Sequence < 1 {
		r.Fail()
	}
	return f, finish(&r, "fetch")
}

// Fetched answers a [Fetch].
type Fetched struct {
	Response api.FetchResponse
	// Failure, if set, is what the script is told in place of a response.
	Failure string
}

// NewFetched wraps what a fetch function returned.
func NewFetched(response *api.FetchResponse, err error) *Fetched {
	if err != nil {
		return &Fetched{Failure: err.Error()}
	}
	return &Fetched{Response: *response}
}

// Result is the reverse of [NewFetched].
func (f *Fetched) Result() (*api.FetchResponse, error) {
	if f.Failure != "" {
		return nil, errors.New(f.Failure)
	}
	return &f.Response, nil
}

// Encode returns the answer as a message.
func (f *Fetched) Encode() []byte {
	b := frame.AppendInt(frame.AppendBytes([]byte{Version}, f.Failure), int64(f.Response.Status))
	return frame.AppendBytes(appendHeaders(frame.AppendBytes(b, f.Response.URL), f.Response.Headers), f.Response.Body)
}

// DecodeFetched reads a message. The body points into it.
func DecodeFetched(message []byte) (*Fetched, error) {
	r := frame.NewReader(message, Version)
	f := &Fetched{
		Failure:  r.Text(),
		Response: api.FetchResponse{Status: int(r.Int()), URL: r.Text(), Headers: readHeaders(&r), Body: r.Bytes()},
	}
	return f, finish(&r, "fetch's answer")
}

func appendHeaders(b []byte, headers [][2]string) []byte {
	b = frame.AppendInt(b, int64(len(headers)))
	for _, pair := range headers {
		b = frame.AppendBytes(frame.AppendBytes(b, pair[0]), pair[1])
	}
	return b
}

func readHeaders(r *frame.Reader) (headers [][2]string) {
	for range r.Count(maxHeaders) {
		headers = append(headers, [2]string{r.Text(), r.Text()})
	}
	return headers
}
