package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/client"
)

const auditPage = 1000

func auditCommand() *cobra.Command {
	var (
		filter api.AuditFilter
		limit  uint
	)
	cmd := remoteCommand(&cobra.Command{
		Use:     "audit",
		Short:   "List the requests that scripts have asked for, newest first",
		Example: "  petri audit --denied --script enrich",
		Args:    arguments(0, 0),
	}, func(cmd *cobra.Command, petri *client.Client, _ []string) error {
		for left := int(limit); ; {
			filter.Limit = min(cmp.Or(left, auditPage), auditPage)
			page, err := petri.Audit(cmd.Context(), filter)
			if err == nil {
				err = printRecords(cmd, page.Entries, "AT\tSCRIPT\tBATCH\tITEM\tMETHOD\tURL\tRESULT", auditCells)
			}
			if filter.Before = page.Next; err != nil || page.Next == "" {
				return err
			}
			if limit > 0 {
				if left -= len(page.Entries); left <= 0 {
					fmt.Fprintln(cmd.ErrOrStderr(), "there are more; --limit 0 lists all")
					return nil
				}
			}
		}
	})
	flags := cmd.Flags()
	flags.StringVar(&filter.Script, "script", "", "only the script with this `name`")
	flags.StringVar(&filter.Batch, "batch", "", "only the batch with this `id`")
	flags.StringVar(&filter.Host, "host", "", "only requests to this `host`")
	flags.BoolVar(&filter.Denied, "denied", false, "only requests that were denied")
	flags.UintVar(&limit, "limit", 100, "the most to list; 0 means all")
	addPeriodFlags(flags, &filter.From, &filter.To)
	return cmd
}

func auditCells(e api.AuditEntry) []any {
	result := cmp.Or(e.Error, "no answer yet")
	switch {
	case !e.Allowed:
		result = "denied: " + e.Reason
	case e.Error == "" && e.Status != 0:
		result = fmt.Sprintf("%d, %d bytes", e.Status, e.Bytes)
	}
	return []any{e.At, fmt.Sprintf("%s@%d", e.Script, e.Version), e.Batch, e.Index, e.Method, e.URL, result}
}
