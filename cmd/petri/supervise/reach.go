package supervise

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"
)

// patience covers a service that is starting or restarting at the same time as we are.
const patience = 30 * time.Second

// Reach repeats connect for a while if its service is not up. A refusal, such
// as of a password, ends it at once.
func Reach[T any](ctx context.Context, log zerolog.Logger, connect func() (T, error)) (T, error) {
	giveUp := time.Now().Add(patience)
	for pause := shortestPause; ; pause = min(2*pause, time.Second) {
		connection, err := connect()
		if !isDown(err) || ctx.Err() != nil || time.Now().After(giveUp) {
			return connection, err
		}
		if pause == shortestPause {
			log.Warn().Err(err).Msgf("trying again for %v", patience)
		}
		time.Sleep(pause)
	}
}

func isDown(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		const startingOrStopping = "57P"
		return strings.HasPrefix(refusal.Code, startingOrStopping)
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		const tlsAlert = "remote error" // such as for a missing client certificate
		return failure.Op != tlsAlert
	}
	return errors.Is(err, nats.ErrNoServers) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}
