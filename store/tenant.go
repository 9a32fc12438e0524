package store

import (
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
	// Ceilings are the highest limits that its scripts can have. No field is zero.
	Ceilings api.Limits `json:"ceilings"`
	// MaxConcurrency bounds the slots that it uses in each lane; 0 means no limit.
	MaxConcurrency int `json:"max_concurrency"`
	// MaxBacklog bounds its unfinished items in each lane; 0 means no limit.
	MaxBacklog int64 `json:"max_backlog"`
	// ScriptChanges grows with every change to its scripts. A dispatcher may use
	// the scripts as they were at that count, so read a Tenant anew for each request.
	ScriptChanges int64 `json:"-"`
}

// DefaultCeilings are a new tenant's.
func DefaultCeilings() api.Limits {
	return api.Limits{TimeoutMS: api.MaxTimeoutMS, MemoryBytes: api.MaxMemoryBytes}.WithDefaults()
}

const tenantColumns = `tenants.id, name, ceilings, max_concurrency, max_backlog, script_changes`

func scanTenant(row pgx.Row) (t Tenant, err error) {
	err = row.Scan(&t.ID, &t.Name, &t.Ceilings, &t.MaxConcurrency, &t.MaxBacklog, &t.ScriptChanges)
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

// UpdateTenant sets a tenant's limits. Ceilings apply to batches accepted from then on.
func (s *Store) UpdateTenant(ctx context.Context, t Tenant) error {
	err := t.validate()
	if err == nil {
		err = s.pool.QueryRow(ctx, `
			update tenants set ceilings = $2, max_concurrency = $3, max_backlog = $4 where id = $1 returning id`,
			t.ID, t.Ceilings, t.MaxConcurrency, t.MaxBacklog).Scan(&t.ID)
	}
	return wrap("update tenant "+t.Name, err)
}

func (t Tenant) validate() error {
	switch {
	case t.Ceilings != t.Ceilings.WithDefaults():
		return errors.New("every ceiling must be positive")
	case t.Ceilings.OutputBytes > MaxOutputCeiling:
		return fmt.Errorf("output_bytes is %d; it must be from 1 to %d", t.Ceilings.OutputBytes, MaxOutputCeiling)
	case t.MaxConcurrency < 0 || t.MaxBacklog < 0:
		return errors.New("concurrency and backlog must not be negative")
	}
	return t.Ceilings.Validate()
}
