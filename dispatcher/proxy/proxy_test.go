package proxy_test

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/dispatcher/proxy"
)

// world is a made-up network. Whatever the proxy dials, it reaches the test's own server.
type world struct {
	t      *testing.T
	proxy  *proxy.Proxy
	caller proxy.Caller
	// names gives each name's addresses. Any other has a public one.
	names    map[string][]string
	attempts []api.FetchAttempt
	outcomes []api.FetchOutcome

	mu       sync.Mutex
	resolved []string
	dialled  []string
	requests []*http.Request
}

const public = "203.0.113.7"

func newWorld(t *testing.T, secure bool, hosts ...string) *world {
	w := &world{t: t, names: map[string][]string{}}
	server := httptest.NewUnstartedServer(http.HandlerFunc(w.serve))
	t.Cleanup(server.Close)
	config := proxy.Config{
		Resolve: func(_ context.Context, host string) (addresses []netip.Addr, _ error) {
			w.resolved = append(w.resolved, host)
			for _, address := range w.names[host] {
				addresses = append(addresses, netip.MustParseAddr(address))
			}
			if addresses == nil {
				addresses = []netip.Addr{netip.MustParseAddr(public)}
			}
			return addresses, nil
		},
		Dial: func(_ context.Context, address netip.AddrPort) (net.Conn, error) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.dialled = append(w.dialled, address.String())
			return net.Dial("tcp", server.Listener.Addr().String())
		},
	}
	if secure {
		server.StartTLS()
		config.TLS = server.Client().Transport.(*http.Transport).TLSClientConfig
	} else {
		server.Start()
	}
	w.proxy = proxy.New(config)
	t.Cleanup(w.proxy.Close)
	w.caller = proxy.Caller{ScriptHosts: hosts, TenantHosts: hosts, Item: "item", Sequence: 1}
	w.caller.Record = func(_ context.Context, attempt api.FetchAttempt) (func(api.FetchOutcome), error) {
		w.attempts = append(w.attempts, attempt)
		return func(outcome api.FetchOutcome) { w.outcomes = append(w.outcomes, outcome) }, nil
	}
	return w
}

func (w *world) serve(out http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	w.requests = append(w.requests, r)
	w.mu.Unlock()
	number, _ := strconv.Atoi(r.URL.Query().Get("n"))
	switch r.URL.Path {
	case "/redirect":
		http.Redirect(out, r, r.URL.Query().Get("to"), number)
	case "/loop":
		http.Redirect(out, r, "/loop", http.StatusFound)
	case "/zeros":
		out.Header().Set("Content-Encoding", "gzip")
		compressor := gzip.NewWriter(out)
		_, _ = compressor.Write(make([]byte, number))
		compressor.Close()
	case "/stall":
		out.(http.Flusher).Flush()
		<-r.Context().Done()
	default:
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(out, "%s %s %s", r.Method, r.Host, body)
	}
}

func (w *world) fetch(request api.FetchRequest) (*api.FetchResponse, error) {
	return w.proxy.Fetch(w.t.Context(), w.caller, &request)
}

func (w *world) get(url string) error {
	_, err := w.fetch(api.FetchRequest{URL: url})
	return err
}

func TestAHostMustBeOnBothLists(t *testing.T) {
	w := newWorld(t, false)
	w.caller.ScriptHosts = []string{"both.test", "script.test", "port.test"}
	w.caller.TenantHosts = []string{"BOTH.test.", "tenant.test", "port.test:8080"}
	for url, want := range map[string]string{
		"http://script.test/":                "script.test:80 is not among the tenant's",
		"https://tenant.test/":               "tenant.test:443 is not among the script's",
		"http://port.test/":                  "port.test:80 is not among the tenant's",
		"http://sub.both.test/":              "is not among the script's",
		"http://both.test.other.test/":       "is not among the script's",
		"http://both.test@other.test/":       "holds a user or a password",
		"http://both.test:0/":                "a port from 1 to 65535",
		"http://both.test:65616/":            "a port from 1 to 65535",
		"ftp://both.test/":                   "starts with http:// or https://",
		"both.test":                          "starts with http:// or https://",
		"http://" + strings.Repeat("a", 1e5): "the URL is over",
	} {
		assert.ErrorContains(t, w.get(url), want, "%.50s", url)
		assert.Contains(t, w.attempts[len(w.attempts)-1].Reason, want)
	}
	assert.Empty(t, w.resolved, "a look-up can carry data out")
	assert.Empty(t, w.dialled)

	require.NoError(t, w.get("http://Both.Test:81/"))
	require.NoError(t, w.get("http://port.test:8080/"))
	assert.Equal(t, []string{public + ":81", public + ":8080"}, w.dialled)
}

