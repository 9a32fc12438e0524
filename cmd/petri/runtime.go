package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes/engine"
)

func runtimeCommand() *cobra.Command {
	return parentCommand("runtime", "List and install this machine's language runtimes", runtimeListCommand(), runtimeInstallCommand())
}

func runtimeListCommand() *cobra.Command {
	var config engine.Config
	cmd := &cobra.Command{
		Use:   "list",
		Short: "Show each runtime's version and state",
		Args:  arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			scripts, err := engine.New(config)
			if err != nil {
				return err
			}
			return printRecords(cmd, scripts.Runtimes(), "LANGUAGE\tVERSION\tSTATE", func(r engine.RuntimeInfo) []any {
				return []any{r.Language, r.Version, r.State}
			})
		},
	}
	addCacheDirFlag(cmd.Flags(), &config.CacheDir)
	addJSONFlag(cmd)
	return cmd
}

func runtimeInstallCommand() *cobra.Command {
	var (
		config engine.Config
		from   string
		names  []string
	)
	for _, language := range api.Languages() {
		names = append(names, string(language))
	}
	cmd := &cobra.Command{
		Use:   "install NAME",
		Short: "Install R, or compile another runtime ahead of its first use",
		Long: `Install a runtime into the cache directory. R must be installed before it is used.
The others are built in, and are otherwise compiled when they are first used.`,
		Example: `  petri runtime install python
  petri runtime install r --from webr.tgz`,
		Args:      arguments(1, 1),
		ValidArgs: names,
		RunE: func(cmd *cobra.Command, args []string) error {
			name := strings.ToLower(args[0])
			if !slices.Contains(names, name) {
				return fmt.Errorf("there is no runtime %q; there are %s", args[0], strings.Join(names, ", "))
			}
			scripts, err := engine.New(config)
			if err != nil {
				return err
			}
			if err := scripts.Install(withProgress(cmd), api.Language(name), from); err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "%s is ready\n", name)
			return nil
		},
	}
	addCacheDirFlag(cmd.Flags(), &config.CacheDir)
	cmd.Flags().StringVar(&from, "from", "", "local `file` to use in place of a download")
	return cmd
}
