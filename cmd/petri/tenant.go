package main

import (
	"github.com/spf13/cobra"

	"github.com/petri-run/petri/cmd/petri/report"
	"github.com/petri-run/petri/store"
)

func tenantCommand() *cobra.Command {
	return parentCommand("tenant", "Manage tenants", tenantCreateCommand())
}

func tenantCreateCommand() *cobra.Command {
	return operatorCommand(&cobra.Command{
		Use:     "create NAME",
		Short:   "Add a tenant",
		Example: "  petri tenant create acme && petri key create --tenant acme",
		Args:    arguments(1, 1),
	}, func(cmd *cobra.Command, db *store.Store, args []string) error {
		tenant, err := db.CreateTenant(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return report.JSON(cmd.OutOrStdout(), tenant)
	})
}
