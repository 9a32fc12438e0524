package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/petri-run/petri/api"
)

const (
	// DefaultMaxBacklog is a new tenant's limit on unfinished items in one lane.
	DefaultMaxBacklog = 10_000_000
	// MaxOutputCeiling is the largest result that an operator can allow.
	MaxOutputCeiling = 256 << 20
)

// Tenant owns scripts, batches and keys.
type Tenant struct {
	ID   int64  `json:"-"`
	Name string `json:"name"`
	api.TenantSettings
	// ScriptChanges grows with every change to its scripts. A dispatcher may use
	// the scripts as they were at that count, so read a Tenant anew for each request.
	ScriptChanges int64 `json:"-"`
}

// DefaultCeilings are a new tenant's.
func DefaultCeilings() api.Limits {
	return api.Limits{TimeoutMS: api.MaxTimeoutMS, MemoryBytes: api.MaxMemoryBytes}.WithDefaults()
}

const tenantColumns = `tenants.id, name, ceilings, max_concurrency, max_backlog, monthly_code_ms, allow_hosts, script_changes`

func (t *Tenant) fields() []any {
	return []any{&t.ID, &t.Name, &t.Ceilings, &t.MaxConcurrency, &t.MaxBacklog, &t.MonthlyCodeMS, &t.AllowHosts, &t.ScriptChanges}
}

func scanTenant(row pgx.Row) (t Tenant, err error) {
	err = row.Scan(t.fields()...)
	return t, err
}

// CreateTenant adds a tenant with the default limits.
func (s *Store) CreateTenant(ctx context.Context, name string) (Tenant, error) {
	if err := api.CheckName(name); err != nil {
		return Tenant{}, fmt.Errorf("create tenant: %w", err)
	}
	tenant, err := scanTenant(s.pool.QueryRow(ctx, `
		insert into tenants (name, ceilings, max_concurrency, max_backlog) values ($1, $2, 0, $3)
		on conflict (name) do nothing returning `+tenantColumns, name, DefaultCeilings(), DefaultMaxBacklog))
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrExists
	}
	return tenant, wrap("create tenant "+name, err)
}

// TenantByName finds a tenant.
func (s *Store) TenantByName(ctx context.Context, name string) (Tenant, error) {
	tenant, err := scanTenant(s.pool.QueryRow(ctx, `select `+tenantColumns+` from tenants where name = $1`, name))
	return tenant, wrap("find tenant "+name, err)
}

// Tenants lists the tenants, by name.
func (s *Store) Tenants(ctx context.Context) ([]Tenant, error) {
	tenants, err := query(ctx, s, scanTenant, `select `+tenantColumns+` from tenants order by name`)
	return tenants, wrap("list tenants", err)
}

// UpdateTenant stores a tenant's settings. Ceilings apply to batches accepted from then on.
func (s *Store) UpdateTenant(ctx context.Context, t Tenant) error {
	err := CheckSettings(t.TenantSettings)
	if err == nil {
		err = s.pool.QueryRow(ctx, `
			update tenants set ceilings = $2, max_concurrency = $3, max_backlog = $4, monthly_code_ms = $5,
				allow_hosts = coalesce($6::text[], '{}')
			where id = $1 returning id`,
			t.ID, t.Ceilings, t.MaxConcurrency, t.MaxBacklog, t.MonthlyCodeMS, t.AllowHosts).Scan(&t.ID)
	}
	return wrap("update tenant "+t.Name, err)
}

// CheckSettings says why no tenant can have these settings.
func CheckSettings(t api.TenantSettings) error {
	switch {
	case t.Ceilings != t.Ceilings.WithDefaults():
		return errors.New("every ceiling must be positive")
	case t.Ceilings.OutputBytes > MaxOutputCeiling:
		return fmt.Errorf("output_bytes is %d; it must be from 1 to %d", t.Ceilings.OutputBytes, MaxOutputCeiling)
	case t.MaxConcurrency < 0 || t.MaxBacklog < 0 || t.MonthlyCodeMS < 0:
		return errors.New("concurrency, backlog and quota must not be negative")
	}
	return cmp.Or(t.Ceilings.Validate(), api.CheckHosts(t.AllowHosts))
}
