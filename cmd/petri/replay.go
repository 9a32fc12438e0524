package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/client"
)

func replayCommand() *cobra.Command {
	var (
		replay api.ReplayRequest
		batch  batchFlags
		all    bool
	)
	cmd := remoteCommand(&cobra.Command{
		Use:   "replay [ID]",
		Short: "Run failed items again, as a new batch",
		Long: `Run the open failures of one batch, or of all batches, again as a new batch, and
print its id. Each item keeps its input, clock and random seed, and its script's
version unless --latest is given. The original results stay as they are.`,
		Example: `  petri replay $ID --latest --wait
  petri replay --script price --code timeout --from 2030-01-31`,
		Args: arguments(0, 1),
	}, func(cmd *cobra.Command, petri *client.Client, args []string) error {
		if len(args) > 0 {
			replay.Batch = args[0]
		}
		if replay.Batch == "" && !all && !slices.ContainsFunc([]string{"script", "code", "message", "from", "to"}, cmd.Flags().Changed) {
			return usageError(cmd, errors.New("name a batch, a filter such as --script, or --all"))
		}
		return batch.create(cmd, petri, func(ctx context.Context) (api.Batch, error) {
			created, err := petri.Replay(ctx, replay)
			if err == nil && created.Total == 0 {
				fmt.Fprintln(cmd.ErrOrStderr(), "no open failure matches, so the batch is empty; see `petri failures`")
			}
			return created, err
		})
	})
	addFailureFlags(cmd.Flags(), &replay.FailureFilter)
	batch.add(cmd.Flags())
	cmd.Flags().BoolVar(&replay.Latest, "latest", false, "run each script's latest version")
	cmd.Flags().BoolVar(&all, "all", false, "replay every open failure")
	return cmd
}
