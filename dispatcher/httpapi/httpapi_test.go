package httpapi_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/test/stack"
)

func TestMain(m *testing.M) { stack.Main(m) }

func start(t *testing.T) (*stack.Stack, *stack.Caller) {
	t.Parallel()
	s, c := stack.Start(t)
	c.Push("echo", stack.Echo())
	return s, c
}

func TestAMalformedRequestIsAProblemThatSaysWhere(t *testing.T) {
	_, c := start(t)
	for _, test := range []struct {
		route, body string
		status      int
		detail      string
	}{
		{"POST /v1/batches", ``, 400, "the body is empty"},
		{"POST /v1/batches", `[]`, 400, `the body must be an object, such as {"items": [...]}`},
		{"POST /v1/batches", `{}`, 400, "items is missing"},
		{"POST /v1/batches", `{"items": {}}`, 400, "items must be an array"},
		{"POST /v1/batches", `{"items": [{"data": 1}, {"data": tru}]}`, 400, `at byte 36, within "/items/1/data"`},
		{"POST /v1/batches", `{"items": [{"data": 1}`, 400, "unexpected EOF at byte 22"},
		{"POST /v1/batches", `{"items": []} x`, 400, "more follows the value at byte 13"},
		{"POST /v1/batches", `{"items": [], "wiat": true}`, 400, `unknown member "wiat"`},
		{"POST /v1/batches", `{"items": [], "now": "today"}`, 400, "now must be an RFC 3339 time"},
		{"POST /v1/batches", `{"items": [], "timeout": -1}`, 400, "timeout is -1"},
		{"POST /v1/batches?timeout=NaN", `{"items": []}`, 400, "timeout is NaN"},
		{"POST /v1/batches?wait=maybe", `{"items": []}`, 400, `wait is "maybe"; it must be true or false`},
		{"POST /v1/batches", `{"items": [` + strings.Repeat("1,", api.MaxRequestItems) + `1]}`, 413, "over 10000 items"},
		{"POST /v1/scripts/echo/run", `{"data": `, 400, "unexpected EOF"},
		{"POST /v1/scripts/echo/run", `{"script": "other", "data": 1}`, 400, `names the script "other"`},
		{"PUT /v1/scripts/a%20b", `{"language": "jsonlogic", "source": "1"}`, 400, `the name "a b" must be`},
		{"PUT /v1/scripts/a", `{"language": "cobol", "source": "1"}`, 400, `language is "cobol"`},
		{"PUT /v1/scripts/a", `{"language": "jsonlogic"}`, 400, "source is missing"},
		{"PUT /v1/scripts/a", `{"language": "wasm", "source": "!"}`, 400, "must be base64"},
		{"PUT /v1/scripts/a", `{"language": "jsonlogic", "source": "1", "limits": {"fuel": "x"}}`, 400, `at "/limits/fuel"`},
		{"PUT /v1/scripts/a", `{"language": "jsonlogic", "source": "1", "limits": {"time": 1}}`, 400, `unknown member at "/limits/time"`},
		{"PUT /v1/scripts/a", `{"language": "jsonlogic", "source": "1", "limits": {"timeout_ms": 60001}}`, 422, "timeout_ms is 60001"},
		{"PUT /v1/scripts/a", `{"language": "jsonlogic", "source": "1", "allow_hosts": ["https://x/"]}`, 422, "is not HOST or HOST:PORT"},
		{"PUT /v1/scripts/a", `{"language": "jsonlogic", "source": "` + strings.Repeat(" ", 1<<20+1) + `"}`, 413, "the limit is 1048576"},
		{"GET /v1/scripts/echo?version=2", ``, 404, `there is no version 2 of the script "echo"`},
		{"GET /v1/scripts/%00/versions", ``, 404, "there is no script named"},
		{"GET /v1/batches/17", ``, 404, "there is no such batch"},
		{"GET /v1/batches?limit=1001", ``, 400, "from 0 to 1000"},
		{"GET /v1/failures?code=oops", ``, 400, `"oops" is not an error code`},
		{"GET /v1/failures?message=%00", ``, 400, "without NUL"},
		{"GET /v1/usage?from=yesterday", ``, 400, `from is "yesterday"`},
		{"POST /v1/replays", `{"to": "soon"}`, 400, `to is "soon"`},
		{"POST /v1/replays?script=echo", ``, 400, "filters go in its JSON body"},
		{"DELETE /v1/batches", ``, 405, "this path takes POST or GET"},
		{"GET /v2", ``, 404, "there is no such route"},
	} {
		answer := c.Call(test.route, test.body)
		problem := stack.Decode[api.Problem](answer, test.status)
		assert.Contains(t, problem.Detail, test.detail, test.route)
		assert.Equal(t, []any{test.status, "application/problem+json"}, []any{problem.Status, answer.Header.Get("Content-Type")})
	}
	assert.Equal(t, 400, c.Call("POST /v1/batches", `{"items": []}`, "Idempotency-Key", "é").Status)
	assert.Empty(t, stack.Get[api.BatchList](c, "/v1/batches").Batches)
}

