// Package store keeps everything that Petri must not forget, in Postgres. Each
// method is one transaction. The bytes of chunks and results mean nothing to it.
package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Errors that are the caller's doing. Any other means that Postgres failed.
var (
	ErrNotFound = errors.New("not found")
	ErrExists   = errors.New("already exists")
)

// Store is safe for concurrent use, also from several processes.
type Store struct {
	pool *pgxpool.Pool
}

// sessionSettings pin the plans. The queue's tables swing between empty and huge
// faster than their statistics follow, and every query here has an index. Plain
// index scans also mark dead rows, which keeps a busy queue fast between vacuums.
const sessionSettings = `
	set enable_seqscan = off;
	set enable_bitmapscan = off;
	set enable_mergejoin = off;
	set enable_hashjoin = off;
	set jit = off;
	set plan_cache_mode = force_generic_plan;
	set default_transaction_isolation = 'read committed';
	select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') = 'off'`

// Open connects to the database at url and brings its schema up to date.
func Open(ctx context.Context, url string) (*Store, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("read the Postgres URL: %w", err)
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = 16
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 10 * time.Second
	}
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sessionSettings)
		return err
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("open Postgres: %w", err)
	}
	if err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error { return migrate(ctx, tx) }); err != nil {
		pool.Close()
		return nil, fmt.Errorf("open Postgres: %w", err)
	}
	return &Store{pool: pool}, nil
}

// Close waits for queries under way, and disconnects.
func (s *Store) Close() { s.pool.Close() }

// Ping reports whether Postgres answers.
func (s *Store) Ping(ctx context.Context) error { return wrap("reach Postgres", s.pool.Ping(ctx)) }

func wrap(doing string, err error) error {
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrNotFound
	}
	if err != nil {
		return fmt.Errorf("%s: %w", doing, err)
	}
	return nil
}

// query runs sql and scans every row.
func query[T any](ctx context.Context, s *Store, scan func(pgx.Row) (T, error), sql string, args ...any) ([]T, error) {
	rows, err := s.pool.Query(ctx, sql, args...)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (T, error) { return scan(row) })
}

func scanValue[T any](row pgx.Row) (value T, err error) {
	err = row.Scan(&value)
	return value, err
}

// conditions builds a where clause of only the filters in use, so that each
// combination has a plan of its own.
type conditions struct {
	clauses []string
	args    []any
}

// add takes a clause with a ? for each argument.
func (c *conditions) add(clause string, args ...any) {
	for _, arg := range args {
		clause = strings.Replace(clause, "?", c.param(arg), 1)
	}
	c.clauses = append(c.clauses, clause)
}

func (c *conditions) addIf(wanted bool, clause string, args ...any) {
	if wanted {
		c.add(clause, args...)
	}
}

func (c *conditions) param(arg any) string {
	c.args = append(c.args, arg)
	return fmt.Sprintf("$%d", len(c.args))
}

func (c *conditions) where() string { return " where " + strings.Join(c.clauses, " and ") + " " }

// orNull turns a zero value into SQL's null.
func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

func timeOrZero(t *time.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.UTC()
}
