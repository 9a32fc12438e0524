package console_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
	"github.com/petri-run/petri/test/stack"
)

const priceScript = `// Prices an order, with a discount on large ones.
const lines = json.lines.map(line => line.qty * line.price);
const subtotal = lines.reduce((sum, n) => sum + n, 0);
const discount = subtotal > 200 ? 0.1 : 0;
console.log("subtotal", subtotal);

const country = json.address.country.toUpperCase();
const shipping = country === "NL" ? 0 : 7.5;

return {
  total: Math.round(subtotal * (1 - discount)) + shipping,
  discount,
  country,
};
`

const sensorScript = `const trace = Array.from({length: 120}, (_, i) => json * Math.exp(-i / 40) * Math.cos(i / 4));
return {trace: trace.map(n => +n.toFixed(2)), peaks: [3, 9, 7, null, 12, 15, 11], unit: "mV"};`

// check fails if anything reaches past the side of the window or is cut off by
// its card, or a control has no name. With PETRI_SCREENSHOTS set, it saves pictures there.
func (b *browser) check(name string) {
	b.t.Helper()
	dir := os.Getenv("PETRI_SCREENSHOTS")
	for _, view := range []struct {
		name, scheme string
		width        int64
	}{{"narrow", "light", 375}, {"dark", "dark", 1200}, {"light", "light", 1200}} {
		if dir == "" && view.scheme == "dark" {
			continue // only its colours differ
		}
		b.emulate(view.width, view.scheme)
		require.Empty(b.t, evaluate[[]string](b, `[
			...[...document.querySelectorAll("html, .card, .bar nav")].filter(e => e.scrollWidth > e.clientWidth),
			...[...document.querySelectorAll("input:not([type=hidden]), select, textarea")].filter(e => !e.labels.length && !e.ariaLabel),
		].map(e => e.outerHTML.slice(0, 200))`), "%s, %s", name, view.name)
		if dir != "" {
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			require.NoError(b.t, err)
			require.NoError(b.t, os.MkdirAll(dir, 0o755))
			require.NoError(b.t, os.WriteFile(filepath.Join(dir, name+"-"+view.name+".png"), picture, 0o644))
		}
	}
}

func (b *browser) checkPages(pages ...string) {
	b.t.Helper()
	for i := 0; i < len(pages); i += 2 {
		b.visit(pages[i+1])
		require.Zero(b.t, evaluate[int](b, `document.querySelectorAll("#problem").length`), pages[i+1])
		b.check(pages[i])
	}
}

func TestEveryPageFitsWideAndNarrowWindows(t *testing.T) {
	s := startSite(t)
	b := s.openBrowser()
	b.checkPages("sign-in", "/")
	b.signIn()
	b.checkPages("empty-overview", "/", "empty-batches", "/batches", "empty-failures", "/failures",
		"empty-scripts", "/scripts", "empty-usage", "/usage", "empty-audit", "/audit", "new-script", "/new-script")
	b.visit("/batches/none")
	b.check("error")

	orders, sensor := s.submitExamples()
	s.inventHistory(orders)
	running := s.Submit(stack.Item("1"), stack.Item(`"fail"`), stack.Item(`"`+strings.Repeat("long", 200)+`"`),
		api.Item{Script: "slow", Data: stack.Spin(0).Data})
	s.Results(running.ID, "follow=true&limit=3")
	b.checkPages("running", "/batches/"+running.ID, "long-item", "/batches/"+running.ID+"/items/2", "overview", "/", "batches", "/batches?all=true")
	s.Call("POST /v1/batches/"+running.ID+"/cancel", nil)
	b.checkPages("batch", "/batches/"+orders.ID+"?from=390", "failed-item", "/batches/"+orders.ID+"/items/7", "item", "/batches/"+sensor+"/items/0",
		"failures", "/failures", "scripts", "/scripts", "script", "/scripts/price", "diff", "/scripts/price?against=1",
		"usage", "/usage", "audit", "/audit", "editor", "/scripts/price/edit")

	b.fill("index", "7")
	b.click("#editor", "Run the draft")
	b.see("#answer pre", `"address": null`)
	b.check("draft")
	b.fill("source", strings.NewReplacer("json.address.country.toUpperCase()", `json.address?.country.toUpperCase() ?? "NL"`, "> 200", ">= 200").Replace(priceScript))
	b.click("#editor", "Compare")
	b.see("#comparison", "Mended")
	b.check("compare")
}

