package store

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/petri-run/petri/api"
)

// BulkBatches is [Store.Batches] for the bulk lane, at the same speed however many single runs lie between.
func (s *Store) BulkBatches(ctx context.Context, tenantID int64, before uuid.UUID, limit int) ([]api.Batch, error) {
	if before == uuid.Nil {
		before = uuid.Max
	}
	batches, err := query(ctx, s, scanBatch, selectBatches+`
		where tenant_id = $1 and lane = 'bulk' and id < $2 order by b.id desc limit $3`, tenantID, before, limit)
	return batches, wrap("list batches", err)
}

// TenantBacklog measures one tenant's unfinished items, and the age of its oldest unfinished batch.
func (s *Store) TenantBacklog(ctx context.Context, tenantID int64) (items int64, age time.Duration, err error) {
	err = s.pool.QueryRow(ctx, `
		select (select coalesce(sum(items), 0)::bigint from backlogs where tenant_id = $1),
		       (select coalesce(now() - min(created_at), '0') from batches where tenant_id = $1 and finished_at is null)`,
		tenantID).Scan(&items, &age)
	return items, age, wrap("measure backlog", err)
}

// FailureHorizon returns the From that leaves about so many rows of the newest
// failures, which bounds the time to group them. It is zero if there are fewer.
func (s *Store) FailureHorizon(ctx context.Context, tenantID int64, filter api.FailureFilter, rows int) (time.Time, error) {
	c := failureConditions(tenantID, filter)
	sql := `select failed_at from failures` + c.where() + `order by failed_at desc offset ` + c.param(rows) + ` limit 1`
	horizon, err := scanValue[time.Time](s.pool.QueryRow(ctx, sql, c.args...))
	if errors.Is(err, pgx.ErrNoRows) {
		return time.Time{}, nil
	}
	return horizon.UTC(), wrap("find the newest failures", err)
}
