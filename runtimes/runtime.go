// Package runtimes is the interface between Petri and a language. Each language
// is a package beneath it, and package engine lists them.
package runtimes

import (
	"context"
	"time"

	"github.com/petri-run/petri/api"
)

// Runtime loads the scripts of one language. Making one must cost nothing, so
// that users of other languages do not pay for it. It is safe for concurrent use.
type Runtime interface {
	// Version names the interpreter and its build, such as "quickjs 2025-04-26".
	Version() string
	// Load compiles source. Its error is an *api.Error when the script is at
	// fault or the runtime is not installed. Loading can run the author's code,
	// so it is bounded too. No field of limits is zero.
	Load(ctx context.Context, source []byte, limits api.Limits) (Script, error)
}

// Installer is a Runtime with slow or manual set-up that can be done ahead.
type Installer interface {
	Runtime
	// State is cheap to call, and notices an install by another process.
	State() State
	// Install is atomic and may be repeated. from, if not empty, is a local
	// file that stands in for a download.
	Install(ctx context.Context, from string) error
}

// State says whether a runtime can run scripts.
type State string

// The states of a runtime.
const (
	Ready      State = "ready"
	Uncompiled State = "compiles on first use"
	Missing    State = "not installed"
)

// Script is a loaded script. It is safe for concurrent use.
type Script interface {
	// Run gives item a new instance with clean memory. It keeps no part of
	// item, and the outcome is the caller's. Once ctx is done it stops within
	// milliseconds, as cancelled.
	Run(ctx context.Context, item *Item) api.Outcome
	// Size estimates the bytes that the script holds while idle.
	Size() int64
	// Close frees the script. No Run may be under way.
	Close()
}

// Item is everything that a script can learn about one item.
type Item struct {
	// Data and Context have passed [api.CheckInput]. Context may be empty.
	Data, Context []byte
	// Limits has no zero field.
	Limits api.Limits
	// Now is where the clock stands.
	Now time.Time
	// Seed, the batch's, and Index together determine all randomness.
	Seed  uint64
	Index int64
	// Fetch sends a request for the script, or is nil to deny all. The text of
	// its error is shown to the script.
	Fetch func(context.Context, *api.FetchRequest) (*api.FetchResponse, error)
	// Yield, if set, is called about every millisecond of a long item. It may
	// block to lend the CPU to more urgent work; that time does not count.
	Yield func()
}

// Fail is the outcome of an item that never started.
func Fail(err *api.Error) api.Outcome { return api.Outcome{Error: err} }
