package dispatcher

import (
	"cmp"
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/dispatcher/compare"
	"github.com/petri-run/petri/store"
)

const (
	// maxCompareBytes bounds the inputs that a comparison copies.
	maxCompareBytes = 256 << 20
	// maxExamined ends a search among items that were cancelled or replayed over and over.
	maxExamined      = 20 * api.MaxCompareItems
	recentChunksPage = 64
)

// Compare runs a candidate on a script's recent items, with their clock and seed
// and with fetch denied, and sets the outcomes beside the stored ones.
func (d *Dispatcher) Compare(ctx context.Context, tenant store.Tenant, name string, request api.CompareRequest) (api.Comparison, error) {
	search, err := d.newSearch(ctx, tenant, name, request)
	if err != nil {
		return api.Comparison{}, err
	}
	t, err := d.beginTrial(ctx, tenant, name, request.ScriptSpec, Request{Timeout: cmp.Or(request.Timeout, api.DefaultCompareSeconds)})
	if err != nil {
		return api.Comparison{}, err
	}
	defer t.end(ctx)
	candidates, err := t.run(ctx, func(ctx context.Context) error { return search.fill(ctx, t) })
	if err != nil {
		return api.Comparison{}, err
	}

	// The stored outcomes are read a second time, so that no more than a page of them is ever held.
	report, next := compare.NewReport(name), int64(0)
	for _, group := range search.found {
		outcomes := d.readOutcomes(tenant, group.batch, group.indexes[0])
		for _, index := range group.indexes {
			stored, err := outcomes.envelope(ctx, index)
			if err != nil {
				return api.Comparison{}, err
			}
			candidate, err := candidates.envelope(ctx, next)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return api.Comparison{}, err
			}
			report.Add(group.batch.String(), stored, &candidate.Outcome)
			next++
		}
	}
	return report.Comparison(), nil
}

// search finds a script's most recent items that have run.
type search struct {
	// after and oldest bound the chunks that are still to be read.
	after  store.RecentChunk
	oldest uuid.UUID
	// wanted, bytes and examined count down to the end of the search.
	wanted, bytes, examined int
	// seen has the originals, so that a replayed item counts once, with its latest outcome.
	seen  map[place]bool
	found []foundItems
}

type foundItems struct {
	batch   uuid.UUID
	indexes []int64
}

func (d *Dispatcher) newSearch(ctx context.Context, tenant store.Tenant, name string, request api.CompareRequest) (*search, error) {
	if request.Items < 0 || request.Items > api.MaxCompareItems {
		return nil, refuse(Invalid, "items is %d; it must be from 1 to %d", request.Items, api.MaxCompareItems)
	}
	if request.Timeout < 0 || request.Timeout > api.MaxCompareSeconds {
		return nil, refuse(Invalid, "timeout is %v; it must be from 0 to %d seconds", request.Timeout, api.MaxCompareSeconds)
	}
	if _, err := d.store.Script(ctx, tenant.ID, name, 0); err != nil {
		return nil, err
	}
	s := &search{wanted: cmp.Or(request.Items, api.DefaultCompareItems), bytes: maxCompareBytes, examined: maxExamined, seen: map[place]bool{}}
	s.after = store.NewestChunk()
	if request.Batch == "" {
		return s, nil
	}
	s.oldest, _ = uuid.Parse(request.Batch) // what is no id is no batch either
	s.after.Batch = s.oldest
	_, err := d.store.Batch(ctx, tenant.ID, s.oldest)
	if errors.Is(err, store.ErrNotFound) {
		return nil, refuse(Unacceptable, "there is no such batch")
	}
	return s, err
}

// fill adds the items that it finds to the trial.
func (s *search) fill(ctx context.Context, t *trial) error {
	for {
		chunks, err := t.d.store.RecentChunks(ctx, t.batch.Tenant.ID, t.name, s.after, s.oldest, recentChunksPage)
		if err != nil || len(chunks) == 0 {
			return err
		}
		for _, s.after = range chunks {
			if err := s.takeFrom(ctx, t, s.after); err != nil || min(s.wanted, s.bytes, s.examined) <= 0 {
				return err
			}
		}
	}
}

func (s *search) takeFrom(ctx context.Context, t *trial, chunk store.RecentChunk) error {
	heads, err := decodeHeads(chunk.Heads, chunk.Script, chunk.Version)
	if err != nil {
		return err
	}
	s.examined -= len(heads)
	positions, err := s.usable(ctx, t.d.readOutcomes(t.batch.Tenant, chunk.Batch, chunk.First), chunk.Batch, heads)
	if err != nil || len(positions) == 0 {
		return err
	}
	list, err := t.d.store.Inputs(ctx, t.batch.Tenant.ID, chunk.Batch, chunk.First)
	if errors.Is(err, store.ErrNotFound) {
		return nil // retention has deleted it
	} else if err != nil {
		return err
	}
	inputs, err := wire.DecodeInputs(list)
	if err != nil {
		return err
	}
	group := foundItems{batch: chunk.Batch}
	for _, position := range positions[max(0, len(positions)-s.wanted):] {
		if err := t.addPast(ctx, heads[position], &inputs[position]); err != nil {
			return err
		}
		group.indexes = append(group.indexes, heads[position].index)
	}
	s.found, s.wanted, s.bytes = append(s.found, group), s.wanted-len(group.indexes), s.bytes-len(list)
	return nil
}

// usable lists the positions of the items that are new to the search, and whose outcome is the script's own.
func (s *search) usable(ctx context.Context, outcomes *outcomeReader, batch uuid.UUID, heads []head) (positions []int, err error) {
	for position, h := range heads {
		original := *cmp.Or(h.original, &place{batch, h.index})
		e, err := outcomes.seek(ctx, h.index)
		if err != nil {
			return nil, err
		}
		if e.envelope == nil || s.seen[original] {
			continue
		}
		if e.failed {
			envelope, err := outcomes.envelope(ctx, h.index)
			if err != nil {
				return nil, err
			}
			if envelope.Error.Retryable {
				continue
			}
		}
		s.seen[original], positions = true, append(positions, position)
	}
	return positions, nil
}
