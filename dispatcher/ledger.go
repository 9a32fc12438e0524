package dispatcher

import (
	"github.com/google/uuid"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
)

// maxCauseBytes is how much of a message tells one cause from another.
const maxCauseBytes = 500

// failureLedger gathers the failures that a report opens, and those that it mends.
type failureLedger struct {
	failures []store.Failure
	mended   []store.Originals
	// These say where in the lists above a key's row is.
	failureRows map[failureKey]int
	mendedRows  map[store.Block]int
}

type failureKey struct {
	store.Block
	store.Cause
}

func newFailureLedger() *failureLedger {
	return &failureLedger{failureRows: map[failureKey]int{}, mendedRows: map[store.Block]int{}}
}

func (l *failureLedger) note(batch uuid.UUID, h *head, failure *api.Error) {
	at := h.firstPlace(batch)
	none := store.Originals{Block: store.Block{Batch: at.batch, Number: at.index / store.BlockItems}}
	switch {
	case failure != nil:
		cause := store.Cause{Script: h.script, Version: h.version, Code: failure.Code, Message: printable(failure.Message, maxCauseBytes)}
		row := rowOf(&l.failures, l.failureRows, failureKey{none.Block, cause}, store.Failure{Originals: none, Cause: cause})
		row.Indexes = append(row.Indexes, at.index)
	case h.original != nil:
		row := rowOf(&l.mended, l.mendedRows, none.Block, none)
		row.Indexes = append(row.Indexes, at.index)
	}
}

// rowOf finds a key's row, and adds fresh if it has none.
func rowOf[K comparable, R any](rows *[]R, places map[K]int, key K, fresh R) *R {
	place, known := places[key]
	if !known {
		place, places[key] = len(*rows), len(*rows)
		*rows = append(*rows, fresh)
	}
	return &(*rows)[place]
}
