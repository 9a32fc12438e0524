package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/test/system"
)

func TestScriptsKeepTheirVersions(t *testing.T) {
	t.Parallel()
	sh := newTenant(t)
	push := func(source string, flags ...string) int {
		return decode[api.Script](sh.ok(append([]string{"script", "push", "s", sh.write("s.js", source)}, flags...)...))[0].Version
	}
	require.Equal(t, []int{1, 1, 2}, []int{push("return 'µ'\r\n"), push("return 'µ'\r\n"), push("return 2", "--timeout", "300ms")})
	sh.refuses("s.js:2: compile_error", "script", "push", "s", sh.write("s.js", "\nreturn )"))

	require.Len(t, decode[api.Script](sh.ok("script", "list")), 1)
	require.Len(t, decode[api.Script](sh.ok("script", "list", "s")), 2)
	require.Equal(t, "return 'µ'\r\n", sh.ok("script", "show", "s@1", "--source").stdout)
	require.Regexp(t, `timeout +300ms`, sh.ok("script", "show", "s", "--json=false").stdout)
	require.Equal(t, []string{`"µ"`}, sh.piping("0").ok("submit", "s@1", "--wait").outcomes())
	sh.piping("0").refuses(`no script named "t"`, "submit", "t")
	require.Empty(t, newTenant(t).ok("script", "list").stdout)
}

func TestAFailureIsFoundFixedAndReplayed(t *testing.T) {
	t.Parallel()
	sh := newTenant(t)
	sh.ok("script", "push", "s", sh.write("s.js", "return json.n.toFixed()"))
	id := sh.piping(`{"n":1}`, `{}`, `{"n":3}`).ok("submit", "s").text()
	original := sh.exits(1, "batch", "results", id, "--follow")
	require.Equal(t, []string{`"1"`, "script_error", `"3"`}, original.outcomes())
	require.Len(t, decode[api.Envelope](sh.exits(1, "batch", "results", id, "--failed")), 1)
	require.JSONEq(t, `{}`, string(decode[api.StoredItem](sh.ok("batch", "show", id, "--item", "1"))[0].Data))

	today := time.Now().UTC().Format(time.DateOnly)
	groups := decode[api.FailureGroup](sh.ok("failures", "--script", "s@1", "--code", "script_error", "--to", today))
	require.Len(t, groups, 1)
	require.Equal(t, id, groups[0].Batch)
	require.Empty(t, sh.ok("failures", "--code", "timeout").stdout)

	sh.ok("script", "push", "s", sh.write("s.js", "return (json.n ?? 0).toFixed()"))
	sh.refuses("--all", "replay")
	same := sh.exits(1, "replay", id, "--wait")
	require.Equal(t, []string{"script_error"}, same.outcomes())
	mended := sh.ok("replay", "--script", "s", "--latest", "--wait")
	require.Equal(t, []string{`"0"`}, mended.outcomes())
	require.Contains(t, mended.stdout, fmt.Sprintf(`"original_batch":%q`, id))
	require.Empty(t, sh.ok("failures").stdout)
	require.Equal(t, original.stdout, sh.exits(1, "batch", "results", id).stdout)
	require.Len(t, decode[api.Batch](sh.ok("batch", "list")), 3)

	var codeMS float64
	for _, envelope := range slices.Concat(decode[api.Envelope](original), decode[api.Envelope](same), decode[api.Envelope](mended)) {
		codeMS += envelope.CodeMS
	}
	usage := decode[api.Usage](sh.ok("usage", "--script", "s", "--to", time.Now().UTC().Format(time.DateOnly)))[0]
	require.EqualValues(t, 5, usage.Items)
	require.InDelta(t, codeMS, usage.CodeMS, 1e-9)
}

func TestSubmitIsAllOrNothingAndOnce(t *testing.T) {
	t.Parallel()
	sh := newTenant(t)
	sh.ok("script", "push", "echo", sh.write("echo.js", "return json"))
	sh.piping("a,b", "1,2").refuses("such as CSV", "submit", "echo")
	require.Empty(t, sh.ok("batch", "list").stdout)

	id := sh.piping("1").ok("submit", "echo", "--idempotency-key", "job-1").text()
	require.Equal(t, id, sh.piping("1").ok("submit", "echo", "--idempotency-key", "job-1").text())
	sh.piping("2").refuses("Idempotency-Key", "submit", "echo", "--idempotency-key", "job-1")
	require.Empty(t, sh.ok("submit", "echo", "--wait").stdout)
}

func TestItemsAtTheLimitsFareTheSameLocallyAndOnAServer(t *testing.T) {
	t.Parallel()
	sh := newTenant(t)
	sh.ok("script", "push", "size", sh.write("size.js", "return json.length"))
	text := func(size int) string { return `"` + strings.Repeat("x", size-2) + `"` }
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	sh = sh.piping(text(api.MaxItemBytes), text(api.MaxItemBytes+1), text(2*api.MaxItemBytes),
		nested(api.MaxJSONDepth), nested(api.MaxJSONDepth+1), `"","script":"other"`, "\"\xff\"", `"ab"`)
	const bad = "invalid_input"
	want := []string{fmt.Sprint(api.MaxItemBytes - 2), bad, bad, "1", bad, bad, bad, "2"}
	require.Equal(t, want, sh.exits(1, "run", "size.js").outcomes())
	require.Equal(t, want, sh.exits(1, "submit", "size", "--wait").outcomes())
}

func TestABatchEndsWhenCancelledOrPastItsDeadline(t *testing.T) {
	sh := newTenant(t).piping("1", "2", "3")
	sh.ok("script", "push", "endless", sh.write("s.js", "for (;;);"), "--timeout", "60s")
	id := sh.ok("submit", "endless").text()
	require.Equal(t, api.StateCancelled, decode[api.Batch](sh.ok("batch", "cancel", id))[0].State)
	require.Equal(t, slices.Repeat([]string{"cancelled"}, 3), sh.exits(1, "batch", "results", id).outcomes())
	require.Equal(t, slices.Repeat([]string{"deadline_exceeded"}, 3), sh.exits(1, "submit", "endless", "--wait", "--deadline", "200ms").outcomes())
}

func TestWholeItemsBringTheirOwnIDsAndScripts(t *testing.T) {
	t.Parallel()
	sh, demo := newTenant(t), system.Path("docs", "examples", "demo")
	sh.ok("script", "push", "price", filepath.Join(demo, "price.js"))
	sh.ok("script", "push", "shipping", filepath.Join(demo, "shipping.json"))
	r := sh.exits(1, "submit", "price", filepath.Join(demo, "batch.jsonl"), "--whole-items", "--wait")
	require.Equal(t, []string{
		`{"total":8759,"tax":1839}`, `"next day"`, "script_error", `"standard"`, `{"total":189000,"tax":37800}`, `"freight"`,
	}, r.outcomes())
	require.Equal(t, `"order-1002"`, string(decode[api.Envelope](r)[2].ID))
}
