package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/client"
	"github.com/petri-run/petri/cmd/petri/report"
	"github.com/petri-run/petri/store"
)

type usageFlags struct {
	filter client.UsageFilter
	csv    bool
}

func (f *usageFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.filter.Script, "script", "", "only the script with this `name`")
	cmd.Flags().BoolVar(&f.csv, "csv", false, "print CSV, for a spreadsheet")
	addPeriodFlags(cmd.Flags(), &f.filter.From, &f.filter.To)
}

func (f *usageFlags) print(cmd *cobra.Command, tenants ...api.Usage) error {
	if f.csv {
		return api.WriteUsageCSV(cmd.OutOrStdout(), tenants...)
	}
	if wantsJSON(cmd) {
		return report.JSON(cmd.OutOrStdout(), tenants...)
	}
	var rows [][]any
	for _, usage := range tenants {
		for _, d := range append(usage.Days, api.UsageDay{Day: "total", UsageTotals: usage.UsageTotals}) {
			rows = append(rows, []any{usage.Tenant, d.Day, d.Script, d.Items, d.Failed, fmt.Sprintf("%.3f", d.CodeMS)})
		}
	}
	return report.Table(cmd.OutOrStdout(), rows, "TENANT\tDAY\tSCRIPT\tITEMS\tFAILED\tCODE_MS", func(row []any) []any { return row })
}

func usageCommand() *cobra.Command {
	var f usageFlags
	cmd := remoteCommand(&cobra.Command{
		Use:     "usage",
		Short:   "Show items and running time, by day and script",
		Example: "  petri usage --from 2030-01-01 --to 2030-01-31 --csv > january.csv",
		Args:    arguments(0, 0),
	}, func(cmd *cobra.Command, petri *client.Client, _ []string) error {
		usage, err := petri.Usage(cmd.Context(), f.filter)
		if err != nil {
			return err
		}
		return f.print(cmd, usage)
	})
	f.add(cmd)
	return cmd
}

func tenantUsageCommand() *cobra.Command {
	var f usageFlags
	cmd := operatorCommand(&cobra.Command{
		Use:     "usage [NAME]",
		Short:   "Show the usage of every tenant, or of one",
		Example: "  petri tenant usage --from 2030-01-01 --to 2030-01-31 --csv > january.csv",
		Args:    arguments(0, 1),
	}, func(cmd *cobra.Command, db *store.Store, args []string) error {
		tenants, err := selectTenants(cmd.Context(), db, append(args, "")[0])
		if err != nil {
			return err
		}
		usages := make([]api.Usage, len(tenants))
		for i, tenant := range tenants {
			if usages[i], err = db.Usage(cmd.Context(), tenant.ID, store.UsageQuery{From: f.filter.From, To: f.filter.To, Script: f.filter.Script}); err != nil {
				return err
			}
			usages[i].Tenant = tenant.Name
		}
		return f.print(cmd, usages...)
	})
	f.add(cmd)
	addJSONFlag(cmd)
	return cmd
}
