package dispatcher

import (
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/store"
)

// fleet is what heartbeats have told of the executors.
type fleet struct {
	started time.Time

	mu      sync.Mutex
	members map[uuid.UUID]member
	// emptySince is when the last executor went, or zero while one is up.
	emptySince time.Time
	// missingSince is when executors were first seen up with none that has a language.
	missingSince map[api.Language]time.Time
}

type member struct {
	*wire.Presence
	heard time.Time
}

func newFleet() *fleet {
	return &fleet{started: time.Now(), members: map[uuid.UUID]member{}, missingSince: map[api.Language]time.Time{}}
}

// note records a heartbeat, and reports whether it changes what is on offer.
func (f *fleet) note(p *wire.Presence) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	before, known := f.members[p.Executor]
	f.members[p.Executor] = member{p, time.Now()}
	return !known || before.Leaving != p.Leaving || !maps.Equal(before.Runtimes, p.Runtimes)
}

// live lists the executors that have been heard lately, those that are leaving too.
func (f *fleet) live() []*wire.Presence {
	f.mu.Lock()
	defer f.mu.Unlock()
	live := make([]*wire.Presence, 0, len(f.members))
	for id, m := range f.members {
		if time.Since(m.heard) > wire.Silence {
			delete(f.members, id)
		} else {
			live = append(live, m.Presence)
		}
	}
	return live
}

func (f *fleet) working() []*wire.Presence {
	return slices.DeleteFunc(f.live(), func(p *wire.Presence) bool { return p.Leaving })
}

func (f *fleet) isLive(executor uuid.UUID) bool {
	return slices.ContainsFunc(f.live(), func(p *wire.Presence) bool { return p.Executor == executor })
}

func (f *fleet) offering(language api.Language) []*wire.Presence {
	return slices.DeleteFunc(f.working(), func(p *wire.Presence) bool {
		_, offered := p.Runtimes[language]
		return !offered
	})
}

func (f *fleet) slots(queue wire.Queue) (slots int) {
	for _, p := range f.offering(queue.Language) {
		slots += p.Slots[queue.Lane]
	}
	return slots
}

// window keeps what is published short, since turns can be taken only among
// tasks that still wait in Postgres.
func (f *fleet) window(queue wire.Queue) store.Window {
	slots := f.slots(queue)
	if queue.Lane == api.LaneInteractive {
		// No tenant may fill the lane, so the next tenant's item never queues.
		return store.Window{Size: slots, Share: max(1, slots/2)}
	}
	parked, share := 0, 0
	for _, p := range f.offering(queue.Language) {
		parked, share = parked+p.Parked[queue.Language], share+p.ParkingShare
	}
	if parked == 0 {
		share = math.MaxInt32
	}
	// Each slot has its next task ready.
	return store.Window{Size: 2*slots + parked, Share: max(2*slots, share)}
}

// lacking lists the languages that have been on offer nowhere for so long while
// executors were up, and says how long there has been no executor at all.
func (f *fleet) lacking(atLeast time.Duration) (languages []api.Language, emptyFor time.Duration) {
	working, now := f.working(), time.Now()
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(working) == 0 {
		clear(f.missingSince)
		if f.emptySince.IsZero() {
			f.emptySince = now
		}
		return nil, now.Sub(f.emptySince)
	}
	f.emptySince = time.Time{}
	for _, language := range api.Languages() {
		offered := slices.ContainsFunc(working, func(p *wire.Presence) bool { _, ok := p.Runtimes[language]; return ok })
		switch since, missing := f.missingSince[language]; {
		case offered:
			delete(f.missingSince, language)
		case !missing:
			f.missingSince[language] = now
		case now.Sub(since) >= atLeast:
			languages = append(languages, language)
		}
	}
	return languages, 0
}

func (f *fleet) runtimes() api.RuntimeList {
	list := api.RuntimeList{Runtimes: []api.Runtime{}, Executors: len(f.working())}
	for _, language := range api.Languages() {
		runtime := api.Runtime{Language: language}
		for _, p := range f.offering(language) {
			runtime.Executors++
			runtime.Slots += p.Slots[api.LaneBulk]
			runtime.Versions = append(runtime.Versions, p.Runtimes[language])
		}
		if runtime.Executors > 0 {
			slices.Sort(runtime.Versions)
			runtime.Versions = slices.Compact(runtime.Versions)
			list.Runtimes = append(list.Runtimes, runtime)
		}
	}
	return list
}
