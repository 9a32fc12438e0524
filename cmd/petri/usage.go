package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/client"
	"github.com/petri-run/petri/cmd/petri/report"
)

func usageCommand() *cobra.Command {
	var filter client.UsageFilter
	cmd := remoteCommand(&cobra.Command{
		Use:     "usage",
		Short:   "Show items and running time, by day and script",
		Example: "  petri usage --from 2030-01-01 --to 2030-01-31",
		Args:    arguments(0, 0),
	}, func(cmd *cobra.Command, petri *client.Client, _ []string) error {
		usage, err := petri.Usage(cmd.Context(), filter)
		if err != nil {
			return err
		}
		if wantsJSON(cmd) {
			return report.JSON(cmd.OutOrStdout(), usage)
		}
		usage.Days = append(usage.Days, api.UsageDay{Day: "total", UsageTotals: usage.UsageTotals})
		return report.Table(cmd.OutOrStdout(), usage.Days, "DAY\tSCRIPT\tITEMS\tFAILED\tCODE_MS", func(d api.UsageDay) []any {
			return []any{d.Day, d.Script, d.Items, d.Failed, fmt.Sprintf("%.3f", d.CodeMS)}
		})
	})
	cmd.Flags().StringVar(&filter.Script, "script", "", "only the script with this `name`")
	addPeriodFlags(cmd.Flags(), &filter.From, &filter.To)
	return cmd
}
