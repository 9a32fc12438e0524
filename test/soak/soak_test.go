//go:build soak && linux

// Package soak_test runs a mixed load on a real server for a long time.
package soak_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/test/cases"
	"github.com/petri-run/petri/test/system"
)

var duration = flag.Duration("duration", 10*time.Minute, "how long the load lasts")

// Each script succeeds on most items, and fails or takes much memory on others.
var scripts = map[api.Language]string{
	api.JSONLogic:  `{"/": [12, {"var": "n"}]}`,
	api.JavaScript: `if (json.n == 1) for (;;); if (json.n == 2) new Uint8Array(3e7).fill(1); console.log(json); return json.n ? json : null.x`,
	api.TypeScript: `const n: number = json.n; return {n, url: new URL("http://a.example/" + n)}`,
	api.Python:     "return {'mean': np.arange(10 ** (json['n'] % 7)).mean(), 'q': 12 / json['n']}",
	api.R:          `if (json$n == 0) stop("zero"); list(sd = sd(seq_len(100 * json$n)))`,
}

func TestNothingGrowsUnderALongMixedLoad(t *testing.T) {
	dir := t.TempDir()
	petri := filepath.Join(dir, "petri")
	require.NoError(t, system.Build(petri, system.Petri))
	metrics := map[string]string{"dispatcher": system.FreeAddress(), "executor": system.FreeAddress()}
	server := system.NewServer(petri, dir, cases.CacheDir(t),
		"--metrics-listen", metrics["dispatcher"], "--executor-metrics-listen", metrics["executor"])
	require.NoError(t, server.Start(t.Context()))
	defer func() { require.NoError(t, server.Stop()) }()
	executor, _ := strconv.Atoi(regexp.MustCompile(`"pid":(\d+)`).FindStringSubmatch(server.Log())[1])
	pids := map[string]int{"dispatcher": server.PID(), "executor": executor}

	names := pushScripts(t, server)
	rng, series, items := rand.New(rand.NewPCG(1, 1)), map[string][]float64{}, 0
	for started := time.Now(); time.Since(started) < *duration; {
		items += loadOnce(t, server, rng, names)
		for role, pid := range pids {
			for name, value := range sample(t, pid, metrics[role]) {
				series[role+" "+name] = append(series[role+" "+name], value)
			}
		}
	}

	t.Logf("%d items; medians of the second and the last quarter:", items)
	for name, values := range series {
		quarter := len(values) / 4
		early, late := median(values[quarter:2*quarter]), median(values[3*quarter:])
		t.Logf("%-24s %8.0f %8.0f", name, early, late)
		if late > 1.2*early+10 {
			t.Errorf("%s grew", name)
		}
	}
}

// pushScripts stores more scripts than the executor keeps memory slots for.
func pushScripts(t *testing.T, server *system.Server) (names []string) {
	for language, source := range scripts {
		for variant := range 8 {
			name := fmt.Sprint(language, variant)
			spec := api.ScriptSpec{Language: language, Source: source + string(bytes.Repeat([]byte("\n"), variant))}
			if language == api.JavaScript {
				spec.Limits.TimeoutMS = 40
			}
			_, err := server.Client.Push(t.Context(), name, spec)
			require.NoError(t, err)
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// loadOnce waits for a batch and some single runs, and cancels another batch.
func loadOnce(t *testing.T, server *system.Server, rng *rand.Rand, names []string) int {
	items := make([]api.Item, 300)
	for i := range items {
		items[i] = api.Item{Script: names[rng.IntN(len(names))], Data: json.RawMessage(fmt.Sprintf(`{"n":%d}`, rng.IntN(40)))}
	}
	doomed, err := server.Client.Submit(t.Context(), api.BatchRequest{Items: items})
	require.NoError(t, err)
	_, err = server.Client.Cancel(t.Context(), doomed.ID)
	require.NoError(t, err)

	batch, err := server.Client.Submit(t.Context(), api.BatchRequest{Items: items, BatchOptions: api.BatchOptions{Wait: true}})
	require.NoError(t, err)
	require.Greater(t, batch.Succeeded, int64(250))
	for _, item := range items[:20] {
		_, err := server.Client.Run(t.Context(), item)
		require.NoError(t, err)
	}
	return len(items) + 20
}

func sample(t *testing.T, pid int, metricsAddress string) map[string]float64 {
	response, err := http.Get("http://" + metricsAddress + "/metrics")
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	metric := func(name string) float64 {
		found := regexp.MustCompile(`(?m)^` + name + ` (.*)$`).FindSubmatch(text)
		require.NotNil(t, found, name)
		value, err := strconv.ParseFloat(string(found[1]), 64)
		require.NoError(t, err)
		return value
	}
	mappings, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid))
	require.NoError(t, err)
	return map[string]float64{
		"megabytes": metric("process_resident_memory_bytes") / 1e6, "mappings": float64(bytes.Count(mappings, []byte("\n"))),
		"descriptors": metric("process_open_fds"), "goroutines": metric("go_goroutines"),
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
