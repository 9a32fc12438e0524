package wire_test

import (
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
)

// settles requires that a message, if it decodes, is written and read back unchanged.
func settles[T interface{ Encode() []byte }](t *testing.T, message []byte, decode func([]byte) (T, error)) {
	value, err := decode(message)
	if err != nil {
		return
	}
	again, err := decode(value.Encode())
	require.NoError(t, err, "%T", value)
	require.Equal(t, value.Encode(), again.Encode(), "%T", value)
}

func FuzzFrames(f *testing.F) {
	_, list := sampleInputs()
	failure := api.Errorf(api.CodeTimeout, "late")
	for _, message := range []interface{ Encode() []byte }{
		&wire.Task{ID: uuid.Max, Tenant: "t", Parts: []wire.Part{{Inputs: list}}},
		&wire.Source{Language: api.R, Code: []byte("1")},
		&wire.Report{Task: uuid.Max, Outcomes: []api.Outcome{{Output: []byte("1"), CodeMS: 1, Logs: []string{"a"}}, {Error: failure}}},
		wire.Verdict{Error: failure},
		wire.Shed{Keep: 1},
		&wire.Presence{Slots: map[api.Lane]int{api.LaneBulk: 2}},
		&wire.Fetch{},
		&wire.Fetched{},
	} {
		f.Add(message.Encode())
	}
	f.Add(list)
	f.Fuzz(func(t *testing.T, message []byte) {
		settles(t, message, wire.DecodeTask)
		settles(t, message, wire.DecodeSource)
		settles(t, message, wire.DecodeReport)
		settles(t, message, wire.DecodeVerdict)
		settles(t, message, wire.DecodeShed)
		settles(t, message, wire.DecodePresence)
		settles(t, message, wire.DecodeFetch)
		settles(t, message, wire.DecodeFetched)
		if inputs, err := wire.DecodeInputs(message); err == nil && len(inputs) > 0 {
			last, err := wire.SliceInputs(message, len(inputs)-1, len(inputs))
			require.NoError(t, err)
			decoded, err := wire.DecodeInputs(last)
			require.NoError(t, err)
			require.Equal(t, inputs[len(inputs)-1:], decoded)
		}
	})
}
