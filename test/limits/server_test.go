//go:build linux

package limits

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/test/cases"
	"github.com/petri-run/petri/test/system"
)

// server is `petri serve`, whose own process is the dispatcher and NATS.
type server struct {
	*system.Server
	dispatcher, executor process
}

// caps are the most resident memory that a server's processes may ever have had.
type caps struct{ dispatcher, executor int }

func start(t *testing.T) *server {
	t.Helper()
	dir, err := os.MkdirTemp(suite.Scratch, "server")
	require.NoError(t, err)
	require.NoError(t, os.Chmod(dir, 0o755))
	// With a fixed number of slots, the caps hold on any machine.
	s := &server{Server: system.NewServer(binary(t), dir, cases.CacheDir(t))}
	s.Env = []string{"GOMAXPROCS=2", "PETRI_SLOTS=2"}
	require.NoError(t, s.Start(context.Background()))
	s.dispatcher = process(s.PID())
	s.executor = s.dispatcher.child("executor")
	require.NotZero(t, s.executor)
	return s
}

// check requires that both processes have survived, within their caps.
func (s *server) check(t *testing.T, most caps) {
	t.Helper()
	dispatcher, executor := s.dispatcher.peak(), s.executor.peak()
	t.Logf("peak memory: dispatcher %d MiB, executor %d MiB", dispatcher/MiB, executor/MiB)
	require.True(t, dispatcher > 0 && executor > 0, "a process has died:\n%s", s.Log())
	checkPeak(t, "the dispatcher", dispatcher, most.dispatcher)
	checkPeak(t, "the executor", executor, most.executor)
	_, err := s.Client.Runtimes(context.Background())
	assert.NoError(t, err)
}

var shared *server

// sharedServer is for tests that leave memory to its loose caps. They do not run in parallel.
func sharedServer(t *testing.T) *server {
	t.Helper()
	if shared == nil {
		shared = start(t)
		suite.Server = shared.Server
	}
	t.Cleanup(func() { shared.check(t, caps{768 * MiB, 2 * GiB}) })
	return shared
}

// ownServer is a new server, so that the peaks are this test's alone.
func ownServer(t *testing.T, most caps) *server {
	t.Helper()
	s := start(t)
	t.Cleanup(func() {
		defer os.RemoveAll(s.DataDir)
		defer func() { assert.NoError(t, s.Stop()) }()
		s.check(t, most)
	})
	return s
}

// spends requires that the dispatcher uses at most so much CPU time until the test ends.
func (s *server) spends(t *testing.T, most time.Duration) {
	before := s.dispatcher.cpu()
	t.Cleanup(func() {
		used := s.dispatcher.cpu() - before
		t.Logf("the dispatcher's CPU time: %v", used)
		assert.LessOrEqual(t, used, most)
	})
}

func (s *server) operator() shell { return shell{env: []string{"PETRI_DATA_DIR=" + s.DataDir}} }

type tenant struct {
	*server
	shell
	name, key string
}

var names atomic.Int64

func newName(prefix string) string { return fmt.Sprint(prefix, names.Add(1)) }

func (s *server) newTenant(t *testing.T, settings ...string) tenant {
	t.Helper()
	name := newName("tenant")
	s.operator().ok(t, append([]string{"tenant", "create", name}, settings...)...)
	key := decode[struct{ Secret string }](t, s.operator().ok(t, "key", "create", "--tenant", name)).Secret
	return tenant{s, shell{env: []string{"PETRI_URL=" + s.URL, "PETRI_API_KEY=" + key}}, name, key}
}

// request is a call of the HTTP API.
type request struct {
	// route is a method and a path.
	route   string
	body    io.Reader
	headers map[string]string
}

func call(route, body string) request { return request{route: route, body: strings.NewReader(body)} }

func (r request) with(header, value string) request {
	if r.headers == nil {
		r.headers = map[string]string{}
	}
	r.headers[header] = value
	return r
}

func (r request) ndjson() request { return r.with("Content-Type", "application/x-ndjson") }

// open returns once the answer's headers have come.
func (c tenant) open(ctx context.Context, r request) (*http.Response, error) {
	method, path, _ := strings.Cut(r.route, " ")
	message, err := http.NewRequestWithContext(ctx, method, c.URL+path, r.body)
	if err != nil {
		return nil, err
	}
	message.Header.Set("Authorization", "Bearer "+c.key)
	for name, value := range r.headers {
		message.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(message)
}

func (c tenant) send(t *testing.T, r request) (status int, body string) {
	t.Helper()
	response, err := c.open(t.Context(), r)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(text)
}

// answers requires a status, and returns the body.
func (c tenant) answers(t *testing.T, want int, r request) string {
	t.Helper()
	status, body := c.send(t, r)
	require.Equal(t, want, status, "%.500s", body)
	return body
}

// rejects requires a problem with this status, whose detail says message.
func (c tenant) rejects(t *testing.T, status int, message string, r request) {
	t.Helper()
	require.Regexp(t, message, decode[api.Problem](t, c.answers(t, status, r)).Detail)
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value), "%.300s", text)
	return value
}

func encode(value any) string {
	text, _ := json.Marshal(value) // plain data always has a JSON form
	return string(text)
}
