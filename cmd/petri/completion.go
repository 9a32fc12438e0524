package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/client"
)

// completionTimeout keeps a server that is away from freezing the shell.
const completionTimeout = 2 * time.Second

// addCompletion adds the command that prints completion scripts, and has shells
// offer the choices of flags.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if cmd.Name() == "completion" {
			refuseUnknownCommands(cmd)
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if list, ok := flag.Value.(listFlag); ok {
				_ = cmd.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(list.choices, cobra.ShellCompDirectiveNoFileComp)) // it is the first
			}
		})
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(root)
}

// complete offers what the command's usage line has in the next place: the
// server's scripts or batches, or else files.
func (f *remoteFlags) complete(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	places := strings.Fields(cmd.Use)[1:]
	if len(places) == 0 || len(args) >= len(places) && !strings.HasSuffix(cmd.Use, "...") {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	place := strings.Trim(places[min(len(args), len(places)-1)], "[]")
	switch {
	case place == "FILE" || place == "ITEMS":
		return nil, cobra.ShellCompDirectiveDefault
	case place == "NAME" && cmd.Name() == "create":
		return nil, cobra.ShellCompDirectiveNoFileComp
	}

	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	cmd.SetContext(ctx)
	_ = setFlagsFromEnvironment(cmd.Flags()) // the command itself reports a bad one
	petri, err := f.connect(cmd)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var names []string
	if place == "ID" {
		list, _ := petri.Batches(ctx, client.BatchFilter{}) // a shell can show no error
		for _, batch := range list.Batches {
			names = append(names, batch.ID)
		}
	} else {
		list := petri.Scripts
		if cmd.Name() == "restore" {
			list = petri.ArchivedScripts
		}
		scripts, _ := list(ctx)
		for _, script := range scripts {
			names = append(names, script.Name)
		}
	}
	// Bash expands what it is offered, so only what a name may hold is passed on.
	names = slices.DeleteFunc(names, func(name string) bool { return api.CheckName(name) != nil })
	return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
