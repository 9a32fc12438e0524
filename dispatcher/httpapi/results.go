package httpapi

import (
	"bufio"
	"math"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/dispatcher"
	"github.com/petri-run/petri/store"
)

// resultStream is a 200 whose headers go out with its first bytes, so that an
// error before then can still be a problem.
type resultStream struct {
	*bufio.Writer
	response    http.ResponseWriter
	contentType string
	started     bool
}

func newResultStream(w http.ResponseWriter, contentType string) *resultStream {
	s := &resultStream{response: w, contentType: contentType}
	s.Writer = bufio.NewWriterSize(writerFunc(func(b []byte) (int, error) {
		s.start()
		return w.Write(b)
	}), 32<<10)
	return s
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(b []byte) (int, error) { return f(b) }

func (s *resultStream) start() {
	if !s.started {
		s.started = true
		setHeaders(s.response, s.contentType)
	}
}

// send puts what has been written on the network.
func (s *resultStream) send() error {
	s.start()
	if err := s.Flush(); err != nil {
		return err
	}
	return http.NewResponseController(s.response).Flush()
}

// end aborts a stream that failed part way, so that it cannot pass for a whole one.
func (s *resultStream) end(err error) error {
	switch {
	case err == nil:
		s.start()
		_ = s.Flush() // a client that has left needs no answer
	case s.started:
		panic(http.ErrAbortHandler)
	}
	return err
}

func (h *handler) getResults(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	id, err := batchID(r)
	if err != nil {
		return err
	}
	p, stream := paramsOf(r), newResultStream(w, ndjsonType)
	options := dispatcher.ResultOptions{
		From: p.count("from", math.MaxInt64), Limit: p.count("limit", math.MaxInt64),
		Failed: p.flag("failed"), Follow: p.flag("follow") || p.flag("wait"), Awaited: p.flag("wait"), Idle: stream.send,
	}
	if p.err != nil {
		return p.err
	}
	return stream.end(h.dispatcher.Results(r.Context(), tenant, id, options, func(envelope []byte) error {
		_, _ = stream.Write(envelope) // the next write repeats its error
		return stream.WriteByte('\n')
	}))
}

// answerWithBatch answers a submit or a replay.
func (h *handler) answerWithBatch(w http.ResponseWriter, r *http.Request, tenant store.Tenant, batch api.Batch, wait bool) error {
	w.Header().Set("Location", "/v1/batches/"+batch.ID)
	if wait && h.writeResultsOnceDone(w, r, tenant, uuid.MustParse(batch.ID)) == nil {
		return nil
	}
	// The batch is safe even if the wait was cut short, and an error would invite a second one.
	return writeJSON(w, http.StatusAccepted, batch)
}

func (h *handler) writeResultsOnceDone(w http.ResponseWriter, r *http.Request, tenant store.Tenant, id uuid.UUID) error {
	batch, err := h.dispatcher.Wait(r.Context(), tenant, id)
	if err != nil {
		return err
	}
	head, err := json.Marshal(batch, api.LenientJSON)
	if err != nil {
		return err
	}
	stream, separator := newResultStream(w, jsonType), ""
	_, _ = stream.Write(append(head[:len(head)-1], `,"results":[`...))
	err = h.dispatcher.Results(r.Context(), tenant, id, dispatcher.ResultOptions{Limit: batch.Total}, func(envelope []byte) error {
		_, _ = stream.WriteString(separator) // the next write repeats its error
		separator = ","
		_, err := stream.Write(envelope)
		return err
	})
	if err == nil {
		_, err = stream.WriteString("]}\n")
	}
	return stream.end(err)
}
