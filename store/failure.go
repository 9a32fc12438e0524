package store

import (
	"context"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/petri-run/petri/api"
)

// BlockItems is how many adjacent indexes share a block.
const BlockItems = 1024

// Block is adjacent items of the batch in which they were first submitted.
type Block struct {
	Batch uuid.UUID `json:"original_batch"`
	// Number is an index divided by [BlockItems].
	Number int64 `json:"block"`
}

// SharesSpan reports whether two blocks are in one [Span] of one batch.
func (b Block) SharesSpan(other Block) bool {
	return b.Batch == other.Batch && SpanStart(b.Number*BlockItems) == SpanStart(other.Number*BlockItems)
}

// Originals are some of a block's items.
type Originals struct {
	Block
	Indexes []int64 `json:"indexes"`
}

// Cause is why items failed. Its texts hold no NUL.
type Cause struct {
	Script  string   `json:"script"`
	Version int      `json:"version"`
	Code    api.Code `json:"code"`
	Message string   `json:"message"`
}

// Failure is items that failed for one cause, and that no replay has mended.
type Failure struct {
	Originals
	Cause
}

// failureConditions counts an item once across batches, where it first failed,
// however many replays have failed since. f.Batch must be empty or a UUID.
func failureConditions(tenantID int64, f api.FailureFilter) *conditions {
	var c conditions
	c.add(`tenant_id = ?`, tenantID)
	c.addIf(f.Batch != "", `batch_id = ?`, f.Batch)
	c.addIf(f.Batch == "", `batch_id = original_batch`)
	c.addIf(f.Script != "", `script = ?`, f.Script)
	c.addIf(f.Version != 0, `version = ?::bigint`, f.Version)
	c.addIf(len(f.Codes) > 0, `code = any (?)`, f.Codes)
	c.addIf(f.Message != "", `message = ?`, f.Message)
	c.addIf(!f.From.IsZero(), `failed_at >= ?`, f.From)
	c.addIf(!f.To.IsZero(), `failed_at < ?`, f.To)
	return &c
}

// FailureGroups counts open failures by cause, and returns the largest groups.
func (s *Store) FailureGroups(ctx context.Context, tenantID int64, filter api.FailureFilter, limit int) (list api.FailureList, err error) {
	c := failureConditions(tenantID, filter)
	sql := `
		select g.script, g.version, g.code, g.message, items, first_at, last_at, original_batch::text, indexes[1], total from (
			select script, version, code, message, sum(cardinality(indexes)) as items,
			       min(failed_at) as first_at, max(failed_at) as last_at, min(id) as example,
			       (sum(sum(cardinality(indexes))) over ())::bigint as total
			from failures` + c.where() + `group by script, version, code, message
			order by items desc, example limit ` + c.param(limit) + `
		) g join failures on id = example order by items desc, example`
	list.Failures, err = queryPlanned(ctx, s, func(row pgx.Row) (g api.FailureGroup, err error) {
		err = row.Scan(&g.Script, &g.Version, &g.Code, &g.Message, &g.Count, &g.FirstAt, &g.LastAt, &g.Batch, &g.Index, &list.Total)
		g.FirstAt, g.LastAt = g.FirstAt.UTC(), g.LastAt.UTC()
		return g, err
	}, sql, c.args...)
	return list, wrap("count failures", err)
}

// Failures reads the open failures of the next blocks after a block, in order
// and without their messages. It returns none when there are no more.
func (s *Store) Failures(ctx context.Context, tenantID int64, filter api.FailureFilter, after Block) ([]Failure, error) {
	const pageRows = 2 * BlockItems // more than one block can have
	c := failureConditions(tenantID, filter)
	c.add(`(original_batch, block) > (?, ?)`, after.Batch, after.Number)
	sql := `select original_batch, block, indexes, script, version, code from failures` + c.where() +
		`order by original_batch, block limit ` + c.param(pageRows)
	failures, err := query(ctx, s, func(row pgx.Row) (f Failure, err error) {
		err = row.Scan(&f.Batch, &f.Number, &f.Indexes, &f.Script, &f.Version, &f.Code)
		return f, err
	}, sql, c.args...)
	if len(failures) == pageRows {
		cutShort := failures[pageRows-1].Block
		failures = slices.DeleteFunc(failures, func(f Failure) bool { return f.Block == cutShort })
	}
	return failures, wrap("read failures", err)
}
