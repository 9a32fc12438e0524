package api

import (
	"cmp"
	"fmt"
	"time"
)

// Limits that are the same for every script.
const (
	MaxItemBytes    = 10 << 20 // data plus context
	MaxJSONDepth    = 512
	MaxLogBytes     = 64 << 10
	MaxMessageBytes = 4 << 10 // an error's message, and its stack
	MaxWarnings     = 32
	MaxRequestItems = 10_000
	MaxRequestBytes = 128 << 20
)

// LogsCutMarker ends logs that passed [MaxLogBytes].
const LogsCutMarker = "[logs cut at 64 KiB]"

// Defaults and upper bounds of [Limits].
const (
	DefaultTimeoutMS   = 5_000
	MaxTimeoutMS       = 60_000
	DefaultMemoryBytes = 128 << 20
	MaxMemoryBytes     = 1 << 30
	DefaultOutputBytes = 10 << 20

	// FuelPerMS turns a time limit into the default fuel limit. A busy loop
	// burns that in about half the time, so most runaway scripts stop at the
	// same point on every machine.
	FuelPerMS = 2_000_000
)

// Limits bounds one item. A zero field means the default.
type Limits struct {
	TimeoutMS   int64 `json:"timeout_ms,omitzero"`
	Fuel        int64 `json:"fuel,omitzero"`
	MemoryBytes int64 `json:"memory_bytes,omitzero"`
	OutputBytes int64 `json:"output_bytes,omitzero"`
}

// WithDefaults fills in every zero field.
func (l Limits) WithDefaults() Limits {
	l.TimeoutMS = cmp.Or(l.TimeoutMS, DefaultTimeoutMS)
	l.Fuel = cmp.Or(l.Fuel, l.TimeoutMS*FuelPerMS)
	l.MemoryBytes = cmp.Or(l.MemoryBytes, DefaultMemoryBytes)
	l.OutputBytes = cmp.Or(l.OutputBytes, DefaultOutputBytes)
	return l
}

// Timeout is TimeoutMS as a duration.
func (l Limits) Timeout() time.Duration { return time.Duration(l.TimeoutMS) * time.Millisecond }

// Validate names the first field that is negative or past what any tenant may have.
func (l Limits) Validate() error {
	switch {
	case l.TimeoutMS < 0 || l.TimeoutMS > MaxTimeoutMS:
		return fmt.Errorf("timeout_ms is %d; it must be from 1 to %d", l.TimeoutMS, MaxTimeoutMS)
	case l.MemoryBytes < 0 || l.MemoryBytes > MaxMemoryBytes:
		return fmt.Errorf("memory_bytes is %d; it must be from 1 to %d", l.MemoryBytes, MaxMemoryBytes)
	case l.Fuel < 0:
		return fmt.Errorf("fuel is %d; it must be positive", l.Fuel)
	case l.OutputBytes < 0:
		return fmt.Errorf("output_bytes is %d; it must be positive", l.OutputBytes)
	}
	return nil
}
