package wire

import (
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/frame"
)

// Version is the first byte of every message.
const Version = 2

// Bounds on a task and on its report. One item may exceed the bytes by itself.
// A task costs Postgres as much as a hundred small items cost an executor.
const (
	MaxTaskItems = 2048
	MaxTaskBytes = 512 << 10
	MaxTaskParts = 128
)

// Task is a run of one tenant's items in one language.
type Task struct {
	ID, Batch uuid.UUID
	Tenant    string
	// Deadline, if set, is when work on the task must stop.
	Deadline time.Time
	// Suspect says that one of the items may have killed an executor.
	Suspect bool
	// Parts are left out if they are too large for the stream, and the executor
	// asks on [SubjectTask].
	Parts []Part
}

// Part is a run of a task's items that share a script.
type Part struct {
	// ScriptKey is the same for parts that may share a loaded script.
	ScriptKey string
	Limits    api.Limits
	// Inputs is a list for [DecodeInputs].
	Inputs []byte
}

// Encode returns the task as a message.
func (t *Task) Encode() []byte {
	size := 256
	for _, part := range t.Parts {
		size += 64 + len(part.ScriptKey) + len(part.Inputs)
	}
	b := append(make([]byte, 0, size), Version)
	b = frame.AppendBytes(frame.AppendBytes(frame.AppendBytes(b, t.ID[:]), t.Batch[:]), t.Tenant)
	b = frame.AppendBool(frame.AppendInt(b, t.Deadline.UnixMicro()), t.Suspect)
	b = frame.AppendInt(b, int64(len(t.Parts)))
	for _, part := range t.Parts {
		b = frame.AppendBytes(appendLimits(frame.AppendBytes(b, part.ScriptKey), part.Limits), part.Inputs)
	}
	return b
}

// DecodeTask reads a message, into which the inputs point.
func DecodeTask(message []byte) (*Task, error) {
	r := frame.NewReader(message, Version)
	t := &Task{ID: r.ID(), Batch: r.ID(), Tenant: r.Text(), Deadline: time.UnixMicro(r.Int()).UTC(), Suspect: r.Bool()}
	for range r.Count(MaxTaskParts) {
		t.Parts = append(t.Parts, Part{ScriptKey: r.Text(), Limits: readLimits(&r), Inputs: r.Bytes()})
	}
	return t, finish(&r, "task")
}

// ItemLimits are the part's limits under an item's own timeout. Fuel that
// followed from the time limit shrinks with it.
func (p *Part) ItemLimits(in *Input) api.Limits {
	limits := p.Limits
	if in.TimeoutMS > 0 && in.TimeoutMS < limits.TimeoutMS {
		if limits.Fuel == limits.TimeoutMS*api.FuelPerMS {
			limits.Fuel = in.TimeoutMS * api.FuelPerMS
		}
		limits.TimeoutMS = in.TimeoutMS
	}
	return limits
}

// Source is a script to load.
type Source struct {
	Tenant   string
	Key      string
	Language api.Language
	Limits   api.Limits
	Code     []byte
}

// Encode returns the source as a message.
func (s *Source) Encode() []byte {
	b := frame.AppendBytes([]byte{Version}, s.Tenant)
	b = frame.AppendBytes(frame.AppendBytes(b, s.Key), s.Language)
	return frame.AppendBytes(appendLimits(b, s.Limits), s.Code)
}

// DecodeSource reads a message. Code points into it.
func DecodeSource(message []byte) (*Source, error) {
	r := frame.NewReader(message, Version)
	s := &Source{Tenant: r.Text(), Key: r.Text(), Language: api.Language(r.Text()), Limits: readLimits(&r), Code: r.Bytes()}
	return s, finish(&r, "source")
}

func appendLimits(b []byte, l api.Limits) []byte {
	for _, n := range [...]int64{l.TimeoutMS, l.Fuel, l.MemoryBytes, l.OutputBytes} {
		b = frame.AppendInt(b, n)
	}
	return b
}

func readLimits(r *frame.Reader) api.Limits {
	return api.Limits{TimeoutMS: r.Int(), Fuel: r.Int(), MemoryBytes: r.Int(), OutputBytes: r.Int()}
}

func finish(r *frame.Reader, what string) error {
	if r.More() {
		r.Fail()
	}
	if r.Err() != nil {
		return fmt.Errorf("decode %s: %w", what, r.Err())
	}
	return nil
}