func TestPrivateAddressesNeedTheirOwnEntry(t *testing.T) {
	for _, address := range []string{
		"127.0.0.1", "127.8.8.8", "0.0.0.0", "0.1.2.3", "10.0.0.1", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "224.0.0.1",
		"255.255.255.255", "::", "::1", "fe80::1", "fd00::1", "fec0::1", "ff02::1", "::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::",
	} {
		w := newWorld(t, false, "inside.test")
		w.names["inside.test"] = []string{address}
		w.caller.ScriptHosts = []string{"inside.test", address}
		assert.ErrorContains(t, w.get("http://inside.test/"), "loopback, private or link-local", address)
		w.caller.TenantHosts = []string{"inside.test", net.JoinHostPort(address, "81")}
		assert.ErrorContains(t, w.get("http://inside.test/"), "loopback, private or link-local", address)
		assert.Empty(t, w.dialled, address)
		assert.NoError(t, w.get("http://inside.test:81/"), address)
	}
}

func TestOnlyCheckedAddressesAreDialled(t *testing.T) {
	w := newWorld(t, false, "moving.test")
	w.names["moving.test"] = []string{"10.0.0.1", public}
	require.NoError(t, w.get("http://moving.test/"))
	require.NoError(t, w.get("http://moving.test/"))
	w.names["moving.test"] = []string{"10.0.0.1"}
	require.ErrorContains(t, w.get("http://moving.test/"), "private")
	assert.Equal(t, []string{public + ":80"}, w.dialled)
	assert.Len(t, w.resolved, 3)

	w.names["moving.test"], w.caller.Tenant = nil, "another"
	require.NoError(t, w.get("http://moving.test/"))
	assert.Len(t, w.dialled, 2, "tenants share no connection")
}

func TestEveryRedirectIsChecked(t *testing.T) {
	w := newWorld(t, false, "a.test", "b.test", "inside.test")
	w.names["inside.test"] = []string{"192.168.0.1"}
	assert.ErrorContains(t, w.get("http://a.test/redirect?n=302&to=http://unlisted.test/"), "unlisted.test:80 is not among")
	assert.ErrorContains(t, w.get("http://a.test/redirect?n=307&to=http://inside.test/"), "private")
	assert.ErrorContains(t, w.get("http://a.test/redirect?n=301&to=file:///nothing"), "starts with http://")
	assert.ErrorContains(t, w.get("http://a.test/loop"), "more than 5 redirects")
	assert.Len(t, w.requests, 3+6)
	assert.Len(t, w.attempts, 3+6+4)

	headers := [][2]string{{"authorization", "token"}, {"x-api-key", "token"}, {"host", "other.test"}}
	for _, c := range []struct{ query, body, token string }{
		{"n=307&to=/echo", "POST a.test hello", "token"},
		{"n=307&to=http://b.test/", "POST b.test hello", ""},
		{"n=302&to=http://a.test:81/", "GET a.test:81 ", ""},
	} {
		response, err := w.fetch(api.FetchRequest{Method: "POST", URL: "http://a.test/redirect?" + c.query, Headers: headers, Body: []byte("hello")})
		require.NoError(t, err)
		assert.Equal(t, c.body, string(response.Body))
		last := w.requests[len(w.requests)-1].Header
		assert.Equal(t, []string{c.token, c.token}, []string{last.Get("Authorization"), last.Get("X-Api-Key")})
	}
}

