package httpapi

import (
	"net/http"

	"github.com/google/uuid"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
)

func (h *handler) getAudit(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	p := paramsOf(r)
	filter := api.AuditFilter{
		Batch: param(p, "batch", "a batch's id", parseID), Before: param(p, "before", "an entry's id", parseID),
		Script: p.name("script"), Host: param(p, "host", "a host's name or address", parseHostName),
		Denied: p.flag("denied"), Limit: int(p.count("limit", maxPage)),
	}
	if filter.From, filter.To = p.period(); p.err != nil {
		return p.err
	}
	list, err := h.store.Audit(r.Context(), tenant.ID, filter)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, list)
}

func parseID(text string) (string, error) {
	id, err := uuid.Parse(text)
	return id.String(), err
}

func parseHostName(text string) (string, error) {
	host, err := api.ParseHost(text)
	return host.Name, err
}
