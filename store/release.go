package store

import (
	"context"
	"errors"
	"maps"

	"github.com/jackc/pgx/v5"

	"github.com/petri-run/petri/api"
)

const releaseColumns = `name, scripts, created_at`

func scanRelease(row pgx.Row) (r api.Release, err error) {
	err = row.Scan(&r.Name, &r.Scripts, &r.CreatedAt)
	r.CreatedAt = r.CreatedAt.UTC()
	return r, err
}

// CreateRelease returns [ErrExists] if the name is that of a release with other versions.
func (s *Store) CreateRelease(ctx context.Context, tenantID int64, name string, spec api.ReleaseSpec) (api.Release, error) {
	release, err := scanRelease(s.pool.QueryRow(ctx, `
		insert into releases (tenant_id, name, scripts) values ($1, $2, $3) on conflict do nothing returning `+releaseColumns,
		tenantID, name, spec.Scripts))
	if errors.Is(err, pgx.ErrNoRows) {
		if release, err = s.Release(ctx, tenantID, name); err == nil && !maps.Equal(release.Scripts, spec.Scripts) {
			err = ErrExists
		}
	}
	return release, wrap("create release", err)
}

// Release finds a release.
func (s *Store) Release(ctx context.Context, tenantID int64, name string) (api.Release, error) {
	if api.CheckName(name) != nil {
		return api.Release{}, wrap("find release", ErrNotFound)
	}
	release, err := scanRelease(s.pool.QueryRow(ctx, `select `+releaseColumns+` from releases where tenant_id = $1 and name = $2`, tenantID, name))
	return release, wrap("find release", err)
}

// Releases lists a tenant's releases, by name.
func (s *Store) Releases(ctx context.Context, tenantID int64) ([]api.Release, error) {
	releases, err := query(ctx, s, scanRelease, `select `+releaseColumns+` from releases where tenant_id = $1 order by name`, tenantID)
	return releases, wrap("list releases", err)
}
