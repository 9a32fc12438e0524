package store

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/petri-run/petri/api"
)

// Span divides a batch's indexes into stretches that no chunk, and so no row of
// results, crosses. Finding one item takes a look at one stretch only.
const Span = 8192

// SpanStart is the first index of the stretch that holds index.
func SpanStart(index int64) int64 { return index - index%Span }

// Chunk is items of one script, in order but not always adjacent in their batch.
type Chunk struct {
	First, Last int64
	// ScriptID is 0 if the script does not exist.
	ScriptID int64
	// Language is empty if the items were refused, and go to no executor.
	Language      api.Language
	Limits        api.Limits
	Items         int
	Heads, Inputs []byte
	// Start, if not 0, is how many items come before this chunk's in the tasks of
	// the chunk whose first index is Leader.
	Start  int
	Leader int64
}

// ChunkHeads is what identifies the items of a stored chunk.
type ChunkHeads struct {
	First   int64
	Script  string
	Version int
	Heads   []byte
	// Inputs is nil unless it was asked for.
	Inputs []byte
}

// Heads finds the chunks that may hold the indexes from first to last, with the
// inputs of those that have at most maxInputBytes.
func (s *Store) Heads(ctx context.Context, tenantID int64, batch uuid.UUID, first, last int64, maxInputBytes int) ([]ChunkHeads, error) {
	chunks, err := query(ctx, s, func(row pgx.Row) (c ChunkHeads, err error) {
		err = row.Scan(&c.First, &c.Script, &c.Version, &c.Heads, &c.Inputs)
		return c, err
	}, `
		select first_index, coalesce(name, ''), coalesce(version, 0), heads, case when octet_length(inputs) <= $6 then inputs end
		from chunks left join scripts on scripts.id = script_id
		where chunks.tenant_id = $1 and batch_id = $2 and first_index between $3 and $5 and last_index >= $4`,
		tenantID, batch, SpanStart(first), first, last, maxInputBytes)
	return chunks, wrap("read chunks", err)
}

// Inputs reads the inputs of the chunk that starts at index first.
func (s *Store) Inputs(ctx context.Context, tenantID int64, batch uuid.UUID, first int64) ([]byte, error) {
	inputs, err := scanValue[[]byte](s.pool.QueryRow(ctx, `
		select inputs from chunks where tenant_id = $1 and batch_id = $2 and first_index = $3`, tenantID, batch, first))
	return inputs, wrap("read inputs", err)
}
