package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/petri-run/petri/cmd/petri/datadir"
	"github.com/petri-run/petri/cmd/petri/report"
	"github.com/petri-run/petri/store"
)

func keyCommand() *cobra.Command {
	return parentCommand("key", "Manage API keys", keyCreateCommand())
}

func keyCreateCommand() *cobra.Command {
	var name string
	cmd := operatorCommand(&cobra.Command{
		Use:   "create",
		Short: "Give a tenant a new key",
		Long:  "Give a tenant a new key, and print its id and secret. The secret is the bearer\ntoken, and cannot be shown again.",
		Args:  arguments(0, 0),
	}, func(cmd *cobra.Command, db *store.Store, _ []string) error {
		tenant, err := db.TenantByName(cmd.Context(), name)
		if errors.Is(err, store.ErrNotFound) {
			return fmt.Errorf("there is no tenant %q; add it with `petri tenant create`", name)
		} else if err != nil {
			return err
		}
		key, err := db.CreateKey(cmd.Context(), tenant.ID, store.KeySpec{})
		if err != nil {
			return err
		}
		return report.JSON(cmd.OutOrStdout(), key)
	})
	cmd.Flags().StringVar(&name, "tenant", datadir.DefaultTenant, "the tenant's `name`")
	return cmd
}
