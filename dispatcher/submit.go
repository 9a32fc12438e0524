package dispatcher

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/store"
)

const (
	// stageBytes is how much input a submit gathers before it writes any.
	stageBytes = 4 << 20
	// maxTimeoutSeconds is a year.
	maxTimeoutSeconds = 365 * 24 * 3600
	// writeTimeout bounds one write of a submit, so that a hung database means a 503.
	writeTimeout = 30 * time.Second
)

// Entry is an item on its way into a batch.
type Entry struct {
	// Item's raw values must have been read as JSON, unless Refusal is set. Its
	// Upstream and Device must have been resolved.
	api.Item
	// Warnings, at most [api.MaxWarnings], go into the item's envelope.
	Warnings []string
	// Refusal, if set, is the item's outcome. Data may then be any text.
	Refusal *api.Error
}

// Idempotency makes a request safe to repeat. The zero value does not.
type Idempotency struct {
	Key string
	// Hash returns a digest of the request. It is called after the last item.
	Hash func() []byte
}

// Request is a batch to accept.
type Request struct {
	// Lane is bulk if empty.
	Lane api.Lane
	// Timeout and Now are as in [api.BatchOptions].
	Timeout     float64
	Now         time.Time
	Idempotency Idempotency
	// Items calls add, which keeps no part of the entry, for each item in order.
	// If it returns an error, nothing is accepted.
	Items func(add func(*Entry) error) error
}

// Entries is the Items of a [Request] that is all in memory.
func Entries(entries ...Entry) func(add func(*Entry) error) error {
	return func(add func(*Entry) error) error {
		for i := range entries {
			if err := add(&entries[i]); err != nil {
				return err
			}
		}
		return nil
	}
}

// submission is a batch that is being read.
type submission struct {
	d       *Dispatcher
	request Request
	batch   store.NewBatch
	scripts scriptPins
	chunks  chunker
	// staging has at most one write under way.
	staging errgroup.Group
}

// Submit accepts all of a batch, durably, or none of it. A repeat of an
// idempotent request returns the first one's batch.
func (d *Dispatcher) Submit(ctx context.Context, tenant store.Tenant, request Request) (api.Batch, error) {
	s, err := d.begin(tenant, request)
	if err != nil {
		return api.Batch{}, err
	}
	return s.accept(ctx, s.readEntries)
}

func (d *Dispatcher) begin(tenant store.Tenant, request Request) (*submission, error) {
	if !(request.Timeout >= 0 && request.Timeout <= maxTimeoutSeconds) {
		return nil, refuse(Invalid, "timeout is %v; it must be from 0 to %d seconds", request.Timeout, maxTimeoutSeconds)
	}
	now := request.Now.UTC()
	if now.IsZero() {
		now = time.Now().UTC().Truncate(time.Millisecond)
	}
	if now.Year() < 0 || now.Year() > 9999 {
		return nil, refuse(Invalid, "now must be in the years 0 to 9999")
	}
	id, err := uuid.NewV7()
	return &submission{
		d: d, request: request, scripts: scriptPins{d: d, tenant: tenant},
		batch: store.NewBatch{
			ID: id, Tenant: tenant, Lane: cmp.Or(request.Lane, api.LaneBulk), Seed: rand.Uint64(), Now: now,
			IdempotencyKey: request.Idempotency.Key,
		},
	}, err
}

func (s *submission) readEntries(ctx context.Context) error {
	return s.request.Items(func(e *Entry) error {
		h := head{id: e.ID, script: e.Script, version: e.Version, warnings: e.Warnings, refusal: checkEntry(e)}
		if e.Release != "" {
			h.release = printable(e.Release, api.MaxNameBytes+1) // a name that is too long must stay so
		}
		in := wire.Input{Data: e.Data, Context: e.Context, TimeoutMS: e.TimeoutMS, Now: s.batch.Now, Seed: s.batch.Seed, Index: s.batch.Total}
		if h.refusal != nil { // keep what is fit to store and to show
			in.Data, in.Context = in.Data[:min(len(in.Data), maxRefusedBytes)], nil
			if checkID(h.id) != nil {
				h.id = nil
			}
			if !isVersion(h.version) {
				h.version = 0
			}
		}
		return s.addNew(ctx, h, &in)
	})
}

// addNew is add for an item that has not run before. It takes its version from
// its release, and cannot use an archived script.
func (s *submission) addNew(ctx context.Context, h head, in *wire.Input) (err error) {
	if h.refusal == nil && h.release != "" {
		if h.version, h.refusal, err = s.scripts.released(ctx, h.release, h.script); err != nil {
			return err
		}
	}
	script, err := s.pin(ctx, &h)
	if err != nil {
		return err
	}
	if script != nil && script.Archived {
		h.refusal = cmp.Or(h.refusal, api.Errorf(api.CodeScriptNotFound, "the script %q is archived", h.script))
	}
	return s.append(ctx, script, &h, in)
}

// add pins the item's script and gives it the next index.
func (s *submission) add(ctx context.Context, h head, in *wire.Input) error {
	script, err := s.pin(ctx, &h)
	if err != nil {
		return err
	}
	return s.append(ctx, script, &h, in)
}

