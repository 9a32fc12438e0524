package wire

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"
)

// ConnectConfig says how to reach NATS.
type ConnectConfig struct {
	// URL lists servers, separated by commas. It may hold a user and password.
	URL            string
	User, Password string
	// CredsFile holds a user's JWT and seed.
	CredsFile string
	// CAFile verifies the server. CertFile and KeyFile identify the client.
	CAFile, CertFile, KeyFile string
	Log                       zerolog.Logger
	// Options are applied last.
	Options []nats.Option
}

// Link is the NATS connection of one dispatcher or executor.
type Link struct {
	// ID is unique to this link.
	ID        string
	Conn      *nats.Conn
	JetStream jetstream.JetStream

	role Role
	log  zerolog.Logger
	// parcels holds, by name, the large messages that a peer has yet to collect.
	parcels sync.Map
	// collecting bounds the bytes of large requests being handled.
	collecting *semaphore.Weighted

	mu         sync.Mutex
	session    context.Context
	endSession context.CancelFunc
}

// Connect fails if no server answers. Once connected, it reconnects for ever.
func Connect(role Role, config ConnectConfig) (*Link, error) {
	l := &Link{ID: uuid.NewString(), role: role, log: config.Log, collecting: semaphore.NewWeighted(maxCollectingBytes)}
	l.session, l.endSession = context.WithCancel(context.Background())
	var err error
	if l.Conn, err = nats.Connect(config.URL, l.options(config)...); err != nil {
		return nil, fmt.Errorf("connect to NATS: %w", err)
	}
	if err := l.start(); err != nil {
		l.Conn.Close()
		return nil, fmt.Errorf("set up NATS: %w", err)
	}
	return l, nil
}

func (l *Link) start() (err error) {
	if limit := l.Conn.MaxPayload(); limit < MaxMessageBytes {
		return fmt.Errorf("max_payload is %d bytes; Petri needs %d", limit, MaxMessageBytes)
	}
	if l.JetStream, err = jetstream.New(l.Conn); err != nil {
		return err
	}
	_, err = l.Conn.Subscribe(parcelSubject(l.role, l.ID), l.servePart)
	return err
}

func (l *Link) options(config ConnectConfig) []nats.Option {
	options := []nats.Option{
		nats.Name("petri " + string(l.role)),
		nats.CustomInboxPrefix(l.role.prefix() + "inbox"),
		nats.NoEcho(),
		nats.MaxReconnects(-1),
		nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(250 * time.Millisecond),
		nats.ReconnectJitter(100*time.Millisecond, 250*time.Millisecond),
		// Senders repeat what matters, so a buffer would only deliver stale copies.
		nats.ReconnectBufSize(-1),
		nats.PingInterval(5 * time.Second),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil {
				l.log.Warn().Err(err).Msg("lost NATS")
			}
		}),
		nats.ReconnectHandler(func(*nats.Conn) {
			l.log.Info().Msg("reconnected to NATS")
			l.newSession()
		}),
		// Without this, a denied publish would look like a timeout.
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			l.log.Error().Err(err).Msg("NATS reported an error")
		}),
	}
	if config.User != "" {
		options = append(options, nats.UserInfo(config.User, config.Password))
	}
	if config.CredsFile != "" {
		options = append(options, nats.UserCredentials(config.CredsFile))
	}
	if config.CAFile != "" {
		options = append(options, nats.RootCAs(config.CAFile))
	}
	if config.CertFile != "" || config.KeyFile != "" {
		options = append(options, nats.ClientCert(config.CertFile, config.KeyFile))
	}
	return append(options, config.Options...)
}

// Session ends at the next reconnect. A server that has restarted knows nothing
// of the pulls and requests that were waiting, so they should end with it.
func (l *Link) Session() context.Context {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.session
}

func (l *Link) newSession() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.endSession()
	l.session, l.endSession = context.WithCancel(context.Background())
}

// WithinSession returns a context that also ends after timeout or at a reconnect.
func (l *Link) WithinSession(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	stop := context.AfterFunc(l.Session(), cancel)
	return ctx, func() { stop(); cancel() }
}

// Close sends what is buffered and disconnects.
func (l *Link) Close() { l.Conn.Close() }
