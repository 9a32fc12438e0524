package r_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes/r"
	"github.com/petri-run/petri/runtimes/sandbox"
	"github.com/petri-run/petri/test/cases"
)

func repeated(count int, element func(i int) string) string {
	elements := make([]string, count)
	for i := range elements {
		elements[i] = element(i)
	}
	return "[" + strings.Join(elements, ",") + "]"
}

var (
	readings = repeated(5000, func(i int) string { return fmt.Sprint(int(20000+4000*math.Exp(-float64(i)/900)) + i*i%61) })
	order    = repeated(20, func(i int) string {
		return fmt.Sprintf(`{"sku":"ab-%d","qty":%d,"cents":%d,"group":"%c"}`, 100+i, i%5, 377*i, 'a'+i%3)
	})
)

var workloads = []struct{ name, script, data string }{
	{"sum", `return(list(sum = json$a + json$b))`, `{"a":1,"b":2}`},
	{"trace", `trace <- json[c(TRUE, FALSE)]
		signal <- -log10(trace / trace[1])
		at <- seq_along(signal)
		list(mean = mean(signal), spread = sd(signal), slope = unname(coef(lm(signal ~ at))[2]))`, readings},
	{"order", `totals <- vapply(json, function(line) line$qty * line$cents, 0)
		groups <- vapply(json, function(line) line$group, "")
		list(total = sum(totals), groups = as.list(tapply(totals, groups, sum)), first = toupper(sub("-", "", json[[1]]$sku)))`, order},
	{"frame", `d <- data.frame(qty = sapply(json, "[[", "qty"), group = sapply(json, "[[", "group"))
		aggregate(qty ~ group, d, mean)`, order},
	{"helpers", `list(mean = MathMEAN(json), smooth = TransformTrace("sgf", ArrayNth(json, 2)))`, readings},
	{"loop", `total <- 0; for (i in 1:200000) total <- total + i * 2; return(total)`, `{}`},
	{"failure", `stop("no")`, `{}`},
}

func processTime(b *testing.B) time.Duration {
	var now unix.Timespec
	require.NoError(b, unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now))
	return time.Duration(now.Nano())
}

// measure reports CPU time too, which a busy machine distorts less.
func measure(b *testing.B, once func()) {
	once()
	start := processTime(b)
	for b.Loop() {
		once()
	}
	b.ReportMetric(float64((processTime(b)-start).Microseconds())/float64(b.N), "cpu-µs/op")
}

func BenchmarkItem(b *testing.B) {
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			script, one := load(b, w.script), item(w.data)
			measure(b, func() { require.Equal(b, w.name == "failure", script.Run(b.Context(), one).Error != nil) })
		})
	}
}

// BenchmarkWarmStart is what `petri run` pays before its first result.
func BenchmarkWarmStart(b *testing.B) {
	installed(b)
	measure(b, func() {
		script, err := r.New(sandbox.NewHost(cases.CacheDir(b))).Load(b.Context(), []byte(workloads[0].script), api.Limits{}.WithDefaults())
		require.NoError(b, err)
		output(b, script.Run(b.Context(), item(workloads[0].data)))
		script.Close()
	})
}
