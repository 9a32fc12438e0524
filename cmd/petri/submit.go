package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/client"
)

func submitCommand() *cobra.Command {
	var (
		in        inputFlags
		batch     batchFlags
		timeoutMS int64
		deadline  time.Duration
	)
	cmd := remoteCommand(&cobra.Command{
		Use:   "submit NAME[@VERSION] [ITEMS]",
		Short: "Run a stored script over items, as one batch",
		Long:  "Send items to a server as one batch, and print its id. Either all items are\naccepted or none is.\n\n" + itemsHelp,
		Example: `  petri submit price orders.jsonl --wait > results.jsonl
  jq -c '.orders[]' export.json | petri submit price@3`,
		Args: arguments(1, 2),
	}, func(cmd *cobra.Command, petri *client.Client, args []string) (err error) {
		stream := client.Stream{BatchOptions: api.BatchOptions{Timeout: deadline.Seconds(), Now: in.now}}
		if stream.Script, stream.Version, err = parseScript(args[0]); err != nil {
			return err
		}
		// A mistyped name would otherwise cost an upload, and be every item's failure.
		if _, err := petri.Script(cmd.Context(), stream.Script, stream.Version); err != nil {
			return err
		}
		input, itemContext, err := in.open(cmd, args[1:])
		if err != nil {
			return err
		}
		defer input.Close()
		if stream.Write, err = input.Upload(itemContext, timeoutMS); err != nil {
			return err
		}
		return batch.create(cmd, petri, func(ctx context.Context) (api.Batch, error) { return petri.SubmitStream(ctx, stream) })
	})
	in.add(cmd)
	batch.add(cmd.Flags())
	cmd.Flags().Var(millisecondsFlag(&timeoutMS), "timeout", "time limit per item, if lower than the script's")
	cmd.Flags().DurationVar(&deadline, "deadline", 0, "time for the whole batch, after which the remaining items fail")
	return cmd
}
