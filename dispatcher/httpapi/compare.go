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
	return h.answerJSON(w, r, tenant, &body, func() (any, error) {
		if err := setSource(&body.ScriptSpec, body.Source); err != nil {
			return nil, err
		}
		return h.dispatcher.Try(r.Context(), tenant, r.PathValue("name"), body.TryRequest)
	})
}

func (h *handler) compare(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	var body struct {
		api.CompareRequest
		Source *string `json:"source"`
	}
	return h.answerJSON(w, r, tenant, &body, func() (any, error) {
		if err := setSource(&body.ScriptSpec, body.Source); err != nil {
			return nil, err
		}
		return h.dispatcher.Compare(r.Context(), tenant, r.PathValue("name"), body.CompareRequest)
	})
}

// setSource tells a source that was left out from an empty one, which is a valid script.
func setSource(spec *api.ScriptSpec, source *string) error {
	if source == nil {
		return badRequest("source is missing")
	}
	spec.Source = *source
	return nil
}
