package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/cmd/petri/report"
	"github.com/petri-run/petri/store"
)

func tenantCommand() *cobra.Command {
	return parentCommand("tenant", "Manage tenants", tenantCreateCommand(), tenantListCommand(), tenantSetCommand(), tenantUsageCommand())
}

// settingsFlags are the changes to a tenant's settings.
type settingsFlags struct {
	flags *pflag.FlagSet
	given api.TenantSettings
}

func (f *settingsFlags) add(flags *pflag.FlagSet) {
	f.flags = flags
	flags.Var(millisecondsFlag(&f.given.Ceilings.TimeoutMS), "max-timeout", "the highest time limit of a script (at first 60s)")
	flags.Int64Var(&f.given.Ceilings.Fuel, "max-fuel", 0, "the highest fuel limit of a script (at first in step with 60s)")
	flags.Var(sizeFlag(&f.given.Ceilings.MemoryBytes), "max-memory", "the highest memory limit of a script (at first 1GiB)")
	flags.Var(sizeFlag(&f.given.Ceilings.OutputBytes), "max-output", "the highest limit on an item's result (at first 10MiB)")
	flags.IntVar(&f.given.MaxConcurrency, "concurrency", 0, "the most slots that it uses in a lane; 0 means no limit, as at first")
	flags.Int64Var(&f.given.MaxBacklog, "backlog", 0, "the most unfinished items in a lane; 0 means no limit (at first 10000000)")
	flags.Int64Var(&f.given.MonthlyCodeMS, "monthly-code-ms", 0, "its quota of automation.code_ms for a month; 0 means no limit, as at first")
	addAllowHostFlag(flags, &f.given.AllowHosts, `its scripts may fetch from; the list replaces the old one, and "" empties it`)
}

// applyTo changes only what a flag names.
func (f *settingsFlags) applyTo(s *api.TenantSettings) {
	for name, apply := range map[string]func(){
		"max-timeout":     func() { s.Ceilings.TimeoutMS = f.given.Ceilings.TimeoutMS },
		"max-fuel":        func() { s.Ceilings.Fuel = f.given.Ceilings.Fuel },
		"max-memory":      func() { s.Ceilings.MemoryBytes = f.given.Ceilings.MemoryBytes },
		"max-output":      func() { s.Ceilings.OutputBytes = f.given.Ceilings.OutputBytes },
		"concurrency":     func() { s.MaxConcurrency = f.given.MaxConcurrency },
		"backlog":         func() { s.MaxBacklog = f.given.MaxBacklog },
		"monthly-code-ms": func() { s.MonthlyCodeMS = f.given.MonthlyCodeMS },
		"allow-host":      func() { s.AllowHosts = f.given.AllowHosts },
	} {
		if f.flags.Changed(name) {
			apply()
		}
	}
}

func (f *settingsFlags) update(cmd *cobra.Command, db *store.Store, tenant store.Tenant) error {
	f.applyTo(&tenant.TenantSettings)
	if err := db.UpdateTenant(cmd.Context(), tenant); err != nil {
		return err
	}
	return report.JSON(cmd.OutOrStdout(), tenant)
}

func tenantCreateCommand() *cobra.Command {
	var settings settingsFlags
	cmd := operatorCommand(&cobra.Command{
		Use:     "create NAME",
		Short:   "Add a tenant",
		Example: "  petri tenant create acme && petri key create --tenant acme",
		Args:    arguments(1, 1),
	}, func(cmd *cobra.Command, db *store.Store, args []string) error {
		trial := api.TenantSettings{Ceilings: store.DefaultCeilings()}
		settings.applyTo(&trial)
		if err := store.CheckSettings(trial); err != nil { // before there is a tenant to leave behind
			return err
		}
		tenant, err := db.CreateTenant(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return settings.update(cmd, db, tenant)
	})
	settings.add(cmd.Flags())
	return cmd
}

func tenantSetCommand() *cobra.Command {
	var settings settingsFlags
	cmd := operatorCommand(&cobra.Command{
		Use:     "set NAME",
		Short:   "Change a tenant's limits or allowed hosts",
		Example: "  petri tenant set acme --monthly-code-ms 3600000 --allow-host api.example.com:443",
		Args:    arguments(1, 1),
	}, func(cmd *cobra.Command, db *store.Store, args []string) error {
		tenant, err := findTenant(cmd.Context(), db, args[0])
		if err != nil {
			return err
		}
		return settings.update(cmd, db, tenant)
	})
	settings.add(cmd.Flags())
	return cmd
}

func findTenant(ctx context.Context, db *store.Store, name string) (store.Tenant, error) {
	tenant, err := db.TenantByName(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		err = fmt.Errorf("there is no tenant %q; add it with `petri tenant create`", name)
	}
	return tenant, err
}

// selectTenants finds the tenant of this name, or all if it is empty.
func selectTenants(ctx context.Context, db *store.Store, name string) ([]store.Tenant, error) {
	if name == "" {
		return db.Tenants(ctx)
	}
	tenant, err := findTenant(ctx, db, name)
	return []store.Tenant{tenant}, err
}

func tenantListCommand() *cobra.Command {
	cmd := operatorCommand(&cobra.Command{
		Use:   "list",
		Short: "List the tenants and their settings",
		Args:  arguments(0, 0),
	}, func(cmd *cobra.Command, db *store.Store, _ []string) error {
		tenants, err := db.Tenants(cmd.Context())
		if err != nil {
			return err
		}
		return printRecords(cmd, tenants, "NAME\tTIMEOUT\tMEMORY\tCONCURRENCY\tBACKLOG\tMONTHLY_CODE_MS\tHOSTS", func(t store.Tenant) []any {
			return []any{
				t.Name, t.Ceilings.Timeout(), humanize.IBytes(uint64(t.Ceilings.MemoryBytes)), limitText(int64(t.MaxConcurrency)),
				limitText(t.MaxBacklog), limitText(t.MonthlyCodeMS), strings.Join(t.AllowHosts, ","),
			}
		})
	})
	addJSONFlag(cmd)
	return cmd
}

func limitText(limit int64) string {
	if limit == 0 {
		return "no limit"
	}
	return humanize.Comma(limit)
}
