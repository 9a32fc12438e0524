package store

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/petri-run/petri/api"
)

// Task is items of a batch that have no outcome yet: a run of one chunk, or of a pack of chunks.
type Task struct {
	ID       uuid.UUID
	TenantID int64
	Tenant   string
	Batch    uuid.UUID
	// Items is how many it has, and FirstItems how many it had before any were shed.
	Items, FirstItems int
	Parts             []Part
	Lane              api.Lane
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
}

// Part is a task's items in one chunk, at the positions from Lo up to Hi.
type Part struct {
	Lo, Hi   int
	ScriptID int64
	Script   api.ScriptRef
	Limits   api.Limits
	// Heads and Inputs are the whole chunk's. Inputs is nil unless it was asked for.
	Heads, Inputs []byte
}

// PartAt finds the task's item at a position, and returns where that is in its part.
func (t *Task) PartAt(position int) (*Part, int, error) {
	for i := range t.Parts {
		part := &t.Parts[i]
		if position < part.Hi-part.Lo {
			return part, position, nil
		}
		position -= part.Hi - part.Lo
	}
	return nil, 0, wrap("find item", ErrNotFound)
}

// readTasks takes a source with the rows of task_details, in order by task and start,
// whose arguments begin at $2. It reads the inputs of chunks of at most maxInputBytes.
func (s *Store) readTasks(ctx context.Context, maxInputBytes int, source string, args ...any) (tasks []*Task, err error) {
	rows, err := query(ctx, s, scanTaskPart, `
		select id, tenant_id, tenant, batch_id, hi - lo, first_hi - lo, lane, language, suspect, strikes,
			published_at, deadline, cancelled, over_quota, greatest(lo - start, 0), least(hi - start, items),
			script_id, script, version, digest, limits, heads, case when octet_length(inputs) <= $1 then inputs end
		from `+source, append([]any{maxInputBytes}, args...)...)
	for _, row := range rows {
		if last := len(tasks) - 1; last >= 0 && tasks[last].ID == row.ID {
			tasks[last].Parts = append(tasks[last].Parts, row.Parts...)
		} else {
			tasks = append(tasks, row)
		}
	}
	return tasks, err
}

// scanTaskPart reads a task with one of its parts.
func scanTaskPart(row pgx.Row) (*Task, error) {
	t := Task{Parts: make([]Part, 1)}
	p := &t.Parts[0]
	var published, deadline *time.Time
	err := row.Scan((*[16]byte)(&t.ID), &t.TenantID, &t.Tenant, (*[16]byte)(&t.Batch), &t.Items, &t.FirstItems,
		&t.Lane, &t.Language, &t.Suspect, &t.Strikes, &published, &deadline, &t.Cancelled, &t.OverQuota,
		&p.Lo, &p.Hi, &p.ScriptID, &p.Script.Name, &p.Script.Version, &p.Script.Digest, &p.Limits, &p.Heads, &p.Inputs)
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
	tasks, err := s.readTasks(ctx, maxInputBytes, `claim_tasks($2, $3, $4, $5, $6)`, lane, languages, sizes, shares, limit)
	return tasks, wrap("claim tasks", err)
}

// Task reads a task that is still unfinished.
func (s *Store) Task(ctx context.Context, id uuid.UUID) (*Task, error) { return s.task(ctx, id, 0) }

// TaskWithInputs is Task with the inputs, whatever their size.
func (s *Store) TaskWithInputs(ctx context.Context, id uuid.UUID) (*Task, error) {
	return s.task(ctx, id, math.MaxInt32)
}

func (s *Store) task(ctx context.Context, id uuid.UUID, maxInputBytes int) (*Task, error) {
	tasks, err := s.readTasks(ctx, maxInputBytes, `task_details where id = $2 order by start`, id)
	if len(tasks) == 0 {
		return nil, wrap("find task", cmp.Or(err, ErrNotFound))
	}
	return tasks[0], nil
}

// TaskQuery selects up to Limit tasks. It needs Batch, Languages or both.
type TaskQuery struct {
	Batch     uuid.UUID
	Languages []api.Language
	Limit     int
}

// Tasks lists the tasks of a batch. Without one, it lists waiting tasks only.
func (s *Store) Tasks(ctx context.Context, q TaskQuery) ([]*Task, error) {
	c := conditions{args: []any{nil}} // $1 is readTasks's own
	c.addIf(q.Batch != uuid.Nil, `batch_id = ?`, q.Batch)
	c.addIf(q.Batch == uuid.Nil, `published_at is null`)
	c.addIf(q.Languages != nil, `language = any (?)`, q.Languages)
	source := `task_details where id = any (array(select id from tasks` + c.where() + `limit ` + c.param(q.Limit) + `)) order by id, start`
	tasks, err := s.readTasks(ctx, 0, source, c.args[1:]...)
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
