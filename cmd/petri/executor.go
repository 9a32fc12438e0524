package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/executor"
	"github.com/petri-run/petri/runtimes/engine"
)

// executorFlags are the flags that serve and executor share.
type executorFlags struct {
	CacheDir                string
	Slots, InteractiveSlots int
	MemoryBytes             int64
	Languages               []api.Language
	DrainTimeout            time.Duration
}

func (f *executorFlags) add(flags *pflag.FlagSet) {
	addCacheDirFlag(flags, &f.CacheDir)
	flags.IntVar(&f.Slots, "slots", 0, "bulk items to run at once (default: one per core)")
	flags.IntVar(&f.InteractiveSlots, "interactive-slots", 0, "single runs to take at once (default: 16 per slot)")
	flags.Var(sizeFlag(&f.MemoryBytes), "memory-budget", "memory for running items (default: 3/4 of the machine's or the cgroup's)")
	flags.Var(choicesFlag(&f.Languages, api.Languages()), "languages", "languages to run, such as javascript,python (default: all that are installed)")
	flags.DurationVar(&f.DrainTimeout, "drain-timeout", 0, "how long running items may go on after SIGTERM (default 20s)")
}

// resolveCacheDir names the directory for processes that have no HOME to find it by.
func (f *executorFlags) resolveCacheDir() (err error) {
	if f.CacheDir == "" {
		f.CacheDir, err = engine.DefaultCacheDir()
	}
	return err
}

// executorSettings is what serve tells its executor, on standard input.
type executorSettings struct {
	NATS                    natsFlags
	LogLevel, MetricsListen string
	Executor                executorFlags
}

func executorCommand() *cobra.Command {
	var (
		daemon     daemonFlags
		f          executorFlags
		supervised bool
	)
	cmd := &cobra.Command{
		Use:   "executor",
		Short: "Run the items that dispatchers publish",
		Long: `Run the items that dispatchers publish to NATS. An executor needs no database and
no other network access. On Linux it confines itself with Landlock. SIGTERM drains.`,
		Example: "  PETRI_NATS_PASSWORD=... petri executor --nats tls://nats:4222 --nats-user executor",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if supervised {
				var s executorSettings
				if err := json.NewDecoder(os.Stdin).Decode(&s); err != nil {
					return fmt.Errorf("read the settings: %w", err)
				}
				daemon, f = daemonFlags{s.NATS, s.LogLevel, s.MetricsListen}, s.Executor
				go func() {
					_, _ = io.Copy(io.Discard, os.Stdin)
					os.Exit(exitCannotRun) // the parent was killed, so there is nobody to report to
				}()
			}
			return runExecutor(cmd, daemon, f)
		},
	}
	daemon.add(cmd.Flags())
	f.add(cmd.Flags())
	cmd.Flags().BoolVar(&supervised, "supervised", false, "take the settings from standard input, and exit when it closes")
	cmd.Flags().Lookup("supervised").Hidden = true
	return cmd
}

func runExecutor(cmd *cobra.Command, daemon daemonFlags, f executorFlags) error {
	log, err := daemon.logger(wire.RoleExecutor)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := f.resolveCacheDir(); err != nil {
		return err
	}
	config := executor.Config{
		Slots: f.Slots, InteractiveSlots: f.InteractiveSlots, MemoryBytes: f.MemoryBytes, Languages: f.Languages,
		DrainTimeout: f.DrainTimeout, Log: log, ChildCommand: []string{self, "executor-child", "--cache-dir", f.CacheDir},
	}
	paceCollector()
	if config.Engine, err = engine.New(engine.Config{CacheDir: f.CacheDir}); err != nil {
		return err
	}
	defer config.Engine.Close()
	var stopMetrics func()
	if config.Metrics, stopMetrics, err = daemon.serveMetrics(log); err != nil {
		return err
	}
	defer stopMetrics()
	if config.Link, err = daemon.nats.connect(cmd.Context(), wire.RoleExecutor, log); err != nil {
		return err
	}
	defer config.Link.Close()

	// Those files are read again at each reconnect.
	confined, err := executor.Confine(f.CacheDir, daemon.nats.CredsFile, daemon.nats.CAFile, daemon.nats.CertFile, daemon.nats.KeyFile)
	if err != nil {
		return err
	}
	log.Info().Bool("landlock", confined).Int("pid", os.Getpid()).Str("version", version()).Msg("executor started")
	return executor.Run(cmd.Context(), config)
}

// executorChildCommand runs the items that may kill their process.
func executorChildCommand() *cobra.Command {
	var config engine.Config
	cmd := &cobra.Command{
		Use: "executor-child", Hidden: true, Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			paceCollector()
			scripts, err := engine.New(config)
			if err != nil {
				return err
			}
			return executor.RunChild(cmd.Context(), scripts, os.Stdin, os.Stdout)
		},
	}
	addCacheDirFlag(cmd.Flags(), &config.CacheDir)
	return cmd
}
