package dispatcher_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/test/stack"
)

func compareWith(c *stack.Caller, request api.CompareRequest) api.Comparison {
	return stack.Decode[api.Comparison](c.Call("POST /v1/scripts/echo/compare", request), http.StatusOK)
}

func javaScriptDraft(source string) api.ScriptSpec {
	return api.ScriptSpec{Language: api.JavaScript, Source: source}
}

func countDraftRows(t *testing.T, s *stack.Stack) (rows int) {
	db, err := pgx.Connect(t.Context(), s.DatabaseURL)
	require.NoError(t, err)
	defer db.Close(t.Context())
	require.NoError(t, db.QueryRow(t.Context(), `
		select (select count(*) from scripts where version = 0)
		     + (select count(*) from chunks where batch_id not in (select id from batches))
		     + (select count(*) from results where batch_id not in (select id from batches))`).Scan(&rows))
	return rows
}

func TestCompareReportsEachKindAndChangesNothing(t *testing.T) {
	s, c := stack.Start(t)
	c.Push("echo", javaScriptDraft(`if (json > 3) throw new Error("big"); return {n: json, list: [1, json]}`))
	batch := c.SubmitAndWait(stack.Numbers(6)...)
	snapshot := func() (bodies []string) {
		for _, path := range []string{"batches", "failures", "scripts", "scripts/echo/versions", "batches/" + batch.ID + "/results"} {
			bodies = append(bodies, string(c.Call("GET /v1/"+path, nil).Body))
		}
		return bodies
	}
	before, billed := snapshot(), stack.Get[api.Usage](c, "/v1/usage")

	got := compareWith(c, api.CompareRequest{ScriptSpec: javaScriptDraft(
		"if (json == 3 || json == 5)\nthrow new Error('odd');\nreturn {list: [1, json == 2 ? 20 : json], n: json}")})
	require.Equal(t, []int{6, 2, 1, 1, 1, 1, 0}, []int{got.Items, got.Unchanged, got.Changed, got.Mended, got.Broken, got.StillFailing, got.Unfinished})
	require.Equal(t, []api.ChangedPath{{Path: "/list/*", Items: 1}}, got.Paths)
	for i, index := range []int64{3, 2, 5, 4} {
		change := got.Changes[i]
		require.Equal(t, []any{api.ChangeKinds()[i], batch.ID, index, 1}, []any{change.Kind, change.Batch, change.Index, change.Version})
	}
	require.Equal(t, 2, got.Changes[0].Error.Line)
	require.Equal(t, []api.Difference{{Path: "/list/1", Before: "2", After: "20"}}, got.Changes[1].Differences)

	require.Equal(t, before, snapshot())
	require.Zero(t, countDraftRows(t, s))
	usage := stack.Get[api.Usage](c, "/v1/usage?script=echo")
	require.InDelta(t, billed.CodeMS+got.CodeMS, usage.CodeMS, 1e-6)
	require.EqualValues(t, 12, usage.Items)
}

func TestDraftsKeepAnItemsClockSeedAndContext(t *testing.T) {
	_, c := stack.Start(t)
	spec := javaScriptDraft(`return [Date.now(), Math.random(), ctx.who]`)
	c.Push("echo", spec)
	c.Push("other", stack.Echo())
	item := api.Item{Script: "echo", Data: []byte("0"), Context: []byte(`{"who":"me"}`)}
	batch := c.SubmitAndWait(item, api.Item{Script: "other", Data: []byte("0")}, item)
	c.Run(item)

	got := compareWith(c, api.CompareRequest{ScriptSpec: spec})
	require.Equal(t, []int{3, 3}, []int{got.Items, got.Unchanged})
	tried := stack.Decode[api.Envelope](c.Call("POST /v1/scripts/new/try", api.TryRequest{ScriptSpec: spec, Batch: batch.ID, Index: 2}), http.StatusOK)
	require.Equal(t, batch.Results[2].Output, tried.Output)
}

