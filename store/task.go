package store

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/petri-run/petri/api"
)

// Task is the items from Lo up to Hi of a chunk, which have no outcome yet.
type Task struct {
	ID       uuid.UUID
	TenantID int64
	Tenant   string
	Batch    uuid.UUID
	// Chunk is the first index of the chunk.
	Chunk  int64
	Lo, Hi int
	// FirstHi is what Hi was before any items were shed.
	FirstHi int
	Lane    api.Lane
	// Language is empty if the items were refused.
	Language api.Language
	Suspect  bool
	// Strikes counts the reports on its first item that were refused.
	Strikes int
	// PublishedAt is zero while the task waits for its turn.
	PublishedAt time.Time
	Deadline    time.Time
	Cancelled   bool
	// OverQuota says that the tenant has spent its monthly quota.
	OverQuota bool
	ScriptID  int64
	Script    api.ScriptRef
	Limits    api.Limits
	// Heads and Inputs are the whole chunk's. Only [Store.Claim] reads Inputs.
	Heads, Inputs []byte
}

const taskColumns = `id, tenant_id, tenant, batch_id, chunk, lo, hi, first_hi, lane, language, suspect, strikes,
	published_at, deadline, cancelled, over_quota, script_id, script, version, digest, limits, heads`

func scanTask(row pgx.Row) (*Task, error) {
	var t Task
	var published, deadline *time.Time
	err := row.Scan((*[16]byte)(&t.ID), &t.TenantID, &t.Tenant, (*[16]byte)(&t.Batch), &t.Chunk, &t.Lo, &t.Hi, &t.FirstHi,
		&t.Lane, &t.Language, &t.Suspect, &t.Strikes, &published, &deadline, &t.Cancelled, &t.OverQuota,
		&t.ScriptID, &t.Script.Name, &t.Script.Version, &t.Script.Digest, &t.Limits, &t.Heads, &t.Inputs)
	t.PublishedAt, t.Deadline = timeOrZero(published), timeOrZero(deadline)
	return &t, err
}

// Window says how many of a queue's tasks may be published at once.
type Window struct {
	// Size is for all tenants together, and Share for one, over the whole lane.
	Size, Share int
}

// Claim marks up to limit waiting tasks as published, in turn by tenant, and
// returns them with their inputs unless those exceed maxInputBytes.
func (s *Store) Claim(ctx context.Context, lane api.Lane, windows map[api.Language]Window, limit, maxInputBytes int) ([]*Task, error) {
	var languages []string
	var sizes, shares []int
	// The map's random order keeps one language from always using up the limit.
	for language, window := range windows {
		languages, sizes, shares = append(languages, string(language)), append(sizes, window.Size), append(shares, window.Share)
	}
	if len(languages) == 0 {
		return nil, nil
	}
	tasks, err := query(ctx, s, scanTask, `
		select `+taskColumns+`, case when octet_length(inputs) <= $6 then inputs end from claim_tasks($1, $2, $3, $4, $5)`,
		lane, languages, sizes, shares, limit, maxInputBytes)
	return tasks, wrap("claim tasks", err)
}

// Task reads a task that is still unfinished.
func (s *Store) Task(ctx context.Context, id uuid.UUID) (*Task, error) {
	task, err := scanTask(s.pool.QueryRow(ctx, `select `+taskColumns+`, null::bytea from task_details where id = $1`, id))
	return task, wrap("find task", err)
}

// TaskQuery selects up to Limit tasks. It needs Batch, Languages or both.
type TaskQuery struct {
	Batch     uuid.UUID
	Languages []api.Language
	Limit     int
}

// Tasks lists the tasks of a batch. Without one, it lists waiting tasks only.
func (s *Store) Tasks(ctx context.Context, q TaskQuery) ([]*Task, error) {
	var c conditions
	c.addIf(q.Batch != uuid.Nil, `batch_id = ?`, q.Batch)
	c.addIf(q.Batch == uuid.Nil, `published_at is null`)
	c.addIf(q.Languages != nil, `language = any (?)`, q.Languages)
	sql := `select ` + taskColumns + `, null::bytea from task_details
		where id = any (array(select id from tasks` + c.where() + `limit ` + c.param(q.Limit) + `))`
	tasks, err := query(ctx, s, scanTask, sql, c.args...)
	return tasks, wrap("list tasks", err)
}

// PublishedTask is a task that should be in the stream or with an executor.
type PublishedTask struct {
	ID       uuid.UUID
	Lane     api.Lane
	Language api.Language
	// Age is the time since it was claimed.
	Age time.Duration
}

// Published lists every published task. The windows keep them few.
func (s *Store) Published(ctx context.Context) ([]PublishedTask, error) {
	tasks, err := query(ctx, s, func(row pgx.Row) (t PublishedTask, err error) {
		err = row.Scan(&t.ID, &t.Lane, &t.Language, &t.Age)
		return t, err
	}, `select id, lane, language, now() - published_at from tasks where published_at is not null`)
	return tasks, wrap("list published tasks", err)
}

// Requeue says how to make new tasks of the items that a task leaves over.
type Requeue struct {
	// Piece is the most items in one new task.
	Piece   int
	Suspect bool
}

// Shed leaves a task its first keep items, and requeues the others.
func (s *Store) Shed(ctx context.Context, task uuid.UUID, keep int, rest Requeue) error {
	_, err := s.pool.Exec(ctx, `select shed_task($1, $2, $3, $4)`, task, keep, rest.Piece, rest.Suspect)
	return wrap("shed items", err)
}

// Completion ends a task with the outcomes of its first items, or of none.
type Completion struct {
	Task uuid.UUID
	Rest Requeue
	// Strikes is for the requeued items.
	Strikes int
	// Script is the name that is charged, and Runtime what ran it.
	Script, Runtime   string
	Succeeded, Failed int
	CodeMicros        int64
	// First and Last are the indexes of the first and last envelope.
	First, Last int64
	Envelopes   []byte
	Failures    []Failure
	// Mended are the originals of the replayed items that succeeded.
	Mended []Originals
}

// Completed says what a [Completion] changed.
type Completed struct {
	// Stored is false, and nothing changed, if the task is gone or has shrunk.
	Stored bool
	// Finished says that these were the batch's last items.
	Finished bool
	// MoreWaiting says that the task's queue has tasks to claim.
	MoreWaiting bool
}

// Complete stores outcomes and their charge. Of all calls for one task, one does so.
func (s *Store) Complete(ctx context.Context, c *Completion) (Completed, error) {
	var failures, mended any
	if len(c.Failures) > 0 {
		failures = c.Failures
	}
	if len(c.Mended) > 0 {
		mended = c.Mended
	}
	var done Completed
	err := s.pool.QueryRow(ctx, `select * from complete_task($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)`,
		[16]byte(c.Task), c.Rest.Piece, c.Rest.Suspect, c.Strikes, c.Script, c.Runtime, c.Succeeded, c.Failed, c.CodeMicros,
		c.First, c.Last, c.Envelopes, failures, mended).Scan(&done.Stored, &done.Finished, &done.MoreWaiting)
	if err != nil {
		return Completed{}, wrap("complete task", err)
	}
	return done, nil
}
