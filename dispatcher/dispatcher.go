// Package dispatcher accepts batches, hands their items to executors in turn,
// and stores one outcome for each. It keeps nothing that matters in memory, so
// any number can share a database, and any can be killed.
//
// An item passes through submit.go, schedule.go, collect.go, complete.go and
// results.go, in that order.
package dispatcher

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/google/uuid"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/dispatcher/proxy"
	"github.com/petri-run/petri/store"
)

// Config sets up a Dispatcher. Store and Link are required.
type Config struct {
	Store *store.Store
	Link  *wire.Link
	Log   zerolog.Logger
	// Metrics may be nil.
	Metrics prometheus.Registerer
	// Replicas is for the stream; 0 means 3 on a cluster that can hold them, else 1.
	Replicas int
	// Retention is how long finished batches are kept; 0 means for ever.
	Retention time.Duration
	// UnavailableAfter is how long items wait for a language that no live
	// executor has; 0 means 5 minutes.
	UnavailableAfter time.Duration
	// ReadyNeedsExecutor makes readiness depend on a live executor.
	ReadyNeedsExecutor bool
	// Network is where scripts' requests go.
	Network proxy.Config
}

// Dispatcher is safe for concurrent use.
type Dispatcher struct {
	config   Config
	store    *store.Store
	link     *wire.Link
	log      zerolog.Logger
	metrics  *metrics
	fleet    *fleet
	watchers watchers
	activity activity
	stream   *stream
	proxy    *proxy.Proxy
	// published spares a read when a task is reported to the dispatcher that sent it.
	published *lru.Cache[uuid.UUID, *store.Task]
	scripts   *lru.Cache[scriptLookup, store.Script]
	releases  *lru.Cache[releaseName, map[string]int]
	// costs has the time of an item, by script.
	costs *lru.Cache[int64, time.Duration]

	schedulers map[api.Lane]*loop
	giver      *loop
	sweeper    *loop
	keeper     *loop
}

// New makes a dispatcher. It accepts batches at once, and moves them once it runs.
func New(config Config) (*Dispatcher, error) {
	if config.Store == nil || config.Link == nil {
		return nil, errors.New("a dispatcher needs a store and a link")
	}
	if config.Retention < 0 || config.Replicas < 0 || config.UnavailableAfter < 0 {
		return nil, errors.New("retention, replicas and the wait for a runtime must not be negative")
	}
	config.UnavailableAfter = cmp.Or(config.UnavailableAfter, 5*time.Minute)
	d := &Dispatcher{
		config: config, store: config.Store, link: config.Link, log: config.Log,
		metrics: newMetrics(config.Metrics), fleet: newFleet(),
		published: newCache[uuid.UUID, *store.Task](1024), scripts: newCache[scriptLookup, store.Script](4096),
		releases: newCache[releaseName, map[string]int](256), costs: newCache[int64, time.Duration](4096),
		stream: &stream{link: config.Link, replicas: config.Replicas}, schedulers: map[api.Lane]*loop{},
		proxy: proxy.New(config.Network),
	}
	for _, lane := range api.Lanes() {
		d.schedulers[lane] = newLoop("schedule", 250*time.Millisecond, func(ctx context.Context) (bool, error) {
			return d.scheduleOnce(ctx, lane)
		})
	}
	d.giver = newLoop("give up", 250*time.Millisecond, d.giveUpOnce)
	d.sweeper = newLoop("sweep", wire.Heartbeat, (&sweeper{d: d}).runOnce)
	d.keeper = newLoop("keep house", 2*time.Second, d.keepHouseOnce)
	return d, nil
}

func newCache[K comparable, V any](size int) *lru.Cache[K, V] {
	cache, _ := lru.New[K, V](size) // fails only for a size below 1
	return cache
}

// Run moves work until ctx ends. It rides out the loss of Postgres or NATS.
func (d *Dispatcher) Run(ctx context.Context) error {
	for subject, handler := range map[string]wire.Handler{
		wire.SubjectReport: d.handleReport,
		wire.SubjectShed:   d.handleShed,
		wire.SubjectSource: d.handleSource,
		wire.SubjectTask:   d.handleTask,
	} {
		stop, err := d.link.Handle(subject, handler)
		if err != nil {
			return err
		}
		defer stop()
	}
	defer d.proxy.Close()
	stopFetches, err := d.link.HandleSlow(wire.SubjectFetch, d.handleFetch)
	if err != nil {
		return err
	}
	defer stopFetches()
	for subject, hear := range map[string]func([]byte){
		wire.SubjectPresence: d.hearPresence,
		wire.SubjectProgress: d.hearProgress,
	} {
		stop, err := d.link.Listen(subject, hear)
		if err != nil {
			return err
		}
		defer stop()
	}

	var loops sync.WaitGroup
	for _, l := range []*loop{d.schedulers[api.LaneInteractive], d.schedulers[api.LaneBulk], d.giver, d.sweeper, d.keeper} {
		loops.Go(func() { l.run(ctx, d.log) })
	}
	for ctx.Err() == nil {
		session := d.link.Session()
		d.link.Announce(wire.SubjectRollCall, nil)
		select {
		case <-session.Done():
			d.sweeper.kick()
		case <-ctx.Done():
		}
	}
	loops.Wait()
	d.flushActivityAtExit(ctx)
	return nil
}

// Ready says why work would not move now, in words that anyone may see.
func (d *Dispatcher) Ready(ctx context.Context) error {
	switch {
	case d.store.Ping(ctx) != nil:
		return unavailable("Postgres does not answer")
	case !d.link.Conn.IsConnected():
		return unavailable("NATS does not answer")
	case !d.stream.ready():
		return unavailable("the JetStream stream is not set up yet")
	case d.config.ReadyNeedsExecutor && d.fleet.runtimes().Executors == 0:
		return unavailable("no executor is up")
	}
	return nil
}

// Store is the dispatcher's store, for reads that need nothing else.
func (d *Dispatcher) Store() *store.Store { return d.store }

// Runtimes lists what the live executors offer.
func (d *Dispatcher) Runtimes() api.RuntimeList { return d.fleet.runtimes() }

func (d *Dispatcher) hearPresence(message []byte) {
	presence, err := wire.DecodePresence(message)
	if err != nil {
		d.log.Warn().Err(err).Msg("ignored an executor")
		return
	}
	if d.fleet.note(presence) {
		d.log.Info().Stringer("executor", presence.Executor).Bool("leaving", presence.Leaving).
			Int("languages", len(presence.Runtimes)).Msg("an executor changed")
		d.kickSchedulers()
	} else if len(presence.Parked) > 0 {
		d.schedulers[api.LaneBulk].kick()
	}
}
