package httpapi

import (
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
)

const (
	jsonType = "application/json"
	// writeBytes is how much of an answer a client must take within idleTimeout.
	writeBytes = 1 << 20
)

// patientWriter drops a client that has stopped reading.
type patientWriter struct{ response http.ResponseWriter }

func (p patientWriter) Write(b []byte) (written int, err error) {
	for part := range slices.Chunk(b, writeBytes) {
		err := p.inTime(func(*http.ResponseController) error {
			n, err := p.response.Write(part)
			written += n
			return err
		})
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

func (p patientWriter) flush() error { return p.inTime((*http.ResponseController).Flush) }

func (p patientWriter) inTime(write func(*http.ResponseController) error) error {
	controller := http.NewResponseController(p.response)
	_ = controller.SetWriteDeadline(time.Now().Add(idleTimeout)) // not every transport has deadlines
	defer controller.SetWriteDeadline(time.Time{})               //nolint:errcheck // as above
	return write(controller)
}

func writeJSON(w http.ResponseWriter, status int, value any) error {
	body, err := json.Marshal(value, api.LenientJSON)
	if err == nil {
		writeBody(w, status, jsonType, body)
	}
	return err
}

func writeBody(w http.ResponseWriter, status int, contentType string, body []byte) {
	setHeaders(w, contentType)
	w.WriteHeader(status)
	// A client that has left needs no answer.
	if len(body) <= freeBytes {
		_, _ = w.Write(append(body, '\n'))
	} else if _, err := (patientWriter{w}).Write(body); err == nil {
		_, _ = w.Write([]byte("\n"))
	}
}

// setHeaders also keeps browsers from taking users' text for a page, or keeping it.
func setHeaders(w http.ResponseWriter, contentType string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
}

// answerWithinBudget writes the JSON that build returns. If that finds no room in
// the tenant's budget, it is dropped, and built again once there is room.
func (h *handler) answerWithinBudget(w http.ResponseWriter, r *http.Request, tenant store.Tenant, build func() ([]byte, error)) error {
	room := lease{pool: h.budgetOf(tenant.ID).answers}
	defer room.release()
	for {
		body, err := build()
		if err != nil {
			return err
		}
		size := int64(len(body))
		if size <= freeBytes || room.grow(size) {
			writeBody(w, http.StatusOK, jsonType, body)
			return nil
		}
		if err := room.await(r.Context(), size); err != nil {
			return err
		}
	}
}

// answerRead writes a stored value that may be large. Nothing tells its size before
// it has been read, so only a few of a tenant's are read at once.
func (h *handler) answerRead(w http.ResponseWriter, r *http.Request, tenant store.Tenant, read func() (any, error)) error {
	return h.answerWithinBudget(w, r, tenant, func() ([]byte, error) {
		return inTurn(r.Context(), h.budgetOf(tenant.ID).reads, func() ([]byte, error) {
			value, err := read()
			if err != nil {
				return nil, err
			}
			return json.Marshal(value, api.LenientJSON)
		})
	})
}

// answerOnce writes a value that cannot be had again, and so cannot wait for room.
func (h *handler) answerOnce(w http.ResponseWriter, tenant store.Tenant, value any) error {
	body, err := json.Marshal(value, api.LenientJSON)
	if err != nil {
		return err
	}
	room := lease{pool: h.budgetOf(tenant.ID).answers}
	defer room.release()
	if len(body) > freeBytes && !room.grow(int64(len(body))) {
		return problemf(http.StatusTooManyRequests, "this tenant's clients have too many large answers still to read; try again")
	}
	writeBody(w, http.StatusOK, jsonType, body)
	return nil
}
