package httpapi

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/semaphore"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/dispatcher"
	"github.com/petri-run/petri/store"
)

const (
	// bodyIdleTimeout is long, since an upload may come from a slow pipe.
	bodyIdleTimeout = 10 * time.Minute
	// smallBodyBytes is read at once. Larger bodies take turns within their
	// tenant's budget, so that one tenant cannot fill the process's memory.
	smallBodyBytes  = 1 << 20
	tenantBodyBytes = 2 * api.MaxRequestBytes
	// streamedBodyBytes is about what a submit holds of a body that it streams.
	streamedBodyBytes = 16 << 20
	maxKeyBytes       = 255
)

var byteOrderMark = []byte("\uFEFF")

// patientReader gives each read of a body its own deadline.
type patientReader struct {
	body       io.Reader
	controller *http.ResponseController
}

func (p patientReader) Read(b []byte) (int, error) {
	_ = p.controller.SetReadDeadline(time.Now().Add(bodyIdleTimeout)) // not every transport has deadlines
	defer p.controller.SetReadDeadline(time.Time{})                   //nolint:errcheck // as above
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

// wholeBody is a body in memory.
type wholeBody struct {
	data        []byte
	idempotency dispatcher.Idempotency
	// release returns the memory to the tenant's budget. It may be called again.
	release func()
}

func (h *handler) readBody(w http.ResponseWriter, r *http.Request, tenant store.Tenant) (*wholeBody, error) {
	tooLarge := func() error {
		return problemf(http.StatusRequestEntityTooLarge, "the body is over %d bytes; NDJSON streams any number of items", api.MaxRequestBytes)
	}
	if r.ContentLength > api.MaxRequestBytes {
		return nil, tooLarge()
	}
	reader, idempotency, err := openBody(w, r)
	if err != nil {
		return nil, err
	}
	body := &wholeBody{idempotency: idempotency, release: func() {}}
	var buffer bytes.Buffer
	buffer.Grow(int(min(r.ContentLength, smallBodyBytes)) + bytes.MinRead)
	_, err = buffer.ReadFrom(io.LimitReader(reader, smallBodyBytes))
	if err == nil && buffer.Len() == smallBodyBytes {
		if body.release, err = h.reserve(r, tenant, api.MaxRequestBytes); err != nil {
			return nil, err
		}
		buffer.Grow(int(max(0, r.ContentLength-smallBodyBytes)) + bytes.MinRead)
		_, err = buffer.ReadFrom(io.LimitReader(reader, api.MaxRequestBytes-smallBodyBytes+1))
	}
	switch {
	case err != nil:
		err = brokenBody(err)
	case buffer.Len() > api.MaxRequestBytes:
		err = tooLarge()
	default:
		body.data = bytes.TrimPrefix(buffer.Bytes(), byteOrderMark)
		return body, nil
	}
	body.release()
	return nil, err
}

// reserve waits until the tenant's budget has room for the body, or for the most that will be held of it.
func (h *handler) reserve(r *http.Request, tenant store.Tenant, size int64) (release func(), err error) {
	if r.ContentLength >= 0 {
		size = min(size, r.ContentLength)
	}
	stored, _ := h.bodyBudgets.LoadOrStore(tenant.ID, semaphore.NewWeighted(tenantBodyBytes))
	budget := stored.(*semaphore.Weighted)
	return sync.OnceFunc(func() { budget.Release(size) }), budget.Acquire(r.Context(), size)
}

func brokenBody(err error) error {
	return badRequest("the body broke off (%v); nothing was accepted", err)
}

// decode reads the body into value. A member that value lacks is most likely a typing error.
func (b *wholeBody) decode(value any) error {
	if err := json.Unmarshal(b.data, value, json.RejectUnknownMembers(true)); err != nil {
		return malformed(err)
	}
	return nil
}

// answerJSON decodes the body into request, and writes what run returns.
func (h *handler) answerJSON(w http.ResponseWriter, r *http.Request, tenant store.Tenant, request any, run func() (any, error)) error {
	body, err := h.readBody(w, r, tenant)
	if err != nil {
		return err
	}
	defer body.release()
	if err := body.decode(request); err != nil {
		return err
	}
	answer, err := run()
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, answer)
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
