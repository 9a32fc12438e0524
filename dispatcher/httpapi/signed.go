package httpapi

import (
	"context"
	"crypto/hmac"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/dispatcher/signature"
	"github.com/petri-run/petri/store"
)

// maxClockSkew is how far a signed request's timestamp may be from the present.
const maxClockSkew = 5 * time.Minute

func isSigned(r *http.Request) bool {
	return r.Header.Get(signature.HeaderKeyID)+r.Header.Get(signature.HeaderTimestamp)+r.Header.Get(signature.HeaderSignature) != ""
}

// verify authenticates a signed request. It reads the body only for a key that
// exists, and returns it for the caller to release.
func (h *handler) verify(w http.ResponseWriter, r *http.Request) (store.Access, *wholeBody, error) {
	id, timestamp, given := r.Header.Get(signature.HeaderKeyID), r.Header.Get(signature.HeaderTimestamp), r.Header.Get(signature.HeaderSignature)
	if id == "" || timestamp == "" || given == "" {
		return store.Access{}, nil, unauthorized("a signed request needs x-api-key-id, x-databricks-timestamp and x-databricks-signature")
	}
	seconds, err := strconv.ParseInt(timestamp, 10, 48)
	if err != nil || time.Since(time.Unix(seconds, 0)).Abs() > maxClockSkew {
		return store.Access{}, nil, unauthorized("x-databricks-timestamp must be in Unix seconds, and within 5 minutes of the server's clock")
	}
	const wrong = "the key id or the signature is not valid"
	ctx, cancel := context.WithTimeout(r.Context(), authTimeout)
	defer cancel()
	access, secret, err := h.store.SigningKey(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		err = unauthorized(wrong)
	}
	if err != nil {
		return store.Access{}, nil, err
	}
	// Anyone may name a key, so these bodies have a budget apart from the tenant's own.
	body, err := h.readBody(w, r, store.Tenant{ID: -access.ID}, api.MaxRequestBytes)
	if err != nil {
		return store.Access{}, nil, err
	}
	if !hmac.Equal([]byte(signature.Sign(secret, timestamp, body.data)), []byte(strings.ToLower(given))) {
		body.release()
		return store.Access{}, nil, unauthorized(wrong)
	}
	return access, body, nil
}

// bodyEndpoint is an [endpoint] whose body has been read.
type bodyEndpoint func(w http.ResponseWriter, r *http.Request, tenant store.Tenant, body *wholeBody) error

type signedRoute struct {
	path  string
	serve bodyEndpoint
}

// signedOrBearer also takes a bearer key, in a request that has no part of a signature.
func (h *handler) signedOrBearer(serve bodyEndpoint, need need) http.Handler {
	bearer := h.authenticated(route{need: need, serve: func(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
		body, err := h.readBody(w, r, tenant, api.MaxRequestBytes)
		if err != nil {
			return err
		}
		defer body.release()
		return serve(w, r, tenant, body)
	}})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !isSigned(r) && r.Header.Get("Authorization") != "" {
			bearer.ServeHTTP(w, r)
			return
		}
		access, body, err := h.verify(w, r)
		if err == nil {
			defer body.release()
			if err = need.check(access); err == nil {
				err = serve(w, r, access.Tenant, body)
			}
		}
		if err != nil {
			writeProblem(w, h.problemOf(r, access.Tenant, err))
		}
	})
}
