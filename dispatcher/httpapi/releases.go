package httpapi

import (
	"errors"
	"net/http"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
)

func (h *handler) putRelease(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	body, err := h.readBody(w, r, tenant, maxReleaseBody)
	if err != nil {
		return err
	}
	defer body.release()
	var spec api.ReleaseSpec
	if err := body.decode(&spec); err != nil {
		return err
	}
	release, err := h.dispatcher.Release(r.Context(), tenant, r.PathValue("name"), spec)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, release)
}

func (h *handler) getRelease(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	return h.answerRead(w, r, tenant, func() (any, error) {
		release, err := h.store.Release(r.Context(), tenant.ID, r.PathValue("name"))
		if errors.Is(err, store.ErrNotFound) {
			err = problemf(http.StatusNotFound, "there is no release named %.140q", r.PathValue("name"))
		}
		return release, err
	})
}

func (h *handler) listReleases(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	return h.answerRead(w, r, tenant, func() (any, error) {
		releases, err := h.store.Releases(r.Context(), tenant.ID)
		return api.ReleaseList{Releases: releases}, err
	})
}
