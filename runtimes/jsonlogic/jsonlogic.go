// Package jsonlogic evaluates JSONLogic rules, in the dialect of
// github.com/json-logic/compat-tables.
//
// A rule is data and can reach nothing but its item, so it needs no sandbox. It
// is compiled once into a tree of nodes. An item's JSON is indexed in one pass
// and never decoded whole: only the values that the rule reads are converted.
package jsonlogic

import (
	"context"
	"strings"
	"sync"
	"unsafe"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
)

// New returns the JSONLogic runtime.
func New() runtimes.Runtime { return runtime{} }

type runtime struct{}

func (runtime) Version() string { return "jsonlogic 1 (compat-tables dialect)" }

// Load needs no limits: it runs nothing, and its work is linear in the source.
func (runtime) Load(_ context.Context, source []byte, _ api.Limits) (runtimes.Script, error) {
	compiled, err := compile(source)
	if err != nil {
		return nil, err
	}
	return compiled, nil
}

// script is a compiled rule. Nothing in it changes once it is loaded.
type script struct {
	root   *node
	source *container
}

// machines keeps scratch space between items.
var machines = sync.Pool{New: func() any { return new(machine) }}

func (s *script) Run(ctx context.Context, item *runtimes.Item) api.Outcome {
	m := machines.Get().(*machine)
	m.start(ctx, item)
	var outcome api.Outcome
	outcome.Output, outcome.Error = s.evaluate(m)
	outcome.Logs = m.logs
	m.stop(&outcome)
	machines.Put(m)
	return outcome
}

func (s *script) evaluate(m *machine) (output []byte, err *api.Error) {
	defer func() {
		switch {
		case m.halted != nil:
			_ = recover()
			err = m.halted
		case m.thrown != nil:
			_ = recover()
			err = m.thrown.asError(s.source)
		}
	}()
	m.frames = append(m.frames, frame{data: m.parse(&m.data, view(m.item.Data))})
	return m.output(m.eval(s.root)), nil
}

func (s *script) Size() int64 {
	const bytesPerToken = int(unsafe.Sizeof(node{})) + valueBytes + tokenBytes
	pathBytes := strings.Count(s.source.text, ".") * int(unsafe.Sizeof(key{}))
	return int64(len(s.source.text) + len(s.source.tokens)*bytesPerToken + pathBytes)
}

func (*script) Close() {}

// view reads bytes as a string without copying them. They must not change
// while the string is in use.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
