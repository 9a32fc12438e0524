// Package supervise keeps the processes of a one-machine server running.
package supervise

import (
	"context"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"github.com/petri-run/petri/deploy/postgres"
)

const (
	shortestPause = 50 * time.Millisecond
	longestPause  = 5 * time.Second
	// drainLimit is how long a child has between SIGTERM and SIGKILL.
	drainLimit = 2 * time.Minute
)

// Child runs argv, with an empty environment, again and again until ctx ends.
// Its standard input holds secrets, which arguments would show to every user,
// and then stays open for as long as this process lives. It counts the runs in ended.
func Child(ctx context.Context, log zerolog.Logger, argv []string, secrets []byte, ended *atomic.Int64) {
	repeat(ctx, log, func() error {
		defer ended.Add(1)
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Env, cmd.Stderr = []string{}, os.Stderr
		// Its own group keeps Ctrl-C from reaching it before its turn to stop.
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, drainLimit
		stdin, err := cmd.StdinPipe()
		if err != nil {
			return err
		}
		if err := cmd.Start(); err != nil {
			return err
		}
		_, _ = stdin.Write(secrets) // fails only if the child has ended, which Wait reports
		return cmd.Wait()
	})
}

// Postgres restarts server whenever it exits, until ctx ends.
func Postgres(ctx context.Context, log zerolog.Logger, server *postgres.Server) {
	repeat(ctx, log, func() error {
		select {
		case <-server.Exited():
			if err := server.Restart(ctx); err != nil {
				return err
			}
		default:
		}
		select {
		case <-server.Exited():
		case <-ctx.Done():
		}
		return nil
	})
}

func repeat(ctx context.Context, log zerolog.Logger, run func() error) {
	for pause := shortestPause; ctx.Err() == nil; pause = min(2*pause, longestPause) {
		started := time.Now()
		err := run()
		if ctx.Err() != nil {
			return
		}
		if time.Since(started) > longestPause {
			pause = shortestPause
		}
		log.Error().Err(err).Msg("the process ended; starting it again")
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// Go runs task in the background until stop, which waits for it. Deferring each
// stop ends a server's parts in the reverse order of their start.
func Go(task func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		task(ctx)
	}()
	return func() {
		cancel()
		<-done
	}
}
