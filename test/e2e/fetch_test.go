package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
)

// Each script posts "µ" to the URL that is its data, and returns the answer.
var fetchScripts = map[api.Language]string{
	api.JavaScript: `return (await fetch(json, {method: "POST", body: "µ", headers: {authorization: "hunter2"}})).json()`,
	api.TypeScript: `const r: Response = await fetch(json, {method: "POST", body: "µ", headers: {authorization: "hunter2"}}); return r.json()`,
	api.Python:     `return fetch(json, body="µ", headers={"authorization": "hunter2"}).json()`,
	api.R:          `return(fetch(json, body = "µ", headers = list(authorization = "hunter2"))$json())`,
}

func TestFetchReachesOnlyAllowedHostsAndIsAudited(t *testing.T) {
	languages(t)
	for language, source := range fetchScripts {
		t.Run(string(language), func(t *testing.T) {
			t.Parallel()
			var calls atomic.Int64
			site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				calls.Add(1)
				body, _ := io.ReadAll(r.Body)
				fmt.Fprintf(w, `{"got": "%s %s %s %d"}`, body, r.Header.Get("Authorization"), r.FormValue("token"), len(r.Header.Get("Idempotency-Key")))
			}))
			defer site.Close()
			c, host := newCustomer(t), strings.TrimPrefix(site.URL, "http://")
			sh, script := c.piping(`"`+site.URL+`/path?token=hunter2"`), c.write("post"+extensions[language], source)
			answered := []string{`{"got":"µ hunter2 hunter2 32"}`}
			denied := func(why string, args ...string) {
				require.Contains(t, decode[api.Envelope](sh.exits(1, args...))[0].Error.Message, why)
			}

			denied("fetch is denied", "run", script)
			sh.ok("script", "push", "post", script, "--allow-host", host)
			denied("not among the tenant's", "submit", "post", "--wait")
			c.set("--allow-host", host)
			sh.ok("script", "push", "post", script)
			denied("not among the script's", "submit", "post", "--wait")
			require.Zero(t, calls.Load())

			require.Equal(t, answered, sh.ok("run", script, "--allow-host", host).outcomes())
			require.Equal(t, answered, sh.ok("submit", "post@1", "--wait").outcomes())
			audit := sh.ok("audit")
			require.NotContains(t, audit.stdout, "hunter2")
			entries := decode[api.AuditEntry](audit)
			require.Len(t, entries, 3)
			require.Equal(t, api.FetchAttempt{Method: "POST", URL: site.URL + "/path?token=", Host: "127.0.0.1", Allowed: true}, entries[0].FetchAttempt)
			require.Equal(t, []any{http.StatusOK, host}, []any{entries[0].Status, entries[0].Address})
			require.Equal(t, entries[1:], decode[api.AuditEntry](sh.ok("audit", "--denied")))
			require.Equal(t, entries[:2], decode[api.AuditEntry](sh.ok("audit", "--limit", "2", "--from", "2020-01-01")))
			require.Empty(t, sh.ok("audit", "--to", "2020-01-01").stdout)
		})
	}
}
