package httpapi

import (
	"net/http"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
)

func (h *handler) try(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	var request api.TryRequest
	return h.answerDraft(w, r, tenant, &request, func() (any, error) {
		return h.dispatcher.Try(r.Context(), tenant, r.PathValue("name"), request)
	})
}

func (h *handler) compare(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	var request api.CompareRequest
	return h.answerDraft(w, r, tenant, &request, func() (any, error) {
		return h.dispatcher.Compare(r.Context(), tenant, r.PathValue("name"), request)
	})
}

// answerDraft decodes the body into request, and writes what run returns.
func (h *handler) answerDraft(w http.ResponseWriter, r *http.Request, tenant store.Tenant, request any, run func() (any, error)) error {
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
