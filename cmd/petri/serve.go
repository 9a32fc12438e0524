package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/cmd/petri/datadir"
	"github.com/petri-run/petri/cmd/petri/supervise"
	"github.com/petri-run/petri/deploy/broker"
	"github.com/petri-run/petri/deploy/postgres"
	"github.com/petri-run/petri/dispatcher"
	"github.com/petri-run/petri/store"
)

type serveFlags struct {
	dispatcherFlags
	executor                               executorFlags
	dataDir, executorNATS, executorMetrics string
}

func serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run everything on this machine",
		Long: `Run a dispatcher and an executor, with an embedded NATS and a private Postgres
unless --nats and --postgres name outside ones.

The first start makes the tenant "default" and writes its key to api-key in the data
directory, where the other commands find it. SIGTERM or Ctrl-C drains.`,
		Example: "  petri serve --data-dir /var/lib/petri --retention 30d",
		Args:    arguments(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return f.serve(cmd.Context()) },
	}
	f.add(cmd.Flags())
	f.executor.add(cmd.Flags())
	addDataDirFlag(cmd.Flags(), &f.dataDir)
	cmd.Flags().StringVar(&f.executorNATS, "executor-nats", "", "with --nats, a `URL` that holds the executor's own user and password")
	cmd.Flags().StringVar(&f.executorMetrics, "executor-metrics-listen", "", "`HOST:PORT` for the executor's metrics (default: none)")
	return cmd
}

func (f *serveFlags) serve(ctx context.Context) error {
	log, err := f.logger(wire.RoleDispatcher)
	if err != nil {
		return err
	}
	dir, err := datadir.At(f.dataDir)
	if err != nil {
		return err
	}
	release, err := dir.Claim(ctx)
	if err != nil {
		return err
	}
	defer release()
	listener, url, err := f.open()
	if err != nil {
		return err
	}

	if f.postgres == "" {
		database, err := postgres.Start(ctx, postgres.Config{Dir: dir.Postgres()})
		if err != nil {
			return err
		}
		defer database.Stop()
		f.postgres = database.URL()
		defer supervise.Go(func(ctx context.Context) { supervise.Postgres(ctx, part(log, "postgres"), database) })()
	}
	if f.nats.URL == "" {
		nats := broker.New(dir.NATS(), part(log, "nats"))
		if err := nats.Start(); err != nil {
			return err
		}
		defer nats.Stop()
		f.nats, f.executorNATS = natsFlags{URL: nats.DispatcherURL(), embedded: nats}, nats.ExecutorURL()
	}

	f.config.ReadyNeedsExecutor = true
	return f.run(ctx, log, listener, func(db *store.Store, d *dispatcher.Dispatcher) (func(), error) {
		if err := dir.EnsureKey(ctx, db); err != nil {
			return nil, err
		}
		stop, err := f.startExecutor(ctx, log, d)
		if err != nil || ctx.Err() != nil {
			return stop, err
		}
		if err := dir.Announce(url); err != nil {
			stop()
			return nil, err
		}
		log.Info().Str("url", url).Str("key_file", dir.KeyFile()).Str("version", version()).Msg("Petri is ready")
		log.Info().Msgf("the console is at %s/; sign in with the key in %s", url, dir.KeyFile())
		return stop, nil
	})
}

// executorAttempts is how often a new server's executor may end before the server does.
const executorAttempts = 3

// startExecutor returns once the dispatcher has heard the executor, or ctx has ended.
func (f *serveFlags) startExecutor(ctx context.Context, log zerolog.Logger, d *dispatcher.Dispatcher) (stop func(), err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if err := f.executor.resolveCacheDir(); err != nil {
		return nil, err
	}
	settings := executorSettings{f.nats, f.logLevel, f.executorMetrics, f.executor}
	if f.executorNATS != "" {
		settings.NATS = natsFlags{URL: f.executorNATS, CAFile: f.nats.CAFile, ServerName: f.nats.ServerName}
	}
	secrets, err := json.Marshal(settings)
	if err != nil {
		return nil, err
	}
	var ended atomic.Int64
	stop = supervise.Go(func(ctx context.Context) {
		supervise.Child(ctx, part(log, "executor"), []string{self, "executor", "--supervised"}, secrets, &ended)
	})
	for d.Ready(ctx) != nil && ctx.Err() == nil {
		if ended.Load() >= executorAttempts {
			stop()
			return nil, errors.New("the executor cannot start; it says why above")
		}
		time.Sleep(10 * time.Millisecond)
	}
	return stop, nil
}

func part(log zerolog.Logger, name string) zerolog.Logger {
	return log.With().Str("part", name).Logger()
}
