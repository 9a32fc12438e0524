//go:build linux

package limits

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
)

// Each script takes [URL, requests, bytes of body, bytes of a header], and returns the size of the last answer.
var fetchers = map[api.Language]string{
	api.JavaScript: `const [url, times, body, header] = json;
		let answer;
		for (let i = 0; i < times; i++) answer = await fetch(url, {method: "POST", body: "a".repeat(body), headers: {x: "a".repeat(header)}});
		return (await answer.bytes()).length`,
	api.Python: `url, times, body, header = json
for _ in range(times):
    answer = fetch(url, "POST", body="a" * body, headers={"x": "a" * header})
return len(answer.content)`,
	api.R: `for (i in seq_len(json[[2]])) answer <- fetch(json[[1]], "POST", body = strrep("a", json[[3]]), headers = list(x = strrep("a", json[[4]])))
		return(length(answer$content))`,
}

func answerAsAsked(w http.ResponseWriter, r *http.Request) {
	received, _ := io.Copy(io.Discard, r.Body)
	n, _ := strconv.Atoi(r.URL.Query().Get("n"))
	switch r.URL.Path {
	case "/bytes":
		_, _ = io.Copy(w, around("", "a", n, ""))
	case "/gzip":
		w.Header().Set("Content-Encoding", "gzip")
		packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
		_, _ = io.Copy(packed, around("", "a", n, ""))
		_ = packed.Close()
	case "/header":
		w.Header().Set("X-Filler", strings.Repeat("a", n))
	case "/redirect":
		if n > 0 {
			http.Redirect(w, r, fmt.Sprint("/redirect?n=", n-1), http.StatusTemporaryRedirect)
		}
	case "/stall":
		<-r.Context().Done()
	default:
		fmt.Fprint(w, strings.Repeat("a", int(received/MiB)))
	}
}

func TestFetch(t *testing.T) {
	url, host := site(t, answerAsAsked)
	ask := func(path string, times, body, header int) string {
		return fmt.Sprintf(`["%s%s",%d,%d,%d]`, url, path, times, body, header)
	}
	get := func(path string, n int) string { return ask(fmt.Sprint(path, "?n=", n), 1, 0, 1) }
	urlOf := func(size int) string { return ask("/"+strings.Repeat("a", size-len(url)-1), 1, 0, 1) }
	refused := func(message string) want { return fails(api.CodeScriptError, message) }
	rows := []row{
		{"requests at", ask("/", 50, 0, 1), gives("0")},
		{"requests past", ask("/", 51, 0, 1), refused("may make 50 requests")},
		{"redirects at", get("/redirect", 5), gives("0")},
		{"redirects past", get("/redirect", 6), refused("more than 5 redirects")},
		{"body at", ask("/", 1, 10*MiB, 1), gives("10")},
		{"body past", ask("/", 1, 10*MiB+1, 1), refused("10485760")},
		{"body far past", ask("/", 1, 30*MiB, 1), refused("10485760")},
		{"answer at", get("/bytes", 10*MiB), gives(fmt.Sprint(10 * MiB))},
		{"answer past", get("/bytes", 10*MiB+1), refused("the answer is over 10485760 bytes")},
		{"answer without end", get("/bytes", 1<<50), refused("the answer is over 10485760 bytes")},
		{"compressed answer without end", get("/gzip", 1<<50), refused("the answer is over 10485760 bytes")},
		{"headers just under", ask("/", 1, 0, 63*KiB), gives("0")},
		{"headers past", ask("/", 1, 0, 64*KiB), refused("headers are over 65536 bytes")},
		{"headers far past", ask("/", 1, 0, 2*MiB), refused("headers are over")},
		{"answer's headers just under", get("/header", 63*KiB), gives("0")},
		{"answer's headers past", get("/header", 64*KiB), refused("headers are over 65536 bytes")},
		{"URL at", urlOf(16 * KiB), gives("0")},
		{"URL past", urlOf(16*KiB + 1), refused("the URL is over 16384 bytes")},
	}
	inEach(t, []api.Language{api.JavaScript, api.Python, api.R}, func(t *testing.T, language api.Language) {
		if language != api.JavaScript {
			onlyIfHeavy(t)
		}
		s := script{language: language, source: fetchers[language], hosts: []string{host}, limits: api.Limits{TimeoutMS: 60_000}}
		sharedServer(t).newTenant(t, "--allow-host", host).runRows(t, bothWays, job{script: s}, rows...)
	})

	c := sharedServer(t).newTenant(t, "--allow-host", host)
	s := script{language: api.JavaScript, source: fetchers[api.JavaScript], hosts: []string{host}}
	c.runRows(t, bothWays, job{script: s.within(api.Limits{TimeoutMS: 200})}, row{"the item's time", get("/stall", 0), fails(api.CodeTimeout, "200ms")})
}

func TestEveryRequestPastTheLimitIsCountedInTheAudit(t *testing.T) {
	url, host := site(t, answerAsAsked)
	c := sharedServer(t).newTenant(t, "--allow-host", host)
	s := waiter(host)
	s.source = `for (let i = 0; i < 1000; i++) await fetch(json).catch(() => {}); return 7`
	c.runRows(t, []way{byBatch}, job{script: s}, row{"an item", `"` + url + `"`, gives("7")})

	entries := decode[api.AuditList](t, c.answers(t, http.StatusOK, call("GET /v1/audit", ""))).Entries
	require.Len(t, entries, 52)
	require.Contains(t, entries[1].Reason, "may make 50 requests")
	require.Contains(t, entries[0].Reason, "949 more")
}

func TestAURLInJavaScript(t *testing.T) {
	s := script{language: api.JavaScript, source: `return new URL("http://a.test/".padEnd(json, "a")).href.length`}
	sharedServer(t).newTenant(t).runRows(t, bothWays, job{script: s},
		row{"just under", "32700", gives("32700")},
		row{"past", "32769", fails(api.CodeScriptError, "longer than 32 KiB")})
}