func TestCountSizeAndTimeAreBounded(t *testing.T) {
	w := newWorld(t, false, "a.test")
	response, err := w.fetch(api.FetchRequest{URL: fmt.Sprint("http://a.test/zeros?n=", api.MaxFetchBytes)})
	require.NoError(t, err)
	assert.Len(t, response.Body, api.MaxFetchBytes)
	assert.ErrorContains(t, w.get(fmt.Sprint("http://a.test/zeros?n=", api.MaxFetchBytes+1)), "the answer is over")
	_, err = w.fetch(api.FetchRequest{URL: "http://a.test/", Body: make([]byte, api.MaxFetchBytes+1)})
	assert.ErrorContains(t, err, "the request's body is")
	_, err = w.fetch(api.FetchRequest{URL: "http://a.test/", Headers: [][2]string{{"a", "b\r\nc: d"}}})
	assert.ErrorContains(t, err, "HTTP does not allow")
	_, err = w.fetch(api.FetchRequest{Method: "CONNECT", URL: "http://a.test/"})
	assert.ErrorContains(t, err, "the method must be")

	ctx, cancel := context.WithTimeout(t.Context(), 50e6)
	defer cancel()
	_, err = w.proxy.Fetch(ctx, w.caller, &api.FetchRequest{URL: "http://a.test/stall"})
	assert.EqualError(t, err, "fetch from a.test:80 failed: it took too long")

	w.caller.Sequence = api.MaxFetches + 1
	assert.ErrorContains(t, w.get("http://a.test/"), fmt.Sprintf("may make %d requests", api.MaxFetches))
}

func TestAttemptsAreRecordedFirstAndWithoutSecrets(t *testing.T) {
	w := newWorld(t, false, "a.test")
	require.NoError(t, w.get("http://a.test/a b?key=SECRET&SECRET&SECRET==&q=µ SECRET#SECRET"))
	require.Error(t, w.get("http://SECRET:SECRET@a.test/"))
	require.Error(t, w.get("http://a.test/%zz?key=SECRET"))
	assert.Equal(t, api.FetchAttempt{Method: "GET", URL: "http://a.test/a%20b?key=&q=", Host: "a.test", Allowed: true}, w.attempts[0])
	assert.Equal(t, "µ SECRET", w.requests[0].URL.Query().Get("q"))
	assert.NotContains(t, fmt.Sprint(w.attempts, w.outcomes), "SECRET")
	assert.Equal(t, http.StatusOK, w.outcomes[0].Status)

	down := errors.New("no audit")
	w.caller.Record = func(context.Context, api.FetchAttempt) (func(api.FetchOutcome), error) { return nil, down }
	assert.ErrorIs(t, w.get("http://a.test/"), down)
	assert.Len(t, w.requests, 1)
}

func TestIdempotencyKeysFollowTheItem(t *testing.T) {
	w := newWorld(t, false, "a.test")
	key := func(item string, sequence int, headers ...[2]string) string {
		w.caller.Item, w.caller.Sequence = item, sequence
		_, err := w.fetch(api.FetchRequest{Method: "POST", URL: "http://a.test/", Headers: headers})
		require.NoError(t, err)
		return w.requests[len(w.requests)-1].Header.Get("Idempotency-Key")
	}
	assert.Equal(t, key("a", 1), key("a", 1))
	assert.NotEqual(t, key("a", 1), key("a", 2))
	assert.NotEqual(t, key("a", 1), key("b", 1))
	assert.Equal(t, "mine", key("a", 1, [2]string{"idempotency-key", "mine"}))
}

func TestCertificatesMustMatchTheName(t *testing.T) {
	w := newWorld(t, true, "example.com", "other.test") // the first is the name in httptest's certificate
	require.NoError(t, w.get("https://example.com/"))
	assert.EqualError(t, w.get("https://other.test/"), "fetch from other.test:443 failed: the server's certificate is not trusted")
}
