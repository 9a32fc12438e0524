package main

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/client"
	"github.com/petri-run/petri/cmd/petri/local"
	"github.com/petri-run/petri/cmd/petri/report"
)

func scriptCommand() *cobra.Command {
	return parentCommand("script", "Test scripts, and keep them on a server",
		scriptPushCommand(), scriptCompareCommand(), scriptListCommand(), scriptShowCommand(), scriptArchiveCommand(), scriptRestoreCommand(),
		scriptTestCommand(), scriptTypesCommand())
}

func scriptPushCommand() *cobra.Command {
	var (
		limits api.Limits
		hosts  []string
	)
	cmd := remoteCommand(&cobra.Command{
		Use:   "push NAME FILE",
		Short: "Store a file as a script's next version",
		Long: `Store a file as a script's next version, if it compiles. The file's extension tells
its language. Pushing the latest version again changes nothing.`,
		Example: "  petri script push price price.js --timeout 300ms",
		Args:    arguments(2, 2),
	}, func(cmd *cobra.Command, petri *client.Client, args []string) error {
		file, err := local.ReadFile(args[1], limits)
		if err != nil {
			return err
		}
		spec, err := file.Spec()
		if err != nil {
			return err
		}
		spec.AllowHosts = hosts
		script, err := petri.Push(cmd.Context(), args[0], spec)
		if problem, ok := errors.AsType[*api.Problem](err); ok && problem.Code == api.CodeCompileError {
			return file.Blame(problem.Code, problem.Line, problem.Detail)
		} else if err != nil {
			return err
		}
		return printScripts(cmd, []api.Script{script})
	})
	addLimitFlags(cmd.Flags(), &limits)
	addAllowHostFlag(cmd.Flags(), &hosts, "the script may fetch from, if the tenant may too")
	return cmd
}

func scriptListCommand() *cobra.Command {
	var archived bool
	cmd := remoteCommand(&cobra.Command{
		Use:   "list [NAME]",
		Short: "List the scripts, or the versions of one",
		Args:  arguments(0, 1),
	}, func(cmd *cobra.Command, petri *client.Client, args []string) (err error) {
		var scripts []api.Script
		switch {
		case len(args) > 0:
			scripts, err = petri.Versions(cmd.Context(), args[0])
		case archived:
			scripts, err = petri.ArchivedScripts(cmd.Context())
		default:
			scripts, err = petri.Scripts(cmd.Context())
		}
		if err != nil {
			return err
		}
		return printScripts(cmd, scripts)
	})
	cmd.Flags().BoolVar(&archived, "archived", false, "list the archived scripts instead")
	return cmd
}

func printScripts(cmd *cobra.Command, scripts []api.Script) error {
	return printRecords(cmd, scripts, "NAME\tVERSION\tLANGUAGE\tPUSHED\tDIGEST", func(s api.Script) []any {
		return []any{s.Name, s.Version, s.Language, s.CreatedAt, fmt.Sprintf("%.19s", s.Digest)}
	})
}

func scriptShowCommand() *cobra.Command {
	var sourceOnly bool
	cmd := remoteCommand(&cobra.Command{
		Use:     "show NAME[@VERSION]",
		Short:   "Show a script with its limits and source",
		Example: "  petri script show price@2 --source > price.js",
		Args:    arguments(1, 1),
	}, func(cmd *cobra.Command, petri *client.Client, args []string) error {
		name, version, err := parseScript(args[0])
		if err != nil {
			return err
		}
		script, err := petri.Script(cmd.Context(), name, version)
		if err != nil {
			return err
		}
		if sourceOnly {
			return printSource(cmd, script)
		}
		limits := script.Limits.WithDefaults()
		err = printRecord(cmd, script, [][2]any{
			{"name", script.Name}, {"version", script.Version}, {"language", script.Language},
			{"digest", script.Digest}, {"pushed", script.CreatedAt}, {"timeout", limits.Timeout()}, {"fuel", humanize.Comma(limits.Fuel)},
			{"memory", humanize.IBytes(uint64(limits.MemoryBytes))}, {"max output", humanize.IBytes(uint64(limits.OutputBytes))},
			{"allowed hosts", strings.Join(script.AllowHosts, ", ")}, {"archived", script.Archived},
		})
		if err != nil || wantsJSON(cmd) || script.Language == api.Wasm {
			return err
		}
		fmt.Fprintln(cmd.OutOrStdout())
		return printSource(cmd, script)
	})
	cmd.Flags().BoolVar(&sourceOnly, "source", false, "print only the source, as it was pushed")
	return cmd
}

func printSource(cmd *cobra.Command, script api.Script) (err error) {
	source := []byte(script.Source)
	if report.IsTerminal(cmd.OutOrStdout()) {
		source = []byte(report.Plain(script.Source))
	} else if script.Language == api.Wasm {
		if source, err = base64.StdEncoding.DecodeString(script.Source); err != nil {
			return err
		}
	}
	_, err = cmd.OutOrStdout().Write(source)
	return err
}
