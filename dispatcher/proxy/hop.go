package proxy

import (
	"cmp"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/petri-run/petri/api"
)

const (
	maxRedirects   = 5
	maxHeaderBytes = 64 << 10
	maxURLBytes    = 16 << 10
	// maxAuditedBytes is how much of a URL the audit keeps.
	maxAuditedBytes = 2 << 10
)

var (
	defaultPorts = map[string]string{"http": "80", "https": "443"}
	methods      = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
	// proxyHeaders are dropped from a script's request. With Host, it could reach
	// any site that shares an address with an allowed one.
	proxyHeaders = []string{
		"Host", "Connection", "Content-Length", "Transfer-Encoding", "Te", "Trailer", "Upgrade", "Keep-Alive",
		"Expect", "Accept-Encoding", "Proxy-Authorization", "Proxy-Connection",
	}
	// portableHeaders follow a redirect to another origin. Any other may be a credential.
	portableHeaders = []string{"Accept", "Accept-Language", "Content-Type", "Idempotency-Key", "Range", "User-Agent"}
)

// hop is a script's request, or a redirect of it.
type hop struct {
	method    string
	url       *url.URL
	host      api.Host
	header    http.Header
	body      []byte
	redirects int
	// fault, if set, denies the hop. Its url and host may then be missing.
	fault error
}

func firstHop(request *api.FetchRequest, caller Caller) *hop {
	h := &hop{method: cmp.Or(request.Method, http.MethodGet), header: http.Header{}, body: request.Body}
	h.fault = cmp.Or(h.aim(&url.URL{}, request.URL), h.setHeaders(request.Headers))
	switch {
	case !slices.Contains(methods, h.method):
		h.method, h.fault = "", deny("the method must be one of %v", methods)
	case len(h.body) > api.MaxFetchBytes:
		h.fault = deny("the request's body is over %d bytes", api.MaxFetchBytes)
	case h.fault == nil:
		for name, value := range map[string]string{"Idempotency-Key": caller.idempotencyKey(h), "User-Agent": "petri"} {
			h.header.Set(name, cmp.Or(h.header.Get(name), value))
		}
	}
	return h
}

// aim sets the URL and the host. Its errors quote nothing, since they are audited.
func (h *hop) aim(base *url.URL, reference string) error {
	if len(reference) > maxURLBytes {
		return deny("the URL is over %d bytes", maxURLBytes)
	}
	target, err := base.Parse(reference)
	if err != nil || defaultPorts[target.Scheme] == "" {
		return deny("the URL must be a well-formed one that starts with http:// or https://")
	}
	host, err := api.ParseHost(net.JoinHostPort(target.Hostname(), cmp.Or(target.Port(), defaultPorts[target.Scheme])))
	if err != nil || host.Port == 0 {
		return deny("the URL's host must be an address or an ASCII name, with a port from 1 to 65535")
	}
	target.Fragment, target.RawQuery = "", escapeQuery(target.RawQuery)
	if h.url, h.host = target, host; target.User != nil {
		return deny("the URL holds a user or a password; send an Authorization header")
	}
	return nil
}

// escapeQuery escapes what cannot stand in a request line, which net/url leaves as it is.
func escapeQuery(query string) string {
	var escaped strings.Builder
	for i := range len(query) {
		if c := query[i]; c <= ' ' || c > '~' {
			escaped.WriteString(url.PathEscape(query[i : i+1]))
		} else {
			escaped.WriteByte(c)
		}
	}
	return escaped.String()
}

func (h *hop) setHeaders(pairs [][2]string) error {
	size := 0
	for _, pair := range pairs {
		if size += len(pair[0]) + len(pair[1]) + 4; size > maxHeaderBytes {
			return deny("the request's headers are over %d bytes", maxHeaderBytes)
		}
		if !httpguts.ValidHeaderFieldName(pair[0]) || !httpguts.ValidHeaderFieldValue(pair[1]) {
			return deny("a header's name or value has a character that HTTP does not allow")
		}
		h.header.Add(pair[0], pair[1])
	}
	for _, name := range proxyHeaders {
		h.header.Del(name)
	}
	return nil
}

func isRedirect(status int) bool {
	return slices.Contains([]int{
		http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect,
	}, status)
}

// follow returns the hop that an answer redirects to, or nil.
func (h *hop) follow(response *api.FetchResponse) *hop {
	location := slices.IndexFunc(response.Headers, func(pair [2]string) bool { return pair[0] == "location" })
	if !isRedirect(response.Status) || location < 0 {
		return nil
	}
	next := &hop{method: h.method, header: h.header, body: h.body, redirects: h.redirects + 1}
	if next.fault = next.aim(h.url, response.Headers[location][1]); next.fault != nil {
		return next
	}
	if next.redirects > maxRedirects {
		next.fault = deny("there are more than %d redirects", maxRedirects)
	}
	if (response.Status == http.StatusSeeOther && h.method != http.MethodHead) ||
		(response.Status < http.StatusSeeOther && h.method == http.MethodPost) {
		next.method, next.body = http.MethodGet, nil
		next.header.Del("Content-Type")
	}
	if next.host != h.host || next.url.Scheme != h.url.Scheme {
		for name := range next.header {
			if !slices.Contains(portableHeaders, name) {
				next.header.Del(name)
			}
		}
	}
	return next
}

// attempt describes the hop without anything that may be a secret, but for its path.
func (h *hop) attempt() api.FetchAttempt {
	if h.url == nil {
		return api.FetchAttempt{Method: h.method}
	}
	var names []string
	for parameter := range strings.SplitSeq(h.url.RawQuery, "&") {
		// A part with no value may be a token by itself, or one that ends in base64's padding.
		if name, value, _ := strings.Cut(parameter, "="); strings.Trim(value, "=") != "" {
			names = append(names, name+"=")
		}
	}
	safe := url.URL{Scheme: h.url.Scheme, Host: h.url.Host, Path: h.url.Path, RawPath: h.url.RawPath, RawQuery: strings.Join(names, "&")}
	text := safe.String()
	return api.FetchAttempt{Method: h.method, URL: text[:min(len(text), maxAuditedBytes)], Host: h.host.Name}
}
