package httpapi

import (
	"net/http"
	"strings"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
)

func (h *handler) getUsage(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	p := paramsOf(r)
	query := store.UsageQuery{Script: p.name("script")}
	if query.From, query.To = p.period(); p.err != nil {
		return p.err
	}
	format := p.Get("format")
	if format != "" && format != "json" && format != "csv" {
		return badRequest("format is %.80q; it must be json or csv", format)
	}
	usage, err := h.store.Usage(r.Context(), tenant.ID, query)
	if err != nil {
		return err
	}
	usage.Tenant = tenant.Name
	if format == "json" || (format == "" && !strings.HasPrefix(r.Header.Get("Accept"), "text/csv")) {
		return writeJSON(w, http.StatusOK, usage)
	}
	setHeaders(w, "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", `attachment; filename="usage.csv"`)
	_ = api.WriteUsageCSV(w, usage) // a client that has left needs no answer
	return nil
}
