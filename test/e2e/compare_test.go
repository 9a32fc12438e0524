package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
)

func TestScriptCompare(t *testing.T) {
	sh := newTenant(t)
	sh.refuses(`no script named "half"`, "script", "compare", "half", sh.write("half.js", "return {half: json.n / 2, n: json.n}"))
	sh.ok("script", "push", "half", "half.js")
	require.Contains(t, sh.ok("script", "compare", "half", "half.js").stderr, "nothing to compare with")
	sh.piping(`{"n": 2}`, `{"n": 3}`, `null`).exits(1, "submit", "half", "--wait")

	// A port to another language, whose halves are 1.0 and 1.5.
	port := sh.ok("script", "compare", "half", sh.write("half.py", "n = (json or {'n': 0})['n']\nreturn {'n': n, 'half': n / 2}"))
	require.Contains(t, port.stderr, "3 compared: 2 unchanged, 0 changed, 1 mended, 0 broken, 0 still failing")
	require.Equal(t, api.ChangeMended, decode[api.Comparison](port)[0].Changes[0].Kind)

	worse := sh.exits(1, "script", "compare", "half", "--json=false",
		sh.write("worse.js", `if (json.n == 2) throw new Error("\x1b[2J"); return {half: json.n >> 1, n: json.n}`))
	require.Regexp(t, `broken +\S+ +0 +script_error: line 1: Error: \\u001b\[2J`, worse.stdout)
	require.Regexp(t, `changed +\S+ +1 +/half: 1.5 -> 1\n`, worse.stdout)
	sh.refuses("bad.js:2: compile_error", "script", "compare", "half", sh.write("bad.js", "\nreturn (;"))
	require.Len(t, decode[api.Script](sh.ok("script", "list", "half")), 1)
}

func TestServeSaysWhereItsConsoleIs(t *testing.T) {
	server := sharedServer(t)
	require.NoError(t, server.AwaitLog(t.Context(),
		fmt.Sprintf("the console is at %s/; sign in with the key in %s", server.URL, filepath.Join(server.DataDir, "api-key"))))
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	response, err := (&http.Client{Jar: jar}).PostForm(server.URL+"/sign-in", url.Values{"key": {server.Key}})
	require.NoError(t, err)
	defer response.Body.Close()
	var page strings.Builder
	_, err = io.Copy(&page, response.Body)
	require.NoError(t, err)
	require.Contains(t, page.String(), "<h1>Overview</h1>")
}

func TestTheClientTriesADraftOnAReadyServer(t *testing.T) {
	server := sharedServer(t)
	require.NoError(t, server.Client.Ready(t.Context()))
	draft := api.ScriptSpec{Language: api.JSONLogic, Source: `{"+": [{"var": ""}, 1]}`}
	envelope, err := server.Client.Try(t.Context(), "draft", api.TryRequest{ScriptSpec: draft, Data: []byte("2")})
	require.NoError(t, err)
	require.Equal(t, "3", string(envelope.Output))
}