// pin returns nil if the item names no script that exists.
func (s *submission) pin(ctx context.Context, h *head) (*pinnedScript, error) {
	if h.release != "" && h.version == 0 { // not found there, which must not come to mean the latest
		return nil, nil
	}
	return s.scripts.pin(ctx, h.script, h.version)
}

func (s *submission) append(ctx context.Context, script *pinnedScript, h *head, in *wire.Input) error {
	if script != nil {
		h.version = script.Version
		script.items++
	} else {
		h.script = printable(h.script, api.MaxNameBytes)
		h.refusal = cmp.Or(h.refusal, scriptNotFound(h.script, h.version))
	}
	h.index = s.batch.Total
	s.batch.Total++
	if s.chunks.add(script, h, in); s.chunks.sealedBytes < stageBytes {
		return nil
	}
	return s.stage(ctx)
}

// stage starts to store the sealed chunks, while the next are read.
func (s *submission) stage(ctx context.Context) error {
	if err := s.staging.Wait(); err != nil {
		return err
	}
	part := s.batch
	part.Chunks, s.batch.Staged = s.chunks.take(), true
	s.staging.Go(func() error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
		defer cancel()
		if !part.Staged { // better to refuse now than after the whole upload
			if err := s.d.store.CheckRoom(ctx, &part); err != nil {
				return err
			}
		}
		return s.d.store.Stage(ctx, &part)
	})
	return nil
}

// accept calls read, which adds the items, and then stores the batch.
func (s *submission) accept(ctx context.Context, read func(context.Context) error) (api.Batch, error) {
	var accepted store.Accepted
	err := cmp.Or(read(ctx), s.staging.Wait())

	// From here a caller who hangs up changes nothing: a commit must be followed by its publish.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	if err == nil {
		accepted, err = s.commit(ctx)
	}
	if s.batch.Staged && (err != nil || accepted.Repeated) {
		_ = s.d.store.DropUpload(ctx, s.batch.ID) // or else housekeeping does
	}
	switch {
	case errors.Is(err, store.ErrBacklogFull):
		s.d.metrics.throttles.WithLabelValues(s.batch.Tenant.Name, string(s.batch.Lane)).Inc()
		return api.Batch{}, err
	case err != nil:
		return api.Batch{}, err
	case accepted.Repeated:
		return s.d.store.Batch(ctx, s.batch.Tenant.ID, accepted.Batch)
	}
	s.start(accepted.Claimed)
	return s.describe(), nil
}

func (s *submission) commit(ctx context.Context) (store.Accepted, error) {
	b := &s.batch
	s.chunks.sealAll()
	b.Chunks, b.ScriptIDs, b.Piece = s.chunks.take(), s.scripts.ids(), s.piece()
	if b.IdempotencyKey != "" {
		b.RequestHash = s.request.Idempotency.Hash()
	}
	if s.request.Timeout > 0 {
		b.Deadline = time.Now().UTC().Add(time.Duration(s.request.Timeout * float64(time.Second))).Truncate(time.Microsecond)
	}
	// A limit on concurrency needs the lock that only the scheduler takes.
	if len(b.Chunks) == 1 && !b.Staged && b.Total <= int64(b.Piece) && b.Tenant.MaxConcurrency == 0 && s.d.stream.ready() {
		b.Window = s.d.fleet.window(wire.Queue{Lane: b.Lane, Language: b.Chunks[0].Language})
	}
	return s.d.store.Accept(ctx, b)
}

// start sets an accepted batch moving.
func (s *submission) start(claimed uuid.UUID) {
	d, b := s.d, &s.batch
	if claimed == uuid.Nil {
		d.schedulers[b.Lane].kick()
		d.giver.kick()
	} else {
		chunk, script := &b.Chunks[0], s.scripts.byID[b.Chunks[0].ScriptID]
		d.publish(&store.Task{
			ID: claimed, TenantID: b.Tenant.ID, Tenant: b.Tenant.Name, Batch: b.ID, Items: chunk.Items, FirstItems: chunk.Items,
			Lane: b.Lane, Language: chunk.Language, PublishedAt: time.Now(), Deadline: b.Deadline,
			Parts: []store.Part{{
				Hi: chunk.Items, ScriptID: script.ID, Script: script.ref(), Limits: chunk.Limits, Heads: chunk.Heads, Inputs: chunk.Inputs,
			}},
		})
	}
	d.metrics.accepted.WithLabelValues(b.Tenant.Name, string(b.Lane)).Add(float64(b.Total))
	d.batchEvent(b.Lane, b.Tenant.Name, b.ID).Int64("items", b.Total).Bool("replay", b.Replay).Msg("accepted a batch")
}

// describe is the batch as it was when it was accepted.
func (s *submission) describe() api.Batch {
	b := &s.batch
	batch := api.Batch{
		ID: b.ID.String(), State: api.StateQueued, Total: b.Total, CreatedAt: time.Now().UTC().Truncate(time.Microsecond),
		Lane: b.Lane, Deadline: b.Deadline, Replay: b.Replay, Scripts: s.scripts.refs(),
	}
	if !b.Replay {
		batch.Now = b.Now
	}
	if b.Total == 0 {
		batch.State, batch.FinishedAt = api.StateDone, batch.CreatedAt
	}
	return batch
}
