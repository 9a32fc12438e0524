// Package datadir is the directory of a one-machine server, through which the
// other commands find that server, its key and its database.
package datadir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/petri-run/petri/deploy/postgres"
	"github.com/petri-run/petri/store"
)

// DefaultTenant is the tenant that a server makes on its first start.
const DefaultTenant = "default"

const (
	pollInterval = 20 * time.Millisecond
	// grace covers a server that was started or killed a moment ago.
	grace = time.Second
)

// Dir is an absolute path.
type Dir string

// At returns the directory at path, or the user's default one if path is empty.
func At(path string) (Dir, error) {
	if path == "" {
		base := os.Getenv("XDG_DATA_HOME")
		if base == "" {
			home, err := os.UserHomeDir()
			if err != nil {
				return "", fmt.Errorf("find the data directory (set one with --data-dir): %w", err)
			}
			base = filepath.Join(home, ".local", "share")
		}
		path = filepath.Join(base, "petri")
	}
	path, err := filepath.Abs(path)
	return Dir(path), err
}

func (d Dir) path(name string) string { return filepath.Join(string(d), name) }

// KeyFile holds the default tenant's key.
func (d Dir) KeyFile() string { return d.path("api-key") }

// Postgres is the private database's directory.
func (d Dir) Postgres() string { return d.path("postgres") }

// NATS is the embedded broker's directory.
func (d Dir) NATS() string { return d.path("nats") }

func (d Dir) urlFile() string { return d.path("url") }

// Claim creates the directory, and keeps other servers out of it until release.
func (d Dir) Claim(ctx context.Context) (release func(), err error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(d.path("lock"))
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, pollInterval); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another petri serve is using %s", d)
	} else if err != nil {
		return nil, err
	}
	_ = os.Remove(d.urlFile()) // left by a server that was killed, if at all
	return func() {
		_ = os.Remove(d.urlFile())
		lock.Close()
	}, nil
}

// Announce tells the other commands where the server is ready.
func (d Dir) Announce(address string) error { return writePrivately(d.urlFile(), address) }

// EnsureKey makes the default tenant and its key file, where either is missing.
// A key that was revoked stays revoked.
func (d Dir) EnsureKey(ctx context.Context, db *store.Store) error {
	tenant, err := db.TenantByName(ctx, DefaultTenant)
	if errors.Is(err, store.ErrNotFound) {
		_ = os.Rename(d.KeyFile(), d.KeyFile()+".old") // any key here is another database's
		tenant, err = db.CreateTenant(ctx, DefaultTenant)
	}
	if err != nil {
		return err
	}
	if _, err := os.Stat(d.KeyFile()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	key, err := db.CreateKey(ctx, tenant.ID, store.KeySpec{})
	if err != nil {
		return err
	}
	return writePrivately(d.KeyFile(), key.Secret)
}

// Server returns the address and key of the directory's server, and waits for
// one that is starting. If wanted is set, the server must be the one at that URL.
// Only a live server counts, since anyone may take over a dead one's port.
func (d Dir) Server(ctx context.Context, wanted string) (address, key string, err error) {
	for started := time.Now(); ; time.Sleep(pollInterval) {
		claimed := d.claimed()
		if address, err = readLine(d.urlFile()); claimed && err == nil {
			break
		}
		if ctx.Err() != nil || time.Since(started) > time.Minute || !claimed && time.Since(started) > grace {
			return "", "", fmt.Errorf("no server is running in %s", d)
		}
	}
	if wanted != "" && !sameServer(wanted, address) {
		return "", "", fmt.Errorf("the key in %s is only for %s", d, address)
	}
	key, err = readLine(d.KeyFile())
	return address, key, err
}

func (d Dir) claimed() bool {
	lock := flock.New(d.path("lock"), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

func sameServer(wanted, address string) bool {
	parsed, err := url.Parse(strings.TrimRight(wanted, "/"))
	if err == nil && parsed.Hostname() == "localhost" {
		parsed.Host = "127.0.0.1:" + parsed.Port()
	}
	return err == nil && parsed.String() == address
}

// Database returns the URL of the private database, which it starts until stop
// is called if no server is running it.
func (d Dir) Database(ctx context.Context) (address string, stop func(), err error) {
	if _, err := os.Stat(d.Postgres()); err != nil {
		return "", nil, fmt.Errorf("%s holds no database; start `petri serve` once, or give --data-dir or --postgres", d)
	}
	for started := time.Now(); ; time.Sleep(pollInterval) {
		if address, running := postgres.RunningURL(ctx, d.Postgres()); running {
			return address, func() {}, nil
		}
		if !d.claimed() || ctx.Err() != nil || time.Since(started) > time.Minute {
			break
		}
	}
	server, err := postgres.Start(ctx, postgres.Config{Dir: d.Postgres()})
	if err != nil {
		return "", nil, err
	}
	return server.URL(), server.Stop, nil
}

func readLine(path string) (string, error) {
	text, err := os.ReadFile(path)
	return strings.TrimSpace(string(text)), err
}

// writePrivately replaces the file in one step, with mode 0600.
func writePrivately(path, line string) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".new-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = fmt.Fprintln(draft, line)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
