package httpapi

import (
	"net/http"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
)

func (h *handler) try(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	var request api.TryRequest
	return h.answerJSON(w, r, tenant, &request, func() (any, error) {
		return h.dispatcher.Try(r.Context(), tenant, r.PathValue("name"), request)
	})
}

func (h *handler) compare(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	var request api.CompareRequest
	return h.answerJSON(w, r, tenant, &request, func() (any, error) {
		return h.dispatcher.Compare(r.Context(), tenant, r.PathValue("name"), request)
	})
}
