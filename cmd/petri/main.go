// Petri runs other people's scripts over batches of JSON items, each item in a
// new sandbox.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/petri-run/petri/cmd/petri/report"
)

// Exit statuses.
const (
	exitItemsFailed = 1
	exitCannotRun   = 2
	exitInterrupted = 130
)

// errItemsFailed ends a command that has already said which.
var errItemsFailed = errors.New("some items failed")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // so that a second signal ends the process at once
	switch err := rootCommand().ExecuteContext(ctx); {
	case err == nil:
	case errors.Is(err, errItemsFailed):
		os.Exit(exitItemsFailed)
	case ctx.Err() != nil:
		os.Exit(exitInterrupted)
	default:
		fmt.Fprintln(os.Stderr, "petri:", report.Plain(err.Error()))
		os.Exit(exitCannotRun)
	}
}

func rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "petri",
		Short: "Run scripts over batches of JSON items, each item in a new sandbox",
		Long: `Petri runs JSONLogic, WebAssembly, JavaScript, TypeScript, Python and R over batches
of JSON items. Every item gets a new sandbox, and its own result or error.

Each flag can be set by a variable: --data-dir by PETRI_DATA_DIR, and so on.
The exit status is 0 if all succeeded, 1 if some items failed, 2 if nothing could run.`,
		Example: `  echo '{"a": 1, "b": 2}' | petri run sum.js

  petri serve &
  petri script push sum sum.js
  petri submit sum items.jsonl --wait`,
		Version:           version(),
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return setFlagsFromEnvironment(cmd.Flags()) },
	}
	root.SetFlagErrorFunc(usageError)
	addGroup(root, "Scripts:", runCommand(), scriptCommand(), releaseCommand(), runtimeCommand())
	addGroup(root, "Batches on a server:", submitCommand(), batchCommand(), failuresCommand(), replayCommand(), usageCommand(), auditCommand(), accountCommand())
	addGroup(root, "Operating a server:", serveCommand(), dispatcherCommand(), executorCommand(), tenantCommand(), keyCommand(), restoreCommand())
	root.AddCommand(versionCommand(), executorChildCommand())
	root.SetVersionTemplate(versionLine())
	addCompletion(root)
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}

// parentCommand only holds others.
func parentCommand(use, short string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{Use: use, Short: short}
	parent.AddCommand(commands...)
	refuseUnknownCommands(parent)
	return parent
}

// refuseUnknownCommands keeps a parent from printing its help and succeeding, as cobra's do.
func refuseUnknownCommands(parent *cobra.Command) {
	parent.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	parent.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		var names []string
		for _, child := range cmd.Commands() {
			names = append(names, child.Name())
		}
		return fmt.Errorf("unknown command %q; %s has %s", args[0], cmd.CommandPath(), strings.Join(names, ", "))
	}
}

// arguments admits from least to most arguments.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return usageError(cmd, errors.New("an argument is missing"))
		case len(args) > most:
			return usageError(cmd, fmt.Errorf("unexpected argument %q", args[most]))
		}
		return nil
	}
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nusage: %s; see %s --help", err, cmd.UseLine(), cmd.CommandPath())
}
