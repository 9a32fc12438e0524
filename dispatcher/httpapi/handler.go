// Package httpapi is the dispatcher's HTTP interface, which docs/http.md describes.
package httpapi

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/rs/zerolog"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/dispatcher"
	"github.com/petri-run/petri/store"
)

const (
	readyTimeout = 2 * time.Second
	// authTimeout makes a database that hangs a 503, since every request starts here.
	authTimeout = 10 * time.Second
)

type handler struct {
	dispatcher *dispatcher.Dispatcher
	store      *store.Store
	log        zerolog.Logger
	// bodyBudgets has a *semaphore.Weighted for each tenant's id.
	bodyBudgets sync.Map
}

// endpoint serves an authenticated request. It returns an error only if it has written nothing.
type endpoint func(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error

type route struct {
	method, path string
	serve        endpoint
}

func (h *handler) routes() []route {
	return []route{
		{http.MethodGet, "/v1/scripts", h.listScripts},
		{http.MethodPut, "/v1/scripts/{name}", h.pushScript},
		{http.MethodGet, "/v1/scripts/{name}", h.getScript},
		{http.MethodGet, "/v1/scripts/{name}/versions", h.listVersions},
		{http.MethodPost, "/v1/scripts/{name}/run", h.run},
		{http.MethodPost, "/v1/batches", h.submit},
		{http.MethodGet, "/v1/batches", h.listBatches},
		{http.MethodGet, "/v1/batches/{id}", h.getBatch},
		{http.MethodGet, "/v1/batches/{id}/results", h.getResults},
		{http.MethodGet, "/v1/batches/{id}/items/{index}", h.getItem},
		{http.MethodPost, "/v1/batches/{id}/cancel", h.cancel},
		{http.MethodPost, "/v1/batches/{id}/replay", h.replay},
		{http.MethodPost, "/v1/replays", h.replay},
		{http.MethodGet, "/v1/failures", h.listFailures},
		{http.MethodGet, "/v1/usage", h.getUsage},
		{http.MethodGet, "/v1/runtimes", h.listRuntimes},
	}
}

// New returns the handler of every route.
func New(d *dispatcher.Dispatcher, log zerolog.Logger) http.Handler {
	h := &handler{dispatcher: d, store: d.Store(), log: log}
	mux := http.NewServeMux()
	methods := map[string][]string{}
	for _, route := range h.routes() {
		mux.Handle(route.method+" "+route.path, h.authenticated(route.serve))
		methods[route.path] = append(methods[route.path], route.method)
	}
	for path, allowed := range methods {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Allow", strings.Join(allowed, ", "))
			writeProblem(w, problemf(http.StatusMethodNotAllowed, "this path takes %s", strings.Join(allowed, " or ")))
		})
	}
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { writeStatus(w, "ok") })
	mux.HandleFunc("GET /readyz", h.ready)
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		writeProblem(w, problemf(http.StatusNotFound, "there is no such route"))
	})
	return mux
}

func (h *handler) authenticated(serve endpoint) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tenant, err := h.authenticate(r)
		if err == nil {
			err = serve(w, r, tenant)
		}
		if err != nil {
			writeProblem(w, h.problemOf(r, tenant, err))
		}
	})
}

func (h *handler) authenticate(r *http.Request) (store.Tenant, error) {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return store.Tenant{}, problemf(http.StatusUnauthorized, "send an API key as Authorization: Bearer KEY")
	}
	ctx, cancel := context.WithTimeout(r.Context(), authTimeout)
	defer cancel()
	tenant, err := h.store.Authenticate(ctx, strings.TrimSpace(secret))
	if errors.Is(err, store.ErrNotFound) {
		return tenant, problemf(http.StatusUnauthorized, "the API key is not valid")
	}
	return tenant, err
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

const jsonType = "application/json"

func writeJSON(w http.ResponseWriter, status int, value any) error {
	body, err := json.Marshal(value, api.LenientJSON)
	if err == nil {
		writeBody(w, status, jsonType, body)
	}
	return err
}

func writeBody(w http.ResponseWriter, status int, contentType string, body []byte) {
	setHeaders(w, contentType)
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // a client that has left needs no answer
}

// setHeaders also keeps browsers from taking users' text for a page, or keeping it.
func setHeaders(w http.ResponseWriter, contentType string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
}
