package httpapi

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/dispatcher"
	"github.com/petri-run/petri/store"
)

const (
	// idleTimeout is long, since a client may be at the end of a slow pipe.
	idleTimeout = 10 * time.Minute
	// streamedBodyBytes is about what a submit holds of a body that it streams.
	streamedBodyBytes = 16 << 20
	maxKeyBytes       = 255
)

// The largest bodies of the routes that take no items. Decoding one can take many times its size.
const (
	maxScriptBody  = 64 << 20 // a module in base64, and a draft's item
	maxReleaseBody = 4 << 20
	maxReplayBody  = 64 << 10
)

var byteOrderMark = []byte("\uFEFF")

// patientReader gives each read of a body its own deadline.
type patientReader struct {
	body       io.Reader
	controller *http.ResponseController
}

func (p patientReader) Read(b []byte) (int, error) {
	_ = p.controller.SetReadDeadline(time.Now().Add(idleTimeout)) // not every transport has deadlines
	defer p.controller.SetReadDeadline(time.Time{})               //nolint:errcheck // as above
	return p.body.Read(b)
}

// openBody returns the body, and an Idempotency whose hash covers what has been read of it.
func openBody(w http.ResponseWriter, r *http.Request) (io.Reader, dispatcher.Idempotency, error) {
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return nil, dispatcher.Idempotency{}, problemf(http.StatusUnsupportedMediaType, "the body must not be compressed")
	}
	var body io.Reader = patientReader{r.Body, http.NewResponseController(w)}
	key := r.Header.Get("Idempotency-Key")
	if key == "" {
		return body, dispatcher.Idempotency{}, nil
	}
	if len(key) > maxKeyBytes || strings.ContainsFunc(key, func(c rune) bool { return c < ' ' || c > '~' }) {
		return nil, dispatcher.Idempotency{}, badRequest("Idempotency-Key must be at most %d printable ASCII characters", maxKeyBytes)
	}
	// Whether the caller waits makes no difference to the batch.
	query := r.URL.Query()
	query.Del("wait")
	hash := sha256.New()
	fmt.Fprintf(hash, "%s?%s\n", r.URL.EscapedPath(), query.Encode())
	return io.TeeReader(body, hash), dispatcher.Idempotency{Key: key, Hash: func() []byte { return hash.Sum(nil) }}, nil
}

// admit waits until the tenant's budget has room for a body, of which no more than most
// is held at once. It returns a reader of the whole body. The caller must release the lease.
func (h *handler) admit(r *http.Request, tenant store.Tenant, body io.Reader, most int64) (io.Reader, *lease, error) {
	room, size := &lease{}, r.ContentLength
	if size < 0 {
		return h.admitUnknown(r, tenant, body, most)
	}
	if size <= freeBytes {
		return body, room, nil
	}
	budget := h.budgetOf(tenant.ID)
	if room.pool = budget.smallBodies; size > smallBodyBytes {
		room.pool = budget.largeBodies
	}
	return body, room, room.await(r.Context(), min(size, most))
}

// admitUnknown is admit for a body of unknown length. It reads a little, to see which kind it is.
func (h *handler) admitUnknown(r *http.Request, tenant store.Tenant, body io.Reader, most int64) (io.Reader, *lease, error) {
	budget, room := h.budgetOf(tenant.ID), &lease{}
	var start []io.Reader
	for _, step := range []struct {
		read, hold int64
		pool       pool
	}{
		{freeBytes, smallBodyBytes, budget.smallBodies},
		{smallBodyBytes - freeBytes, most, budget.largeBodies},
	} {
		part, err := io.ReadAll(io.LimitReader(body, step.read))
		if err != nil {
			return nil, room, brokenBody(err)
		}
		if start = append(start, bytes.NewReader(part)); int64(len(part)) < step.read {
			return io.MultiReader(start...), room, nil
		}
		next := &lease{pool: step.pool}
		if err := next.await(r.Context(), step.hold); err != nil {
			return nil, room, err
		}
		room.release()
		room = next
	}
	return io.MultiReader(append(start, body)...), room, nil
}

// wholeBody is a body in memory.
type wholeBody struct {
	data        []byte
	idempotency dispatcher.Idempotency
	room        *lease
}

// release returns the memory to the tenant's budget. It may be called again.
func (b *wholeBody) release() {
	b.data = nil
	b.room.release()
}

func (h *handler) readBody(w http.ResponseWriter, r *http.Request, tenant store.Tenant, limit int64) (*wholeBody, error) {
	if r.ContentLength > limit {
		return nil, tooLarge(limit)
	}
	reader, idempotency, err := openBody(w, r)
	if err != nil {
		return nil, err
	}
	body := &wholeBody{idempotency: idempotency}
	if reader, body.room, err = h.admit(r, tenant, io.LimitReader(reader, limit+1), limit); err == nil {
		body.data, err = readAll(reader, r.ContentLength, limit)
	}
	if err != nil {
		body.release()
		return nil, err
	}
	body.room.shrink(int64(len(body.data)))
	body.data = bytes.TrimPrefix(body.data, byteOrderMark)
	return body, nil
}

// readAll takes a length that is negative if unknown.
func readAll(body io.Reader, length, limit int64) (data []byte, err error) {
	if length < 0 {
		data, err = io.ReadAll(body)
	} else {
		data = make([]byte, length)
		_, err = io.ReadFull(body, data)
	}
	switch {
	case err != nil:
		return nil, brokenBody(err)
	case int64(len(data)) > limit:
		return nil, tooLarge(limit)
	}
	return data, nil
}

func tooLarge(limit int64) error {
	if limit == api.MaxRequestBytes {
		return problemf(http.StatusRequestEntityTooLarge, "the body is over %d bytes; NDJSON streams any number of items", limit)
	}
	return problemf(http.StatusRequestEntityTooLarge, "the body is over %d bytes", limit)
}

func brokenBody(err error) error {
	return badRequest("the body broke off (%v); nothing was accepted", err)
}

// decode reads the body into value. A member that value lacks is most likely a typing error.
func (b *wholeBody) decode(value any, options ...json.Options) error {
	if err := json.Unmarshal(b.data, value, append(options, json.RejectUnknownMembers(true))...); err != nil {
		return malformed(err)
	}
	return nil
}

// malformed says what is wrong with a JSON body, and where.
func malformed(err error) error {
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		return problem
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return badRequest("the body is not JSON: %s", describeSyntax(syntax))
	}
	meaning, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case errors.Is(err, io.EOF):
		return badRequest("the body is empty")
	case !ok:
		return badRequest("the body is not JSON: %v", err)
	case errors.Is(err, json.ErrUnknownName):
		return badRequest("the body has an unknown member at %.200q", meaning.JSONPointer)
	case meaning.JSONPointer == "":
		return badRequest("the body must be a JSON object")
	}
	return badRequest("the body has a value of the wrong type or form at %.200q", meaning.JSONPointer)
}

func describeSyntax(syntax *jsontext.SyntacticError) string {
	text := fmt.Sprintf("%.200s at byte %d", syntax.Err, syntax.ByteOffset)
	if syntax.JSONPointer != "" {
		text += fmt.Sprintf(", within %.200q", syntax.JSONPointer)
	}
	return text
}
