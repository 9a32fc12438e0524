package httpapi

import (
	"net/http"
	"slices"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
)

func (h *handler) pushScript(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	body, err := h.readBody(w, r, tenant)
	if err != nil {
		return err
	}
	defer body.release()
	var spec struct {
		api.ScriptSpec
		Source *string `json:"source"`
	}
	if err := body.decode(&spec); err != nil {
		return err
	}
	if spec.Source == nil {
		return badRequest("source is missing")
	}
	spec.ScriptSpec.Source = *spec.Source
	script, err := h.dispatcher.Push(r.Context(), tenant, r.PathValue("name"), spec.ScriptSpec)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, script)
}

func (h *handler) getScript(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	p := paramsOf(r)
	version := p.version()
	if p.err != nil {
		return p.err
	}
	script, err := h.dispatcher.Script(r.Context(), tenant, r.PathValue("name"), version)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, script)
}

func (h *handler) listScripts(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	p := paramsOf(r)
	archived := p.flag("archived")
	if p.err != nil {
		return p.err
	}
	scripts, err := h.store.Scripts(r.Context(), tenant.ID)
	if err != nil {
		return err
	}
	return writeScripts(w, slices.DeleteFunc(scripts, func(script store.Script) bool { return script.Archived != archived }))
}

func (h *handler) setArchived(archived bool) endpoint {
	return func(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
		script, err := h.store.SetArchived(r.Context(), tenant.ID, r.PathValue("name"), archived)
		if err != nil {
			return err
		}
		return writeJSON(w, http.StatusOK, script.Script)
	}
}

func (h *handler) listVersions(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	name := r.PathValue("name")
	if api.CheckName(name) != nil {
		return store.ErrNotFound
	}
	scripts, err := h.store.Versions(r.Context(), tenant.ID, name)
	if err != nil {
		return err
	}
	if len(scripts) == 0 {
		return store.ErrNotFound
	}
	return writeScripts(w, scripts)
}

func writeScripts(w http.ResponseWriter, scripts []store.Script) error {
	var list api.ScriptList
	for _, script := range scripts {
		list.Scripts = append(list.Scripts, script.Script)
	}
	return writeJSON(w, http.StatusOK, list)
}
