package console_test

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
	"github.com/petri-run/petri/test/stack"
)

// session sends requests as a browser would, but follows no redirect.
type session struct {
	*site
	cookie *http.Cookie
}

type answer struct {
	status int
	header http.Header
	body   string
}

// send takes a route such as "POST /sign-in", a form, and headers as names and values in turn.
func (s session) send(route, form string, headers ...string) answer {
	s.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(form))
	require.NoError(s.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	if s.cookie != nil {
		request.AddCookie(s.cookie)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	require.NoError(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	return answer{response.StatusCode, response.Header, string(body)}
}

func (s session) page(path string) string {
	s.t.Helper()
	a := s.send("GET "+path, "")
	require.Equal(s.t, http.StatusOK, a.status, a.body)
	return a.body
}

// find returns the first group of each match, as a browser would read it.
func find(page, pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(page, -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return found
}

func (s *site) signInWith(secret string, headers ...string) session {
	s.t.Helper()
	cookie, err := http.ParseSetCookie(session{site: s}.send("POST /sign-in", "key="+secret, headers...).header.Get("Set-Cookie"))
	require.NoError(s.t, err)
	return session{s, cookie}
}

func (s *site) keyWith(scopes ...api.Scope) string {
	key, err := s.Store.CreateKey(s.t.Context(), s.Caller.Tenant.ID, store.KeySpec{Scopes: scopes})
	require.NoError(s.t, err)
	return key.Secret
}

func (s *site) exec(sql string, args ...any) {
	s.t.Helper()
	db, err := pgx.Connect(s.t.Context(), s.DatabaseURL)
	require.NoError(s.t, err)
	defer db.Close(s.t.Context())
	_, err = db.Exec(s.t.Context(), sql, args...)
	require.NoError(s.t, err)
}

func TestASessionIsNoKeyAndEnds(t *testing.T) {
	s := startSite(t)
	secret := s.Caller.Tenant.Secret
	me := s.signInWith(secret)
	require.Equal(t, []any{true, http.SameSiteLaxMode, false}, []any{me.cookie.HttpOnly, me.cookie.SameSite, me.cookie.Secure})
	require.True(t, s.signInWith(secret, "Origin", "https://petri.example", "Sec-Fetch-Site", "same-origin").cookie.Secure)
	require.Equal(t, http.StatusUnauthorized, me.send("GET /v1/scripts", "", "Authorization", "Bearer "+me.cookie.Value).status)
	require.Contains(t, me.send("GET /", "").header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self';")

	for _, end := range []func(session){
		func(me session) { me.send("POST /sign-out", "") },
		func(session) { s.exec(`update sessions set expires_at = now()`) },
		func(session) { s.exec(`update api_keys set revoked_at = now()`) },
	} {
		me := s.signInWith(secret)
		me.page("/usage")
		end(me)
		require.Equal(t, "/sign-in?next=%2Fusage", me.send("GET /usage", "").header.Get("Location"))
	}
}

func TestSignInLeadsNowhereElse(t *testing.T) {
	s := startSite(t)
	for next, want := range map[string]string{
		"": "/", "/failures?script=a": "/failures?script=a", "https://other.example/x": "/x", "//other.example": "/",
		"///other.example": "/other.example", `/\other.example`: "/%5Cother.example", "javascript:alert(1)": "/", "/\t/other.example": "/",
	} {
		form := url.Values{"key": {s.Caller.Tenant.Secret}, "next": {next}}
		require.Equal(t, want, session{site: s}.send("POST /sign-in", form.Encode()).header.Get("Location"), next)
	}
}

func TestEachRouteKeepsToItsScopeSiteAndTenant(t *testing.T) {
	s := startSite(t)
	s.Push("echo", stack.Echo())
	batch := s.SubmitAndWait(stack.Item(`"fail"`), stack.Item(`"confidential"`)).ID
	const read, submit, scripts = api.ScopeRead, api.ScopeSubmit, api.ScopeScripts
	all := s.signInWith(s.Caller.Tenant.Secret)
	stranger := s.signInWith(s.Stack.Tenant("stranger").Secret)
	without := map[api.Scope]session{
		read: s.signInWith(s.keyWith(submit, scripts)), submit: s.signInWith(s.keyWith(read, scripts)), scripts: s.signInWith(s.keyWith(read, submit)),
	}
	require.Contains(t, session{site: s}.send("POST /sign-in", "key="+s.keyWith(submit)).body, "takes a key with the scope")

	draft := "language=jsonlogic&source=1&base=1&input=past&index=1&batch=" + batch
	for _, test := range []struct {
		route, form string
		needs       string
		// status is for the owner, and strangers for another tenant.
		status, strangers int
	}{
		{"GET /", "", "read", 200, 200},
		{"GET /batches", "", "read", 200, 200},
		{"GET /batches/ID", "", "read", 200, 404},
		{"GET /batches/ID/items/1", "", "read", 200, 404},
		{"GET /batches/ID/items/1/json", "", "read", 200, 404},
		{"GET /failures", "", "read", 200, 200},
		{"GET /failures?batch=ID", "", "read", 200, 404},
		{"GET /usage", "", "read", 200, 200},
		{"GET /audit", "", "read", 200, 200},
		{"GET /scripts", "", "", 200, 200},
		{"GET /scripts/echo", "", "", 200, 404},
		{"GET /scripts/echo/edit", "", "scripts", 200, 404},
		{"GET /new-script", "", "scripts", 200, 200},
		{"POST /batches/ID/cancel", "", "submit", 303, 404},
		{"POST /failures/replay?batch=ID", "once=1", "submit", 303, 404},
		{"POST /new-script", strings.Replace(draft, "base=1", "name=x", 1), "scripts read", 200, 422},
		{"POST /scripts/echo/edit", draft, "scripts read", 200, 404},
		{"POST /scripts/echo/edit", draft + "&do=compare", "scripts read", 200, 404},
		{"POST /scripts/echo/edit", draft + "&do=push", "scripts", 303, 404},
		{"POST /scripts/echo/archive", "", "scripts", 303, 404},
	} {
		route := strings.Replace(test.route, "ID", batch, 1)
		require.Equal(t, test.status, all.send(route, test.form).status, route)
		for scope, lacking := range without {
			want := test.status
			if strings.Contains(test.needs, string(scope)) {
				want = http.StatusForbidden
			}
			require.Equal(t, want, lacking.send(route, test.form).status, "%s without %s", route, scope)
		}
		theirs := stranger.send(route, test.form)
		require.Equal(t, test.strangers, theirs.status, route)
		if theirs.status == http.StatusOK {
			require.NotRegexp(t, "echo|confidential|"+batch, theirs.body, route)
		}
		signedOut := http.StatusSeeOther
		if strings.HasPrefix(route, "POST") {
			signedOut = http.StatusForbidden
			for _, header := range [][]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "http://other.example"}} {
				require.Contains(t, all.send(route, test.form, header...).body, "sent from another site", route)
			}
		}
		require.Equal(t, signedOut, session{site: s}.send(route, test.form).status, route)
	}
	require.Len(t, stack.Get[api.BatchList](s.Caller, "/v1/batches").Batches, 2, "the same replay form was sent three times")
}

func TestBadRequestsAreExplained(t *testing.T) {
	s := startSite(t)
	s.Push("echo", stack.Echo())
	batch := s.SubmitAndWait(stack.Item("1")).ID
	me := s.signInWith(s.Caller.Tenant.Secret)
	for _, test := range []struct {
		route, form, want string
	}{
		{"GET /batches?id=abc", "", `400 id is "abc"; it must be an id`},
		{"GET /batches/" + batch + "?from=-1", "", "400 it must be a whole number"},
		{"GET /batches/" + batch + "/items/1", "", "404 no such item"},
		{"GET /failures?script=%00", "", "400 without NUL"},
		{"GET /failures?code=oops", "", "400 is not an error code"},
		{"GET /failures?%zz", "", "400 malformed"},
		{"GET /audit?host=%ff", "", "400 it must be plain text"},
		{"GET /scripts/echo?version=99999999999", "", "404 no version 99999999999"},
		{"POST /new-script", "do=push&name=echo&language=jsonlogic&source=1", "409 already a script"},
		{"POST /new-script", "language=jsonlogic&source=1&data={", "200 data is not JSON"},
		{"POST /sign-in", "key=" + strings.Repeat("x", 20_000), "413 the form is over"},
	} {
		status, detail, _ := strings.Cut(test.want, " ")
		got := me.send(test.route, test.form)
		require.Equal(t, status, fmt.Sprint(got.status), test.route)
		require.Contains(t, html.UnescapeString(got.body), detail)
	}
}
