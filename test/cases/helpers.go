package cases

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

// HelperVector is one call of a helper and what it must give.
type HelperVector struct {
	Helper string            `json:"helper"`
	Args   []json.RawMessage `json:"args"`
	// Want has null for NaN and the infinities.
	Want json.RawMessage `json:"want"`
	// Partial says that Want lists only some fields, and is less precise.
	Partial bool `json:"partial"`
	// TargetAfter, if set, is the second argument after the call.
	TargetAfter json.RawMessage `json:"target_after"`
}

// LoadHelpers reads the vectors of the helper library.
func LoadHelpers(t testing.TB) []HelperVector { return read[HelperVector](t, "helpers") }

// Check fails the test unless got, a result as JSON, is what the vector wants.
func (v HelperVector) Check(t testing.TB, got []byte) {
	t.Helper()
	var wanted, given any
	require.NoError(t, json.Unmarshal(v.Want, &wanted))
	require.NoError(t, json.Unmarshal(got, &given), "in %.200q", got)
	require.NoError(t, v.compare("result", wanted, given), "%s%.200s gave %.500s", v.Helper, v.Args, got)
}

func (v HelperVector) compare(path string, want, got any) error {
	switch want := want.(type) {
	case float64:
		if got, ok := got.(float64); ok && v.near(want, got) {
			return nil
		}
	case []any:
		if got, ok := got.([]any); ok && len(got) == len(want) {
			for i := range want {
				if err := v.compare(fmt.Sprintf("%s[%d]", path, i), want[i], got[i]); err != nil {
					return err
				}
			}
			return nil
		}
	case map[string]any:
		if got, ok := got.(map[string]any); ok && (v.Partial || len(got) == len(want)) {
			return v.compareFields(path, want, got)
		}
	default:
		if want == got {
			return nil
		}
	}
	return fmt.Errorf("%s is %v, want %v", path, got, want)
}

func (v HelperVector) compareFields(path string, want, got map[string]any) error {
	for name := range want {
		field, ok := got[name]
		if !ok {
			return fmt.Errorf("%s lacks %q", path, name)
		}
		if err := v.compare(path+"."+name, want[name], field); err != nil {
			return err
		}
	}
	return nil
}

func (v HelperVector) near(want, got float64) bool {
	tolerance := 1e-9
	if v.Partial {
		tolerance = 1e-5
	}
	if want == 0 { // nothing is relatively near zero
		return math.Abs(got) <= 1e-12
	}
	return math.Abs(got-want) <= tolerance*math.Abs(want)
}
