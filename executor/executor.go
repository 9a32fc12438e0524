// Package executor pulls tasks from JetStream, runs their items, and reports
// the outcomes. It has no database and keeps no state: killing it loses only time.
//
// A task passes through pull.go, job.go and run.go, in that order.
package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/engine"
)

// Config sets up an executor. Link, Engine and ChildCommand are required.
type Config struct {
	Link   *wire.Link
	Engine *engine.Engine
	Log    zerolog.Logger
	// Metrics may be nil.
	Metrics prometheus.Registerer
	// Slots is how many bulk items run at once; 0 means one for each CPU.
	Slots int
	// InteractiveSlots is how many single runs it takes at once, beside the bulk
	// work; 0 means 16 for each slot, as far as memory allows.
	InteractiveSlots int
	// MemoryBytes bounds the sum of running items' memory limits; 0 means three
	// quarters of what the machine or the cgroup has.
	MemoryBytes int64
	// Languages narrows what is offered; nil means all that are installed.
	Languages []api.Language
	// DrainTimeout is how long running items get to finish at the end; 0 means 20 s.
	DrainTimeout time.Duration
	// ChildCommand starts a process that calls [RunChild] on its stdin and stdout.
	ChildCommand []string
}

// partingTime is how long, after the drain, reports get to reach a dispatcher.
const partingTime = 5 * time.Second

// processors is read once, since Run raises GOMAXPROCS.
var processors = runtime.GOMAXPROCS(0)

type executor struct {
	config  Config
	link    *wire.Link
	log     zerolog.Logger
	metrics *metrics
	cpus    *cpus
	memory  map[api.Lane]*memoryPool
	slots   map[api.Lane]int
	jobs    jobs
	pullers []*puller
	// changed asks for a heartbeat ahead of time.
	changed chan struct{}

	// Shutdown ends these three in order: pulling, so that no new item starts;
	// running, which stops items; and reporting.
	pulling, running, reporting context.Context
	work                        sync.WaitGroup
}

// Run executes tasks until ctx ends, and then drains.
func Run(ctx context.Context, config Config) error {
	e, err := newExecutor(config)
	if err != nil {
		return err
	}
	// Go looks for network input only when a processor is idle, or else every
	// 10 ms. With spares, the kernel decides, and it favours what has slept.
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), 2*e.config.Slots+2))

	var stopRunning, stopReporting context.CancelFunc
	e.pulling = ctx
	e.reporting, stopReporting = context.WithCancel(context.WithoutCancel(ctx))
	e.running, stopRunning = context.WithCancel(e.reporting)
	defer stopRunning()
	defer stopReporting()

	stopListening, err := e.listen()
	if err != nil {
		return err
	}
	defer stopListening()
	var heart sync.WaitGroup
	heart.Go(e.beat)
	for _, p := range e.pullers {
		e.work.Go(p.run)
	}
	e.log.Info().Str("executor", e.link.ID).Int("slots", e.slots[api.LaneBulk]).
		Int("interactive_slots", e.slots[api.LaneInteractive]).Int64("memory_bytes", e.config.MemoryBytes).Msg("the executor is up")

	<-ctx.Done()
	e.announceSoon()
	defer time.AfterFunc(e.config.DrainTimeout, stopRunning).Stop()
	defer time.AfterFunc(e.config.DrainTimeout+partingTime, stopReporting).Stop()
	e.work.Wait()
	stopReporting()
	heart.Wait()
	return nil
}

func newExecutor(config Config) (*executor, error) {
	if err := config.fillIn(); err != nil {
		return nil, fmt.Errorf("start the executor: %w", err)
	}
	// By default this is half of what items may not use.
	config.Engine.KeepLoaded(config.MemoryBytes / 6)
	// The lanes have memory of their own, so that neither waits for the other's.
	reserved := config.MemoryBytes / 3
	e := &executor{
		config: config, link: config.Link, log: config.Log, metrics: newMetrics(config.Metrics),
		cpus: newCPUs(config.Slots), changed: make(chan struct{}, 1),
		memory: map[api.Lane]*memoryPool{
			api.LaneInteractive: newMemoryPool(reserved, reserved/2),
			api.LaneBulk:        newMemoryPool(config.MemoryBytes-reserved, config.MemoryBytes-reserved),
		},
	}
	e.slots = map[api.Lane]int{
		api.LaneBulk:        config.Slots,
		api.LaneInteractive: cmp.Or(config.InteractiveSlots, max(2, min(16*config.Slots, e.memory[api.LaneInteractive].usualItems()))),
	}
	e.jobs.init()
	for _, queue := range wire.Queues() {
		if config.Languages == nil || slices.Contains(config.Languages, queue.Language) {
			e.pullers = append(e.pullers, newPuller(e, queue))
		}
	}
	return e, nil
}

func (c *Config) fillIn() (err error) {
	switch {
	case c.Link == nil || c.Engine == nil || len(c.ChildCommand) == 0:
		return errors.New("it needs a link, an engine and a child command")
	case c.Slots < 0 || c.InteractiveSlots < 0 || c.MemoryBytes < 0 || c.DrainTimeout < 0:
		return errors.New("slots, memory and the drain timeout must not be negative")
	}
	for _, language := range c.Languages {
		if !slices.Contains(api.Languages(), language) {
			return fmt.Errorf("%q is not a language; they are %v", language, api.Languages())
		}
	}
	c.Slots, c.DrainTimeout = cmp.Or(c.Slots, processors), cmp.Or(c.DrainTimeout, 20*time.Second)
	if c.MemoryBytes == 0 {
		c.MemoryBytes, err = availableMemory()
		c.MemoryBytes = c.MemoryBytes / 4 * 3
	}
	return err
}

// offered gives the version of each language that this executor takes now.
func (e *executor) offered() map[api.Language]string {
	versions := map[api.Language]string{}
	for _, info := range e.config.Engine.Runtimes() {
		if info.State != runtimes.Missing && (e.config.Languages == nil || slices.Contains(e.config.Languages, info.Language)) {
			versions[info.Language] = info.Version
		}
	}
	return versions
}

// sleep reports false if ctx ended first.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}
