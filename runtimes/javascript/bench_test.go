package javascript_test

import (
	"bytes"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/test/workloads"
)

func BenchmarkItem(b *testing.B) {
	for _, name := range []string{"sum.js", "order.js", "trace.js", "loop.js", "review.js", "route.js", "sensor.js", "trip.js", "ledger.js"} {
		b.Run(name, func(b *testing.B) {
			source, err := os.ReadFile("../../test/workloads/scripts/" + name)
			require.NoError(b, err)
			script := load(b, string(source))
			var text bytes.Buffer
			require.NoError(b, workloads.WriteItems(&text, name, 50))
			items := bytes.Split(bytes.TrimSpace(text.Bytes()), []byte("\n"))
			item := runtimes.Item{Limits: api.Limits{}.WithDefaults()}
			var fuel int64
			var codeMS []float64
			b.ReportAllocs()
			for ; b.Loop(); item.Index++ {
				item.Data = items[int(item.Index)%len(items)]
				outcome := script.Run(b.Context(), &item)
				if outcome.Error != nil {
					b.Fatal(outcome.Error)
				}
				fuel, codeMS = fuel+outcome.Fuel, append(codeMS, outcome.CodeMS)
			}
			b.ReportMetric(float64(fuel)/float64(b.N), "fuel/op")
			// A low percentile is steady even on a busy machine.
			slices.Sort(codeMS)
			b.ReportMetric(1000*codeMS[len(codeMS)/10], "p10-code-µs")
		})
	}
}
