package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/test/cases"
	"github.com/petri-run/petri/test/fixture"
	"github.com/petri-run/petri/test/system"
)

// start starts a server of the test's own, and returns a shell that finds it.
func start(t *testing.T, server *system.Server) shell {
	t.Helper()
	require.NoError(t, server.Start(t.Context()))
	t.Cleanup(func() {
		if server.Running() {
			require.NoError(t, server.Stop(), server.Log())
		}
	})
	return newShell(t, "PETRI_DATA_DIR="+server.DataDir)
}

// lastMatch is what the last match of pattern captures.
func lastMatch(t *testing.T, pattern, text string) string {
	t.Helper()
	matches := regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1)
	require.NotEmpty(t, matches, "no %s in %s", pattern, text)
	return matches[len(matches)-1][1]
}

// children returns the ids of the server's executor and Postgres.
func children(t *testing.T, server *system.Server) (executor, postgres int) {
	t.Helper()
	pidFile, err := os.ReadFile(filepath.Join(server.DataDir, "postgres", "data", "postmaster.pid"))
	require.NoError(t, err)
	executor, _ = strconv.Atoi(lastMatch(t, `"pid":([1-9]\d*)`, server.Log()))
	postgres, _ = strconv.Atoi(lastMatch(t, `^([1-9]\d*)\n`, string(pidFile)))
	return executor, postgres
}

func awaitGone(t *testing.T, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		require.NoError(t, system.Await(t.Context(), func() error {
			// An orphan stays a zombie where the first process reaps none.
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
			if syscall.Kill(pid, 0) == nil && !strings.Contains(string(status), "zombie") {
				return fmt.Errorf("process %d still runs", pid)
			}
			return nil
		}))
	}
}

func TestServeLosesNothingToKillAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	// Root's own directory is closed to the user that Postgres runs as.
	servers := map[string]*system.Server{"this user": system.NewServer(binary(t), t.TempDir(), cases.CacheDir(t))}
	if os.Geteuid() == 0 {
		const nobody = 65534
		home := filepath.Join(suite.Scratch, "nobody")
		require.NoError(t, os.Mkdir(home, 0o700))
		require.NoError(t, os.Chown(home, nobody, nobody))
		servers["nobody"] = system.NewServer(binary(t), home, filepath.Join(home, "cache"))
		servers["nobody"].User = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	for name, server := range servers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sh := start(t, server)
			key := server.Key
			info, err := os.Stat(filepath.Join(server.DataDir, "api-key"))
			require.NoError(t, err)
			require.Equal(t, os.FileMode(0o600), info.Mode())

			sh.ok("script", "push", "s", sh.write("s.js", "for (let i = 0; i < 20000; i++); return json"))
			items := slices.Repeat([]string{"7"}, 2000)
			id := sh.piping(items...).ok("submit", "s").text()
			executor, postgres := children(t, server)
			server.Kill()
			require.NoError(t, server.Start(t.Context()))
			awaitGone(t, executor, postgres)
			require.Equal(t, key, server.Key)
			require.Equal(t, items, sh.ok("batch", "results", id, "--follow").outcomes())

			executor, postgres = children(t, server)
			require.NoError(t, server.Stop(), server.Log())
			awaitGone(t, executor, postgres)
			require.NotContains(t, server.Log(), `"level":"error"`)
			require.NotContains(t, server.Log(), key)
			sh.ok("key", "list") // root too can open another user's database
		})
	}
}

func TestServeRestartsItsExecutorAndItsPostgres(t *testing.T) {
	t.Parallel()
	server := system.NewServer(binary(t), t.TempDir(), cases.CacheDir(t))
	server.Env = []string{"SECRET=1"}
	sh := start(t, server)
	sh.ok("script", "push", "sum", workload("sum.js"))
	executor, postgres := children(t, server)
	if runtime.GOOS == "linux" {
		environment, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", executor))
		require.NoError(t, err)
		require.Empty(t, environment)
	}
	require.NoError(t, syscall.Kill(executor, syscall.SIGKILL))
	require.NoError(t, syscall.Kill(postgres, syscall.SIGKILL))
	require.Equal(t, []string{`{"sum":3}`}, sh.piping(`{"a":1,"b":2}`).ok("submit", "sum", "--wait").outcomes())

	require.NoError(t, server.Stop())
	sh.refuses("no server is running", "usage")
	require.Contains(t, sh.ok("key", "create").stdout, `"secret"`, "an operator needs no running server")
}

func TestServeEndsIfItsExecutorCannotStart(t *testing.T) {
	t.Parallel()
	taken := httptest.NewServer(nil)
	defer taken.Close()
	r := newShell(t).exits(2, "serve", "--listen", "127.0.0.1:0", "--postgres", fixture.Database(t), "--executor-metrics-listen", taken.Listener.Addr().String())
	require.Regexp(t, `(?s)address already in use.*the executor cannot start`, r.stderr)
	require.NotContains(t, r.stderr, "Petri is ready")
}

func TestTheKeyGoesOnlyToItsServer(t *testing.T) {
	t.Parallel()
	server := sharedServer(t)
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another server was called") }))
	defer other.Close()
	sh := newShell(t, "PETRI_DATA_DIR="+server.DataDir)
	sh.refuses("is only for "+server.URL, "usage", "--url", other.URL)
	sh.ok("usage", "--url", strings.Replace(server.URL, "127.0.0.1", "localhost", 1)+"/")
	sh.refuses("key", "usage", "--api-key", "guess")
	sh.refuses("another petri serve is using", "serve", "--listen", "127.0.0.1:0")
}

func TestServeOnOutsideServicesWithTLSAndMetrics(t *testing.T) {
	t.Parallel()
	cert, key, err := system.WriteCertificate(t.TempDir())
	require.NoError(t, err)
	nats := fixture.NATS(t)
	server := system.NewServer(binary(t), t.TempDir(), cases.CacheDir(t), "--tls-cert", cert, "--tls-key", key,
		"--postgres", fixture.Database(t), "--nats", nats.DispatcherURL(), "--executor-nats", nats.ExecutorURL(),
		"--metrics-listen", "127.0.0.1:0", "--retention", "30d", "--languages", "jsonlogic")
	sh := start(t, server)
	require.NoDirExists(t, filepath.Join(server.DataDir, "postgres"))
	sh.refuses("certificate", "usage")

	sh.env = append(sh.env, "PETRI_TLS_CA="+cert)
	sh.refuses("petri runtime install javascript", "script", "push", "sum", workload("sum.js"))
	sh.ok("script", "push", "sum", workload("sum.json"))
	require.Equal(t, []string{"3"}, sh.piping(`{"a":1,"b":2}`).ok("submit", "sum", "--wait").outcomes())

	response, err := http.Get("http://" + lastMatch(t, `"address":"(.*?)"`, server.Log()) + "/metrics")
	require.NoError(t, err)
	defer response.Body.Close()
	metrics, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Contains(t, string(metrics), `petri_items_accepted_total{lane="bulk",tenant="default"} 1`)
}