func TestABadItemIsItsOwnErrorInJSONAndInNDJSON(t *testing.T) {
	_, c := start(t)
	nested := func(depth int) string {
		return `{"script": "echo", "data": ` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + `}`
	}
	tests := []struct{ item, message string }{
		{`{"script": "echo", "data": null, "id": null, "context": null, "version": 1.0}`, ""},
		{`{"\u0073cript": "ech\u006f", "data": {"a": 1, "a": "\ud800"}}`, ""},
		{nested(api.MaxJSONDepth), ""},
		{nested(api.MaxJSONDepth + 1), "data nests deeper than 512 levels"},
		{nested(100_000), "data nests deeper than 512 levels"},
		{`7`, "an item must be an object"},
		{`{"data": 1}`, "script is missing"},
		{`{"script": 1, "data": 1}`, "script must be a string"},
		{`{"script": "a\u0000` + "\xff" + strings.Repeat("b", 300) + `", "data": 1}`, "there is no script named"},
		{`{"script": "echo", "data": 1, "contxt": {}}`, `an item has no member "contxt"`},
		{`{"script": "echo", "data": 1, "context": []}`, "context must be a JSON object"},
		{`{"script": "echo", "data": 1, "id": {}}`, "id must be a string or a number"},
		{`{"script": "echo", "data": 1, "id": "` + strings.Repeat("i", 5000) + `"}`, "id is 5002 bytes"},
		{`{"script": "echo", "data": 1, "version": "1"}`, "version must be a whole number"},
		{`{"script": "echo", "data": 1, "version": 99999999999}`, "version is 99999999999"},
		{`{"script": "echo", "data": 1, "timeout_ms": -1}`, "timeout_ms is -1"},
		{`{"script": "echo", "data": "` + "\xff" + `"}`, "data is not UTF-8 text"},
	}
	var items []string
	for _, test := range tests {
		items = append(items, test.item)
	}
	for contentType, body := range map[string]string{
		"application/json":     `{"items": [` + strings.Join(items, ",") + `]}`,
		"application/x-ndjson": strings.Join(items, "\n"),
	} {
		results := stack.Decode[api.Batch](c.Call("POST /v1/batches?wait=true", body, "Content-Type", contentType), http.StatusOK).Results
		require.Len(t, results, len(tests))
		for i, test := range tests {
			if test.message == "" {
				assert.Nil(t, results[i].Error, "item %d", i)
			} else if assert.NotNil(t, results[i].Error, "item %d", i) {
				assert.Contains(t, results[i].Error.Message, test.message)
			}
		}
	}
}

func TestNDJSONAsPeopleSaveIt(t *testing.T) {
	_, c := start(t)
	body := "\uFEFF{\"data\": 0}\r\n\r\n  \n" + `{"id": "cut", "data": {"a": ` + "\n" +
		`{"id": "long", "data": "` + strings.Repeat("x", 11<<20) + "\"}\n" + `{"data": 3} {"data": 4}` + "\n" + `{"data": 4}`
	batch := stack.Decode[api.Batch](c.Call("POST /v1/batches?wait=true&script=echo", body, "Content-Type", "application/x-ndjson; charset=utf-8"), http.StatusOK)
	require.Equal(t, []api.Code{"ok", api.CodeInvalidInput, api.CodeInvalidInput, api.CodeInvalidInput, "ok"}, stack.Codes(batch.Results))
	assert.Equal(t, []string{`"cut"`, `"long"`}, []string{string(batch.Results[1].ID), string(batch.Results[2].ID)})
	assert.Contains(t, batch.Results[1].Error.Message, "the line is not JSON: unexpected EOF")
	assert.Contains(t, batch.Results[2].Error.Message, "the limit for data and context is 10485760")
	assert.Equal(t, `{"id": "cut", "data": {"a": `, stack.Get[api.StoredItem](c, "/v1/batches/"+batch.ID+"/items/1").Text)
	assert.Equal(t, http.StatusNotFound, c.Call("GET /v1/batches/"+batch.ID+"/items/5", nil).Status)
}

