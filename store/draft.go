package store

import (
	"context"
	"math"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/petri-run/petri/api"
)

// CreateDraft stores a script for one batch alone. It has version 0, may fetch
// from no host, and cannot be found by name.
func (s *Store) CreateDraft(ctx context.Context, tenantID int64, batch uuid.UUID, script api.Script, source []byte) (Script, error) {
	draft, err := scanScript(s.pool.QueryRow(ctx, `
		insert into scripts (draft_tenant, draft_batch, name, version, language, digest, limits, allow_hosts, source)
		values ($1, $2, $3, 0, $4, $5, $6, '{}', coalesce($7::bytea, '')) returning `+scriptColumns,
		tenantID, batch, script.Name, script.Language, script.Digest, script.Limits, source))
	return draft, wrap("store draft", err)
}

// RunsDraft reports whether the task's script is a draft, which has a batch to itself.
func (t *Task) RunsDraft() bool { return t.Parts[0].ScriptID != 0 && t.Parts[0].Script.Version == 0 }

// DropDraft deletes a draft and its batch, unless that is unfinished. Usage stays.
func (s *Store) DropDraft(ctx context.Context, batch uuid.UUID) error {
	return s.dropDrafts(ctx, `draft_batch = $1`, batch)
}

// DropStaleDrafts deletes the drafts that a dispatcher left behind.
func (s *Store) DropStaleDrafts(ctx context.Context, age time.Duration) error {
	return s.dropDrafts(ctx, `draft_batch is not null and created_at < now() - $1::interval`, age)
}

func (s *Store) dropDrafts(ctx context.Context, condition string, arg any) error {
	_, err := s.pool.Exec(ctx, `
		with gone as (
			delete from scripts where `+condition+`
			and (select finished_at is null from batches where id = draft_batch) is not true
			returning draft_batch
		),
		inputs as (delete from chunks where batch_id = any (array(table gone))),
		outputs as (delete from results where batch_id = any (array(table gone)))
		delete from batches where id = any (array(table gone))`, arg)
	return wrap("drop drafts", err)
}

// RecentChunk is a chunk of a script, and the batch that it is in.
type RecentChunk struct {
	Batch uuid.UUID
	ChunkHeads
}

// NewestChunk is where a search of recent chunks starts.
func NewestChunk() RecentChunk {
	return RecentChunk{Batch: uuid.Max, ChunkHeads: ChunkHeads{First: math.MaxInt64}}
}

// RecentChunks lists the chunks of any version of a script whose first item has
// its outcome, newest first. They come after the chunk given, and from no batch older than oldest.
func (s *Store) RecentChunks(ctx context.Context, tenantID int64, name string, after RecentChunk, oldest uuid.UUID, limit int) ([]RecentChunk, error) {
	chunks, err := query(ctx, s, func(row pgx.Row) (c RecentChunk, err error) {
		err = row.Scan(&c.Batch, &c.First, &c.Script, &c.Version, &c.Heads)
		return c, err
	}, `
		select batch_id, first_index, name, version, heads from scripts s cross join lateral (
			select batch_id, first_index, heads from chunks c
			where script_id = s.id and (batch_id, first_index) < ($3, $4) and batch_id >= $5 and language <> ''
			  and (select true from results r where r.batch_id = c.batch_id and r.first_index = c.first_index)
			order by batch_id desc, first_index desc limit $6
		) recent
		where s.tenant_id = $1 and name = $2 order by batch_id desc, first_index desc limit $6`,
		tenantID, name, after.Batch, after.First, oldest, limit)
	return chunks, wrap("find recent items", err)
}