func TestCompareTakesTheNewestOutcomeOfTheNewestItems(t *testing.T) {
	_, c := stack.Start(t)
	c.Push("echo", stack.Echo())
	first := c.SubmitAndWait(append(stack.Numbers(1200), stack.Item(`"fail"`), api.Item{Script: "echo"})...)
	same := stack.Rule(`{"var": ""}`)
	c.Push("echo", same)
	stack.Decode[api.Batch](c.Call("POST /v1/replays", `{"latest": true, "wait": true}`), http.StatusOK)

	got := compareWith(c, api.CompareRequest{ScriptSpec: same, Items: 5000})
	require.Equal(t, []int{1201, 1201}, []int{got.Items, got.Unchanged}, "the replay stands for its original, and a refused item never ran")
	got = compareWith(c, api.CompareRequest{ScriptSpec: stack.Rule(`-1`), Items: 2, Batch: first.ID})
	require.Equal(t, []int64{1199, 1200}, []int64{got.Changes[0].Index, got.Changes[1].Index})
	got = compareWith(c, api.CompareRequest{ScriptSpec: stack.Rule(`-1`)})
	require.Equal(t, []int{api.DefaultCompareItems, api.MaxChanges}, []int{got.Changed, len(got.Changes)})
}

func TestAnEndlessCandidateIsStopped(t *testing.T) {
	s, c := stack.Start(t)
	c.Push("echo", stack.Rule(`1`))
	c.SubmitAndWait(stack.Spin(0))
	require.Equal(t, 1, compareWith(c, api.CompareRequest{ScriptSpec: stack.Echo(), Timeout: 0.2}).Unfinished)

	body, err := json.Marshal(api.CompareRequest{ScriptSpec: stack.Echo(), Timeout: api.MaxCompareSeconds})
	require.NoError(t, err)
	batches := func() int { return len(stack.Get[api.BatchList](c, "/v1/batches").Batches) }
	ctx, hangUp := context.WithCancel(t.Context())
	go func() {
		if response, err := c.Open(ctx, "POST /v1/scripts/echo/compare", strings.NewReader(string(body))); err == nil {
			response.Body.Close()
		}
	}()
	s.Await("the trial", func() bool { return batches() == 2 })
	require.NoError(t, s.Store.DropStaleDrafts(ctx, 0))
	require.Equal(t, 2, batches(), "a trial that runs is not stale")
	hangUp()
	s.Await("the trial's end", func() bool { return batches() == 1 })
	require.Zero(t, countDraftRows(t, s))
}

func TestDraftRequestsAreChecked(t *testing.T) {
	s, c := stack.Start(t)
	c.Push("echo", stack.Echo())
	stranger := c.Dispatcher.Caller(s.Tenant("stranger"))
	stranger.Push("echo", stack.Echo())
	theirs := stranger.SubmitAndWait(stack.Item("1")).ID
	const rule = `{"language": "jsonlogic", "source": "1"`
	for _, test := range []struct {
		route, body string
		status      int
		detail      string
	}{
		{"echo/compare", `{"language": "javascript"}`, 400, "source is missing"},
		{"echo/try", rule + `}`, 400, "give either data"},
		{"echo/try", rule + `, "batch": "` + theirs + `"}`, 422, "no such batch"},
		{"echo/try", `{"language": "javascript", "source": "\n(", "data": 1}`, 422, "SyntaxError"},
		{"echo/compare", rule + `, "batch": "` + theirs + `"}`, 422, "no such batch"},
		{"echo/compare", rule + `, "items": 10001}`, 400, "items is 10001"},
		{"echo/compare", rule + `, "timeout": 601}`, 400, "timeout is 601"},
		{"nothing/compare", rule + `}`, 404, `no script named "nothing"`},
	} {
		require.Contains(t, stack.Decode[api.Problem](c.Call("POST /v1/scripts/"+test.route, test.body), test.status).Detail, test.detail)
	}
	require.Zero(t, compareWith(c, api.CompareRequest{ScriptSpec: stack.Echo()}).Items)
	require.Zero(t, countDraftRows(t, s))
}

func TestDraftsCannotFetch(t *testing.T) {
	s, c := stack.Start(t)
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	spec := javaScriptDraft(`return (await fetch("` + server.URL + `")).status`)
	spec.AllowHosts = []string{server.Listener.Addr().String()}
	c.Tenant.AllowHosts = spec.AllowHosts
	require.NoError(t, s.Store.UpdateTenant(t.Context(), c.Tenant.Tenant))
	c.Push("echo", spec)
	require.JSONEq(t, "200", string(c.Run(stack.Item("0")).Output))

	require.Equal(t, 1, compareWith(c, api.CompareRequest{ScriptSpec: spec}).Broken)
	tried := stack.Decode[api.Envelope](c.Call("POST /v1/scripts/echo/try", api.TryRequest{ScriptSpec: spec, Data: []byte("0")}), http.StatusOK)
	require.Contains(t, tried.Error.Message, "draft")
	require.EqualValues(t, 1, requests.Load())
	require.Len(t, stack.Get[api.AuditList](c, "/v1/audit?denied=true").Entries, 2)
}
