package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/client"
	"github.com/petri-run/petri/cmd/petri/items"
)

func submitCommand() *cobra.Command {
	var (
		in        inputFlags
		batch     batchFlags
		timeoutMS int64
		deadline  time.Duration
		whole     bool
		release   string
	)
	cmd := remoteCommand(&cobra.Command{
		Use:   "submit NAME[@VERSION] [ITEMS]",
		Short: "Run a stored script over items, as one batch",
		Long:  "Send items to a server as one batch, and print its id. Either all items are\naccepted or none is.\n\n" + itemsHelp,
		Example: `  petri submit price orders.jsonl --wait > results.jsonl
  jq -c '.orders[]' export.json | petri submit price@3`,
		Args: arguments(1, 2),
	}, func(cmd *cobra.Command, petri *client.Client, args []string) (err error) {
		stream := client.Stream{Release: release, BatchOptions: api.BatchOptions{Timeout: deadline.Seconds(), Now: in.now}}
		if stream.Script, stream.Version, err = parseScript(args[0]); err != nil {
			return err
		}
		if err := checkTarget(cmd.Context(), petri, stream); err != nil {
			return err
		}
		input, itemContext, err := in.open(cmd, args[1:])
		if err != nil {
			return err
		}
		defer input.Close()
		encode := items.AsData(itemContext, timeoutMS)
		if whole {
			encode = items.Whole
		}
		if stream.Write, err = input.Upload(encode); err != nil {
			return err
		}
		return batch.create(cmd, petri, func(ctx context.Context) (api.Batch, error) { return petri.SubmitStream(ctx, stream) })
	})
	in.add(cmd)
	batch.add(cmd.Flags())
	cmd.Flags().Var(millisecondsFlag(&timeoutMS), "timeout", "time limit per item, if lower than the script's")
	cmd.Flags().DurationVar(&deadline, "deadline", 0, "time for the whole batch, after which the remaining items fail")
	cmd.Flags().BoolVar(&whole, "whole-items", false, `each line is an item, such as {"id": 7, "script": "other", "data": 1}; NAME is the default script`)
	cmd.Flags().StringVar(&release, "release", "", "take the script's version from the release with this `name`")
	cmd.MarkFlagsMutuallyExclusive("whole-items", "context")
	cmd.MarkFlagsMutuallyExclusive("whole-items", "timeout")
	return cmd
}

// checkTarget spares an upload in which a mistyped name would be every item's failure.
func checkTarget(ctx context.Context, petri *client.Client, stream client.Stream) error {
	if stream.Release != "" && stream.Version != 0 {
		return errors.New("give either a version or --release")
	}
	script, err := petri.Script(ctx, stream.Script, stream.Version)
	if problem, ok := errors.AsType[*api.Problem](err); ok && problem.Status == http.StatusForbidden {
		return nil // a key may submit without reading scripts
	}
	if err == nil && script.Archived {
		return fmt.Errorf("the script %q is archived; see `petri script restore`", script.Name)
	}
	if err != nil || stream.Release == "" {
		return err
	}
	release, err := petri.Release(ctx, stream.Release)
	if err == nil && release.Scripts[stream.Script] == 0 {
		return fmt.Errorf("the release %q has no script named %q", release.Name, stream.Script)
	}
	return err
}