func TestVersionsAreImmutableAndAPushCanBeRepeated(t *testing.T) {
	_, c := start(t)
	first := c.Push("rule", stack.Rule("1"))
	assert.Equal(t, first, c.Push("rule", stack.Rule("1")))
	assert.Equal(t, "sha256:6b86b273ff34fce19d6b804eff5a3f5747ada4eaa22f1d49c01e52ddb7875b4b", first.Digest)
	assert.Equal(t, 2, c.Push("rule", stack.Rule("2")).Version)
	problem := stack.Decode[api.Problem](c.Call("PUT /v1/scripts/rule", stack.Rule("[1,\n2,,]")), http.StatusUnprocessableEntity)
	assert.Equal(t, []any{api.CodeCompileError, 2}, []any{problem.Code, problem.Line})

	assert.Equal(t, "2", string(c.Run(api.Item{Script: "rule", Data: []byte("0")}).Output))
	assert.Equal(t, "1", string(c.Run(api.Item{Script: "rule", Version: 1, Data: []byte("0")}).Output))
	assert.Equal(t, "1", stack.Get[api.Script](c, "/v1/scripts/rule?version=1").Source)
	assert.Len(t, stack.Get[api.ScriptList](c, "/v1/scripts/rule/versions").Scripts, 2)
	latest := stack.Get[api.ScriptList](c, "/v1/scripts").Scripts
	assert.Equal(t, []any{2, "echo", "rule", 2}, []any{len(latest), latest[0].Name, latest[1].Name, latest[1].Version})
	assert.Equal(t, api.JSONLogic, stack.Get[api.RuntimeList](c, "/v1/runtimes").Runtimes[0].Language)
}

func TestBatchesAreListedInPagesNewestFirst(t *testing.T) {
	_, c := start(t)
	ids := []string{c.Submit().ID, c.Run(stack.Item("1")).Batch, c.Submit(stack.Item("1")).ID}
	page := stack.Get[api.BatchList](c, "/v1/batches?limit=2")
	require.Len(t, page.Batches, 2)
	last := stack.Get[api.BatchList](c, "/v1/batches?limit=2&before="+page.Next)
	assert.Equal(t, []string{ids[0], ids[1], ids[2], ""}, []string{last.Batches[0].ID, page.Batches[1].ID, page.Batches[0].ID, last.Next})
	assert.Len(t, stack.Get[api.BatchList](c, "/v1/batches?lane=interactive").Batches, 1)
}

func TestUsageIsSelectedByScriptAndDay(t *testing.T) {
	_, c := start(t)
	c.Push("one", stack.Rule("1"))
	c.SubmitAndWait(stack.Item("1"), stack.Item(`"fail"`), api.Item{Script: "one", Data: []byte("0")})
	days := stack.Get[api.Usage](c, "/v1/usage").Days
	require.Len(t, days, 2)
	first, err := time.Parse(time.DateOnly, days[0].Day)
	require.NoError(t, err)
	for query, items := range map[string]int64{
		"script=echo": 2, "script=absent": 0,
		fmt.Sprintf("from=%s&to=%s", days[0].Day, days[1].Day): 3,
		"to=" + first.Format(time.RFC3339):                     0,
		"from=" + first.AddDate(0, 0, 2).Format(time.DateOnly): 0,
	} {
		assert.Equal(t, items, stack.Get[api.Usage](c, "/v1/usage?"+query).Items, query)
	}
}

func TestAKeySeesOnlyItsTenant(t *testing.T) {
	s, c := start(t)
	batch := "/v1/batches/" + c.SubmitAndWait(stack.Item(`"fail"`)).ID
	other, stranger := c.Dispatcher.Caller(s.Tenant("other")), c.Dispatcher.Caller(stack.Tenant{Secret: "guess"})
	for _, route := range []string{
		"GET /v1/scripts/echo", "GET /v1/scripts/echo/versions", "GET " + batch, "GET " + batch + "/results", "GET " + batch + "/items/0",
		"POST " + batch + "/cancel", "POST " + batch + "/replay", "GET /v1/failures?batch=" + strings.TrimPrefix(batch, "/v1/batches/"),
	} {
		assert.Equal(t, http.StatusNotFound, other.Call(route, nil).Status, route)
		assert.Equal(t, http.StatusUnauthorized, stranger.Call(route, nil).Status, route)
		assert.Less(t, c.Call(route, nil).Status, 300, route)
	}
	assert.Empty(t, stack.Get[api.ScriptList](other, "/v1/scripts").Scripts)
	assert.Empty(t, stack.Get[api.BatchList](other, "/v1/batches").Batches)
	assert.Zero(t, stack.Get[api.FailureList](other, "/v1/failures").Total+stack.Get[api.Usage](other, "/v1/usage").Items)
	assert.Equal(t, api.CodeScriptNotFound, other.Run(stack.Item("1")).Error.Code)
	assert.Equal(t, http.StatusUnauthorized, c.Call("GET /v1/usage", nil, "Authorization", "").Status)
	assert.Equal(t, http.StatusOK, stranger.Call("GET /readyz", nil).Status)
}
