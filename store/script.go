package store

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/petri-run/petri/api"
)

// Script is one version of a script, without its source.
type Script struct {
	ID int64
	api.Script
}

const scriptColumns = `id, name, version, digest, language, limits, allow_hosts, created_at, archived`

func scanScript(row pgx.Row) (s Script, err error) {
	err = row.Scan(&s.ID, &s.Name, &s.Version, &s.Digest, &s.Language, &s.Limits, &s.AllowHosts, &s.CreatedAt, &s.Archived)
	s.CreatedAt = s.CreatedAt.UTC()
	return s, err
}

const latestScript = `select ` + scriptColumns + ` from scripts where tenant_id = $1 and name = $2 order by version desc limit 1`

// PushScript adds a version. If the latest is the same in every way it returns
// that instead, so a push can be repeated. Either way the script is no longer archived.
func (s *Store) PushScript(ctx context.Context, tenantID int64, script api.Script, source []byte) (Script, error) {
	var stored Script
	err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) (err error) {
		if err := setArchived(ctx, tx, tenantID, script.Name, false); err != nil {
			return err
		}
		stored, err = scanScript(tx.QueryRow(ctx, latestScript, tenantID, script.Name))
		if err != nil && !errors.Is(err, pgx.ErrNoRows) {
			return err
		}
		if stored.Digest == script.Digest && stored.Language == script.Language &&
			stored.Limits == script.Limits && slices.Equal(stored.AllowHosts, script.AllowHosts) {
			return nil
		}
		stored, err = scanScript(tx.QueryRow(ctx, `
			insert into scripts (tenant_id, name, version, language, digest, limits, allow_hosts, source)
			values ($1, $2, $3, $4, $5, $6, coalesce($7::text[], '{}'), coalesce($8::bytea, '')) returning `+scriptColumns,
			tenantID, script.Name, stored.Version+1, script.Language, script.Digest, script.Limits, script.AllowHosts, source))
		return err
	})
	return stored, wrap("push script", err)
}

// SetArchived archives or restores a script, and returns its latest version.
func (s *Store) SetArchived(ctx context.Context, tenantID int64, name string, archived bool) (script Script, err error) {
	if api.CheckName(name) != nil {
		return Script{}, wrap("archive script", ErrNotFound)
	}
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if err = setArchived(ctx, tx, tenantID, name, archived); err == nil {
			script, err = scanScript(tx.QueryRow(ctx, latestScript, tenantID, name))
		}
		return err
	})
	return script, wrap("archive script", err)
}

// setArchived also locks the name until the transaction ends.
func setArchived(ctx context.Context, tx pgx.Tx, tenantID int64, name string, archived bool) error {
	if _, err := tx.Exec(ctx, `select pg_advisory_xact_lock(hashtextextended('script ' || $2, $1))`, tenantID, name); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `update scripts set archived = $3 where tenant_id = $1 and name = $2 and archived <> $3`, tenantID, name, archived)
	return err
}

// Script finds a version of a script; 0 means the latest.
func (s *Store) Script(ctx context.Context, tenantID int64, name string, version int) (Script, error) {
	if api.CheckName(name) != nil {
		return Script{}, wrap("find script", ErrNotFound)
	}
	sql, args := latestScript, []any{tenantID, name}
	if version != 0 {
		sql = `select ` + scriptColumns + ` from scripts where tenant_id = $1 and name = $2 and version = $3::bigint`
		args = append(args, version)
	}
	script, err := scanScript(s.pool.QueryRow(ctx, sql, args...))
	return script, wrap("find script", err)
}

// Source reads the text or module of a version.
func (s *Store) Source(ctx context.Context, tenantID, scriptID int64) ([]byte, error) {
	source, err := scanValue[[]byte](s.pool.QueryRow(ctx, `select source from scripts where id = $2 and coalesce(tenant_id, draft_tenant) = $1`, tenantID, scriptID))
	return source, wrap("read script", err)
}

// Scripts lists the latest version of each script, archived or not, by name.
func (s *Store) Scripts(ctx context.Context, tenantID int64) ([]Script, error) {
	scripts, err := query(ctx, s, scanScript, `
		select distinct on (name) `+scriptColumns+` from scripts where tenant_id = $1 order by name, version desc`, tenantID)
	return scripts, wrap("list scripts", err)
}

// Versions lists the versions of a script, newest first.
func (s *Store) Versions(ctx context.Context, tenantID int64, name string) ([]Script, error) {
	scripts, err := query(ctx, s, scanScript, `
		select `+scriptColumns+` from scripts where tenant_id = $1 and name = $2 order by version desc`, tenantID, name)
	return scripts, wrap("list versions", err)
}
