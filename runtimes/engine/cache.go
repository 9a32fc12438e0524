package engine

import (
	"container/list"
	"context"
	"errors"
	"sync"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
)

// What idle scripts may hold at first. Scripts in use come on top.
const (
	maxCachedScripts = 2048
	maxCachedBytes   = 512 << 20
)

// Script is a loaded script that stays loaded until it is released.
type Script struct {
	cache *cache
	entry *entry
}

// Run runs one item; see [runtimes.Script]. It is safe for concurrent use.
func (s *Script) Run(ctx context.Context, item *runtimes.Item) api.Outcome {
	return s.entry.script.Run(ctx, item)
}

// Release lets the engine unload the script. Call it once, after the last Run.
func (s *Script) Release() { s.cache.release(s.entry) }

// cache keeps loaded scripts, and unloads the least recently used idle ones.
type cache struct {
	mu         sync.Mutex
	entries    map[string]*entry
	idle       list.List // of *entry, least recently used first
	idleBytes  int64
	maxScripts int
	maxBytes   int64
}

type entry struct {
	key    string
	users  int
	idleAt *list.Element

	// loaded is closed once the fields below it are set.
	loaded chan struct{}
	script runtimes.Script
	size   int64
	err    error
	// abandoned says that the loading caller gave up, so err says nothing of the script.
	abandoned bool
}

func newCache(maxScripts int, maxBytes int64) *cache {
	return &cache{entries: map[string]*entry{}, maxScripts: maxScripts, maxBytes: maxBytes}
}

func (c *cache) acquire(ctx context.Context, key string, load func(context.Context) (runtimes.Script, error)) (*Script, error) {
	for {
		e, isNew := c.use(key)
		if isNew {
			c.fill(ctx, e, load)
		}
		select {
		case <-e.loaded:
		case <-ctx.Done():
		}
		if err := ctx.Err(); err != nil {
			c.release(e)
			return nil, err
		}
		if e.err == nil {
			return &Script{cache: c, entry: e}, nil
		}
		c.release(e)
		if !e.abandoned {
			return nil, e.err
		}
	}
}

func (c *cache) use(key string) (e *entry, isNew bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, found := c.entries[key]
	if !found {
		e = &entry{key: key, loaded: make(chan struct{})}
		c.entries[key] = e
	}
	if e.idleAt != nil {
		c.leaveIdle(e)
	}
	e.users++
	return e, !found
}

func (c *cache) fill(ctx context.Context, e *entry, load func(context.Context) (runtimes.Script, error)) {
	defer close(e.loaded)
	if e.script, e.err = load(ctx); e.err == nil {
		e.size = e.script.Size()
		return
	}
	e.script, e.abandoned = nil, ctx.Err() != nil
	// A script's own fault is remembered, so that a slow failure is paid for once.
	var failure *api.Error
	if e.abandoned || !errors.As(e.err, &failure) || failure.Retryable {
		c.mu.Lock()
		delete(c.entries, e.key)
		c.mu.Unlock()
	}
}

func (c *cache) release(e *entry) {
	c.mu.Lock()
	if e.users--; e.users == 0 && c.entries[e.key] == e {
		e.idleAt = c.idle.PushBack(e)
		c.idleBytes += e.size
	}
	c.mu.Unlock()
	c.trim()
}

func (c *cache) widen(maxBytes int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.maxBytes = max(c.maxBytes, maxBytes)
}

func (c *cache) close() {
	c.mu.Lock()
	c.maxScripts = 0
	c.mu.Unlock()
	c.trim()
}

func (c *cache) trim() {
	for e := c.evict(); e != nil; e = c.evict() {
		if e.script != nil {
			e.script.Close()
		}
	}
}

func (c *cache) evict() *entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.idle.Len() <= c.maxScripts && c.idleBytes <= c.maxBytes {
		return nil
	}
	e := c.idle.Front().Value.(*entry)
	c.leaveIdle(e)
	delete(c.entries, e.key)
	return e
}

func (c *cache) leaveIdle(e *entry) {
	c.idle.Remove(e.idleAt)
	c.idleBytes -= e.size
	e.idleAt = nil
}
