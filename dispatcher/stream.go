package dispatcher

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/petri-run/petri/api/wire"
)

const (
	jetStreamTimeout = 5 * time.Second
	clusterReplicas  = 3
	maxDiscards      = 1 << 14
)

// stream looks after the JetStream stream and its consumers.
type stream struct {
	link     *wire.Link
	replicas int
	// checkedIn is the link's session in which the stream was last found whole.
	checkedIn atomic.Pointer[context.Context]

	mu sync.Mutex
	// discards are the subjects of tasks that ended while they may be in the stream.
	discards []string
}

func (s *stream) ready() bool {
	session := s.checkedIn.Load()
	return session != nil && (*session).Err() == nil && s.link.Conn.IsConnected()
}

func (s *stream) discard(subject string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.discards) < maxDiscards {
		s.discards = append(s.discards, subject)
	}
}

// tend creates whatever is missing, and drops the discarded tasks. It reports
// whether tasks may have been lost since the last call.
func (s *stream) tend(ctx context.Context) (renewed bool, err error) {
	session := s.link.Session()
	ctx, cancel := s.link.WithinSession(ctx, jetStreamTimeout)
	defer cancel()
	renewed = !s.ready()

	// A cluster without a leader stays silent, so ask briefly and often.
	askCtx, cancelAsk := context.WithTimeout(ctx, jetStreamTimeout/3)
	defer cancelAsk()
	found, err := s.link.JetStream.Stream(askCtx, wire.StreamName)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		s.checkedIn.Store(nil)
		renewed = true
		found, err = s.create(ctx)
	}
	if err != nil {
		return false, fmt.Errorf("set up the stream: %w", err)
	}
	if queues := wire.Queues(); found.CachedInfo().State.Consumers < len(queues) {
		if err := createConsumers(ctx, found, queues); err != nil {
			return false, fmt.Errorf("set up a consumer: %w", err)
		}
	}
	s.checkedIn.Store(&session)
	if wanted := s.wantedReplicas(); found.CachedInfo().Config.Replicas < wanted {
		// It was created while the cluster was forming. Until that has ended, this fails.
		_, _ = s.link.JetStream.UpdateStream(askCtx, wire.StreamConfig(wanted))
	}

	s.mu.Lock()
	discards := s.discards
	s.discards = nil
	s.mu.Unlock()
	for _, subject := range discards {
		_ = found.Purge(ctx, jetstream.WithPurgeSubject(subject)) // or else it runs, and its report is ignored
	}
	return renewed, nil
}

func (s *stream) wantedReplicas() int {
	if s.replicas == 0 && s.link.Conn.ConnectedClusterName() != "" {
		return clusterReplicas
	}
	return max(s.replicas, 1)
}

func (s *stream) create(ctx context.Context) (jetstream.Stream, error) {
	replicas := s.wantedReplicas()
	created, err := s.link.JetStream.CreateStream(ctx, wire.StreamConfig(replicas))
	if err != nil && s.replicas == 0 && replicas > 1 && cannotReplicate(err) {
		return s.link.JetStream.CreateStream(ctx, wire.StreamConfig(1))
	}
	return created, err
}

// cannotReplicate recognises JetStream's errors for too few servers.
func cannotReplicate(err error) bool {
	const noSuitablePeers, notClustered = 10005, 10074
	var refusal *jetstream.APIError
	return errors.As(err, &refusal) && (refusal.ErrorCode == noSuitablePeers || refusal.ErrorCode == notClustered)
}

func createConsumers(ctx context.Context, found jetstream.Stream, queues []wire.Queue) error {
	var group errgroup.Group // on a cluster each waits for an election
	for _, queue := range queues {
		group.Go(func() error {
			_, err := found.CreateOrUpdateConsumer(ctx, queue.ConsumerConfig())
			return err
		})
	}
	return group.Wait()
}

// drop deletes the stream, so that the next tend starts afresh.
func (s *stream) drop(ctx context.Context) error {
	ctx, cancel := s.link.WithinSession(ctx, jetStreamTimeout)
	defer cancel()
	s.checkedIn.Store(nil)
	return s.link.JetStream.DeleteStream(ctx, wire.StreamName)
}
