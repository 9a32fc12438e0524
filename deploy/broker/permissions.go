package broker

import (
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// ExecutorPermissions are all that an executor needs: to pull and acknowledge
// tasks, to ask dispatchers and to answer them. It cannot publish a task, change
// a stream, or hear what is sent to a dispatcher.
func ExecutorPermissions() *server.Permissions {
	return &server.Permissions{
		Publish: &server.SubjectPermission{Allow: []string{
			"petri.dispatcher.>", "$JS.API.CONSUMER.MSG.NEXT.>", "$JS.API.CONSUMER.INFO.>", "$JS.ACK.>",
		}},
		Subscribe: &server.SubjectPermission{Allow: []string{"petri.executor.>", "_INBOX_executor.>"}},
		Response:  &server.ResponsePermission{MaxMsgs: 1, Expires: 5 * time.Minute},
	}
}
