package httpapi

import (
	"bytes"
	"cmp"
	"net/http"
	"strings"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
)

func (h *handler) listFailures(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	p := paramsOf(r)
	filter := api.FailureFilter{Batch: p.Get("batch"), Script: p.Get("script"), Version: p.version(), Message: p.Get("message")}
	filter.From, filter.To = p.period()
	for _, codes := range p.Values["code"] {
		for code := range strings.SplitSeq(codes, ",") {
			filter.Codes = append(filter.Codes, api.Code(code))
		}
	}
	limit := int(cmp.Or(p.count("limit", maxPage), 100))
	if p.err != nil {
		return p.err
	}
	list, err := h.dispatcher.Failures(r.Context(), tenant, filter, limit)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, list)
}

// replay serves both routes; one has a batch in its path.
func (h *handler) replay(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	body, err := h.readBody(w, r, tenant, maxReplayBody)
	if err != nil {
		return err
	}
	defer body.release()
	// From and To are text here, since they may be dates.
	var request struct {
		api.ReplayRequest
		From string `json:"from"`
		To   string `json:"to"`
	}
	if len(bytes.TrimSpace(body.data)) > 0 {
		if err := body.decode(&request); err != nil {
			return err
		}
	}
	replay, p := request.ReplayRequest, paramsOf(r)
	replay.Batch, replay.Wait = cmp.Or(r.PathValue("id"), replay.Batch), replay.Wait || p.flag("wait")
	// A filter that was ignored would replay, and bill, more than was asked for.
	if p.Del("wait"); len(p.Values) > 0 {
		return badRequest("a replay's filters go in its JSON body, not in the query")
	}
	period := params{Values: map[string][]string{"from": {request.From}, "to": {request.To}}, err: p.err}
	if replay.From, replay.To = period.period(); period.err != nil {
		return period.err
	}
	batch, err := inTurn(r.Context(), h.budgetOf(tenant.ID).replays, func() (api.Batch, error) {
		return h.dispatcher.Replay(r.Context(), tenant, replay, body.idempotency)
	})
	if err != nil {
		return err
	}
	return h.answerWithBatch(w, r, tenant, batch, replay.Wait)
}
