// Package proxy sends scripts' HTTP requests, and is their only way out. It
// needs no store, so that a run without a server follows the same rules.
package proxy

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/petri-run/petri/api"
)

// Config replaces the network. The zero value uses the machine's.
type Config struct {
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, address netip.AddrPort) (net.Conn, error)
	TLS     *tls.Config
}

// Proxy is safe for concurrent use.
type Proxy struct {
	config Config
	pools  *lru.Cache[poolKey, *http.Transport]
}

// New makes a proxy.
func New(config Config) *Proxy {
	if config.Resolve == nil {
		config.Resolve = func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		}
	}
	if config.Dial == nil {
		config.Dial = func(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", address.String())
		}
	}
	closeIdle := func(_ poolKey, pool *http.Transport) { pool.CloseIdleConnections() }
	pools, _ := lru.NewWithEvict(maxPools, closeIdle) // fails only for a size below 1
	return &Proxy{config: config, pools: pools}
}

// Close drops the idle connections.
func (p *Proxy) Close() { p.pools.Purge() }

// Caller is the item that asks for a request, and what it may do.
type Caller struct {
	// Tenant keeps connections apart.
	Tenant string
	// A host must be on both lists. Only TenantHosts, the operator's, can open a private address.
	ScriptHosts, TenantHosts []string
	// Draft denies every request.
	Draft bool
	// Item is the same whenever this item runs, and different for every other.
	Item string
	// Sequence counts the item's requests from 1.
	Sequence int
	// Record, if set, is told of each attempt. Nothing is sent before it returns,
	// or if it fails. For an allowed attempt, finish is then told how it went.
	Record func(context.Context, api.FetchAttempt) (finish func(api.FetchOutcome), err error)
}

// Fetch sends a request and follows its redirects. An error is meant for the
// script, unless it is one that Record returned.
func (p *Proxy) Fetch(ctx context.Context, caller Caller, request *api.FetchRequest) (*api.FetchResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, api.MaxFetchTime)
	defer cancel()
	h := firstHop(request, caller)
	for {
		response, err := p.attempt(ctx, caller, h)
		if err != nil {
			return nil, err
		}
		next := h.follow(response)
		if next == nil {
			return response, nil
		}
		h = next
	}
}

func (p *Proxy) attempt(ctx context.Context, caller Caller, h *hop) (*api.FetchResponse, error) {
	started := time.Now()
	addresses, err := p.admit(ctx, caller, h)
	attempt := h.attempt()
	denied, isDenied := errors.AsType[denial](err)
	attempt.Allowed, attempt.Reason = !isDenied, string(denied)

	finish := func(api.FetchOutcome) {}
	if caller.Record != nil {
		var recordErr error
		if finish, recordErr = caller.Record(ctx, attempt); recordErr != nil {
			return nil, recordErr
		}
	}
	if isDenied {
		return nil, denied
	}
	var outcome api.FetchOutcome
	var response *api.FetchResponse
	if err == nil {
		response, err = send(ctx, p.pool(caller.Tenant, addresses), h, &outcome)
	}
	if err != nil {
		outcome.Error = explain(ctx, err)
		err = fmt.Errorf("fetch from %s failed: %s", h.host, outcome.Error)
	}
	outcome.DurationMS = float64(time.Since(started).Microseconds()) / 1000
	finish(outcome)
	return response, err
}

// idempotencyKey leaves out the query and the body, which may hold an earlier
// answer's token, and so differ when the item runs again.
func (c Caller) idempotencyKey(h *hop) string {
	hash := sha256.Sum256(fmt.Appendf(nil, "%q %d %s %s %s", c.Item, c.Sequence, h.method, h.host, cmp.Or(h.url.EscapedPath(), "/")))
	return fmt.Sprintf("%x", hash[:16])
}
