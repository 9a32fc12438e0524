package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/client"
	"github.com/petri-run/petri/cmd/petri/report"
)

func batchCommand() *cobra.Command {
	return parentCommand("batch", "List, inspect and cancel batches",
		batchListCommand(), batchShowCommand(), batchResultsCommand(), batchCancelCommand())
}

func batchListCommand() *cobra.Command {
	var filter client.BatchFilter
	cmd := remoteCommand(&cobra.Command{
		Use:   "list",
		Short: "List batches, newest first",
		Args:  arguments(0, 0),
	}, func(cmd *cobra.Command, petri *client.Client, _ []string) error {
		list, err := petri.Batches(cmd.Context(), filter)
		if err != nil {
			return err
		}
		if list.Next != "" {
			defer fmt.Fprintln(cmd.ErrOrStderr(), "for older ones, add --before", report.Plain(list.Next))
		}
		return printRecords(cmd, list.Batches, "ID\tSTATE\tTOTAL\tSUCCEEDED\tFAILED\tCREATED", func(b api.Batch) []any {
			return []any{b.ID, b.State, b.Total, b.Succeeded, b.Failed, b.CreatedAt}
		})
	})
	cmd.Flags().IntVar(&filter.Limit, "limit", 50, "the most to list")
	cmd.Flags().StringVar(&filter.Before, "before", "", "list only batches older than this `id`")
	cmd.Flags().StringVar((*string)(&filter.Lane), "lane", "", "list only this `lane`: bulk or interactive")
	return cmd
}

func batchShowCommand() *cobra.Command {
	var index int64
	cmd := remoteCommand(&cobra.Command{
		Use:   "show ID",
		Short: "Show a batch's progress, or one of its items",
		Args:  arguments(1, 1),
	}, func(cmd *cobra.Command, petri *client.Client, args []string) error {
		if cmd.Flags().Changed("item") {
			item, err := petri.Item(cmd.Context(), args[0], index)
			if err != nil {
				return err
			}
			return report.JSON(cmd.OutOrStdout(), item)
		}
		batch, err := petri.Batch(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return printBatch(cmd, batch)
	})
	cmd.Flags().Int64Var(&index, "item", 0, "print the input and result of the item at this `index`")
	return cmd
}

func printBatch(cmd *cobra.Command, batch api.Batch) error {
	fields := [][2]any{
		{"id", batch.ID}, {"state", batch.State}, {"total", batch.Total},
		{"succeeded", batch.Succeeded}, {"failed", batch.Failed}, {"created", batch.CreatedAt},
	}
	if batch.State.Final() {
		fields = append(fields, [2]any{"finished", batch.FinishedAt})
	}
	for _, script := range batch.Scripts {
		fields = append(fields, [2]any{"script", fmt.Sprintf("%s@%d %s", script.Name, script.Version, script.Digest)})
	}
	return printRecord(cmd, batch, append(fields, [2]any{"runtimes", strings.Join(batch.Runtimes, ", ")}))
}

func batchResultsCommand() *cobra.Command {
	var options client.ResultOptions
	cmd := remoteCommand(&cobra.Command{
		Use:     "results ID",
		Short:   "Print a batch's results in order",
		Example: "  petri batch results $ID --follow --failed",
		Args:    arguments(1, 1),
	}, func(cmd *cobra.Command, petri *client.Client, args []string) error {
		batch, err := petri.Batch(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		if !batch.State.Final() && !options.Follow {
			defer fmt.Fprintln(cmd.ErrOrStderr(), "the batch had not finished; add --follow to wait for all of it")
		}
		return printResults(cmd, func(results *report.Results) error {
			if !options.Failed {
				results.SetTotal(batch.Total - options.From)
			}
			return petri.ResultLines(cmd.Context(), batch.ID, options, results.WriteLines)
		})
	})
	cmd.Flags().BoolVarP(&options.Follow, "follow", "f", false, "wait for the items that have not finished")
	cmd.Flags().BoolVar(&options.Failed, "failed", false, "print only the items that failed")
	cmd.Flags().Int64Var(&options.From, "from-index", 0, "start at this `index`")
	return cmd
}

func batchCancelCommand() *cobra.Command {
	return remoteCommand(&cobra.Command{
		Use:   "cancel ID",
		Short: "End every item of a batch that has no result yet",
		Args:  arguments(1, 1),
	}, func(cmd *cobra.Command, petri *client.Client, args []string) error {
		batch, err := petri.Cancel(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return printBatch(cmd, batch)
	})
}
