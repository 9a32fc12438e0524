package dispatcher

import (
	"time"

	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/store"
)

// minPieceTime is the least work that is worth a task of its own while slots are idle.
const minPieceTime = 8 * time.Millisecond

// noteCost remembers what a script's latest items took, for the next batch.
func (d *Dispatcher) noteCost(scriptID int64, charge store.Charge) {
	if charge.CodeMicros > 0 {
		d.costs.Add(scriptID, time.Duration(charge.CodeMicros)*time.Microsecond/time.Duration(charge.Succeeded+charge.Failed))
	}
}

// piece is the most items in a task that spreads the batch over all slots at once.
// Otherwise a batch of few chunks would run on few slots until their slices end.
func (s *submission) piece() int {
	var expected time.Duration
	for _, script := range s.scripts.byID {
		cost, _ := s.d.costs.Get(script.ID)
		expected += cost * time.Duration(script.items)
	}
	if expected < 2*minPieceTime {
		return wire.MaxTaskItems
	}
	slots := 0
	for _, executor := range s.d.fleet.working() {
		slots += executor.Slots[s.batch.Lane]
	}
	if slots < 2 {
		return wire.MaxTaskItems
	}
	pieces := min(int64(expected/minPieceTime), 2*int64(slots))
	return int(min(wire.MaxTaskItems, (s.batch.Total+pieces-1)/pieces))
}
