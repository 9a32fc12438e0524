//go:build outsidedata

package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/test/cases"
)

// Each script gives its input back, and the mean, peak and slope of every trace in it.
var traceScripts = map[api.Language]string{
	api.JavaScript: `
const traces = (json.set ?? [json]).map(part => part.data_raw ?? []).filter(raw => raw.length > 2);
return {input: json, traces: traces.map(raw => [MathMEAN(raw), Math.max(...raw), MathLINREG(ArrayRange(raw.length), raw).m])};`,
	api.Python: `
traces = [part["data_raw"] for part in json.get("set", [json]) if len(part.get("data_raw", [])) > 2]
return {"input": json, "traces": [[np.mean(raw), max(raw), np.polyfit(range(len(raw)), raw, 1)[0]] for raw in traces]}`,
	api.R: `
parts <- if (is.null(json[["set"]])) list(json) else json[["set"]]
traces <- Filter(function(raw) length(raw) > 2, lapply(parts, function(part) part[["data_raw"]]))
list(input = json, traces = lapply(traces, function(raw) c(mean(raw), max(raw), unname(coef(lm(raw ~ seq_along(raw)))[2]))))`,
}

type measurement struct {
	Set []measurement `json:"set"`
	Raw []float64     `json:"data_raw"`
}

func (m measurement) figures() (figures []float64) {
	for _, part := range m.Set {
		figures = append(figures, part.figures()...)
	}
	if len(m.Set) > 0 || len(m.Raw) <= 2 {
		return figures
	}
	_, slope := stat.LinearRegression(floats.Span(make([]float64, len(m.Raw)), 1, float64(len(m.Raw))), m.Raw, nil, false)
	return []float64{stat.Mean(m.Raw, nil), slices.Max(m.Raw), slope}
}

// measurementLines are the real measurements, each on one line.
func measurementLines(t *testing.T) (lines []string) {
	for _, name := range []string{"phi2", "rides", "main_body_leds_calibration"} {
		text, err := os.ReadFile(filepath.Join(os.Getenv("PETRI_TEST_DATA"), "multispeq", name+".json"))
		require.NoError(t, err)
		var line bytes.Buffer
		require.NoError(t, json.Compact(&line, text))
		lines = append(lines, line.String())
	}
	return lines
}

func TestRealMeasurementsComeBackRight(t *testing.T) {
	lines := slices.Repeat(measurementLines(t), 20) // more than one NATS message holds

	sh := newTenant(t).piping(lines...)
	for _, language := range languages(t) {
		source, ok := traceScripts[language]
		if !ok {
			continue
		}
		script := sh.write("traces"+extensions[language], source)
		sh.ok("script", "push", "traces", script)
		envelopes := decode[api.Envelope](sh.ok("submit", "traces", "--wait"))
		require.Len(t, envelopes, len(lines))
		traces := 0
		for i, envelope := range envelopes {
			var input measurement
			require.NoError(t, json.Unmarshal([]byte(lines[i]), &input))
			var got struct {
				Input  json.RawMessage
				Traces [][]float64
			}
			require.NoError(t, json.Unmarshal(envelope.Output, &got))
			cases.EqualJSON(t, lines[i], string(got.Input))
			require.True(t, floats.EqualApprox(input.figures(), slices.Concat(got.Traces...), 1e-9), "%s gave %v for item %d", language, got.Traces, i)
			traces += len(got.Traces)
		}
		require.Greater(t, traces, len(lines))
	}
}
