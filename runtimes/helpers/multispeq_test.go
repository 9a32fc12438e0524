//go:build outsidedata

package helpers_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// The two fits of one model use different methods, so each checks the other.
func TestExponentialFitsAgreeOnRealTraces(t *testing.T) {
	root := os.Getenv("PETRI_TEST_DATA")
	require.NotEmpty(t, root, "PETRI_TEST_DATA must name the folder of outside data")
	text, err := os.ReadFile(filepath.Join(root, "multispeq", "rides.json"))
	require.NoError(t, err)
	var measurement struct {
		Set []struct {
			Raw []float64 `json:"data_raw"`
		}
	}
	require.NoError(t, json.Unmarshal(text, &measurement))
	// The PAM protocol alternates two detectors, of which the first sees fluorescence.
	for name, span := range map[string][2]int{
		"slow drift": {0, 100}, "rise in a flash": {100, 130}, "decay after it": {190, 205}, "second rise": {221, 250},
	} {
		pairs := sample(span[1]-span[0], func(i float64) (x, y float64) { return i, measurement.Set[3].Raw[2*(span[0]+int(i))] })
		first, last := pairs[0].([]float64), pairs[len(pairs)-1].([]float64)
		fit := call(t, "MathEXPINVREG", pairs).(object)
		initial := list{first[1] - last[1], last[1], last[0] / 3}
		other := call(t, "NonLinearRegression", pairs, object{"equation": decay, "initial": initial}).(object)
		require.Greater(t, fit["rsquared"], 0.7, name)
		require.InEpsilonSlice(t, column(other, "value"), list{fit["results"].(list)[0], fit["asymptote"], fit["lifetime"]}, 1e-3, name)
		require.GreaterOrEqual(t, fit["rsquared"], other["r2"].(float64)-1e-12, name)
	}
}
