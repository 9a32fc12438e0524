package store

import (
	"context"

	"github.com/google/uuid"
)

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
	// Runtime is what ran the items.
	Runtime string
	// Rows has one for each part of the task that has outcomes.
	Rows     []NewResults
	Failures []Failure
	// Mended are the originals of the replayed items that succeeded.
	Mended []Originals
}

// NewResults is a row of results, and its charge.
type NewResults struct {
	// Script is the name that is charged.
	Script string
	Charge
	// First and Last are the indexes of the first and last envelope.
	First, Last int64
	Envelopes   []byte
}

// Charge counts outcomes and their time.
type Charge struct {
	Succeeded, Failed int
	CodeMicros        int64
}

// Total adds up the rows' charges.
func (c *Completion) Total() (all Charge) {
	for _, row := range c.Rows {
		all = Charge{all.Succeeded + row.Succeeded, all.Failed + row.Failed, all.CodeMicros + row.CodeMicros}
	}
	return all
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
	var (
		scripts             []string
		succeeded, failed   []int32
		micros, first, last []int64
		envelopes           [][]byte
	)
	for _, row := range c.Rows {
		scripts, succeeded, failed = append(scripts, row.Script), append(succeeded, int32(row.Succeeded)), append(failed, int32(row.Failed))
		micros, first, last = append(micros, row.CodeMicros), append(first, row.First), append(last, row.Last)
		envelopes = append(envelopes, row.Envelopes)
	}
	var done Completed
	all := c.Total()
	err := s.pool.QueryRow(ctx, `select * from complete_task($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)`,
		[16]byte(c.Task), c.Rest.Piece, c.Rest.Suspect, c.Strikes, c.Runtime, failures, mended, all.Succeeded, all.Failed, all.CodeMicros,
		scripts, succeeded, failed, micros, first, last, envelopes).Scan(&done.Stored, &done.Finished, &done.MoreWaiting)
	if err != nil {
		return Completed{}, wrap("complete task", err)
	}
	return done, nil
}
