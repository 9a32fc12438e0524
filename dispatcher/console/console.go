// Package console serves the pages that docs/console.md describes. They are
// rendered on the server, by the same dispatcher calls as the API's answers.
package console

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/rs/zerolog"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/query"
	"github.com/petri-run/petri/dispatcher"
	"github.com/petri-run/petri/dispatcher/httpapi"
	"github.com/petri-run/petri/store"
)

const (
	// contentPolicy allows no inline script or style, and nothing from another origin.
	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	maxFormBytes = 8 << 20
	formTimeout  = time.Minute
	pageRows     = 50
)

type console struct {
	dispatcher *dispatcher.Dispatcher
	store      *store.Store
	log        zerolog.Logger
	// turns has a *semaphore.Weighted for each tenant's id.
	turns sync.Map
}

// visit is a request, and the key that it is signed in with.
type visit struct {
	w http.ResponseWriter
	*http.Request
	access store.Access
}

// A page answers a visit. It returns an error only if it has written nothing.
type page func(*visit) error

// New returns a handler that serves the console, and passes all other requests to next.
func New(d *dispatcher.Dispatcher, log zerolog.Logger, next http.Handler) http.Handler {
	c := &console{dispatcher: d, store: d.Store(), log: log}
	const read, submit, scripts = api.ScopeRead, api.ScopeSubmit, api.ScopeScripts
	mux := http.NewServeMux()
	for pattern, serve := range map[string]page{
		"GET /static/{file}":                   serveStatic,
		"GET /sign-in":                         showSignIn,
		"POST /sign-in":                        c.signIn,
		"POST /sign-out":                       c.signOut,
		"GET /{$}":                             c.signedIn(c.showOverview, read),
		"GET /batches":                         c.signedIn(c.listBatches, read),
		"GET /batches/{id}":                    c.signedIn(c.showBatch, read),
		"POST /batches/{id}/cancel":            c.signedIn(c.cancelBatch, submit),
		"GET /batches/{id}/items/{index}":      c.signedIn(c.showItem, read),
		"GET /batches/{id}/items/{index}/json": c.signedIn(c.downloadItem, read),
		"GET /failures":                        c.signedIn(c.listFailures, read),
		"POST /failures/replay":                c.signedIn(c.replay, submit),
		"GET /scripts":                         c.signedIn(c.listScripts, read, scripts),
		"GET /scripts/{name}":                  c.signedIn(c.showScript, read, scripts),
		"POST /scripts/{name}/archive":         c.signedIn(c.archiveScript, scripts),
		"GET /scripts/{name}/edit":             c.signedIn(c.showEditor, scripts),
		"POST /scripts/{name}/edit":            c.signedIn(c.submitDraft, scripts),
		"GET /new-script":                      c.signedIn(c.showEditor, scripts),
		"POST /new-script":                     c.signedIn(c.submitDraft, scripts),
		"GET /usage":                           c.signedIn(c.showUsage, read),
		"GET /audit":                           c.signedIn(c.showAudit, read),
	} {
		mux.Handle(pattern, c.guarded(serve))
	}
	mux.Handle("/", next)
	return mux
}

// guarded sets the headers that every answer has, refuses other sites' forms, and shows errors.
func (c *console) guarded(serve page) http.HandlerFunc {
	origins := http.NewCrossOriginProtection()
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		v := &visit{w: w, Request: r}
		err := origins.Check(r)
		if err != nil {
			err = refusal(http.StatusForbidden, "this form was sent from another site")
		} else {
			err = serve(v)
		}
		if err == nil {
			return
		}
		problem := c.explain(v, err)
		if err := v.render(problem.Status, "error", problem.Title, problem); err != nil {
			http.Error(w, problem.Detail, problem.Status)
		}
	}
}

func (c *console) explain(v *visit, err error) *api.Problem {
	return httpapi.Explain(c.log, v.Request, v.access.Tenant, err)
}

func refusal(status int, format string, args ...any) *api.Problem {
	return &api.Problem{Status: status, Title: http.StatusText(status), Detail: fmt.Sprintf(format, args...)}
}

// readForm fills in v.Form, from the query and from a body of up to limit bytes.
func (v *visit) readForm(limit int64) error {
	if v.Method == http.MethodPost {
		controller := http.NewResponseController(v.w)
		_ = controller.SetReadDeadline(time.Now().Add(formTimeout)) // not every transport has deadlines
		defer controller.SetReadDeadline(time.Time{})               //nolint:errcheck // as above
		v.Body = http.MaxBytesReader(v.w, v.Body, limit)
	}
	err := v.ParseForm()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return refusal(http.StatusRequestEntityTooLarge, "the form is over %d bytes", limit)
	} else if err != nil {
		return refusal(http.StatusBadRequest, "the request is malformed: %v", err)
	}
	return nil
}

// field parses a form's value. One that is absent is the zero value.
func field[T any](v *visit, name, expected string, parse func(string) (T, error)) (value T, err error) {
	if text := v.Form.Get(name); text != "" {
		if value, err = parse(text); err != nil {
			return value, refusal(http.StatusBadRequest, "%s is %.80q; it must be %s", name, text, expected)
		}
	}
	return value, nil
}

func (v *visit) number(name string) (int64, error) {
	return field(v, name, "a whole number", parseNumber)
}

func parseNumber(text string) (int64, error) {
	n, err := strconv.ParseUint(text, 10, 62)
	return int64(n), err
}

func (v *visit) id(name string) (uuid.UUID, error) { return field(v, name, "an id", uuid.Parse) }

func (v *visit) redirect(address string) error {
	http.Redirect(v.w, v.Request, address, http.StatusSeeOther)
	return nil
}

// link is a path with a query of names and values in turn, less the zero values.
func link(path string, pairs ...any) string {
	return (&url.URL{Path: path, RawQuery: query.Of(pairs...).Encode()}).String()
}
