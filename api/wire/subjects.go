// Package wire is the protocol between dispatchers and executors: NATS
// subjects, stream settings, and versioned messages of any size.
package wire

import (
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/petri-run/petri/api"
)

// Role is one end of the protocol. Whatever is sent to a role goes to a subject
// under its prefix, which is what keeps the permissions short.
type Role string

// The roles.
const (
	RoleDispatcher Role = "dispatcher"
	RoleExecutor   Role = "executor"
)

func (r Role) prefix() string { return "petri." + string(r) + "." }

func (r Role) peer() Role {
	if r == RoleDispatcher {
		return RoleExecutor
	}
	return RoleDispatcher
}

// Requests that one dispatcher answers. Each names a task by its random id, so
// an executor can learn and change only what it was handed.
const (
	SubjectReport = "petri.dispatcher.report" // a Report
	SubjectShed   = "petri.dispatcher.shed"   // a Shed
	SubjectSource = "petri.dispatcher.source" // a task's id and then a script's key; the answer is a Source, or empty if the task is gone
	SubjectTask   = "petri.dispatcher.task"   // a task's id; the answer is the whole Task, or empty
	SubjectFetch  = "petri.dispatcher.fetch"  // a Fetch; the answer is a Fetched, or empty
)

// Announcements, which every listener gets. Losing one only delays.
const (
	SubjectPresence = "petri.dispatcher.presence" // a Presence
	SubjectRollCall = "petri.executor.rollcall"   // asks for a Presence now
	SubjectStop     = "petri.executor.stop"       // the id of a batch that wants no more work
	SubjectProgress = "petri.progress"            // among dispatchers: the id of a batch with new outcomes
)

// CheckSubject is where one executor takes a [Source] and answers with a [Verdict].
func CheckSubject(executor string) string { return "petri.executor.check." + executor }

// StreamName is the JetStream stream that delivers tasks.
const StreamName = "PETRI_TASKS"

// Timing that both ends rely on.
const (
	// Heartbeat is how often an executor announces itself and renews its tasks.
	Heartbeat = time.Second
	// Silence is how long without a heartbeat means that an executor is gone.
	Silence = 6 * time.Second
)

// Queue is the tasks of one language in one lane. It has one consumer.
type Queue struct {
	Lane     api.Lane     `json:"lane"`
	Language api.Language `json:"language"`
}

// Queues lists every queue.
func Queues() []Queue {
	var queues []Queue
	for _, lane := range api.Lanes() {
		for _, language := range api.Languages() {
			queues = append(queues, Queue{lane, language})
		}
	}
	return queues
}

// Consumer is the name of the queue's consumer.
func (q Queue) Consumer() string { return string(q.Lane) + "-" + string(q.Language) }

// Subject is where a task is published.
func (q Queue) Subject(task uuid.UUID) string { return q.prefix() + task.String() }

func (q Queue) prefix() string {
	return "petri.task." + string(q.Lane) + "." + string(q.Language) + "."
}

// ConsumerConfig never gives a message up: past MaxDeliver it would stay in the
// stream unseen, and block its own republishing.
func (q Queue) ConsumerConfig() jetstream.ConsumerConfig {
	return jetstream.ConsumerConfig{
		Durable:       q.Consumer(),
		FilterSubject: q.prefix() + "*",
		AckPolicy:     jetstream.AckExplicitPolicy,
		AckWait:       Silence,
		MaxDeliver:    -1,
		MaxAckPending: -1,
		MaxWaiting:    1 << 14,
	}
}

// StreamConfig describes a short delivery window that Postgres can refill, so
// it lives in memory. One message per subject makes republishing safe at any
// time; Nats-Msg-Id would suppress a republish that is needed.
func StreamConfig(replicas int) jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name:                 StreamName,
		Subjects:             []string{"petri.task.*.*.*"},
		Retention:            jetstream.WorkQueuePolicy,
		Storage:              jetstream.MemoryStorage,
		Replicas:             replicas,
		MaxMsgsPerSubject:    1,
		Discard:              jetstream.DiscardNew,
		DiscardNewPerSubject: true,
	}
}

// Permissions are the allow lists of a NATS user.
type Permissions struct{ Publish, Subscribe []string }

// ExecutorPermissions let an executor pull and acknowledge tasks and talk to
// dispatchers. It can neither publish a task nor change the stream.
func ExecutorPermissions() Permissions {
	return Permissions{
		Publish: []string{
			RoleDispatcher.prefix() + ">",
			"$JS.API.CONSUMER.INFO." + StreamName + ".*",
			"$JS.API.CONSUMER.MSG.NEXT." + StreamName + ".*",
			"$JS.ACK." + StreamName + ".>",
			"$JS.ACK.*.*." + StreamName + ".>", // the form with a domain and an account
		},
		Subscribe: []string{RoleExecutor.prefix() + ">"},
	}
}

// DispatcherPermissions let a dispatcher manage the one stream and talk to both roles.
func DispatcherPermissions() Permissions {
	return Permissions{
		Publish: []string{
			"petri.>",
			"$JS.API.STREAM.*." + StreamName,
			"$JS.API.CONSUMER.*." + StreamName + ".>",
		},
		Subscribe: []string{RoleDispatcher.prefix() + ">", SubjectProgress},
	}
}
