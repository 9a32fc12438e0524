package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/cmd/petri/supervise"
	"github.com/petri-run/petri/dispatcher"
	"github.com/petri-run/petri/dispatcher/console"
	"github.com/petri-run/petri/dispatcher/httpapi"
	"github.com/petri-run/petri/store"
)

// dispatcherFlags are the flags that serve and dispatcher share.
type dispatcherFlags struct {
	daemonFlags
	config                              dispatcher.Config
	postgres, listen, certFile, keyFile string
}

func (f *dispatcherFlags) add(flags *pflag.FlagSet) {
	f.daemonFlags.add(flags)
	flags.StringVar(&f.postgres, "postgres", "", "`URL` of the database, best set by PETRI_POSTGRES")
	flags.StringVar(&f.listen, "listen", "127.0.0.1:7387", "`HOST:PORT` of the HTTP API")
	flags.StringVar(&f.certFile, "tls-cert", "", "PEM `file` of the certificate with which to serve HTTPS")
	flags.StringVar(&f.keyFile, "tls-key", "", "PEM `file` of that certificate's key")
	flags.IntVar(&f.config.Replicas, "nats-replicas", 0, "copies of the task stream (default: 3 on a cluster, else 1)")
	flags.Var(parsedFlag{"duration", func(text string) (err error) {
		f.config.Retention, err = parseRetention(text)
		return err
	}}, "retention", "delete finished batches, but not their usage, after a time such as 30d or 12h (default: never)")
}

func parseRetention(text string) (time.Duration, error) {
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		return time.Duration(days) * 24 * time.Hour, nil
	}
	if duration, err := time.ParseDuration(text); err == nil && duration >= 0 {
		return duration, nil
	}
	return 0, errors.New("give a duration such as 30d or 12h")
}

// open listens, and returns the URL by which this machine reaches the listener.
func (f *dispatcherFlags) open() (listener net.Listener, url string, err error) {
	var secure *tls.Config
	if f.certFile != "" || f.keyFile != "" {
		certificate, err := tls.LoadX509KeyPair(f.certFile, f.keyFile)
		if err != nil {
			return nil, "", fmt.Errorf("read --tls-cert and --tls-key: %w", err)
		}
		secure = &tls.Config{Certificates: []tls.Certificate{certificate}}
	}
	if listener, err = net.Listen("tcp", f.listen); err != nil {
		return nil, "", fmt.Errorf("%w; choose another address with --listen", err)
	}
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	if secure != nil {
		return tls.NewListener(listener, secure), "https://" + address.String(), nil
	}
	return listener, "http://" + address.String(), nil
}

// run runs a dispatcher and its API until ctx ends. It calls started once the
// dispatcher runs, and the function that started returns before it stops.
func (f *dispatcherFlags) run(ctx context.Context, log zerolog.Logger, listener net.Listener,
	started func(*store.Store, *dispatcher.Dispatcher) (stop func(), err error),
) (err error) {
	paceCollector()
	config := f.config
	config.Log = log
	if config.Store, err = supervise.Reach(ctx, log, func() (*store.Store, error) { return store.Open(ctx, f.postgres) }); err != nil {
		return err
	}
	defer config.Store.Close()
	if config.Link, err = f.nats.connect(ctx, wire.RoleDispatcher, log); err != nil {
		return err
	}
	defer config.Link.Close()
	var stopMetrics func()
	if config.Metrics, stopMetrics, err = f.serveMetrics(log); err != nil {
		return err
	}
	defer stopMetrics()
	d, err := dispatcher.New(config)
	if err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var runErr error
	stopDispatcher := supervise.Go(func(ctx context.Context) {
		runErr = d.Run(ctx)
		cancel()
	})
	defer func() {
		stopDispatcher()
		err = errors.Join(err, runErr)
	}()
	stop, err := started(config.Store, d)
	if err != nil {
		return err
	}
	defer stop()
	defer log.Info().Msg("stopping")
	return httpapi.Serve(ctx, listener, console.New(d, log, httpapi.New(d, log)), log)
}

func dispatcherCommand() *cobra.Command {
	var f dispatcherFlags
	cmd := &cobra.Command{
		Use:   "dispatcher",
		Short: "Serve the API, and feed executors from Postgres through NATS",
		Long: `Serve the HTTP API, keep batches in Postgres, and feed executors through NATS.
Any number of dispatchers may share one database. SIGTERM drains.`,
		Example: "  PETRI_POSTGRES=postgres://petri@db/petri petri dispatcher --nats tls://nats:4222 --listen :7387",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if f.postgres == "" || f.nats.URL == "" {
				return usageError(cmd, errors.New("give --postgres and --nats, or use `petri serve`, which brings its own"))
			}
			log, err := f.logger(wire.RoleDispatcher)
			if err != nil {
				return err
			}
			listener, url, err := f.open()
			if err != nil {
				return err
			}
			return f.run(cmd.Context(), log, listener, func(*store.Store, *dispatcher.Dispatcher) (func(), error) {
				log.Info().Str("url", url).Str("version", version()).Msg("listening")
				return func() {}, nil
			})
		},
	}
	f.add(cmd.Flags())
	return cmd
}
