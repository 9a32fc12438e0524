// Package e2e tests the built binary as its users run it.
package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/test/cases"
	"github.com/petri-run/petri/test/fixture"
	"github.com/petri-run/petri/test/system"
)

var suite system.Suite

func TestMain(m *testing.M) { suite.Main(func() int { return fixture.Run(m) }) }

func binary(t *testing.T) string {
	t.Helper()
	path, err := suite.Binary()
	require.NoError(t, err)
	return path
}

var shared struct {
	once sync.Once
	err  error
}

// sharedServer is one `petri serve` for all tests that leave it running.
func sharedServer(t *testing.T) *system.Server {
	t.Helper()
	petri := binary(t)
	shared.once.Do(func() {
		server := system.NewServer(petri, suite.Scratch, cases.CacheDir(t))
		if shared.err = server.Start(context.Background()); shared.err == nil {
			suite.Server = server
		}
	})
	require.NoError(t, shared.err)
	return suite.Server
}

// shell runs petri in a directory of its own.
type shell struct {
	t     *testing.T
	dir   string
	env   []string
	stdin string
}

func newShell(t *testing.T, env ...string) shell {
	dir := t.TempDir()
	return shell{t: t, dir: dir, env: append([]string{"HOME=" + dir, "PETRI_CACHE_DIR=" + cases.CacheDir(t)}, env...)}
}

var tenants atomic.Int64

// newTenant returns a shell whose commands reach the shared server as a new tenant.
func newTenant(t *testing.T) shell {
	t.Helper()
	server := sharedServer(t)
	operator := newShell(t, "PETRI_DATA_DIR="+server.DataDir)
	name := fmt.Sprint("tenant-", tenants.Add(1))
	operator.ok("tenant", "create", name)
	key := decode[struct{ Secret string }](operator.ok("key", "create", "--tenant", name))[0]
	return newShell(t, "PETRI_URL="+server.URL, "PETRI_API_KEY="+key.Secret)
}

// write saves a file in the shell's directory, and returns its name.
func (s shell) write(name, text string) string {
	s.t.Helper()
	require.NoError(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
	return name
}

// piping returns a shell whose commands read these lines.
func (s shell) piping(lines ...string) shell {
	s.stdin = strings.Join(lines, "\n")
	return s
}

type result struct {
	t              *testing.T
	stdout, stderr string
	status         int
}

func (s shell) petri(args ...string) result {
	s.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := (&system.Process{Argv: append([]string{binary(s.t)}, args...), Env: s.env}).Command()
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = s.dir, strings.NewReader(s.stdin), &stdout, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		require.NoError(s.t, err)
	}
	return result{s.t, stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// exits runs a command that must end with status.
func (s shell) exits(status int, args ...string) result {
	s.t.Helper()
	r := s.petri(args...)
	require.Equal(s.t, status, r.status, "petri %v\n%.2000s\n%s", args, r.stdout, r.stderr)
	return r
}

func (s shell) ok(args ...string) result {
	s.t.Helper()
	return s.exits(0, args...)
}

// refuses runs a command that must run nothing, and say message.
func (s shell) refuses(message string, args ...string) {
	s.t.Helper()
	r := s.exits(2, args...)
	require.Contains(s.t, r.stderr, message)
	require.Empty(s.t, r.stdout)
}

func decode[T any](r result) (values []T) {
	r.t.Helper()
	for line := range strings.Lines(r.stdout) {
		var value T
		require.NoError(r.t, json.Unmarshal([]byte(line), &value), "%.300s", line)
		values = append(values, value)
	}
	return values
}

// outcomes gives each envelope's output or error code, and checks their order.
func (r result) outcomes() (outcomes []string) {
	r.t.Helper()
	for i, envelope := range decode[api.Envelope](r) {
		require.EqualValues(r.t, i, envelope.Index)
		if envelope.Error != nil {
			outcomes = append(outcomes, string(envelope.Error.Code))
		} else {
			outcomes = append(outcomes, string(envelope.Output))
		}
	}
	return outcomes
}

func (r result) text() string { return strings.TrimSpace(r.stdout) }

func workload(name string) string { return system.Path("test", "workloads", "scripts", name) }
