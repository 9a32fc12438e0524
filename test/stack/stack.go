// Package stack runs dispatchers and executors inside a test, on a real Postgres
// and a real NATS server, and calls them over HTTP.
package stack

import (
	"context"
	"fmt"
	"net"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/deploy/broker"
	"github.com/petri-run/petri/dispatcher"
	"github.com/petri-run/petri/dispatcher/httpapi"
	"github.com/petri-run/petri/executor"
	"github.com/petri-run/petri/runtimes/engine"
	"github.com/petri-run/petri/store"
	"github.com/petri-run/petri/test/cases"
	"github.com/petri-run/petri/test/fixture"
)

// Patience is how long a test waits for what must happen, even on a loaded machine.
const Patience = 2 * time.Minute

const childArgument = "executor-child"

// Main is the TestMain of a package that starts executors, whose children are
// the test binary again.
func Main(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == childArgument {
		os.Exit(runChild(os.Args[2]))
	}
	fixture.Main(m)
}

func runChild(cacheDir string) int {
	scripts, err := engine.New(engine.Config{CacheDir: cacheDir})
	if err == nil {
		err = executor.RunChild(context.Background(), scripts, os.Stdin, os.Stdout)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

// Stack is a database and a NATS server, to which a test adds the rest.
type Stack struct {
	T           testing.TB
	DatabaseURL string
	Store       *store.Store
	// NATS is nil if the test brought its own servers.
	NATS *broker.Server
	// Links says how each role connects.
	Links map[wire.Role]wire.ConnectConfig
	Log   zerolog.Logger
}

// Options replace parts of a stack. The zero value replaces none.
type Options struct {
	DatabaseURL string
	Links       map[wire.Role]wire.ConnectConfig
}

// New makes a stack with no dispatcher or executor yet.
func New(t testing.TB, options Options) *Stack {
	t.Helper()
	s := &Stack{T: t, DatabaseURL: options.DatabaseURL, Links: options.Links, Log: zerolog.New(zerolog.NewTestWriter(t)).Level(zerolog.WarnLevel)}
	if s.DatabaseURL == "" {
		s.DatabaseURL = fixture.Database(t)
	}
	if s.Links == nil {
		s.NATS = fixture.NATS(t)
		s.Links = map[wire.Role]wire.ConnectConfig{
			wire.RoleDispatcher: {URL: s.NATS.DispatcherURL()},
			wire.RoleExecutor:   {URL: s.NATS.ExecutorURL()},
		}
	}
	var err error
	s.Store, err = store.Open(t.Context(), s.DatabaseURL)
	require.NoError(t, err)
	t.Cleanup(s.Store.Close)
	return s
}

// Start makes a stack with a dispatcher and an executor, and returns a tenant's caller.
func Start(t testing.TB) (*Stack, *Caller) {
	t.Helper()
	s := New(t, Options{})
	d := s.Dispatcher(dispatcher.Config{})
	s.Executor(executor.Config{})
	d.AwaitExecutors(1)
	return s, d.Caller(s.Tenant("default"))
}

// Tenant is a tenant with a key.
type Tenant struct {
	store.Tenant
	Secret string
}

// Tenant creates a tenant.
func (s *Stack) Tenant(name string) Tenant {
	tenant, err := s.Store.CreateTenant(s.T.Context(), name)
	require.NoError(s.T, err)
	key, err := s.Store.CreateKey(s.T.Context(), tenant.ID, store.KeySpec{})
	require.NoError(s.T, err)
	return Tenant{tenant, key.Secret}
}

// Exec changes the database behind the store's back.
func (s *Stack) Exec(sql string) {
	conn, err := pgx.Connect(s.T.Context(), s.DatabaseURL)
	require.NoError(s.T, err)
	defer conn.Close(s.T.Context())
	_, err = conn.Exec(s.T.Context(), sql)
	require.NoError(s.T, err)
}

// Link connects to NATS in a role.
func (s *Stack) Link(role wire.Role) *wire.Link {
	link, err := wire.Connect(role, s.Links[role])
	require.NoError(s.T, err)
	s.T.Cleanup(link.Close)
	return link
}

// Process is a running dispatcher or executor.
type Process struct {
	Link    *wire.Link
	Metrics *prometheus.Registry
	// Stop drains it. The end of the test does so too.
	Stop func()
}

// Metric adds up the series of a counter or a gauge.
func (p *Process) Metric(name string) (sum float64) {
	families, _ := p.Metrics.Gather() // a metric that failed reads as 0
	for _, family := range families {
		for _, series := range family.GetMetric() {
			if family.GetName() == name {
				sum += series.GetCounter().GetValue() + series.GetGauge().GetValue()
			}
		}
	}
	return sum
}

func (s *Stack) background(run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		assert.NoError(s.T, <-done)
	})
	s.T.Cleanup(stop)
	return stop
}

// Dispatcher is a running dispatcher and its HTTP server.
type Dispatcher struct {
	Process
	*dispatcher.Dispatcher
	URL   string
	stack *Stack
}

// Dispatcher starts a dispatcher, and fills in config's store, link, log and metrics.
func (s *Stack) Dispatcher(config dispatcher.Config) *Dispatcher {
	d := &Dispatcher{Process: Process{Link: s.Link(wire.RoleDispatcher), Metrics: prometheus.NewRegistry()}, stack: s}
	config.Store, config.Link, config.Log, config.Metrics = s.Store, d.Link, s.Log, d.Metrics
	var err error
	d.Dispatcher, err = dispatcher.New(config)
	require.NoError(s.T, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(s.T, err)
	d.URL = "http://" + listener.Addr().String()

	stopRun := s.background(d.Run)
	stopServe := s.background(func(ctx context.Context) error {
		return httpapi.Serve(ctx, listener, httpapi.New(d.Dispatcher, s.Log), s.Log)
	})
	d.Stop = func() { stopServe(); stopRun() }
	return d
}

// AwaitExecutors returns once the dispatcher is ready and has heard so many executors.
func (d *Dispatcher) AwaitExecutors(count int) {
	d.stack.Await("the executors", func() bool {
		return d.Runtimes().Executors == count && d.Ready(d.stack.T.Context()) == nil
	})
}

// Executor starts an executor, and fills in config's link, engine, log and
// metrics. The command of a real child is added to config.ChildCommand.
func (s *Stack) Executor(config executor.Config) *Process {
	cacheDir := cases.CacheDir(s.T)
	var err error
	config.Engine, err = engine.New(engine.Config{CacheDir: cacheDir})
	require.NoError(s.T, err)
	s.T.Cleanup(config.Engine.Close)
	program, err := os.Executable()
	require.NoError(s.T, err)
	config.ChildCommand = append(config.ChildCommand, program, childArgument, cacheDir)
	if config.DrainTimeout == 0 {
		config.DrainTimeout = time.Millisecond
	}
	p := &Process{Link: s.Link(wire.RoleExecutor), Metrics: prometheus.NewRegistry()}
	config.Link, config.Log, config.Metrics = p.Link, s.Log, p.Metrics
	p.Stop = s.background(func(ctx context.Context) error { return executor.Run(ctx, config) })
	return p
}

// Await fails the test unless condition comes true.
func (s *Stack) Await(what string, condition func() bool) {
	s.T.Helper()
	for deadline := time.Now().Add(Patience); !condition(); time.Sleep(5 * time.Millisecond) {
		require.True(s.T, time.Now().Before(deadline), "gave up waiting for %s", what)
	}
}
