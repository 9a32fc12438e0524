package httpapi

import (
	"net/http"

	"github.com/petri-run/petri/store"
)

func (h *handler) getUsage(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	p := paramsOf(r)
	query := store.UsageQuery{Script: p.name("script")}
	if query.From, query.To = p.period(); p.err != nil {
		return p.err
	}
	usage, err := h.store.Usage(r.Context(), tenant.ID, query)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, usage)
}
