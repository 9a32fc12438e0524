package dispatcher

import (
	"context"
	"time"

	"github.com/rs/zerolog"
)

// passTimeout keeps a connection that hangs from stopping a loop for good.
const passTimeout = time.Minute

// loop repeats a background job: at once when kicked or when the job has more
// to do, and otherwise at intervals, which make up for any kick that was lost.
type loop struct {
	name     string
	interval time.Duration
	runOnce  func(context.Context) (more bool, err error)
	kicked   chan struct{}
}

func newLoop(name string, interval time.Duration, runOnce func(context.Context) (bool, error)) *loop {
	return &loop{name: name, interval: interval, runOnce: runOnce, kicked: make(chan struct{}, 1)}
}

func (l *loop) kick() { signal(l.kicked) }

func (l *loop) run(ctx context.Context, log zerolog.Logger) {
	log = log.Sample(&zerolog.BurstSampler{Burst: 1, Period: 10 * time.Second})
	ticker := time.NewTicker(l.interval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		passCtx, cancel := context.WithTimeout(ctx, passTimeout)
		more, err := l.runOnce(passCtx)
		cancel()
		if err != nil && ctx.Err() == nil {
			log.Warn().Err(err).Str("job", l.name).Msg("a background job failed, and will be tried again")
		}
		if more && err == nil {
			continue
		}
		select {
		case <-ticker.C:
		case <-l.kicked:
		case <-ctx.Done():
		}
	}
}

// signal fills a channel of capacity 1 unless it is full.
func signal[T any](c chan T) {
	var zero T
	select {
	case c <- zero:
	default:
	}
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
