package wire_test

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/test/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m) }

func sampleInputs() (inputs []wire.Input, list []byte) {
	for i := range 5 {
		in := wire.Input{Data: []byte{'0' + byte(i)}, Now: time.Date(1+2000*i, 1, 2, 3, 4, 5, i, time.UTC), Seed: 1<<64 - 1, Index: int64(i)}
		inputs, list = append(inputs, in), wire.AppendInput(list, &in)
	}
	return inputs, list
}

func TestTheStoredFormatOfInputsIsFixed(t *testing.T) {
	in := wire.Input{Data: []byte("7"), Context: []byte("{}"), TimeoutMS: 1, Now: time.Unix(2, 3), Seed: 4, Index: 5}
	assert.Equal(t, "\x01\x027\x04{}\x02\x04\x06\x08\x0a", string(wire.AppendInput(nil, &in)))
}

func TestEverySliceOfInputsDecodes(t *testing.T) {
	inputs, list := sampleInputs()
	for lo := range inputs {
		for hi := lo + 1; hi <= len(inputs); hi++ {
			slice, err := wire.SliceInputs(list, lo, hi)
			require.NoError(t, err)
			decoded, err := wire.DecodeInputs(slice)
			require.NoError(t, err)
			assert.Equal(t, inputs[lo:hi], decoded)
		}
	}
	_, err := wire.SliceInputs(list, 0, len(inputs)+1)
	assert.Error(t, err)
}

// requireCodec also requires that no prefix decodes, and that no damage makes decode panic.
func requireCodec[T interface{ Encode() []byte }](t *testing.T, value T, decode func([]byte) (T, error)) {
	t.Helper()
	message := value.Encode()
	decoded, err := decode(message)
	require.NoError(t, err)
	require.Equal(t, value, decoded)
	for size := range message {
		_, err := decode(message[:size])
		require.Error(t, err, "%T cut to %d bytes", value, size)
	}
	_, err = decode(append([]byte{wire.Version + 1}, message[1:]...))
	require.Error(t, err)
	random := rand.New(rand.NewPCG(5, 6))
	for range 2000 {
		damaged := bytes.Clone(message)
		damaged[random.IntN(len(damaged))], damaged[random.IntN(len(damaged))] = byte(random.Uint32()), 0xff
		require.NotPanics(t, func() { _, _ = decode(damaged) })
	}
}

func TestMessagesRoundTripAndSurviveDamage(t *testing.T) {
	_, list := sampleInputs()
	limits, failure := api.Limits{}.WithDefaults(), &api.Error{Code: api.CodeRuntimeUnavailable, Message: "m", Line: 3, Stack: "s", Retryable: true}
	requireCodec(t, &wire.Task{ID: uuid.New(), Batch: uuid.New(), Tenant: "t", Suspect: true, Parts: []wire.Part{
		{ScriptKey: "k", Limits: limits, Inputs: list}, {ScriptKey: "l", Inputs: list},
	}}, wire.DecodeTask)
	requireCodec(t, &wire.Source{Tenant: "t", Key: "k", Language: api.R, Limits: limits, Code: []byte("\x00")}, wire.DecodeSource)
	requireCodec(t, &wire.Report{Task: uuid.New(), Runtime: "r", Outcomes: []api.Outcome{
		{Output: []byte("1"), CodeMS: 0.029, Fuel: 7, Logs: []string{"", "a"}, Warnings: []string{"w"}}, {Error: failure},
	}}, wire.DecodeReport)
	requireCodec(t, wire.Verdict{Error: failure}, wire.DecodeVerdict)
	requireCodec(t, wire.Shed{Task: uuid.New(), Keep: 2}, wire.DecodeShed)
	requireCodec(t, &wire.Presence{
		Executor: uuid.New(), Runtimes: map[api.Language]string{api.R: "4"}, Slots: map[api.Lane]int{api.LaneBulk: 2},
		Holding: []uuid.UUID{uuid.New()}, Starved: wire.Queues()[:1],
	}, wire.DecodePresence)
}

func TestAnItemsTimeoutOnlyLowersItsLimits(t *testing.T) {
	usual, explicit := wire.Part{Limits: api.Limits{}.WithDefaults()}, wire.Part{Limits: api.Limits{Fuel: 9}.WithDefaults()}
	assert.Equal(t, api.Limits{TimeoutMS: 10}.WithDefaults(), usual.ItemLimits(&wire.Input{TimeoutMS: 10}))
	assert.Equal(t, usual.Limits, usual.ItemLimits(&wire.Input{TimeoutMS: api.MaxTimeoutMS}))
	assert.Equal(t, api.Limits{TimeoutMS: 10, Fuel: 9}.WithDefaults(), explicit.ItemLimits(&wire.Input{TimeoutMS: 10}))
}

func TestRequestsAndAnswersOfAnySizePass(t *testing.T) {
	server := fixture.NATS(t)
	connect := func(role wire.Role, url string) *wire.Link {
		link, err := wire.Connect(role, wire.ConnectConfig{URL: url})
		require.NoError(t, err)
		t.Cleanup(link.Close)
		return link
	}
	dispatcher, executor := connect(wire.RoleDispatcher, server.DispatcherURL()), connect(wire.RoleExecutor, server.ExecutorURL())
	stop, err := dispatcher.Handle(wire.SubjectReport, func(_ context.Context, request []byte) ([]byte, error) {
		if len(request) == 0 {
			return nil, errors.New("nothing to echo")
		}
		return request, nil
	})
	require.NoError(t, err)
	defer stop()
	require.NoError(t, dispatcher.Conn.Flush())

	const part = wire.MaxMessageBytes - 64
	data := make([]byte, 2*part+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for _, size := range []int{1, part, part + 1, 2 * part, 2*part + 1} {
		answer, err := executor.Request(t.Context(), time.Minute, wire.SubjectReport, data[:size])
		require.NoError(t, err)
		require.True(t, bytes.Equal(data[:size], answer), "%d bytes", size)
	}

	// An answer goes to an executor's inbox or nowhere.
	bystander := connect(wire.RoleDispatcher, server.DispatcherURL())
	elsewhere, err := bystander.Conn.SubscribeSync(wire.SubjectProgress)
	require.NoError(t, errors.Join(err, bystander.Conn.Flush()))
	require.NoError(t, executor.Conn.PublishRequest(wire.SubjectReport, wire.SubjectProgress, []byte{wire.Version, 0, 'x'}))
	_, err = executor.Request(t.Context(), time.Minute, wire.SubjectReport, nil)
	assert.EqualError(t, err, "nothing to echo")
	_, err = elsewhere.NextMsg(200 * time.Millisecond)
	assert.ErrorIs(t, err, nats.ErrTimeout)
}
