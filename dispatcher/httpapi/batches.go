package httpapi

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"

	"github.com/google/uuid"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
)

func (h *handler) listBatches(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	p := paramsOf(r)
	limit := int(cmp.Or(p.count("limit", maxPage), 50))
	query := store.BatchQuery{
		Limit: limit + 1, Before: param(p, "before", "a batch's id", uuid.Parse), Lane: param(p, "lane", "interactive or bulk", parseLane),
	}
	if p.err != nil {
		return p.err
	}
	batches, err := h.store.Batches(r.Context(), tenant.ID, query)
	if err != nil {
		return err
	}
	list := api.BatchList{Batches: batches}
	if len(batches) > limit {
		list = api.BatchList{Batches: batches[:limit], Next: batches[limit-1].ID}
	}
	return writeJSON(w, http.StatusOK, list)
}

func parseLane(text string) (api.Lane, error) {
	if !slices.Contains(api.Lanes(), api.Lane(text)) {
		return "", errors.New("no such lane")
	}
	return api.Lane(text), nil
}

func (h *handler) getBatch(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	return withBatchID(w, r, func(id uuid.UUID) (any, error) { return h.store.Batch(r.Context(), tenant.ID, id) })
}

func (h *handler) cancel(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	return withBatchID(w, r, func(id uuid.UUID) (any, error) { return h.dispatcher.Cancel(r.Context(), tenant, id) })
}

func (h *handler) getItem(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	index, err := strconv.ParseInt(r.PathValue("index"), 10, 64)
	if err != nil || index < 0 {
		return store.ErrNotFound
	}
	id, err := batchID(r)
	if err != nil {
		return err
	}
	return h.answerRead(w, r, tenant, func() (any, error) { return h.dispatcher.Item(r.Context(), tenant, id, index) })
}

func withBatchID(w http.ResponseWriter, r *http.Request, answer func(uuid.UUID) (any, error)) error {
	id, err := batchID(r)
	if err != nil {
		return err
	}
	value, err := answer(id)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, value)
}
