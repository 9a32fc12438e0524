package store

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"time"
)

// sessionCipher has a key that the database cannot work out from the token's hash.
func sessionCipher(token string) (cipher.AEAD, error) {
	block, err := aes.NewCipher(hashSecret("seal " + token))
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// CreateSession returns a token that stands for a key's secret for a while.
// Browsers send a cookie to every port of a host, so it must not be the secret itself.
func (s *Store) CreateSession(ctx context.Context, secret string, lifetime time.Duration) (token string, err error) {
	token = rand.Text()
	seal, err := sessionCipher(token)
	if err == nil {
		_, err = s.pool.Exec(ctx, `
			with expired as (delete from sessions where expires_at < now())
			insert into sessions values ($1, $2, now() + $3::interval)`,
			hashSecret(token), seal.Seal(nil, nil, []byte(secret), nil), lifetime)
	}
	return token, wrap("create session", err)
}

// SessionSecret returns the secret that a token stands for. The key may have been revoked since.
func (s *Store) SessionSecret(ctx context.Context, token string) (string, error) {
	sealed, err := scanValue[[]byte](s.pool.QueryRow(ctx, `
		select sealed_key from sessions where token_hash = $1 and expires_at > now()`, hashSecret(token)))
	if err != nil {
		return "", wrap("find session", err)
	}
	seal, err := sessionCipher(token)
	if err != nil {
		return "", wrap("open session", err)
	}
	secret, err := seal.Open(nil, nil, sealed, nil)
	return string(secret), wrap("open session", err)
}

// EndSession makes a token worthless.
func (s *Store) EndSession(ctx context.Context, token string) error {
	_, err := s.pool.Exec(ctx, `delete from sessions where token_hash = $1`, hashSecret(token))
	return wrap("end session", err)
}
