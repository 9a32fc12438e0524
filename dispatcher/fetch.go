package dispatcher

import (
	"context"
	"errors"
	"fmt"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/dispatcher/proxy"
	"github.com/petri-run/petri/store"
)

// errUnaudited stops a request that could not be recorded.
var errUnaudited = errors.New("the audit is not available")

// handleFetch sends a request for an item of an unfinished task. Whose item it is
// and what it may reach come from the store, never from the executor. An error
// makes the executor ask again.
func (d *Dispatcher) handleFetch(ctx context.Context, message []byte) ([]byte, error) {
	fetch, err := wire.DecodeFetch(message)
	if err != nil {
		return nil, err
	}
	return d.withTask(ctx, fetch.Task[:], func(task *store.Task) ([]byte, error) {
		limited, cancel := context.WithTimeout(ctx, fetch.Timeout)
		defer cancel()
		caller, err := d.fetchCaller(limited, task, fetch)
		if errors.Is(err, store.ErrNotFound) {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		if refused := fetch.Sequence - (api.MaxFetches + 1); refused > 0 {
			reason := fmt.Sprintf("an item may make %d requests; %d more were refused, which are not listed", api.MaxFetches, refused)
			_, err := caller.Record(limited, api.FetchAttempt{Reason: reason})
			return nil, err
		}
		response, err := d.proxy.Fetch(limited, caller, &fetch.Request)
		if errors.Is(err, errUnaudited) || (err != nil && ctx.Err() != nil) { // no fault of the script's
			return nil, err
		}
		return wire.NewFetched(response, err).Encode(), nil
	})
}

func (d *Dispatcher) fetchCaller(ctx context.Context, task *store.Task, fetch *wire.Fetch) (proxy.Caller, error) {
	part, position, err := task.PartAt(fetch.Position)
	if err != nil {
		return proxy.Caller{}, err
	}
	heads, err := partHeads(part)
	if err != nil {
		return proxy.Caller{}, err
	}
	h := &heads[position]
	first := h.firstPlace(task.Batch)
	caller := proxy.Caller{
		Tenant: task.Tenant, Item: fmt.Sprintf("%s/%d", first.batch, first.index), Sequence: fetch.Sequence, Draft: task.RunsDraft(),
		Record: func(ctx context.Context, attempt api.FetchAttempt) (func(api.FetchOutcome), error) {
			return d.audit(context.WithoutCancel(ctx), task, part.Script, h.index, attempt)
		},
	}
	caller.ScriptHosts, caller.TenantHosts, err = d.store.AllowedHosts(ctx, task, part.ScriptID)
	return caller, err
}

// audit takes a context that outlives the item, whose last attempt counts too.
func (d *Dispatcher) audit(ctx context.Context, task *store.Task, script api.ScriptRef, index int64, attempt api.FetchAttempt) (func(api.FetchOutcome), error) {
	recording, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	id, err := d.store.RecordFetch(recording, task, script, index, attempt)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errUnaudited, err)
	}
	verdict := "denied"
	if attempt.Allowed {
		verdict = "allowed"
	}
	d.metrics.fetches.WithLabelValues(task.Tenant, verdict).Inc()
	return func(outcome api.FetchOutcome) {
		ctx, cancel := context.WithTimeout(ctx, writeTimeout)
		defer cancel()
		if err := d.store.FinishFetch(ctx, task.TenantID, id, outcome); err != nil {
			d.log.Warn().Err(err).Str("tenant", task.Tenant).Msg("could not record how a fetch went")
		}
	}, nil
}
