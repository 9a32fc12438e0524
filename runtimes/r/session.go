package r

import (
	"encoding/binary"
	"regexp"
	"strings"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes/r/emscripten"
	"github.com/petri-run/petri/runtimes/r/link"
	"github.com/petri-run/petri/runtimes/r/sexp"
	"github.com/petri-run/petri/runtimes/sandbox"
)

// session is one instance of R. Its methods end the item when a call into R
// fails, as the instance's own do.
type session struct {
	*sandbox.Instance
	process emscripten.Process
	heap    sexp.Heap
	reply   sexp.Writer
	// seeds counts the seeds that R has asked for.
	seeds int
}

// failedCall carries the error of a call into R out of a drive.
type failedCall struct{ error }

func (f failedCall) Unwrap() error { return f.error }

func (r *interpreter) drive(steps func(*session) error) sandbox.Drive {
	return func(in *sandbox.Instance) (err error) {
		defer func() {
			switch recovered := recover().(type) {
			case nil:
			case failedCall:
				err = recovered.error
			default:
				panic(recovered)
			}
		}()
		s := &session{Instance: in}
		s.process = emscripten.Process{Files: r.files, MaxMemory: int64(len(in.Memory())) + in.Item.Limits.MemoryBytes}
		s.heap.Guest, in.State = s, s
		return steps(s)
	}
}

func (r *interpreter) load(entry entryPoint) sandbox.Drive {
	return r.drive(func(s *session) error {
		if err := s.enter(entry); err != nil {
			return err
		}
		return s.checkNoFileIsOpen()
	})
}

func (s *session) runItem() error { return s.enter(runItem) }

// Process implements [emscripten.Holder].
func (s *session) Process() *emscripten.Process { return &s.process }

// Length implements [sexp.Guest].
func (s *session) Length(v sexp.Value) uint32 { return s.call("Rf_length", uint32(v)) }

// Expand implements [sexp.Guest].
func (s *session) Expand(v sexp.Value) uint32 { return s.call("DATAPTR_RO", uint32(v)) }

// outOfMemory matches R's ways of saying so.
var outOfMemory = regexp.MustCompile(
	`cannot allocate (vector|memory|buffer)|could not (re-?)?allocate|memory (exhausted|limit)|vector size specified is too large|long vectors not supported`)

func (s *session) enter(entry entryPoint) error {
	succeeded := s.evaluate(entry)
	// A script that caught the error is still stopped, as it is in other languages.
	if (!succeeded || s.process.WasRefusedMemory) && outOfMemory.MatchString(s.lastError()) {
		return s.MemoryError()
	}
	if succeeded {
		return nil
	}
	// The report ends the item, unless the script has broken what makes it.
	message := s.lastError()
	s.evaluate(reportFailure)
	s.Fail(api.CodeScriptError, []byte(message), nil, 0)
	return nil
}

func (s *session) evaluate(entry entryPoint) (succeeded bool) {
	return s.call("R_tryEvalSilent", s.load(s.entryAddress(entry)), s.variable("R_GlobalEnv"), 0) != 0
}

func (s *session) lastError() string {
	return strings.TrimSpace(emscripten.CString(s.Instance, uint64(s.call("R_curErrorBuf"))))
}

func (s *session) call(function string, args ...uint32) uint32 {
	stack := make([]uint64, len(args))
	for i, arg := range args {
		stack[i] = uint64(arg)
	}
	result, err := s.Call(function, stack...)
	if err != nil {
		panic(failedCall{err})
	}
	if s.constant(link.UnwindingExport) != 0 { // an R error that had nowhere to go
		if s.process.WasRefusedMemory {
			s.Abort(s.MemoryError())
		}
		s.Abort(api.Errorf(api.CodeScriptError, "R failed while its values were read"))
	}
	return uint32(result)
}

func (s *session) constant(name string) uint32 { return uint32(s.Global(name).Get()) }

func (s *session) variable(name string) uint32 { return s.load(s.constant(name)) }

func (s *session) load(address uint32) uint32 {
	return binary.LittleEndian.Uint32(s.Bytes(uint64(address), 4))
}

func (s *session) store(address, value uint32) {
	binary.LittleEndian.PutUint32(s.Bytes(uint64(address), 4), value)
}
