package httpapi

import (
	"net/http"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
)

func (h *handler) try(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	var body struct {
		api.TryRequest
		Source *string `json:"source"`
	}
	return h.answerScript(w, r, tenant, &body, func() (any, error) {
		if err := setSource(&body.ScriptSpec, body.Source); err != nil {
			return nil, err
		}
		return inTurn(r.Context(), h.budgetOf(tenant.ID).drafts, func() (any, error) {
			return h.dispatcher.Try(r.Context(), tenant, r.PathValue("name"), body.TryRequest)
		})
	}, api.LenientJSON)
}

func (h *handler) compare(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	var body struct {
		api.CompareRequest
		Source *string `json:"source"`
	}
	return h.answerScript(w, r, tenant, &body, func() (any, error) {
		if err := setSource(&body.ScriptSpec, body.Source); err != nil {
			return nil, err
		}
		return inTurn(r.Context(), h.budgetOf(tenant.ID).drafts, func() (any, error) {
			return h.dispatcher.Compare(r.Context(), tenant, r.PathValue("name"), body.CompareRequest)
		})
	})
}
