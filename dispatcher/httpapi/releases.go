package httpapi

import (
	"errors"
	"net/http"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
)

func (h *handler) putRelease(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	var spec api.ReleaseSpec
	return h.answerJSON(w, r, tenant, &spec, func() (any, error) {
		return h.dispatcher.Release(r.Context(), tenant, r.PathValue("name"), spec)
	})
}

func (h *handler) getRelease(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	release, err := h.store.Release(r.Context(), tenant.ID, r.PathValue("name"))
	if errors.Is(err, store.ErrNotFound) {
		return problemf(http.StatusNotFound, "there is no release named %.140q", r.PathValue("name"))
	}
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, release)
}

func (h *handler) listReleases(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	releases, err := h.store.Releases(r.Context(), tenant.ID)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, api.ReleaseList{Releases: releases})
}