func (s *site) submitExamples() (orders api.Batch, sensor string) {
	s.Push("echo", stack.Echo())
	s.Push("slow", stack.Echo())
	s.Push(strings.Repeat("a_long_name_", 10), stack.Rule("1"))
	s.Push("sensor-trace", javaScript(sensorScript))
	s.Push("price", javaScript(strings.NewReplacer("0.1 :", "0.05 :", "  country,\n", "").Replace(priceScript)))
	s.Push("price", javaScript(priceScript))
	random := rand.New(rand.NewPCG(1, 2))
	var items []api.Item
	for i := range 400 {
		address, lines := `{"country": "de"}`, fmt.Sprintf(`[{"qty": %d, "price": %d}]`, 1+random.IntN(9), 5+random.IntN(90))
		if i%30 == 7 {
			address = "null"
		} else if i%200 == 195 {
			lines = "null"
		}
		items = append(items, api.Item{ID: fmt.Appendf(nil, `"order-%d"`, 1000+i), Script: "price", Data: fmt.Appendf(nil, `{"address": %s, "lines": %s}`, address, lines)})
	}
	s.SubmitAndWait(api.Item{Script: strings.Repeat("a_long_name_", 10), Data: []byte("0")})
	return s.SubmitAndWait(items...), s.Run(api.Item{Script: "sensor-trace", Data: []byte("25")}).Batch
}

// inventHistory gives the plots and the audit a past, which a test has no time to live through.
func (s *site) inventHistory(batch api.Batch) {
	ctx, tenant, random := s.t.Context(), s.Caller.Tenant.ID, rand.New(rand.NewPCG(3, 4))
	for minute := range 60 {
		for lane, latency := range map[api.Lane]float64{api.LaneBulk: 900e6, api.LaneInteractive: 2e6} {
			tally := store.Tally{Succeeded: int64(9000 + 5000*math.Sin(float64(minute)/7) + 3000*random.Float64()), Failed: random.Int64N(150)}
			if minute/4 == 5 {
				tally.Failed *= 12
			}
			for range 100 {
				tally.Latencies.Add(time.Duration(latency*(0.5+random.ExpFloat64())), 100)
			}
			at := store.Moment{TenantID: tenant, Lane: lane, Start: time.Now().Add(-time.Duration(minute) * time.Minute)}
			require.NoError(s.t, s.Store.AddActivity(ctx, at, &tally))
		}
	}
	db, err := pgx.Connect(ctx, s.DatabaseURL)
	require.NoError(s.t, err)
	defer db.Close(ctx)
	_, err = db.Exec(ctx, `
		insert into usage (tenant_id, day, script, shard, succeeded, failed, code_us)
		select $1, (now() at time zone 'UTC')::date - d, name, 99, items, items / 90, items * 140 * n
		from generate_series(0, 29) d, unnest(array['price', 'sensor-trace', 'route']) with ordinality as s (name, n),
		     lateral (select ((3 + sin(d * n) + cos(d / 3.0)) * 200000 / n / n)::bigint as items) counted`, tenant)
	require.NoError(s.t, err)

	task := &store.Task{TenantID: tenant, Batch: uuid.MustParse(batch.ID)}
	for i, outcome := range []api.FetchOutcome{{Status: 200, Bytes: 1840, DurationMS: 41, Address: "192.0.2.7:443"}, {}, {Error: "no answer within 10 s"}} {
		attempt := api.FetchAttempt{Method: "GET", URL: "https://rates.example/v2/latest?base=", Host: "rates.example", Allowed: i != 1}
		if !attempt.Allowed {
			attempt.Reason = "the host is not on the tenant's list"
		}
		id, err := s.Store.RecordFetch(ctx, task, api.ScriptRef{Name: "price", Version: 2}, int64(i), attempt)
		require.NoError(s.t, err)
		require.NoError(s.t, s.Store.FinishFetch(ctx, tenant, id, outcome))
	}
}
