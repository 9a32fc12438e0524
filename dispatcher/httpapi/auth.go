package httpapi

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
)

// authTimeout makes a database that hangs a 503, since every request starts here.
const authTimeout = 10 * time.Second

// need is the scopes that a route takes: any one of them, or all.
type need struct {
	scopes []api.Scope
	all    bool
}

func anyOf(scopes ...api.Scope) need { return need{scopes: scopes} }

func (n need) check(access store.Access) error {
	lacks := func(scope api.Scope) bool { return !access.Allows(scope) }
	switch {
	case n.all && slices.ContainsFunc(n.scopes, lacks):
		return problemf(http.StatusForbidden, "this takes a key with all of the scopes %v; this key has %v", n.scopes, access.Scopes)
	case !access.Allows(n.scopes...):
		return problemf(http.StatusForbidden, "this takes a key with one of the scopes %v; this key has %v", n.scopes, access.Scopes)
	}
	return nil
}

func (h *handler) authenticated(route route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		access, err := h.authenticate(r)
		if err == nil {
			err = route.need.check(access)
		}
		if err == nil {
			err = route.serve(w, r, access.Tenant)
		}
		if err != nil {
			writeProblem(w, h.problemOf(r, access.Tenant, err))
		}
	})
}

func (h *handler) authenticate(r *http.Request) (store.Access, error) {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return store.Access{}, unauthorized("send an API key as Authorization: Bearer KEY")
	}
	ctx, cancel := context.WithTimeout(r.Context(), authTimeout)
	defer cancel()
	access, err := h.store.Authenticate(ctx, strings.TrimSpace(secret))
	if errors.Is(err, store.ErrNotFound) {
		return access, unauthorized("the API key is not valid")
	}
	return access, err
}

func unauthorized(detail string) error { return problemf(http.StatusUnauthorized, "%s", detail) }

func (h *handler) getAccount(w http.ResponseWriter, r *http.Request, _ store.Tenant) error {
	access, err := h.authenticate(r) // no other endpoint needs the key itself
	if err != nil {
		return err
	}
	used, err := h.store.MonthCodeMS(r.Context(), access.ID)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, api.Account{
		Tenant: access.Name, TenantSettings: access.TenantSettings, MonthCodeMS: used, Key: access.KeyID, Scopes: access.Scopes,
	})
}
