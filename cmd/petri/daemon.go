package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/rs/zerolog"
	"github.com/spf13/pflag"

	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/cmd/petri/report"
	"github.com/petri-run/petri/cmd/petri/supervise"
	"github.com/petri-run/petri/dispatcher/httpapi"
)

// natsFlags say how to reach NATS.
type natsFlags struct {
	URL, User, Password, CredsFile, CAFile, CertFile, KeyFile, ServerName string
	// embedded, if set, is reached in place of the URL's host.
	embedded nats.InProcessConnProvider
}

// daemonFlags are the flags of every command that runs until it is stopped.
type daemonFlags struct {
	nats          natsFlags
	logLevel      string
	metricsListen string
}

func (f *daemonFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.nats.URL, "nats", "", "`URL` of NATS, or several separated by commas")
	flags.StringVar(&f.nats.User, "nats-user", "", "`user` name for NATS")
	flags.StringVar(&f.nats.Password, "nats-password", "", "that user's `password`, best set by PETRI_NATS_PASSWORD")
	flags.StringVar(&f.nats.CredsFile, "nats-creds", "", "NATS credentials `file`, in place of a user and password")
	flags.StringVar(&f.nats.CAFile, "nats-ca", "", "PEM `file` of the authority that signed NATS's certificates")
	flags.StringVar(&f.nats.CertFile, "nats-cert", "", "PEM `file` of a client certificate for NATS")
	flags.StringVar(&f.nats.KeyFile, "nats-key", "", "PEM `file` of that certificate's key")
	flags.StringVar(&f.nats.ServerName, "nats-server-name", "", "`name` that NATS's certificate must hold (default: the URL's host)")
	flags.StringVar(&f.logLevel, "log-level", "info", "least `level` to log: debug, info, warn or error")
	flags.StringVar(&f.metricsListen, "metrics-listen", "", "`HOST:PORT` for Prometheus metrics, which need no key (default: none)")
}

func (f natsFlags) connect(ctx context.Context, role wire.Role, log zerolog.Logger) (*wire.Link, error) {
	if f.URL == "" {
		return nil, errors.New("give NATS's URL with --nats or PETRI_NATS")
	}
	options := []nats.Option{nats.InProcessServer(f.embedded)}
	if f.ServerName != "" {
		options = append(options, nats.Secure(&tls.Config{ServerName: f.ServerName}))
	}
	config := wire.ConnectConfig{
		URL: f.URL, User: f.User, Password: f.Password, CredsFile: f.CredsFile,
		CAFile: f.CAFile, CertFile: f.CertFile, KeyFile: f.KeyFile, Log: log, Options: options,
	}
	return supervise.Reach(ctx, log, func() (*wire.Link, error) { return wire.Connect(role, config) })
}

// logger writes JSON lines, or on a terminal lines for people.
func (f *daemonFlags) logger(role wire.Role) (zerolog.Logger, error) {
	level, err := zerolog.ParseLevel(f.logLevel)
	if err != nil {
		return zerolog.Nop(), fmt.Errorf("--log-level is %q; it must be debug, info, warn or error", f.logLevel)
	}
	log := zerolog.New(os.Stderr)
	if report.IsTerminal(os.Stderr) {
		log = log.Output(zerolog.ConsoleWriter{Out: os.Stderr, TimeFormat: time.TimeOnly})
	}
	return log.Level(level).With().Timestamp().Str("role", string(role)).Logger(), nil
}

// serveMetrics serves a new registry until stop, if the flags ask for that.
func (f *daemonFlags) serveMetrics(log zerolog.Logger) (registry *prometheus.Registry, stop func(), err error) {
	registry = prometheus.NewRegistry()
	if f.metricsListen == "" {
		return registry, func() {}, nil
	}
	listener, err := net.Listen("tcp", f.metricsListen)
	if err != nil {
		return nil, nil, fmt.Errorf("serve metrics: %w", err)
	}
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}))
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	log.Info().Stringer("address", listener.Addr()).Msg("serving metrics")
	return registry, supervise.Go(func(ctx context.Context) {
		if err := httpapi.Serve(ctx, listener, mux, log); err != nil {
			log.Error().Err(err).Msg("stopped serving metrics")
		}
	}), nil
}
