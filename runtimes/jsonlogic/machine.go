package jsonlogic

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
)

// Prices in fuel, of which about four make a nanosecond.
const (
	stepFuel   = 40    // evaluating a node, or reading an element
	tokenFuel  = 24    // indexing a token, or passing over one
	byteFuel   = 2     // scanning a byte, or building one
	formatFuel = 400   // converting between a number and text
	throwFuel  = 4_000 // unwinding to a try
)

// Reading a clock costs as much as a small rule, so an item is timed in stages.
const (
	// untimedFuel takes about a microsecond, the least that is billed.
	untimedFuel = 4_000
	// openingFuel, about 50 µs more, is timed by the wall clock. Only then does the
	// meter start, which makes system calls.
	openingFuel = 200_000
)

// epoch turns the monotonic clock into a duration.
var epoch = time.Now()

// maxKeptBytes bounds each buffer that an idle machine holds on to.
const maxKeptBytes = 4 << 20

// machine is the state of one item's evaluation.
//
// Errors leave by panic, since every operator would otherwise only pass them
// on. Whoever recovers first looks at halted and thrown, so a try cannot catch
// a limit, and nothing hides a panic that is not ours.
type machine struct {
	item *runtimes.Item
	ctx  context.Context
	// The meter runs only once the item has outlasted its opening fuel.
	meter            runtimes.Meter
	timed, metered   bool
	started, opening time.Duration
	// granted is the fuel handed out since the meter was last read, and fuel
	// what is left of it.
	granted, fuel int64
	bytesLeft     int64

	data, context container
	frames        []frame
	indexes       map[location]*index
	// The latest results of cat and merge. They have room to grow in place, so
	// that a reduce which appends to its accumulator takes linear time.
	joined []byte
	merged []value

	// lone is an array of one argument, which saves building one each time.
	lone     container
	loneItem [1]value

	buffer   []byte
	logs     []string
	logBytes int

	halted *api.Error
	thrown *thrown
}

// frame is what var and val see: the item's data, the element that an iterator
// has reached, or the error that a try has caught.
type frame struct {
	data  value
	index int
}

func (m *machine) start(ctx context.Context, item *runtimes.Item) {
	m.ctx, m.item, m.bytesLeft = ctx, item, item.Limits.MemoryBytes
	m.granted = min(untimedFuel, item.Limits.Fuel)
	m.fuel = m.granted
}

// openingTime is how long the item has run without the meter. The wall clock
// also counts a wait for a CPU, so it is believed only as far as the fuel allows.
func (m *machine) openingTime() time.Duration {
	return time.Microsecond + min(time.Since(epoch)-m.started, time.Duration(m.granted-max(0, m.fuel)))
}

func (m *machine) bill(outcome *api.Outcome) {
	if !m.timed {
		outcome.CodeMS, outcome.Fuel = 0.001, m.granted-m.fuel
		return
	}
	if m.metered {
		m.meter.Fuel += m.granted - m.fuel
		m.meter.Stop(outcome)
	} else {
		m.opening, outcome.Fuel = m.openingTime(), m.granted-m.fuel
	}
	microseconds := math.Round(outcome.CodeMS*1000 + float64(m.opening)/float64(time.Microsecond))
	outcome.CodeMS = microseconds / 1000
}

// stop bills the item and forgets it.
func (m *machine) stop(outcome *api.Outcome) {
	m.bill(outcome)
	clear(m.frames[:cap(m.frames)])
	tokens, frames, buffer := m.data.tokens[:0], m.frames[:0], m.buffer[:0]
	*m = machine{}
	m.frames = frames
	if cap(tokens)*tokenBytes <= maxKeptBytes {
		m.data.tokens = tokens
	}
	if cap(buffer) <= maxKeptBytes {
		m.buffer = buffer
	}
}

func (m *machine) eval(n *node) value {
	m.charge(stepFuel)
	return n.run(m, n)
}

func (m *machine) charge(fuel int) {
	if m.fuel -= int64(fuel); m.fuel < 0 {
		m.checkLimits()
	}
}

func (m *machine) checkLimits() {
	if !m.timed {
		more := min(openingFuel, m.item.Limits.Fuel-m.granted)
		m.timed, m.started, m.granted = true, time.Since(epoch), m.granted+more
		if m.fuel += more; m.fuel >= 0 {
			return
		}
	}
	if !m.metered {
		m.opening = m.openingTime()
		m.meter, m.metered = runtimes.StartMeter(m.ctx, m.item), true
	}
	m.meter.Fuel += m.granted - m.fuel
	m.granted = min(runtimes.FuelSlice, m.item.Limits.Fuel-m.meter.Fuel)
	m.fuel = m.granted
	if err := m.meter.Check(); err != nil {
		m.halt(err)
	}
}

// reserve accounts for bytes that are about to be built. They are never given
// back, which makes the count the same on every run.
func (m *machine) reserve(bytes int) {
	if m.bytesLeft -= int64(bytes); m.bytesLeft < 0 {
		m.halt(api.Errorf(api.CodeMemoryLimit, "the rule needs more than its %d bytes of memory", m.item.Limits.MemoryBytes))
	}
	m.charge(bytes * byteFuel)
}

// halt ends the item.
func (m *machine) halt(err *api.Error) {
	m.halted, m.thrown = err, nil
	panic(err)
}

// The types of the errors that operators raise.
const (
	notANumber       = "NaN"
	invalidArguments = "Invalid Arguments"
)

// thrown is an error that a try can catch.
type thrown struct {
	// object is what the try's next argument sees.
	object value
	// name is the object's type, and detail the cause if an operator raised it.
	name, detail string
	from         *node
}

func (m *machine) raise(err *thrown) {
	m.charge(throwFuel)
	m.thrown = err
	panic(err)
}

// fail raises an operator's own error. It returns only in name, so that callers
// can end with it.
func (m *machine) fail(n *node, name, detail string) value {
	m.raise(&thrown{object: m.errorObject(stringValue(name)), name: name, detail: detail, from: n})
	return value{}
}

var errorKeys = []string{"type"}

func (m *machine) errorObject(name value) value {
	m.reserve(containerBytes + valueBytes)
	return objectValue(errorKeys, []value{name})
}

func (t *thrown) asError(source *container) *api.Error {
	message := t.name
	if t.detail != "" {
		message = fmt.Sprintf("%s: %q %s", t.name, t.from.name, t.detail)
	}
	err := api.Errorf(api.CodeScriptError, "%s", cut(message, api.MaxMessageBytes))
	err.Line = lineAt(source.text, int(t.from.offset))
	return err
}

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

// cut shortens text to at most limit bytes, between characters.
func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "")
}
