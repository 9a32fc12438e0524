package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/client"
)

func scriptArchiveCommand() *cobra.Command {
	return scriptChangeCommand("archive", "Stop a script from taking new items; its old ones can still be replayed", (*client.Client).Archive)
}

func scriptRestoreCommand() *cobra.Command {
	return scriptChangeCommand("restore", "Let an archived script take items again", (*client.Client).Restore)
}

func scriptChangeCommand(verb, short string, change func(*client.Client, context.Context, string) (api.Script, error)) *cobra.Command {
	return remoteCommand(&cobra.Command{Use: verb + " NAME", Short: short, Args: arguments(1, 1)},
		func(cmd *cobra.Command, petri *client.Client, args []string) error {
			script, err := change(petri, cmd.Context(), args[0])
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "%sd %s\n", verb, args[0])
			return printScripts(cmd, []api.Script{script})
		})
}
