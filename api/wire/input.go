package wire

import (
	"fmt"
	"time"

	"github.com/petri-run/petri/api/frame"
)

// InputsFormat is the first byte of a list of inputs. Such lists are also
// stored, so every later build must read this format.
const InputsFormat = 1

// Input is all that determines an item's outcome, apart from its script.
type Input struct {
	Data, Context []byte
	// TimeoutMS lowers the time limit, if it is not 0.
	TimeoutMS int64
	// A replayed item has its original's Now, Seed and Index.
	Now   time.Time
	Seed  uint64
	Index int64
}

// AppendInput adds an input to a list, and starts the list if it is empty.
func AppendInput(list []byte, in *Input) []byte {
	if len(list) == 0 {
		list = append(list, InputsFormat)
	}
	list = frame.AppendBytes(frame.AppendBytes(list, in.Data), in.Context)
	for _, n := range [...]int64{in.TimeoutMS, in.Now.Unix(), int64(in.Now.Nanosecond()), int64(in.Seed), in.Index} {
		list = frame.AppendInt(list, n)
	}
	return list
}

func readInput(r *frame.Reader) Input {
	return Input{
		Data: r.Bytes(), Context: r.Bytes(), TimeoutMS: r.Int(),
		Now: time.Unix(r.Int(), r.Int()).UTC(), Seed: uint64(r.Int()), Index: r.Int(),
	}
}

// DecodeInputs reads a list. The inputs point into it.
func DecodeInputs(list []byte) ([]Input, error) {
	inputs := make([]Input, 0, min(len(list)/20, MaxTaskItems))
	r := frame.NewReader(list, InputsFormat)
	for r.More() {
		inputs = append(inputs, readInput(&r))
	}
	if r.Err() != nil {
		return nil, fmt.Errorf("decode inputs: %w", r.Err())
	}
	return inputs, nil
}

// SliceInputs returns the list of the inputs from lo up to hi.
func SliceInputs(list []byte, lo, hi int) ([]byte, error) {
	r := frame.NewReader(list, InputsFormat)
	for range lo {
		readInput(&r)
	}
	from := r.Rest()
	for range hi - lo {
		readInput(&r)
	}
	switch {
	case r.Err() != nil:
		return nil, fmt.Errorf("slice inputs: %w", r.Err())
	case lo == 0:
		return list[:len(list)-len(r.Rest())], nil
	}
	return append([]byte{InputsFormat}, from[:len(from)-len(r.Rest())]...), nil
}
