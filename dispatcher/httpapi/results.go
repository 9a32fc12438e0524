package httpapi

import (
	"bufio"
	"bytes"
	"errors"
	"math"
	"net/http"
	"strconv"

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
		return patientWriter{w}.Write(b)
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
	return patientWriter{s.response}.flush()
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

// streamBytes is about what a stream of small envelopes holds: a page of rows.
const streamBytes = 2 << 20

var errNoRoom = errors.New("the tenant's answers fill their budget")

// eachEnvelope is [dispatcher.Dispatcher.Results] within the tenant's budget. A stream
// that finds no room drops what it has read, and goes on from there once there is room.
func (h *handler) eachEnvelope(r *http.Request, tenant store.Tenant, id uuid.UUID, options dispatcher.ResultOptions, emit func([]byte) error) error {
	room := lease{pool: h.budgetOf(tenant.ID).answers}
	defer room.release()
	if idle := options.Idle; idle != nil {
		options.Idle = func() error {
			defer room.release()
			return idle()
		}
	}
	var sent, needed int64
	for {
		err := h.dispatcher.Results(r.Context(), tenant, id, options, func(envelope []byte) error {
			sent, needed = sent+int64(len(envelope)), streamBytes+2*int64(len(envelope))
			if sent > freeBytes && !room.grow(needed) {
				options.From = indexOf(envelope)
				return errNoRoom
			}
			options.Limit = max(0, options.Limit-1)
			return emit(envelope)
		})
		if !errors.Is(err, errNoRoom) {
			return err
		}
		if err := room.await(r.Context(), needed); err != nil {
			return err
		}
	}
}

// indexOf reads the member with which every envelope starts.
func indexOf(envelope []byte) int64 {
	digits, _, _ := bytes.Cut(envelope[len(`{"index":`):], []byte(","))
	index, _ := strconv.ParseInt(string(digits), 10, 64)
	return index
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
	return stream.end(h.eachEnvelope(r, tenant, id, options, func(envelope []byte) error {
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
	err = h.eachEnvelope(r, tenant, id, dispatcher.ResultOptions{Limit: batch.Total}, func(envelope []byte) error {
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
