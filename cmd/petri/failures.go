package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/client"
)

func addFailureFlags(flags *pflag.FlagSet, filter *api.FailureFilter) {
	flags.Var(parsedFlag{"name", func(text string) (err error) {
		filter.Script, filter.Version, err = parseScript(text)
		return err
	}}, "script", "only this script, as NAME or NAME@VERSION")
	flags.Var(choicesFlag(&filter.Codes, api.Codes()), "code", "only these error codes, such as timeout,script_error")
	flags.StringVar(&filter.Message, "message", "", "only failures with exactly this `text`")
	addPeriodFlags(flags, &filter.From, &filter.To)
}

func failuresCommand() *cobra.Command {
	var (
		filter api.FailureFilter
		limit  int
	)
	cmd := remoteCommand(&cobra.Command{
		Use:     "failures [ID]",
		Short:   "Count the failures that no replay has mended, by cause",
		Example: "  petri failures --script price --from 2030-01-31",
		Args:    arguments(0, 1),
	}, func(cmd *cobra.Command, petri *client.Client, args []string) error {
		if len(args) > 0 {
			filter.Batch = args[0]
		}
		list, err := petri.Failures(cmd.Context(), filter, limit)
		if err != nil {
			return err
		}
		defer fmt.Fprintln(cmd.ErrOrStderr(), "open failures:", list.Total)
		return printRecords(cmd, list.Failures, "COUNT\tSCRIPT\tVERSION\tCODE\tLAST\tMESSAGE", func(g api.FailureGroup) []any {
			return []any{g.Count, g.Script, g.Version, g.Code, g.LastAt, g.Message}
		})
	})
	addFailureFlags(cmd.Flags(), &filter)
	cmd.Flags().StringVar(&filter.Batch, "batch", "", "only the batch with this `id`, as the argument does")
	cmd.Flags().IntVar(&limit, "limit", 100, "the most causes to list")
	return cmd
}
