package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/petri-run/petri/api"
)

// KeySpec describes a key to create. The zero value is a bearer key with every scope.
type KeySpec struct {
	// ID is random if empty.
	ID     string      `json:"id"`
	Scopes []api.Scope `json:"scopes"`
	// Signing keys sign requests to the openJII-compatible routes, and are not bearer tokens.
	Signing bool `json:"signing"`
}

// Key is an API key.
type Key struct {
	KeySpec
	// Secret is set only in a new key.
	Secret    string    `json:"secret,omitzero"`
	Tenant    string    `json:"tenant"`
	CreatedAt time.Time `json:"created_at"`
	// RevokedAt, if set, is when the key stopped working, or will.
	RevokedAt time.Time `json:"revoked_at,omitzero"`
}

const keyColumns = `id, scopes, signing_secret is not null, (select name from tenants where id = tenant_id), created_at, revoked_at`

func scanKey(row pgx.Row) (k Key, err error) {
	var revoked *time.Time
	err = row.Scan(&k.ID, &k.Scopes, &k.Signing, &k.Tenant, &k.CreatedAt, &revoked)
	k.CreatedAt, k.RevokedAt = k.CreatedAt.UTC(), timeOrZero(revoked)
	return k, err
}

// hashSecret needs no salt or stretching: a secret has 128 random bits.
func hashSecret(secret string) []byte {
	hash := sha256.Sum256([]byte(secret))
	return hash[:]
}

// CreateKey gives a tenant a new key.
func (s *Store) CreateKey(ctx context.Context, tenantID int64, spec KeySpec) (key Key, err error) {
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		key, err = insertKey(ctx, tx, tenantID, spec)
		return err
	})
	return key, wrap("create key", err)
}

func insertKey(ctx context.Context, tx pgx.Tx, tenantID int64, spec KeySpec) (Key, error) {
	id, secret := cmp.Or(spec.ID, "key_"+strings.ToLower(rand.Text()[:16])), "petri_"+rand.Text()
	if err := api.CheckName(id); err != nil {
		return Key{}, err
	}
	scopes := api.Scopes()
	if len(spec.Scopes) > 0 {
		scopes = slices.DeleteFunc(scopes, func(scope api.Scope) bool { return !slices.Contains(spec.Scopes, scope) })
	}
	hash, signingSecret := hashSecret(secret), ""
	if spec.Signing {
		hash, signingSecret = nil, secret
	}
	key, err := scanKey(tx.QueryRow(ctx, `
		insert into api_keys (id, tenant_id, scopes, secret_hash, signing_secret) values ($1, $2, $3, $4, $5)
		on conflict (id) do nothing returning `+keyColumns, id, tenantID, scopes, hash, orNull(signingSecret)))
	if errors.Is(err, pgx.ErrNoRows) {
		return Key{}, fmt.Errorf("%s %w", id, ErrExists)
	}
	key.Secret = secret
	return key, err
}

// Keys lists a tenant's keys, revoked ones too, oldest first.
func (s *Store) Keys(ctx context.Context, tenantID int64) ([]Key, error) {
	keys, err := query(ctx, s, scanKey, `select `+keyColumns+` from api_keys where tenant_id = $1 order by created_at`, tenantID)
	return keys, wrap("list keys", err)
}

// RevokeKey stops a key from working, from the next request on.
func (s *Store) RevokeKey(ctx context.Context, id string) (Key, error) {
	key, err := scanKey(s.pool.QueryRow(ctx, `update api_keys set revoked_at = least(revoked_at, now()) where id = $1 returning `+keyColumns, id))
	return key, wrap("revoke key "+id, err)
}

// RotateKey replaces a working key with a new one of the same kind and scopes.
// The old one works until grace has passed.
func (s *Store) RotateKey(ctx context.Context, id string, grace time.Duration) (key Key, err error) {
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		var tenantID int64
		var spec KeySpec
		err := tx.QueryRow(ctx, `
			update api_keys set revoked_at = least(revoked_at, now() + $2::interval) where id = $1 and `+keyWorks+`
			returning tenant_id, scopes, signing_secret is not null`, id, grace).Scan(&tenantID, &spec.Scopes, &spec.Signing)
		if err == nil {
			key, err = insertKey(ctx, tx, tenantID, spec)
		}
		return err
	})
	return key, wrap("rotate key "+id, err)
}

const keyWorks = `(revoked_at is null or revoked_at > now())`

// Access is what a working key gives.
type Access struct {
	Tenant
	KeyID  string
	Scopes []api.Scope
}

// Allows reports whether the key has any of these scopes.
func (a Access) Allows(scopes ...api.Scope) bool {
	return slices.ContainsFunc(scopes, func(scope api.Scope) bool { return slices.Contains(a.Scopes, scope) })
}

// Authenticate finds the bearer key that has this secret. Nothing is cached, so
// a revoked key or a changed setting counts at once on every dispatcher.
func (s *Store) Authenticate(ctx context.Context, secret string) (Access, error) {
	access, _, err := s.findKey(ctx, `secret_hash = $1`, hashSecret(secret))
	return access, err
}

// SigningKey finds a signing key and its secret. The caller must check the signature.
func (s *Store) SigningKey(ctx context.Context, id string) (access Access, secret string, err error) {
	if api.CheckName(id) != nil {
		return Access{}, "", wrap("find key", ErrNotFound)
	}
	return s.findKey(ctx, `api_keys.id = $1 and signing_secret is not null`, id)
}

func (s *Store) findKey(ctx context.Context, condition string, arg any) (a Access, signingSecret string, err error) {
	err = s.pool.QueryRow(ctx, `
		select `+tenantColumns+`, api_keys.id, scopes, coalesce(signing_secret, '')
		from api_keys join tenants on tenants.id = tenant_id where `+condition+` and `+keyWorks,
		arg).Scan(append(a.fields(), &a.KeyID, &a.Scopes, &signingSecret)...)
	return a, signingSecret, wrap("find key", err)
}
