package broker_test

import (
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api/wire"
)

func TestTheShippedConfigurationGrantsWhatTheProtocolNeeds(t *testing.T) {
	t.Setenv("NATS_DISPATCHER_PASSWORD", "one")
	t.Setenv("NATS_EXECUTOR_PASSWORD", "two")
	options, err := server.ProcessConfigFile("../nats/single.conf")
	require.NoError(t, err)
	granted := map[string]wire.Permissions{}
	for _, user := range options.Users {
		granted[user.Username] = wire.Permissions{Publish: user.Permissions.Publish.Allow, Subscribe: user.Permissions.Subscribe.Allow}
	}
	require.Equal(t, map[string]wire.Permissions{"dispatcher": wire.DispatcherPermissions(), "executor": wire.ExecutorPermissions()}, granted)
}
