package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"strings"
)

// Key is a new API key. Its secret cannot be read again.
type Key struct {
	ID     string `json:"id"`
	Secret string `json:"secret"`
}

// hashSecret needs no salt or stretching: a secret has 128 random bits.
func hashSecret(secret string) []byte {
	hash := sha256.Sum256([]byte(secret))
	return hash[:]
}

// CreateKey gives a tenant a new bearer key.
func (s *Store) CreateKey(ctx context.Context, tenantID int64) (Key, error) {
	key := Key{ID: "key_" + strings.ToLower(rand.Text()[:16]), Secret: "petri_" + rand.Text()}
	_, err := s.pool.Exec(ctx, `insert into api_keys (id, tenant_id, secret_hash) values ($1, $2, $3)`,
		key.ID, tenantID, hashSecret(key.Secret))
	return key, wrap("create key", err)
}

// Authenticate finds the tenant whose key has this secret.
func (s *Store) Authenticate(ctx context.Context, secret string) (Tenant, error) {
	tenant, err := scanTenant(s.pool.QueryRow(ctx, `
		select `+tenantColumns+` from api_keys join tenants on tenants.id = tenant_id where secret_hash = $1`,
		hashSecret(secret)))
	return tenant, wrap("find key", err)
}
