package store

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/petri-run/petri/api"
)

// The cast to text keeps the planner on the few published tasks, and off all of the batch's.
const selectBatches = `
	select id::text,
		case when finished_at is not null then (case when cancelled then 'cancelled' else 'done' end)
		     when succeeded + failed > 0 then 'running'
		     when exists (select from tasks where lane = b.lane and tenant_id = b.tenant_id
		                  and published_at is not null and batch_id::text = b.id::text) then 'running'
		     else 'queued' end,
		total, succeeded, failed, created_at, finished_at, lane, clock, deadline, replay, runtimes,
		(select json_agg(json_build_object('name', name, 'version', version, 'digest', digest) order by name, version)
		 from scripts where id = any (script_ids))
	from batches b`

func scanBatch(row pgx.Row) (b api.Batch, err error) {
	var finished, deadline *time.Time
	err = row.Scan(&b.ID, &b.State, &b.Total, &b.Succeeded, &b.Failed, &b.CreatedAt, &finished,
		&b.Lane, &b.Now, &deadline, &b.Replay, &b.Runtimes, &b.Scripts)
	b.CreatedAt, b.Now, b.FinishedAt, b.Deadline = b.CreatedAt.UTC(), b.Now.UTC(), timeOrZero(finished), timeOrZero(deadline)
	if b.Replay {
		b.Now = time.Time{}
	}
	return b, err
}

// Batch reads a batch and its progress.
func (s *Store) Batch(ctx context.Context, tenantID int64, id uuid.UUID) (api.Batch, error) {
	batch, err := scanBatch(s.pool.QueryRow(ctx, selectBatches+` where tenant_id = $1 and id = $2`, tenantID, id))
	return batch, wrap("find batch", err)
}

// BatchQuery selects a page of batches. Lane and Before may be zero.
type BatchQuery struct {
	Lane   api.Lane
	Before uuid.UUID
	Limit  int
}

// Batches lists batches, newest first.
func (s *Store) Batches(ctx context.Context, tenantID int64, q BatchQuery) ([]api.Batch, error) {
	var c conditions
	c.add(`tenant_id = ?`, tenantID)
	c.addIf(q.Lane != "", `lane = ?`, q.Lane)
	c.addIf(q.Before != uuid.Nil, `id < ?`, q.Before)
	sql := selectBatches + c.where() + `order by b.id desc limit ` + c.param(q.Limit)
	batches, err := query(ctx, s, scanBatch, sql, c.args...)
	return batches, wrap("list batches", err)
}

// Cancel marks an unfinished batch. Its tasks remain to be completed.
func (s *Store) Cancel(ctx context.Context, tenantID int64, id uuid.UUID) error {
	_, err := s.pool.Exec(ctx, `update batches set cancelled = true where tenant_id = $1 and id = $2 and finished_at is null`, tenantID, id)
	return wrap("cancel batch", err)
}

// BatchesToGiveUp lists some of the unfinished batches that are cancelled or whose deadline is before overdue.
func (s *Store) BatchesToGiveUp(ctx context.Context, overdue time.Time, limit int) ([]uuid.UUID, error) {
	ids, err := query(ctx, s, scanValue[uuid.UUID], `
		select id from batches where finished_at is null and (cancelled or deadline is not null)
		and case when cancelled then '-infinity' else deadline end < $1 limit $2`, overdue, limit)
	return ids, wrap("find batches to give up", err)
}

// DeleteFinished deletes up to limit batches that finished more than age ago, with
// their inputs, results and failures, and returns how many. Usage stays.
func (s *Store) DeleteFinished(ctx context.Context, age time.Duration, limit int) (int, error) {
	deleted, err := scanValue[int](s.pool.QueryRow(ctx, `
		with gone as (
			delete from batches where id = any (array(
				select id from batches where finished_at < now() - $1::interval limit $2 for update skip locked))
			returning id, tenant_id
		),
		inputs as (delete from chunks using gone where batch_id = gone.id),
		outputs as (delete from results using gone where batch_id = gone.id),
		causes as (
			delete from failures where id = any (array(
				select f.id from gone join failures f on f.batch_id = gone.id
				union
				select f.id from gone join failures f on f.tenant_id = gone.tenant_id and f.original_batch = gone.id))
		)
		select count(*) from gone`, age, limit))
	return deleted, wrap("delete old batches", err)
}

// Backlog is one tenant's unfinished work in one lane.
type Backlog struct {
	Tenant string
	Lane   api.Lane
	Items  int64
	// Age is that of the oldest unfinished batch.
	Age time.Duration
}

// Backlogs lists the backlogs that are not empty.
func (s *Store) Backlogs(ctx context.Context) ([]Backlog, error) {
	backlogs, err := query(ctx, s, func(row pgx.Row) (b Backlog, err error) {
		err = row.Scan(&b.Tenant, &b.Lane, &b.Items, &b.Age)
		return b, err
	}, `
		select (select name from tenants where id = tenant_id), lane, sum(total - succeeded - failed)::bigint, now() - min(created_at)
		from batches where finished_at is null group by tenant_id, lane`)
	return backlogs, wrap("measure backlogs", err)
}
