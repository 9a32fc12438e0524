package store

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/petri-run/petri/migrations"
)

// migrate holds a lock, so that processes that start together take turns.
func migrate(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `
		select pg_advisory_xact_lock(0, hashtext('petri migrations'));
		create table if not exists migrations (name text primary key, applied_at timestamptz not null default now())`)
	if err != nil {
		return err
	}
	var applied []string
	if err := tx.QueryRow(ctx, `select array(select name from migrations)`).Scan(&applied); err != nil {
		return err
	}
	names, err := fs.Glob(migrations.Files, "*.sql")
	if err != nil {
		return err
	}
	for _, name := range applied {
		if name > slices.Max(names) {
			return fmt.Errorf("a newer Petri has migrated this database (%s); upgrade this one", name)
		}
	}
	for _, name := range names {
		if !slices.Contains(applied, name) {
			if err := applyMigration(ctx, tx, name); err != nil {
				return fmt.Errorf("apply %s: %w", name, err)
			}
		}
	}
	return nil
}

func applyMigration(ctx context.Context, tx pgx.Tx, name string) error {
	sql, err := migrations.Files.ReadFile(name)
	if err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, string(sql)); err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `insert into migrations (name) values ($1)`, name)
	return err
}
