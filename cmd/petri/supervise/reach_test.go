package supervise_test

import (
	"errors"
	"net"
	"syscall"
	"testing"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/cmd/petri/supervise"
)

func TestReachOutwaitsAnOutageButNotARefusal(t *testing.T) {
	refusal := &net.OpError{Op: "remote error", Err: errors.New("tls: certificate required")}
	answers, attempts := []error{&net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}, refusal, nil}, 0
	_, err := supervise.Reach(t.Context(), zerolog.Nop(), func() (any, error) {
		attempts++
		return nil, answers[attempts-1]
	})
	require.ErrorIs(t, err, refusal)
}
