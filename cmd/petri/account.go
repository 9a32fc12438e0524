package main

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/petri-run/petri/api/client"
)

func accountCommand() *cobra.Command {
	return remoteCommand(&cobra.Command{
		Use:   "account",
		Short: "Show the key's scopes, and its tenant's limits",
		Args:  arguments(0, 0),
	}, func(cmd *cobra.Command, petri *client.Client, _ []string) error {
		a, err := petri.Account(cmd.Context())
		if err != nil {
			return err
		}
		return printRecord(cmd, a, [][2]any{
			{"tenant", a.Tenant}, {"key", a.Key}, {"scopes", a.Scopes},
			{"max timeout", a.Ceilings.Timeout()}, {"max fuel", humanize.Comma(a.Ceilings.Fuel)},
			{"max memory", humanize.IBytes(uint64(a.Ceilings.MemoryBytes))}, {"max output", humanize.IBytes(uint64(a.Ceilings.OutputBytes))},
			{"concurrency", limitText(int64(a.MaxConcurrency))}, {"backlog", limitText(a.MaxBacklog)},
			{"monthly code_ms", limitText(a.MonthlyCodeMS)}, {"used this month", fmt.Sprintf("%.3f", a.MonthCodeMS)},
			{"allowed hosts", strings.Join(a.AllowHosts, ", ")},
		})
	})
}
