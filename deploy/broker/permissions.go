package broker

import (
	"github.com/nats-io/nats-server/v2/server"

	"github.com/petri-run/petri/api/wire"
)

// ExecutorPermissions are all that an executor needs: to pull and acknowledge
// tasks, to ask dispatchers and to answer them. It cannot publish a task, change
// a stream, or hear what is sent to a dispatcher.
func ExecutorPermissions() *server.Permissions {
	allowed := wire.ExecutorPermissions()
	return &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: allowed.Publish},
		Subscribe: &server.SubjectPermission{Allow: allowed.Subscribe},
	}
}
