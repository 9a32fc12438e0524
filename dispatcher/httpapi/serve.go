package httpapi

import (
	"context"
	"fmt"
	stdlog "log"
	"net"
	"net/http"
	"time"

	"github.com/rs/zerolog"
)

const (
	// drainTime is how long requests under way get to finish.
	drainTime = 10 * time.Second
	// partingTime is how long those that were still waiting then get to say so.
	partingTime = 2 * time.Second
)

// Serve answers requests until ctx ends, and then drains. It sets no limit on a
// whole request, since uploads and results may stream for hours.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, log zerolog.Logger) error {
	requests, endRequests := context.WithCancel(context.WithoutCancel(ctx))
	defer endRequests()
	server := &http.Server{
		Handler:           handler,
		BaseContext:       func(net.Listener) context.Context { return requests },
		ReadHeaderTimeout: 30 * time.Second,
		IdleTimeout:       5 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          stdlog.New(log, "", 0),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return fmt.Errorf("serve HTTP: %w", err)
	case <-ctx.Done():
	}

	defer time.AfterFunc(drainTime, endRequests).Stop()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime+partingTime)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}
