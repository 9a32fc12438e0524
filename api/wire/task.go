package wire

import (
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/frame"
)

// Version is the first byte of every message.
const Version = 1

// Bounds on a task and on its report. One item may exceed the bytes by itself.
// A task costs Postgres as much as a hundred small items cost an executor.
const (
	MaxTaskItems = 2048
	MaxTaskBytes = 512 << 10
)

// Task is a run of items that share a script.
type Task struct {
	ID, Batch uuid.UUID
	Tenant    string
	// ScriptKey is the same for tasks that may share a loaded script.
	ScriptKey string
	Limits    api.Limits
	// Deadline, if set, is when work on the task must stop.
	Deadline time.Time
	// Suspect says that one of the items may have killed an executor.
	Suspect bool
	// Inputs is a list for [DecodeInputs]. If it is too large for the stream it
	// is left out, and the executor asks on [SubjectTask].
	Inputs []byte
}

// Encode returns the task as a message.
func (t *Task) Encode() []byte {
	b := append(make([]byte, 0, 256+len(t.Inputs)), Version)
	b = frame.AppendBytes(frame.AppendBytes(b, t.ID[:]), t.Batch[:])
	b = frame.AppendBytes(frame.AppendBytes(b, t.Tenant), t.ScriptKey)
	b = frame.AppendInt(appendLimits(b, t.Limits), t.Deadline.UnixMicro())
	return frame.AppendBytes(frame.AppendBool(b, t.Suspect), t.Inputs)
}

// DecodeTask reads a message. Inputs points into it.
func DecodeTask(message []byte) (*Task, error) {
	r := frame.NewReader(message, Version)
	t := &Task{
		ID: r.ID(), Batch: r.ID(), Tenant: r.Text(), ScriptKey: r.Text(), Limits: readLimits(&r),
		Deadline: time.UnixMicro(r.Int()).UTC(), Suspect: r.Bool(), Inputs: r.Bytes(),
	}
	return t, finish(&r, "task")
}

// ItemLimits are the task's limits under an item's own timeout. Fuel that
// followed from the time limit shrinks with it.
func (t *Task) ItemLimits(in *Input) api.Limits {
	limits := t.Limits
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
