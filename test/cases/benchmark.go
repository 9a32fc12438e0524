package cases

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/test/workloads"
)

// BenchmarkWorkloads times an item of each script that matches pattern, and the loading of the script.
func BenchmarkWorkloads(b *testing.B, runtime runtimes.Runtime, pattern string) {
	paths, err := filepath.Glob(pattern)
	require.NoError(b, err)
	require.NotEmpty(b, paths)
	limits := api.Limits{}.WithDefaults()
	for _, path := range paths {
		source, err := os.ReadFile(path)
		require.NoError(b, err)
		load := func(b *testing.B) runtimes.Script {
			script, err := runtime.Load(b.Context(), source, limits)
			require.NoError(b, err)
			return script
		}
		b.Run("item/"+filepath.Base(path), func(b *testing.B) {
			var text bytes.Buffer
			require.NoError(b, workloads.WriteItems(&text, path, 20))
			items, script := slices.Collect(bytes.Lines(text.Bytes())), load(b)
			defer script.Close()
			item, outcome := runtimes.Item{Limits: limits}, api.Outcome{}
			Measure(b, func() {
				item.Index++
				item.Data = items[item.Index%int64(len(items))]
				if outcome = script.Run(b.Context(), &item); outcome.Error != nil {
					b.Fatal(outcome.Error)
				}
			})
			b.ReportMetric(float64(outcome.Fuel), "fuel/op")
		})
		b.Run("load/"+filepath.Base(path), func(b *testing.B) {
			var size int64
			Measure(b, func() {
				script := load(b)
				size = script.Size()
				script.Close()
			})
			b.ReportMetric(float64(size), "B/script")
		})
	}
}

// Measure is a benchmark's loop, after one round to warm up. It reports the
// process's CPU time too, which a busy machine disturbs less.
func Measure(b *testing.B, round func()) {
	round()
	before := cpuTime(b)
	for b.Loop() {
		round()
	}
	b.ReportMetric(float64((cpuTime(b)-before).Microseconds())/float64(b.N), "cpu-µs/op")
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
