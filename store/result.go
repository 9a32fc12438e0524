package store

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// ResultRow is the envelopes of one [NewResults].
type ResultRow struct {
	First     int64
	Envelopes []byte
}

// ResultQuery selects a page of rows, in the order of their first indexes.
type ResultQuery struct {
	// First is the least first index, and Reaching the least last index.
	First, Reaching int64
	// Exact asks for nothing unless a row starts at First.
	Exact bool
	// Failed leaves out the rows without a failure.
	Failed bool
	// Bytes is where the page ends, after the row that reaches it.
	Bytes int
}

// Results reads a page of a batch's results.
func (s *Store) Results(ctx context.Context, tenantID int64, batch uuid.UUID, q ResultQuery) ([]ResultRow, error) {
	var c conditions
	c.add(`tenant_id = ? and batch_id = ? and first_index >= ? and last_index >= ?`, tenantID, batch, q.First, q.Reaching)
	c.addIf(q.Exact, `exists (select from results where batch_id = $2 and first_index = $3)`)
	c.addIf(q.Failed, `failed > 0`)
	sql := `
		select first_index, envelopes from (
			select *, sum(octet_length(envelopes)) over (order by first_index) - octet_length(envelopes) as bytes_before
			from (select first_index, envelopes from results` + c.where() + `order by first_index limit 128) page
		) measured where bytes_before < ` + c.param(q.Bytes) + ` order by first_index`
	rows, err := query(ctx, s, func(row pgx.Row) (r ResultRow, err error) {
		err = row.Scan(&r.First, &r.Envelopes)
		return r, err
	}, sql, c.args...)
	return rows, wrap("read results", err)
}
