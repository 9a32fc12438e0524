package console

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
)

const (
	cookieName      = "petri_session"
	sessionLifetime = 12 * time.Hour
	maxSignInBytes  = 16 << 10
	// authTimeout makes a database that hangs an error page.
	authTimeout = 10 * time.Second
	// maxVisits is for one tenant at once, since a form or a page can take tens of megabytes.
	maxVisits = 16
	// visitTimeout is longer than a comparison, and ends the turn of a browser that has stopped reading.
	visitTimeout = 15 * time.Minute
)

// signedIn serves a page to a key that has any of the scopes. The key is looked
// up each time, so revoking it ends its sessions.
func (c *console) signedIn(serve page, scopes ...api.Scope) page {
	return func(v *visit) (err error) {
		switch v.access, err = c.authenticate(v); {
		case errors.Is(err, store.ErrNotFound) && v.Method == http.MethodPost:
			return refusal(http.StatusForbidden, "you are signed out; sign in again in another tab, and then repeat this")
		case errors.Is(err, store.ErrNotFound):
			return v.redirect(link("/sign-in", "next", strings.TrimSuffix(v.URL.RequestURI(), "/")))
		case err != nil:
			return err
		}
		if err := v.need(scopes...); err != nil {
			return err
		}
		leave, err := c.takeTurn(v)
		if err != nil {
			return err
		}
		defer leave()
		if err := v.readForm(maxFormBytes); err != nil {
			return err
		}
		return serve(v)
	}
}

func (c *console) takeTurn(v *visit) (leave func(), err error) {
	stored, _ := c.turns.LoadOrStore(v.access.ID, semaphore.NewWeighted(maxVisits))
	turns := stored.(*semaphore.Weighted)
	if err := turns.Acquire(v.Context(), 1); err != nil {
		return nil, err
	}
	controller := http.NewResponseController(v.w)
	_ = controller.SetWriteDeadline(time.Now().Add(visitTimeout)) // not every transport has deadlines
	return func() {
		_ = controller.SetWriteDeadline(time.Time{})
		turns.Release(1)
	}, nil
}

func (v *visit) need(scopes ...api.Scope) error {
	if !v.access.Allows(scopes...) {
		return refusal(http.StatusForbidden, "this takes a key with one of the scopes %v; this key has %v", scopes, v.access.Scopes)
	}
	return nil
}

func (c *console) authenticate(v *visit) (store.Access, error) {
	cookie, err := v.Cookie(cookieName)
	if err != nil {
		return store.Access{}, store.ErrNotFound
	}
	ctx, cancel := context.WithTimeout(v.Context(), authTimeout)
	defer cancel()
	secret, err := c.store.SessionSecret(ctx, cookie.Value)
	if err != nil {
		return store.Access{}, err
	}
	return c.store.Authenticate(ctx, secret)
}

type signInForm struct{ Next, Problem string }

func showSignIn(v *visit) error {
	return v.render(http.StatusOK, "sign-in", "Sign in", signInForm{Next: v.URL.Query().Get("next")})
}

func (c *console) signIn(v *visit) error {
	if err := v.readForm(maxSignInBytes); err != nil {
		return err
	}
	secret, next := strings.TrimSpace(v.PostForm.Get("key")), v.PostForm.Get("next")
	access, err := c.store.Authenticate(v.Context(), secret)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return v.render(http.StatusForbidden, "sign-in", "Sign in", signInForm{next, "That key is not valid."})
	case err != nil:
		return err
	case !access.Allows(api.ScopeRead, api.ScopeScripts):
		return v.render(http.StatusForbidden, "sign-in", "Sign in", signInForm{next, "The console takes a key with the scope read or scripts."})
	}
	token, err := c.store.CreateSession(v.Context(), secret, sessionLifetime)
	if err != nil {
		return err
	}
	v.setCookie(token, int(sessionLifetime.Seconds()))
	if !access.Allows(api.ScopeRead) {
		return v.redirect("/scripts")
	}
	return v.redirect(localAddress(next))
}

// localAddress keeps a crafted link from sending whoever signs in to another site.
func localAddress(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return "/"
	}
	return (&url.URL{Path: "/" + strings.TrimLeft(parsed.Path, "/"), RawQuery: parsed.Query().Encode()}).String()
}

func (c *console) signOut(v *visit) error {
	if cookie, err := v.Cookie(cookieName); err == nil {
		if err := c.store.EndSession(v.Context(), cookie.Value); err != nil {
			return err
		}
	}
	v.setCookie("", -1)
	return v.redirect("/sign-in")
}

func (v *visit) setCookie(token string, maxAge int) {
	http.SetCookie(v.w, &http.Cookie{
		Name: cookieName, Value: token, Path: "/", MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		// The form's origin tells of HTTPS even behind a proxy that ends it.
		Secure: v.TLS != nil || strings.HasPrefix(v.Header.Get("Origin"), "https:"),
	})
}
