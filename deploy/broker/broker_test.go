package broker_test

import (
	"net/url"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/test/fixture"
)

func TestAConnectionNeedsAPassword(t *testing.T) {
	address, err := url.Parse(fixture.NATS(t).DispatcherURL())
	require.NoError(t, err)
	for _, user := range []*url.Userinfo{nil, url.UserPassword("dispatcher", "guess")} {
		address.User = user
		_, err = nats.Connect(address.String())
		require.ErrorContains(t, err, "Authorization Violation")
	}
}

func TestAnExecutorCannotManageStreamsOrListenIn(t *testing.T) {
	server := fixture.NATS(t)
	refusals := make(chan error, 1)
	conn, err := nats.Connect(server.ExecutorURL(), nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { refusals <- err }))
	require.NoError(t, err)
	defer conn.Close()
	refused := func(err error) {
		t.Helper()
		require.NoError(t, err)
		select {
		case err := <-refusals:
			require.ErrorIs(t, err, nats.ErrPermissionViolation)
		case <-time.After(time.Minute):
			t.Fatal("the server allowed it")
		}
	}
	refused(conn.Publish("$JS.API.STREAM.DELETE.any", nil))
	for _, subject := range []string{">", "_INBOX.>"} {
		_, err = conn.SubscribeSync(subject)
		refused(err)
	}
}

func TestURLsOutliveARestart(t *testing.T) {
	server := fixture.NATS(t)
	before := server.DispatcherURL()
	server.Stop()
	require.NoError(t, server.Start())
	conn, err := nats.Connect(before)
	require.NoError(t, err)
	conn.Close()
}
