package store

import (
	"cmp"
	"context"
	"encoding/binary"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/petri-run/petri/api"
)

// AllowedHosts reads the lists of a script and of an unfinished task's tenant, as they are now.
func (s *Store) AllowedHosts(ctx context.Context, task *Task, scriptID int64) (script, tenant []string, err error) {
	err = s.pool.QueryRow(ctx, `
		select s.allow_hosts, n.allow_hosts from tasks t, scripts s, tenants n
		where t.id = $1 and s.id = $2 and n.id = t.tenant_id`, task.ID, scriptID).Scan(&script, &tenant)
	return script, tenant, wrap("read allowed hosts", err)
}

// RecordFetch adds an attempt to the audit, durably, and returns its id.
func (s *Store) RecordFetch(ctx context.Context, task *Task, script api.ScriptRef, index int64, a api.FetchAttempt) (uuid.UUID, error) {
	id, err := uuid.NewV7()
	if err == nil {
		_, err = s.pool.Exec(ctx, `
			insert into fetches (tenant_id, id, at, batch_id, item, script, version, method, url, host, allowed, reason)
			values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
			task.TenantID, id, time.Unix(id.Time().UnixTime()).Truncate(time.Millisecond), task.Batch, index, script.Name, script.Version,
			a.Method, a.URL, a.Host, a.Allowed, a.Reason)
	}
	return id, wrap("record fetch", err)
}

// FinishFetch adds what came of a recorded attempt. It does not wait for the disk.
func (s *Store) FinishFetch(ctx context.Context, tenantID int64, id uuid.UUID, o api.FetchOutcome) error {
	_, err := s.pool.Exec(ctx, `
		update fetches set address = $3, status = $4, bytes = $5, duration_ms = $6, error = $7
		from set_config('synchronous_commit', 'off', true) where tenant_id = $1 and id = $2`,
		tenantID, id, o.Address, o.Status, o.Bytes, o.DurationMS, o.Error)
	return wrap("finish fetch", err)
}

// firstIDFrom is the least version 7 id whose millisecond is not before t.
func firstIDFrom(t time.Time) (id uuid.UUID) {
	milliseconds := max(0, t.Add(time.Millisecond-1).UnixMilli())
	binary.BigEndian.PutUint64(id[:], uint64(milliseconds)<<16)
	return id
}

// Audit lists a tenant's fetches, newest first. The filter's Batch and Before must be ids or empty.
func (s *Store) Audit(ctx context.Context, tenantID int64, f api.AuditFilter) (list api.AuditList, err error) {
	var c conditions
	c.add(`tenant_id = ?`, tenantID)
	c.addIf(f.Batch != "", `batch_id = ?`, f.Batch)
	c.addIf(f.Script != "", `script = ?`, f.Script)
	c.addIf(f.Host != "", `host = ?`, f.Host)
	c.addIf(f.Denied, `not allowed`)
	c.addIf(!f.From.IsZero(), `id >= ?`, firstIDFrom(f.From))
	c.addIf(!f.To.IsZero(), `id < ?`, firstIDFrom(f.To))
	c.addIf(f.Before != "", `id < ?`, f.Before)
	limit := cmp.Or(f.Limit, 100)
	sql := `select id::text, at, batch_id::text, item, script, version, method, url, host, allowed, reason,
		address, status, bytes, duration_ms, error from fetches` + c.where() + `order by fetches.id desc limit ` + c.param(limit+1)
	list.Entries, err = queryPlanned(ctx, s, func(row pgx.Row) (e api.AuditEntry, err error) {
		err = row.Scan(&e.ID, &e.At, &e.Batch, &e.Index, &e.Script, &e.Version, &e.Method, &e.URL, &e.Host, &e.Allowed, &e.Reason,
			&e.Address, &e.Status, &e.Bytes, &e.DurationMS, &e.Error)
		e.At = e.At.UTC()
		return e, err
	}, sql, c.args...)
	if len(list.Entries) > limit {
		list = api.AuditList{Entries: list.Entries[:limit], Next: list.Entries[limit-1].ID}
	}
	return list, wrap("read audit", err)
}

// DeleteFetches deletes up to limit rows of the audit that are older than age, and returns how many.
func (s *Store) DeleteFetches(ctx context.Context, age time.Duration, limit int) (int, error) {
	deleted, err := s.pool.Exec(ctx, `
		delete from fetches where id = any (array(select id from fetches where id < $1 limit $2 for update skip locked))`,
		firstIDFrom(time.Now().Add(-age)), limit)
	return int(deleted.RowsAffected()), wrap("delete old fetches", err)
}
