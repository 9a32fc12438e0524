package e2e

import (
	"encoding/csv"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
)

// customer is a tenant of the shared server, and that server's operator.
type customer struct {
	shell
	operator shell
	name     string
}

func newCustomer(t *testing.T) customer {
	sh := newTenant(t)
	return customer{sh, newShell(t, "PETRI_DATA_DIR="+sharedServer(t).DataDir), decode[api.Account](sh.ok("account"))[0].Tenant}
}

func (c customer) set(flags ...string) {
	c.operator.ok(append([]string{"tenant", "set", c.name}, flags...)...)
}

func (c customer) newKey(flags ...string) store.Key {
	return decode[store.Key](c.operator.ok(append([]string{"key", "create", "--tenant", c.name}, flags...)...))[0]
}

func (c customer) using(key store.Key) shell {
	sh := c.shell
	sh.env = append(slices.Clone(sh.env), "PETRI_API_KEY="+key.Secret)
	return sh
}

func TestKeysAreScopedRotatedAndRevoked(t *testing.T) {
	t.Parallel()
	c := newCustomer(t)
	c.ok("script", "push", "sum", workload("sum.js"))
	first := c.newKey("--scope", "submit")
	pipeline := c.using(first).piping(`{"a": 1, "b": 2}`)
	require.Equal(t, []string{`{"sum":3}`}, pipeline.ok("submit", "sum", "--wait").outcomes())
	pipeline.refuses("one of the scopes [scripts]", "script", "push", "sum", workload("sum.js"))
	pipeline.refuses("one of the scopes [read]", "usage")

	second := decode[store.Key](c.operator.ok("key", "rotate", first.ID, "--grace", "1h"))[0]
	require.Equal(t, []api.Scope{api.ScopeSubmit}, second.Scopes)
	third := decode[store.Key](c.operator.ok("key", "rotate", second.ID))[0]
	c.using(first).ok("account")
	c.using(second).refuses("not valid", "account")
	c.operator.refuses("no working key", "key", "rotate", second.ID)
	c.operator.ok("key", "revoke", first.ID)
	c.using(first).refuses("not valid", "account")
	c.using(third).ok("account")
	c.using(c.newKey("--signing")).refuses("not valid", "account")

	listed := c.operator.ok("key", "list", "--tenant", c.name)
	require.Len(t, decode[store.Key](listed), 5)
	require.NotContains(t, listed.stdout, "petri_")
}

func TestOperatorsSetCeilingsAndQuotas(t *testing.T) {
	t.Parallel()
	c := newCustomer(t)
	c.operator.refuses("timeout_ms is", "tenant", "create", "never", "--max-timeout", "2m")
	c.operator.refuses("is not HOST or HOST:PORT", "tenant", "set", c.name, "--allow-host", "https://a.test/")
	require.NotContains(t, c.operator.ok("tenant", "list").stdout, `"never"`)
	c.set("--max-timeout", "50ms", "--concurrency", "3", "--allow-host", "a.test,b.test:443")
	c.set("--monthly-code-ms", "1", "--backlog", "7", "--allow-host", "")
	want := api.TenantSettings{Ceilings: store.DefaultCeilings(), MaxConcurrency: 3, MaxBacklog: 7, MonthlyCodeMS: 1, AllowHosts: []string{}}
	want.Ceilings.TimeoutMS = 50
	require.Equal(t, want, decode[api.Account](c.ok("account"))[0].TenantSettings)

	spin := c.write("spin.js", "for (;;);")
	c.refuses("ceiling is 50", "script", "push", "spin", spin, "--timeout", "1s")
	c.ok("script", "push", "spin", spin)
	c.piping("1").exits(1, "submit", "spin", "--wait")
	c.piping("1").refuses("spent its quota", "submit", "spin")
	c.set("--monthly-code-ms", "0")
	c.piping("1").ok("submit", "spin")
}

func TestUsageIsTheSumOfTheEnvelopes(t *testing.T) {
	t.Parallel()
	c := newCustomer(t)
	c.ok("script", "push", "sum", workload("sum.js"))
	var micros float64
	for _, e := range decode[api.Envelope](c.piping(append(slices.Repeat([]string{`{"a": 1, "b": 2}`}, 1200), "null")...).exits(1, "submit", "sum", "--wait")) {
		micros += math.Round(e.CodeMS * 1000)
	}
	usage := decode[api.Usage](c.ok("usage"))[0]
	require.Equal(t, api.UsageTotals{CodeMS: micros / 1000, Items: 1201, Succeeded: 1200, Failed: 1}, usage.UsageTotals)

	exported := c.ok("usage", "--csv").stdout
	rows, err := csv.NewReader(strings.NewReader(exported)).ReadAll()
	require.NoError(t, err)
	day := usage.Days[0]
	require.Equal(t, []string{c.name, day.Day, "sum", fmt.Sprint(day.Items), fmt.Sprint(day.Succeeded), fmt.Sprint(day.Failed), fmt.Sprintf("%.3f", day.CodeMS)}, rows[1])
	require.Equal(t, exported, c.operator.ok("tenant", "usage", c.name, "--csv").stdout)
	require.Contains(t, c.operator.ok("tenant", "usage", "--csv").stdout, strings.Join(rows[1], ","))
}

func TestReleasesAndArchives(t *testing.T) {
	t.Parallel()
	c := newCustomer(t)
	c.ok("script", "push", "n", c.write("n.js", `if (json) throw new Error("no"); return "old"`))
	c.ok("release", "create", "first", "n")
	c.ok("script", "push", "n", c.write("n.js", `return "new"`))
	c.refuses("never changes", "release", "create", "first", "n")
	require.Equal(t, map[string]int{"n": 1}, decode[api.Release](c.ok("release", "list"))[0].Scripts)

	both := c.piping(`{"release": "first", "data": 0}`, `{"upstream": [{"name": "a", "kind": "macro", "output": 0}]}`)
	require.Equal(t, []string{`"old"`, `"new"`}, both.ok("submit", "n", "--whole-items", "--wait").outcomes())
	c.piping("1").exits(1, "submit", "n", "--release", "first", "--wait")

	c.ok("script", "archive", "n")
	require.Empty(t, c.ok("script", "list").stdout)
	require.Len(t, decode[api.Script](c.ok("script", "list", "--archived")), 1)
	c.piping("0").refuses("is archived", "submit", "n")
	require.Equal(t, []string{"script_error"}, c.exits(1, "replay", "--all", "--wait").outcomes())
	require.Equal(t, []string{`"new"`}, c.ok("replay", "--all", "--latest", "--wait").outcomes())
	c.ok("script", "restore", "n")
	c.piping("0").ok("submit", "n", "--wait")
}
