package proxy

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/petri-run/petri/api"
)

const (
	maxPools = 256
	// connectTime is shared among a name's addresses, so that a dead one leaves time for the next.
	connectTime = 10 * time.Second
)

var errTooLarge = fmt.Errorf("the answer is over %d bytes", api.MaxFetchBytes)

// headersTooLarge matches the errors of HTTP/1 and HTTP/2, which have no exported value.
var headersTooLarge = regexp.MustCompile(`response headers exceeded|response header list larger`)

type poolKey struct{ tenant, addresses string }

// pool returns a transport that can dial these addresses and no others, whatever
// the URL. So a kept connection has passed the same check as a new one.
func (p *Proxy) pool(tenant string, addresses []netip.AddrPort) *http.Transport {
	key := poolKey{tenant, fmt.Sprint(slices.SortedFunc(slices.Values(addresses), netip.AddrPort.Compare))}
	if pool, ok := p.pools.Get(key); ok {
		return pool
	}
	pool := &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (conn net.Conn, err error) {
			for _, address := range addresses {
				ctx, cancel := context.WithTimeout(ctx, max(time.Second, connectTime/time.Duration(len(addresses))))
				conn, err = p.config.Dial(ctx, address)
				if cancel(); err == nil {
					break
				}
			}
			return conn, err
		},
		TLSClientConfig: p.config.TLS.Clone(), TLSHandshakeTimeout: connectTime, ForceAttemptHTTP2: true,
		MaxResponseHeaderBytes: maxHeaderBytes, MaxIdleConns: 16, MaxIdleConnsPerHost: 16, IdleConnTimeout: 30 * time.Second,
	}
	if earlier, raced, _ := p.pools.PeekOrAdd(key, pool); raced {
		return earlier
	}
	return pool
}

// send notes in outcome how far it came.
func send(ctx context.Context, pool *http.Transport, h *hop, outcome *api.FetchOutcome) (*api.FetchResponse, error) {
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(info httptrace.GotConnInfo) { outcome.Address = info.Conn.RemoteAddr().String() },
	})
	request, err := http.NewRequestWithContext(ctx, h.method, h.url.String(), bytes.NewReader(h.body))
	if err != nil {
		return nil, err
	}
	request.Header = h.header.Clone()
	answer, err := pool.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer answer.Body.Close()
	outcome.Status = answer.StatusCode
	response := &api.FetchResponse{Status: answer.StatusCode, URL: h.url.String()}
	for _, name := range slices.Sorted(maps.Keys(answer.Header)) {
		for _, value := range answer.Header[name] {
			response.Headers = append(response.Headers, [2]string{strings.ToLower(name), value})
		}
	}
	// The transport has undone gzip by now.
	response.Body, err = io.ReadAll(io.LimitReader(answer.Body, api.MaxFetchBytes+1))
	if outcome.Bytes = int64(len(response.Body)); outcome.Bytes > api.MaxFetchBytes {
		err = errTooLarge
	}
	if err != nil {
		return nil, err
	}
	return response, nil
}

// explain puts a failure in fixed words. Go's own name this machine's addresses
// and resolver, and quote what the server sent.
func explain(ctx context.Context, err error) string {
	_, unresolved := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	network, _ := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, errTooLarge):
		return errTooLarge.Error()
	case headersTooLarge.MatchString(err.Error()):
		return fmt.Sprintf("the answer's headers are over %d bytes", maxHeaderBytes)
	case errors.Is(ctx.Err(), context.Canceled):
		return "it was cancelled"
	case ctx.Err() != nil || errors.Is(err, context.DeadlineExceeded):
		return "it took too long"
	case unresolved:
		return "the name does not resolve"
	case untrusted:
		return "the server's certificate is not trusted"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "the connection was refused"
	case network != nil && network.Op == "dial":
		return "the host cannot be reached"
	}
	return "the connection broke, or the answer is malformed"
}
