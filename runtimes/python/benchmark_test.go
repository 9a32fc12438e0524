package python_test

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

// BenchmarkWorkloads reports the process's CPU time too, which a busy machine disturbs less.
func BenchmarkWorkloads(b *testing.B) {
	paths, err := filepath.Glob("../../test/workloads/scripts/*.py")
	require.NoError(b, err)
	for _, path := range paths {
		b.Run(filepath.Base(path), func(b *testing.B) {
			source, err := os.ReadFile(path)
			require.NoError(b, err)
			var text bytes.Buffer
			require.NoError(b, workloads.WriteItems(&text, path, 50))
			items := slices.Collect(bytes.Lines(text.Bytes()))
			script := load(b, string(source))
			item := runtimes.Item{Limits: api.Limits{}.WithDefaults()}
			before := cpuTime(b)
			var outcome api.Outcome
			for ; b.Loop(); item.Index++ {
				item.Data = items[item.Index%int64(len(items))]
				if outcome = script.Run(b.Context(), &item); outcome.Error != nil {
					b.Fatal(outcome.Error)
				}
			}
			b.ReportMetric(float64((cpuTime(b)-before).Microseconds())/float64(b.N), "cpu-µs/op")
			b.ReportMetric(float64(outcome.Fuel), "fuel/op")
		})
	}
}

func BenchmarkLoad(b *testing.B) {
	for name, source := range map[string]string{"base": "return 1", "numpy": "return np.pi", "scipy": "return scipy.stats.norm.cdf(1)"} {
		b.Run(name, func(b *testing.B) {
			size := load(b, source).Size()
			for b.Loop() {
				script, err := runtime(b).Load(b.Context(), []byte(source), api.Limits{}.WithDefaults())
				require.NoError(b, err)
				script.Close()
			}
			b.ReportMetric(float64(size), "B/script")
		})
	}
}

func cpuTime(b *testing.B) time.Duration {
	b.Helper()
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
