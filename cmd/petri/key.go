package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/cmd/petri/datadir"
	"github.com/petri-run/petri/cmd/petri/report"
	"github.com/petri-run/petri/store"
)

func keyCommand() *cobra.Command {
	return parentCommand("key", "Manage API keys", keyCreateCommand(), keyListCommand(), keyRotateCommand(), keyRevokeCommand())
}

func keyCreateCommand() *cobra.Command {
	var (
		name string
		spec store.KeySpec
	)
	cmd := operatorCommand(&cobra.Command{
		Use:   "create",
		Short: "Give a tenant a new key",
		Long:  "Give a tenant a new key, and print its id and secret, which cannot be shown again.\nThe secret is the bearer token, unless the key is for signing.",
		Example: `  petri key create --tenant acme --scope submit
  petri key create --tenant acme --signing --id databricks`,
		Args: arguments(0, 0),
	}, func(cmd *cobra.Command, db *store.Store, _ []string) error {
		tenant, err := findTenant(cmd.Context(), db, name)
		if err != nil {
			return err
		}
		if spec.Signing && spec.Scopes == nil {
			spec.Scopes = []api.Scope{api.ScopeSubmit} // all that a signature can be used for
		}
		key, err := db.CreateKey(cmd.Context(), tenant.ID, spec)
		if err != nil {
			return err
		}
		return report.JSON(cmd.OutOrStdout(), key)
	})
	cmd.Flags().StringVar(&name, "tenant", datadir.DefaultTenant, "the tenant's `name`")
	cmd.Flags().Var(choicesFlag(&spec.Scopes, api.Scopes()), "scope", "what it may do: any of read,submit,scripts (default: all)")
	cmd.Flags().BoolVar(&spec.Signing, "signing", false, "make a key that signs requests to the openJII-compatible routes")
	cmd.Flags().StringVar(&spec.ID, "id", "", "the key's `id`, such as the one that a client already sends (default: a random one)")
	return cmd
}

func keyListCommand() *cobra.Command {
	var name string
	cmd := operatorCommand(&cobra.Command{
		Use:   "list",
		Short: "List keys, without their secrets",
		Args:  arguments(0, 0),
	}, func(cmd *cobra.Command, db *store.Store, _ []string) error {
		tenants, err := selectTenants(cmd.Context(), db, name)
		if err != nil {
			return err
		}
		var keys []store.Key
		for _, tenant := range tenants {
			own, err := db.Keys(cmd.Context(), tenant.ID)
			if err != nil {
				return err
			}
			keys = append(keys, own...)
		}
		return printRecords(cmd, keys, "ID\tTENANT\tSCOPES\tSIGNING\tCREATED\tREVOKED", func(k store.Key) []any {
			cells := []any{k.ID, k.Tenant, k.Scopes, k.Signing, k.CreatedAt, k.RevokedAt}
			if k.RevokedAt.IsZero() {
				return cells[:len(cells)-1]
			}
			return cells
		})
	})
	cmd.Flags().StringVar(&name, "tenant", "", "only those of the tenant with this `name`")
	addJSONFlag(cmd)
	return cmd
}

func keyRotateCommand() *cobra.Command {
	var grace time.Duration
	cmd := operatorCommand(&cobra.Command{
		Use:     "rotate ID",
		Short:   "Replace a key with a new one of the same kind and scopes",
		Example: "  petri key rotate key_3kx7wq2m5hf4t6za --grace 24h",
		Args:    arguments(1, 1),
	}, func(cmd *cobra.Command, db *store.Store, args []string) error {
		key, err := db.RotateKey(cmd.Context(), args[0], max(0, grace))
		return printKey(cmd, key, err, "there is no working key with that id")
	})
	cmd.Flags().DurationVar(&grace, "grace", 0, "how long the old key goes on working (default: not at all)")
	return cmd
}

func keyRevokeCommand() *cobra.Command {
	return operatorCommand(&cobra.Command{
		Use:   "revoke ID",
		Short: "Stop a key from working, at once",
		Args:  arguments(1, 1),
	}, func(cmd *cobra.Command, db *store.Store, args []string) error {
		key, err := db.RevokeKey(cmd.Context(), args[0])
		return printKey(cmd, key, err, "there is no key with that id")
	})
}

// printKey does not repeat an id that is missing, which may be a secret given by mistake.
func printKey(cmd *cobra.Command, key store.Key, err error, missing string) error {
	if errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("%s; see `petri key list`", missing)
	} else if err != nil {
		return err
	}
	return report.JSON(cmd.OutOrStdout(), key)
}
