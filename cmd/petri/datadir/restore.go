package datadir

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/petri-run/petri/deploy/postgres"
	"github.com/petri-run/petri/store"
)

// Restore makes the private database from what pg_dump printed. It replaces no
// database, and leaves none unless all of the dump went in.
func (d Dir) Restore(ctx context.Context, dump io.Reader) error {
	release, err := d.Claim(ctx)
	if err != nil {
		return err
	}
	defer release()
	if _, err := os.Stat(d.Postgres()); err == nil {
		return fmt.Errorf("%s already holds a database; move %s away, or give another --data-dir", d, d.Postgres())
	}
	draft := d.Postgres() + ".new"
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err := load(ctx, draft, dump); err != nil {
		return err
	}
	return os.Rename(draft, d.Postgres())
}

func load(ctx context.Context, dir string, dump io.Reader) error {
	server, err := postgres.Start(ctx, postgres.Config{Dir: dir})
	if err != nil {
		return err
	}
	defer server.Stop()
	if err := server.Load(ctx, dump); err != nil {
		return err
	}
	db, err := store.Open(ctx, server.URL())
	if err != nil {
		return err
	}
	defer db.Close()
	tenants, err := db.Tenants(ctx)
	if err == nil && len(tenants) == 0 {
		return errors.New("the dump holds no tenant, so it is not of Petri's database")
	}
	return err
}
