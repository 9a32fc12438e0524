package wire

import (
	"math"

	"github.com/google/uuid"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/frame"
)

// maxLines bounds the logs or warnings that a decoder allocates for one outcome.
const maxLines = 2 * api.MaxLogBytes

// Report ends a task with the outcomes of its first items. The dispatcher makes
// new tasks of the rest, so a report without outcomes hands the task back.
type Report struct {
	Task uuid.UUID
	// Runtime is the version of the interpreter.
	Runtime string
	// Suspect says that the rest may hold an item that kills executors.
	Suspect  bool
	Outcomes []api.Outcome
}

// Encode returns the report as a message.
func (r *Report) Encode() []byte {
	size := 128
	for i := range r.Outcomes {
		size += OutcomeBytes(&r.Outcomes[i])
	}
	b := frame.AppendBytes(append(make([]byte, 0, size), Version), r.Task[:])
	b = frame.AppendBool(frame.AppendBytes(b, r.Runtime), r.Suspect)
	b = frame.AppendInt(b, int64(len(r.Outcomes)))
	for i := range r.Outcomes {
		o := &r.Outcomes[i]
		b = frame.AppendInt(frame.AppendInt(frame.AppendBytes(b, o.Output), Microseconds(o.CodeMS)), o.Fuel)
		b = AppendError(frame.AppendStrings(frame.AppendStrings(b, o.Logs), o.Warnings), o.Error)
	}
	return b
}

// DecodeReport reads a message, into which the outputs point. Even with an
// error, the report names its task if the message did.
func DecodeReport(message []byte) (*Report, error) {
	r := frame.NewReader(message, Version)
	report := &Report{Task: r.ID(), Runtime: r.Text(), Suspect: r.Bool()}
	report.Outcomes = make([]api.Outcome, r.Count(MaxTaskItems))
	for i := range report.Outcomes {
		report.Outcomes[i] = api.Outcome{
			Output: r.Bytes(), CodeMS: float64(r.Int()) / 1000, Fuel: r.Int(),
			Logs: r.Strings(maxLines), Warnings: r.Strings(maxLines), Error: ReadError(&r),
		}
	}
	return report, finish(&r, "report")
}

// Microseconds turns a code_ms into the unit in which it is added up.
func Microseconds(ms float64) int64 { return int64(math.Round(ms * 1000)) }

// OutcomeBytes is about the room that an outcome takes in a report.
func OutcomeBytes(o *api.Outcome) int {
	size := 24 + len(o.Output)
	for _, lines := range [...][]string{o.Logs, o.Warnings} {
		for _, line := range lines {
			size += 2 + len(line)
		}
	}
	if o.Error != nil {
		size += 32 + len(o.Error.Message) + len(o.Error.Stack)
	}
	return size
}

// AppendError appends an error or its absence. Stored chunks use this layout too.
func AppendError(b []byte, err *api.Error) []byte {
	if b = frame.AppendBool(b, err != nil); err == nil {
		return b
	}
	b = frame.AppendBytes(frame.AppendBytes(b, err.Code), err.Message)
	return frame.AppendBytes(frame.AppendInt(b, int64(err.Line)), err.Stack)
}

// ReadError reads what [AppendError] wrote.
func ReadError(r *frame.Reader) *api.Error {
	if !r.Bool() {
		return nil
	}
	code := api.Code(r.Text())
	return &api.Error{Code: code, Message: r.Text(), Line: int(r.Int()), Stack: r.Text(), Retryable: code.Retryable()}
}

// Verdict answers a compile check.
type Verdict struct {
	// Error is nil if the script loads.
	Error *api.Error
}

// Encode returns the verdict as a message.
func (v Verdict) Encode() []byte { return AppendError([]byte{Version}, v.Error) }

// DecodeVerdict reads a message.
func DecodeVerdict(message []byte) (Verdict, error) {
	r := frame.NewReader(message, Version)
	return Verdict{Error: ReadError(&r)}, finish(&r, "verdict")
}

// Shed gives up all but the first items of a task that is still running, so
// that other slots need not wait for a slow item to end.
type Shed struct {
	Task    uuid.UUID
	Keep    int
	Suspect bool
}

// Encode returns the request as a message.
func (s Shed) Encode() []byte {
	b := frame.AppendBytes([]byte{Version}, s.Task[:])
	return frame.AppendBool(frame.AppendInt(b, int64(s.Keep)), s.Suspect)
}

// DecodeShed reads a message.
func DecodeShed(message []byte) (Shed, error) {
	r := frame.NewReader(message, Version)
	shed := Shed{Task: r.ID(), Keep: int(r.Int()), Suspect: r.Bool()}
	if shed.Keep < 1 || shed.Keep > MaxTaskItems {
		r.Fail()
	}
	return shed, finish(&r, "shed")
}
