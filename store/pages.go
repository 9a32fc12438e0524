package store

import (
	"context"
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
	if len(filter.Codes) == 1 { // an index gives one code's rows in order, but not a list's
		c.add(`code = ?`, filter.Codes[0])
	}
	sql := `select failed_at from failures` + c.where() + `order by failed_at desc offset ` + c.param(rows) + ` limit 1`
	horizons, err := queryPlanned(ctx, s, scanValue[time.Time], sql, c.args...)
	if len(horizons) == 0 {
		return time.Time{}, wrap("find the newest failures", err)
	}
	return horizons[0].UTC(), nil
}

// queryPlanned is query with a plan made for these very arguments, and room to
// group in memory. It is for filters whose best index depends on how rare their values are.
func queryPlanned[T any](ctx context.Context, s *Store, scan func(pgx.Row) (T, error), sql string, args ...any) (values []T, err error) {
	var transaction pgx.Batch
	transaction.Queue(`select set_config('plan_cache_mode', 'force_custom_plan', true), set_config('work_mem', '32MB', true)`)
	transaction.Queue(sql, args...).Query(func(rows pgx.Rows) (err error) {
		values, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (T, error) { return scan(row) })
		return err
	})
	err = s.pool.SendBatch(ctx, &transaction).Close()
	return values, err
}
