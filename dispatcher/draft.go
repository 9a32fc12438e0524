package dispatcher

import (
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/store"
)

// staleDraftAfter is far longer than a trial can last.
const staleDraftAfter = time.Hour

// trial is a batch of a script that has not been pushed. It is queued, limited and
// billed like any other, but opens and mends no failure, and is deleted once read.
type trial struct {
	*submission
	name string
}

// beginTrial checks a draft as a push would. The caller must end the trial.
func (d *Dispatcher) beginTrial(ctx context.Context, tenant store.Tenant, name string, spec api.ScriptSpec, request Request) (*trial, error) {
	script, code, err := d.checkScript(ctx, tenant, name, spec)
	if err != nil {
		return nil, err
	}
	s, err := d.begin(tenant, request)
	if err != nil {
		return nil, err
	}
	stored, err := d.store.CreateDraft(ctx, tenant.ID, s.batch.ID, script, code)
	if err != nil {
		return nil, err
	}
	draft := &pinnedScript{Script: stored, limits: underCeilings(spec.Limits, tenant.Ceilings)}
	s.scripts.byName = map[scriptName]*pinnedScript{{name: name}: draft}
	s.scripts.byID = map[int64]*pinnedScript{draft.ID: draft}
	return &trial{s, name}, nil
}

// addPast adds a stored item, which keeps its clock and seed.
func (t *trial) addPast(ctx context.Context, past head, in *wire.Input) error {
	return t.add(ctx, head{id: past.id, script: t.name}, in)
}

// run accepts the items that read adds, and waits for their outcomes.
func (t *trial) run(ctx context.Context, read func(context.Context) error) (*outcomeReader, error) {
	if _, err := t.accept(ctx, read); err != nil {
		return nil, err
	}
	_, err := t.d.Wait(ctx, t.batch.Tenant, t.batch.ID)
	return t.d.readOutcomes(t.batch.Tenant, t.batch.ID, 0), err
}

// end stops what still runs, as when the caller has hung up, and deletes the trial.
func (t *trial) end(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	// Housekeeping makes up for either failure.
	_, _ = t.d.Cancel(ctx, t.batch.Tenant, t.batch.ID)
	_ = t.d.store.DropDraft(ctx, t.batch.ID)
}

// Try runs a draft on one item, on the interactive lane and with fetch denied.
func (d *Dispatcher) Try(ctx context.Context, tenant store.Tenant, name string, request api.TryRequest) (*api.Envelope, error) {
	if sample := len(request.Data)+len(request.Context) > 0; sample == (request.Batch != "") {
		return nil, refuse(Invalid, "give either data, or the batch and index of a past item")
	}
	sample := Entry{Item: api.Item{Script: name, Data: request.Data, Context: request.Context}, Refusal: api.CheckInput(request.Data, request.Context)}
	t, err := d.beginTrial(ctx, tenant, name, request.ScriptSpec,
		Request{Lane: api.LaneInteractive, Timeout: api.MaxCompareSeconds, Items: Entries(sample)})
	if err != nil {
		return nil, err
	}
	defer t.end(ctx)
	read := t.readEntries
	if request.Batch != "" {
		read = func(ctx context.Context) error { return t.readPast(ctx, request.Batch, request.Index) }
	}
	outcomes, err := t.run(ctx, read)
	if err != nil {
		return nil, err
	}
	return outcomes.envelope(ctx, 0)
}

func (t *trial) readPast(ctx context.Context, batch string, index int64) error {
	missing := refuse(Unacceptable, "there is no such batch, or it has no such item")
	id, err := uuid.Parse(batch)
	if err != nil || index < 0 {
		return missing
	}
	err = t.d.readItems(ctx, t.batch.Tenant, id, []int64{index}, func(h head, in *wire.Input) error {
		if h.refusal != nil && h.refusal.Code == api.CodeInvalidInput {
			return refuse(Unacceptable, "no script can run that item: %s", h.refusal.Message)
		}
		return t.addPast(ctx, h, in)
	})
	if errors.Is(err, store.ErrNotFound) {
		return missing
	}
	return err
}

// outcomeReader finds a batch's stored outcomes by ascending index.
type outcomeReader struct {
	merger *merger
	at     entry
}

func (d *Dispatcher) readOutcomes(tenant store.Tenant, batch uuid.UUID, from int64) *outcomeReader {
	m := &merger{store: d.store, tenantID: tenant.ID, batch: batch, options: ResultOptions{From: from}, next: store.SpanStart(from)}
	return &outcomeReader{merger: m, at: entry{index: -1}}
}

// seek returns no envelope if the item has no outcome.
func (r *outcomeReader) seek(ctx context.Context, index int64) (entry, error) {
	for r.at.index < index {
		next, err := r.merger.nextStored(ctx)
		if err != nil || next.envelope == nil {
			return entry{}, err
		}
		r.at = next
	}
	if r.at.index > index {
		return entry{}, nil
	}
	return r.at, nil
}

// envelope decodes an outcome that is known to have been stored.
func (r *outcomeReader) envelope(ctx context.Context, index int64) (*api.Envelope, error) {
	e, err := r.seek(ctx, index)
	if err != nil {
		return nil, err
	}
	if e.envelope == nil {
		return nil, unavailable("a batch was deleted while it was being read; try again")
	}
	var envelope api.Envelope
	return &envelope, json.Unmarshal(e.envelope, &envelope, api.LenientJSON)
}
