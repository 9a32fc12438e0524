package store

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/petri-run/petri/api"
)

// Why a batch is not accepted.
var (
	ErrKeyReused     = errors.New("the idempotency key was used for a different request")
	ErrBacklogFull   = errors.New("the backlog is full")
	ErrQuotaSpent    = errors.New("the monthly quota is spent")
	ErrUploadExpired = errors.New("the upload stalled for too long and was dropped")
)

// NewBatch is a batch to accept.
type NewBatch struct {
	ID        uuid.UUID
	Tenant    Tenant
	Lane      api.Lane
	Replay    bool
	Seed      uint64
	Now       time.Time
	Deadline  time.Time
	ScriptIDs []int64
	Total     int64
	// IdempotencyKey and RequestHash are both set, or neither.
	IdempotencyKey string
	RequestHash    []byte
	// Chunks are those that have not been staged.
	Chunks []Chunk
	// Staged says that [Store.Stage] holds the others.
	Staged bool
	// SkipFlush returns before the batch is on disk. It is for a caller that
	// promises nothing until the outcome, whose commit flushes both, is stored.
	SkipFlush bool
	// Piece, if not 0, is the most items in a task, unless other tasks wait in its queue.
	Piece int
	// Window, for a batch of one chunk, lets its task be claimed at once.
	Window Window
}

// Accepted says what became of a [NewBatch].
type Accepted struct {
	// Batch is an earlier batch if Repeated is set.
	Batch    uuid.UUID
	Repeated bool
	// Claimed, if not zero, is the batch's one task, which the caller must publish.
	Claimed uuid.UUID
}

// Accept stores a batch and its tasks, or nothing.
func (s *Store) Accept(ctx context.Context, b *NewBatch) (Accepted, error) {
	args := append(chunkArgs(b),
		b.Lane, b.Replay, int64(b.Seed), b.Now, orNull(b.Deadline), append([]int64{}, b.ScriptIDs...),
		b.Total, orNull(b.IdempotencyKey), b.RequestHash, b.Staged, !b.SkipFlush,
		b.Tenant.MaxBacklog, b.Tenant.MonthlyCodeMS, b.Window.Size, b.Window.Share, cmp.Or(b.Piece, Span))
	var verdict string
	var batch, claimed [16]byte
	err := s.pool.QueryRow(ctx, `
		select verdict, batch, coalesce(published, '00000000-0000-0000-0000-000000000000') from accept_batch(
			$1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20,
			$21, $22, $23, $24, $25, $26, $27, $28)`,
		args...).Scan(&verdict, &batch, &claimed)
	switch verdict {
	case "conflict":
		return Accepted{}, ErrKeyReused
	case "spent":
		return Accepted{}, ErrQuotaSpent
	case "full":
		return Accepted{}, ErrBacklogFull
	case "expired":
		return Accepted{}, ErrUploadExpired
	}
	return Accepted{Batch: batch, Repeated: verdict == "repeated", Claimed: claimed}, wrap("accept batch", err)
}

// Stage stores b.Chunks ahead of [Store.Accept]. A long upload thus holds
// neither memory nor a transaction.
func (s *Store) Stage(ctx context.Context, b *NewBatch) error {
	touch := `insert into uploads (batch_id, tenant_id) values ($1, $2)`
	if b.Staged {
		touch = `update uploads set touched_at = now() where batch_id = $1 and tenant_id = $2`
	}
	err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		touched, err := tx.Exec(ctx, touch, b.ID, b.Tenant.ID)
		if err != nil {
			return err
		}
		if touched.RowsAffected() == 0 {
			return ErrUploadExpired
		}
		// This commit is flushed: were it lost in a crash, a later one could hide the gap.
		_, err = tx.Exec(ctx, `select insert_chunks($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`, chunkArgs(b)...)
		return err
	})
	return wrap("stage chunks", err)
}

// CheckRoom returns [ErrQuotaSpent] or [ErrBacklogFull] if [Store.Accept] would now. It
// never does for a batch whose idempotency key is known, since that may be a repeat.
func (s *Store) CheckRoom(ctx context.Context, b *NewBatch) error {
	var known, spent, full bool
	err := s.pool.QueryRow(ctx, `
		select exists (select from batches where tenant_id = $1 and idempotency_key = $5),
			quota_is_spent($1, $6), backlog_is_full($1, $2, $3, $4)`,
		b.Tenant.ID, b.Lane, b.Total, b.Tenant.MaxBacklog, b.IdempotencyKey, b.Tenant.MonthlyCodeMS).Scan(&known, &spent, &full)
	switch {
	case spent && !known:
		return ErrQuotaSpent
	case full && !known:
		return ErrBacklogFull
	}
	return wrap("measure backlog", err)
}

// DropUpload deletes what was staged for a batch, unless it has been accepted.
func (s *Store) DropUpload(ctx context.Context, batch uuid.UUID) error {
	return s.dropUploads(ctx, `batch_id = $1`, batch)
}

// DropStaleUploads deletes the uploads that have been idle for so long.
func (s *Store) DropStaleUploads(ctx context.Context, idle time.Duration) error {
	return s.dropUploads(ctx, `touched_at < now() - $1::interval`, idle)
}

func (s *Store) dropUploads(ctx context.Context, condition string, arg any) error {
	_, err := s.pool.Exec(ctx, `
		with dropped as (delete from uploads where `+condition+` returning batch_id)
		delete from chunks where batch_id = any (array(select batch_id from dropped))`, arg)
	return wrap("drop uploads", err)
}

// chunkArgs are the parameters of insert_chunks.
func chunkArgs(b *NewBatch) []any {
	var (
		first, last, scripts, leaders []int64
		languages                     []string
		limits                        []api.Limits
		items, starts                 []int32
		heads, inputs                 [][]byte
	)
	for _, c := range b.Chunks {
		first, last, scripts = append(first, c.First), append(last, c.Last), append(scripts, c.ScriptID)
		languages, limits = append(languages, string(c.Language)), append(limits, c.Limits)
		items, heads, inputs = append(items, int32(c.Items)), append(heads, c.Heads), append(inputs, c.Inputs)
		leaders, starts = append(leaders, c.Leader), append(starts, int32(c.Start))
	}
	return []any{[16]byte(b.ID), b.Tenant.ID, first, last, scripts, languages, limits, items, heads, inputs, leaders, starts}
}
