package dispatcher

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/store"
)

// Failures counts open failures by cause, and lists the largest groups.
func (d *Dispatcher) Failures(ctx context.Context, tenant store.Tenant, filter api.FailureFilter, limit int) (api.FailureList, error) {
	if err := d.checkFilter(ctx, tenant, &filter); err != nil {
		return api.FailureList{}, err
	}
	return d.store.FailureGroups(ctx, tenant.ID, filter, limit)
}

// Replay accepts a new batch of the open failures that the request selects, in
// the order of their first submission. Each keeps its input, clock and seed.
func (d *Dispatcher) Replay(ctx context.Context, tenant store.Tenant, request api.ReplayRequest, idempotency Idempotency) (api.Batch, error) {
	if err := d.checkFilter(ctx, tenant, &request.FailureFilter); err != nil {
		return api.Batch{}, err
	}
	s, err := d.begin(tenant, Request{Idempotency: idempotency})
	if err != nil {
		return api.Batch{}, err
	}
	s.batch.Replay = true
	return s.accept(ctx, func(ctx context.Context) error {
		var block store.Block
		for {
			failures, err := d.store.Failures(ctx, tenant.ID, request.FailureFilter, block)
			if err != nil || len(failures) == 0 {
				return err
			}
			for block = failures[len(failures)-1].Block; len(failures) > 0; {
				first := failures[0]
				end := slices.IndexFunc(failures, func(f store.Failure) bool { return !f.SharesSpan(first.Block) })
				if end < 0 {
					end = len(failures)
				}
				if err := s.addFailures(ctx, first.Batch, failures[:end], request.Latest); err != nil {
					return err
				}
				failures = failures[end:]
			}
		}
	})
}

// addFailures adds failures from one span, whose chunks are read once for all of them.
func (s *submission) addFailures(ctx context.Context, original uuid.UUID, failures []store.Failure, latest bool) error {
	// The cause is not the original's if this replays a replay.
	causes := map[int64]*store.Cause{}
	for i := range failures {
		for _, index := range failures[i].Indexes {
			causes[index] = &failures[i].Cause
		}
	}
	err := s.d.readItems(ctx, s.batch.Tenant, original, slices.Sorted(maps.Keys(causes)), func(h head, in *wire.Input) error {
		cause := causes[h.index]
		if h.original, h.version = (&place{original, h.index}), cause.Version; latest {
			h.version, h.release = 0, ""
		}
		if h.refusal != nil && h.refusal.Code == api.CodeScriptNotFound {
			if h.refusal = nil; cause.Code == api.CodeScriptNotFound { // it may have been pushed, released or restored since
				return s.addNew(ctx, h, in)
			}
			h.release = ""
		}
		return s.add(ctx, h, in)
	})
	if errors.Is(err, store.ErrNotFound) {
		return nil // retention has deleted the original
	}
	return err
}

func (d *Dispatcher) checkFilter(ctx context.Context, tenant store.Tenant, filter *api.FailureFilter) error {
	for _, code := range filter.Codes {
		if !slices.Contains(api.Codes(), code) {
			return refuse(Invalid, "%.40q is not an error code; the codes are %v", code, api.Codes())
		}
	}
	if text := filter.Script + filter.Message; strings.ContainsRune(text, 0) || !utf8.ValidString(text) {
		return refuse(Invalid, "script and message must be UTF-8 text without NUL")
	}
	filter.Message = printable(filter.Message, maxCauseBytes)
	if filter.Batch == "" {
		return nil
	}
	id, err := uuid.Parse(filter.Batch)
	if err != nil {
		return store.ErrNotFound
	}
	filter.Batch = id.String()
	_, err = d.store.Batch(ctx, tenant.ID, id)
	return err
}
