package dispatcher

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/store"
)

const (
	// maxRemarksBytes is well above what logs, warnings and an error can reach.
	maxRemarksBytes = 1 << 20
	// overrunMS is the most that is billed past an item's time limit.
	overrunMS = 100
)

// checkReport finds what no sound executor would send, caps the charges, and returns the
// outcomes that are still the task's. Its error quotes nothing from the report, since it is logged.
func checkReport(report *wire.Report, task *store.Task) ([]api.Outcome, error) {
	if len(report.Outcomes) > task.FirstItems {
		return nil, fmt.Errorf("%d outcomes for %d items", len(report.Outcomes), task.FirstItems)
	}
	// What was shed meanwhile belongs to other tasks now.
	kept := report.Outcomes[:min(len(report.Outcomes), task.Items)]
	for part, outcomes := range byPart(task, kept) {
		for i := range outcomes {
			o := &outcomes[i]
			if err := checkOutcome(o, part.Limits); err != nil {
				return nil, fmt.Errorf("an outcome: %w", err)
			}
			o.CodeMS, o.Fuel = min(o.CodeMS, float64(part.Limits.TimeoutMS+overrunMS)), min(o.Fuel, part.Limits.Fuel)
		}
	}
	return kept, nil
}

func checkOutcome(o *api.Outcome, limits api.Limits) error {
	switch {
	case o.CodeMS < 0 || o.Fuel < 0:
		return errors.New("its time or fuel is negative")
	case wire.OutcomeBytes(o)-len(o.Output) > maxRemarksBytes:
		return errors.New("its logs, warnings or error are too long")
	case o.Error != nil && len(o.Output) > 0:
		return errors.New("it has both an output and an error")
	case o.Error != nil:
		return checkCode(o.Error.Code)
	case int64(len(o.Output)) > limits.OutputBytes:
		return errors.New("its output is past the limit")
	case !isOneLineOfJSON(o.Output):
		return errors.New("its output is not one line of JSON")
	}
	return nil
}

func checkCode(code api.Code) error {
	dispatchersOwn := code == api.CodeCancelled || code == api.CodeDeadlineExceeded || code == api.CodeScriptNotFound || code == api.CodeQuotaExceeded
	if dispatchersOwn || !slices.Contains(api.Codes(), code) {
		return errors.New("its error code is not one that an executor gives")
	}
	return nil
}

func isOneLineOfJSON(value []byte) bool {
	return bytes.IndexByte(value, '\n') < 0 && bytes.IndexByte(value, '\r') < 0 && api.CheckJSON(value) == nil
}
