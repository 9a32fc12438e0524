//go:build linux

package limits

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
)

// site starts a server for scripts to fetch from.
func site(t *testing.T, serve http.HandlerFunc) (url, host string) {
	s := httptest.NewServer(serve)
	t.Cleanup(s.Close)
	return s.URL, s.Listener.Addr().String()
}

func waiter(host string) script {
	return script{language: api.JavaScript, source: `await fetch(json); return 7`, hosts: []string{host}, limits: api.Limits{TimeoutMS: 60_000}}
}

func TestATenantsCeilings(t *testing.T) {
	c := sharedServer(t).newTenant(t, "--max-timeout", "1s", "--max-fuel", "1000000", "--max-memory", "1MiB", "--max-output", "100")
	c.runRows(t, []way{byBatch}, job{script: echo.within(api.Limits{TimeoutMS: 1000, Fuel: 1_000_000, MemoryBytes: MiB, OutputBytes: 100})}, neighbour)
	for message, limits := range map[string]api.Limits{
		"timeout_ms is 1001; this tenant's ceiling is 1000":         {TimeoutMS: 1001},
		"fuel is 1000001; this tenant's ceiling is 1000000":         {Fuel: 1_000_001},
		"memory_bytes is 1048577; this tenant's ceiling is 1048576": {MemoryBytes: MiB + 1},
		"output_bytes is 101; this tenant's ceiling is 100":         {OutputBytes: 101},
	} {
		c.rejects(t, http.StatusUnprocessableEntity, message, echo.within(limits).push("s"))
	}
	c.runRows(t, []way{byBatch}, job{script: echo},
		row{"a default, at the ceiling", text(100), gives(text(100))},
		row{"a default, past the ceiling", text(101), fails(api.CodeOutputLimit, "100 bytes")})

	c.operator().refuses(t, "268435456", "tenant", "set", c.name, "--max-output", "268435457")
	c.operator().refuses(t, "60000", "tenant", "set", c.name, "--max-timeout", "60001ms")
	c.operator().refuses(t, "1073741824", "tenant", "set", c.name, "--max-memory", "1073741825")
}

func TestATenantsBacklog(t *testing.T) {
	proceed := make(chan struct{})
	url, host := site(t, func(http.ResponseWriter, *http.Request) { <-proceed })
	defer close(proceed)
	c := sharedServer(t).newTenant(t, "--backlog", "10", "--allow-host", host)
	name := c.push(t, waiter(host))
	submit := func(count int) request {
		return call("POST /v1/batches?script="+name, `{"items":[`+repeated(`{"data":"`+url+`"}`, count)+`]}`)
	}
	c.answers(t, http.StatusAccepted, submit(4))
	c.rejects(t, http.StatusTooManyRequests, "limit of 10 unfinished items", submit(7))
	c.answers(t, http.StatusAccepted, submit(6))
	c.rejects(t, http.StatusTooManyRequests, "limit of 10 unfinished items", submit(1))

	endless := floodOf(`{"data":1}` + "\n")
	c.isCutShort(t, http.StatusTooManyRequests, request{route: "POST /v1/batches?script=" + name, body: endless}.ndjson())
	require.Less(t, endless.taken.Load(), int64(64*MiB))
}

func TestATenantsConcurrency(t *testing.T) {
	var running, tooMany atomic.Int64
	url, host := site(t, func(http.ResponseWriter, *http.Request) {
		defer running.Add(-1)
		if running.Add(1) > 2 {
			tooMany.Add(1)
		}
		time.Sleep(120 * time.Millisecond) // longer than a task keeps its other items
	})
	c := sharedServer(t).newTenant(t, "--concurrency", "2", "--allow-host", host)
	c.runRows(t, []way{byBatch}, job{script: waiter(host)}, slices.Repeat([]row{{"an item", `"` + url + `"`, gives("7")}}, 8)...)
	require.Zero(t, tooMany.Load())
}

func TestATenantsQuota(t *testing.T) {
	c := sharedServer(t).newTenant(t, "--monthly-code-ms", "200")
	run := "POST /v1/scripts/" + c.push(t, probe(t, api.JSONLogic).within(api.Limits{Fuel: mostFuel})) + "/run"
	spend := `{"timeout_ms":20,"data":` + count(endless) + `}`
	for spent := 0.0; spent < 200; {
		spent += decode[api.Outcome](t, c.answers(t, http.StatusOK, call(run, spend))).CodeMS
	}
	c.rejects(t, http.StatusPaymentRequired, "quota of 200 code_ms", call(run, spend))
}
