// Package httpapi is the dispatcher's HTTP interface, which docs/http.md describes.
package httpapi

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/dispatcher"
	"github.com/petri-run/petri/store"
)

const readyTimeout = 2 * time.Second

type handler struct {
	dispatcher *dispatcher.Dispatcher
	store      *store.Store
	log        zerolog.Logger
	// budgets has a *budget for each tenant's id.
	budgets sync.Map
}

// endpoint serves an authenticated request. It returns an error only if it has written nothing.
type endpoint func(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error

type route struct {
	method, path string
	serve        endpoint
	need         need
}

func (h *handler) routes() []route {
	read, submit, scripts := anyOf(api.ScopeRead), anyOf(api.ScopeSubmit), anyOf(api.ScopeScripts)
	readScripts, follow, anyKey := anyOf(api.ScopeRead, api.ScopeScripts), anyOf(api.ScopeRead, api.ScopeSubmit), anyOf(api.Scopes()...)
	drafts := need{scopes: []api.Scope{api.ScopeScripts, api.ScopeRead}, all: true}
	return []route{
		{http.MethodGet, "/v1/scripts", h.listScripts, readScripts},
		{http.MethodPut, "/v1/scripts/{name}", h.pushScript, scripts},
		{http.MethodGet, "/v1/scripts/{name}", h.getScript, readScripts},
		{http.MethodPost, "/v1/scripts/{name}/archive", h.setArchived(true), scripts},
		{http.MethodPost, "/v1/scripts/{name}/restore", h.setArchived(false), scripts},
		{http.MethodGet, "/v1/scripts/{name}/versions", h.listVersions, readScripts},
		{http.MethodPost, "/v1/scripts/{name}/run", h.run, submit},
		{http.MethodPost, "/v1/scripts/{name}/try", h.try, drafts},
		{http.MethodPost, "/v1/scripts/{name}/compare", h.compare, drafts},
		{http.MethodGet, "/v1/releases", h.listReleases, readScripts},
		{http.MethodPut, "/v1/releases/{name}", h.putRelease, scripts},
		{http.MethodGet, "/v1/releases/{name}", h.getRelease, readScripts},
		{http.MethodPost, "/v1/batches", h.submit, submit},
		{http.MethodGet, "/v1/batches", h.listBatches, read},
		{http.MethodGet, "/v1/batches/{id}", h.getBatch, follow},
		{http.MethodGet, "/v1/batches/{id}/results", h.getResults, follow},
		{http.MethodGet, "/v1/batches/{id}/items/{index}", h.getItem, read},
		{http.MethodPost, "/v1/batches/{id}/cancel", h.cancel, submit},
		{http.MethodPost, "/v1/batches/{id}/replay", h.replay, submit},
		{http.MethodPost, "/v1/replays", h.replay, submit},
		{http.MethodGet, "/v1/failures", h.listFailures, read},
		{http.MethodGet, "/v1/usage", h.getUsage, read},
		{http.MethodGet, "/v1/audit", h.getAudit, read},
		{http.MethodGet, "/v1/account", h.getAccount, anyKey},
		{http.MethodGet, "/v1/runtimes", h.listRuntimes, anyKey},
	}
}

// signedRoutes are the openJII-compatible ones. Each is a POST that takes the scope submit.
func (h *handler) signedRoutes() []signedRoute {
	return []signedRoute{
		{"/api/v1/macros/execute-batch", h.executeMacros},
		{"/api/v1/macros/{id}/execute", h.executeMacro},
	}
}

// New returns the handler of every route.
func New(d *dispatcher.Dispatcher, log zerolog.Logger) http.Handler {
	h := &handler{dispatcher: d, store: d.Store(), log: log}
	mux := http.NewServeMux()
	methods := map[string][]string{}
	for _, route := range h.routes() {
		mux.Handle(route.method+" "+route.path, h.authenticated(route))
		methods[route.path] = append(methods[route.path], route.method)
	}
	for _, route := range h.signedRoutes() {
		mux.Handle(http.MethodPost+" "+route.path, h.signedOrBearer(route.serve, anyOf(api.ScopeSubmit)))
		methods[route.path] = []string{http.MethodPost}
	}
	for path, allowed := range methods {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Allow", strings.Join(allowed, ", "))
			writeProblem(w, problemf(http.StatusMethodNotAllowed, "this path takes %s", strings.Join(allowed, " or ")))
		})
	}
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { writeStatus(w, "ok") })
	mux.HandleFunc("GET /readyz", h.ready)
	mux.HandleFunc("GET /openapi.json", serveOpenAPI)
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		writeProblem(w, problemf(http.StatusNotFound, "there is no such route"))
	})
	return mux
}

func (h *handler) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
	defer cancel()
	if err := h.dispatcher.Ready(ctx); err != nil {
		writeProblem(w, problemf(http.StatusServiceUnavailable, "%v", err))
		return
	}
	writeStatus(w, "ready")
}

func (h *handler) listRuntimes(w http.ResponseWriter, _ *http.Request, _ store.Tenant) error {
	return writeJSON(w, http.StatusOK, h.dispatcher.Runtimes())
}

func writeStatus(w http.ResponseWriter, status string) {
	_ = writeJSON(w, http.StatusOK, map[string]string{"status": status}) // a map of strings has a JSON form
}
