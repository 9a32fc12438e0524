package httpapi

import (
	"errors"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
)

// scriptOptions decode a script's body in memory that grows no faster than the body.
// To find a repeated name, the decoder would keep every name of any value that it reads.
var scriptOptions = json.JoinOptions(jsontext.AllowDuplicateNames(true), json.WithUnmarshalers(json.UnmarshalFromFunc(readHosts)))

// readHosts keeps no more of a list than shows it to be too long.
func readHosts(decoder *jsontext.Decoder, hosts *[]string) error {
	if decoder.PeekKind() != '[' {
		return errors.ErrUnsupported
	}
	_, err := decoder.ReadToken()
	for *hosts = nil; err == nil && decoder.PeekKind() != ']'; {
		if len(*hosts) > api.MaxAllowHosts {
			err = decoder.SkipValue()
		} else {
			*hosts = append(*hosts, "")
			err = json.UnmarshalDecode(decoder, &(*hosts)[len(*hosts)-1])
		}
	}
	if err == nil {
		_, err = decoder.ReadToken()
	}
	return err
}

// answerScript decodes a body that holds a script into request, and writes what run returns.
func (h *handler) answerScript(w http.ResponseWriter, r *http.Request, tenant store.Tenant, request any, run func() (any, error), options ...json.Options) error {
	body, err := h.readBody(w, r, tenant, maxScriptBody)
	if err != nil {
		return err
	}
	defer body.release()
	if err := body.decode(request, append(options, scriptOptions)...); err != nil {
		return err
	}
	answer, err := run()
	if err != nil {
		return err
	}
	return h.answerOnce(w, tenant, answer)
}

// setSource tells a source that was left out from an empty one, which is a valid script.
func setSource(spec *api.ScriptSpec, source *string) error {
	if source == nil {
		return badRequest("source is missing")
	}
	spec.Source = *source
	return nil
}

func (h *handler) pushScript(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	var body struct {
		api.ScriptSpec
		Source *string `json:"source"`
	}
	return h.answerScript(w, r, tenant, &body, func() (any, error) {
		if err := setSource(&body.ScriptSpec, body.Source); err != nil {
			return nil, err
		}
		return h.dispatcher.Push(r.Context(), tenant, r.PathValue("name"), body.ScriptSpec)
	})
}

func (h *handler) getScript(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	p := paramsOf(r)
	version := p.version()
	if p.err != nil {
		return p.err
	}
	return h.answerRead(w, r, tenant, func() (any, error) { return h.dispatcher.Script(r.Context(), tenant, r.PathValue("name"), version) })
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
