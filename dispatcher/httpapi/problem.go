package httpapi

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/dispatcher"
	"github.com/petri-run/petri/store"
)

var statusByKind = map[dispatcher.Kind]int{
	dispatcher.Invalid:      http.StatusBadRequest,
	dispatcher.Unacceptable: http.StatusUnprocessableEntity,
	dispatcher.Conflict:     http.StatusConflict,
	dispatcher.TooLarge:     http.StatusRequestEntityTooLarge,
	dispatcher.Unavailable:  http.StatusServiceUnavailable,
}

func problemf(status int, format string, args ...any) *api.Problem {
	return &api.Problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: fmt.Sprintf(format, args...)}
}

func badRequest(format string, args ...any) *api.Problem {
	return problemf(http.StatusBadRequest, format, args...)
}

// problemOf tells the caller what it can act on, and the log the rest.
func (h *handler) problemOf(r *http.Request, tenant store.Tenant, err error) *api.Problem {
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		return problem
	}
	if refusal, ok := errors.AsType[*dispatcher.Error](err); ok {
		return problemf(statusByKind[refusal.Kind], "%s", refusal.Message)
	}
	if failure, ok := errors.AsType[*api.Error](err); ok {
		status := http.StatusUnprocessableEntity
		if failure.Retryable {
			status = http.StatusServiceUnavailable
		}
		problem := problemf(status, "%s", failure.Message)
		problem.Code, problem.Line = failure.Code, failure.Line
		return problem
	}
	switch {
	case errors.Is(err, store.ErrNotFound):
		return notFound(r)
	case errors.Is(err, store.ErrKeyReused):
		return problemf(http.StatusConflict, "this Idempotency-Key was used for a different request")
	case errors.Is(err, store.ErrBacklogFull):
		return problemf(http.StatusTooManyRequests, "this would take the backlog past the tenant's limit of %d unfinished items; nothing was accepted", tenant.MaxBacklog)
	case errors.Is(err, store.ErrQuotaSpent):
		// Not a 429, which clients would retry until the month ends.
		problem := problemf(http.StatusPaymentRequired, "the tenant has spent its quota of %d code_ms for this month; nothing was accepted", tenant.MonthlyCodeMS)
		problem.Code = api.CodeQuotaExceeded
		return problem
	case errors.Is(err, store.ErrUploadExpired):
		return problemf(http.StatusRequestTimeout, "%v; nothing was accepted", store.ErrUploadExpired)
	case r.Context().Err() != nil:
		return problemf(http.StatusServiceUnavailable, "the server is stopping; try again")
	}
	h.log.Error().Err(err).Str("tenant", tenant.Name).Str("route", r.Pattern).Msg("a request failed")
	return problemf(http.StatusServiceUnavailable, "the database is not available; try again")
}

func notFound(r *http.Request) *api.Problem {
	name, version := r.PathValue("name"), r.URL.Query().Get("version")
	switch {
	case name != "" && version != "":
		return problemf(http.StatusNotFound, "there is no version %s of the script %.140q", version, name)
	case name != "":
		return problemf(http.StatusNotFound, "there is no script named %.140q", name)
	case r.PathValue("index") != "":
		return problemf(http.StatusNotFound, "there is no such batch, or it has no such item")
	}
	return problemf(http.StatusNotFound, "there is no such batch")
}

func writeProblem(w http.ResponseWriter, problem *api.Problem) {
	switch problem.Status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	body, _ := json.Marshal(problem, api.LenientJSON) // plain data always has a JSON form
	writeBody(w, problem.Status, "application/problem+json", body)
}
