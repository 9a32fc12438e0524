package console_test

import (
	"fmt"
	"net/url"
	"strconv"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
	"github.com/petri-run/petri/test/stack"
)

// markup would end an attribute, a text area, a title or a script, and leave elements behind.
const markup = `"'></textarea></title></script><img class=pwned src=x onerror=alert(1)><b class=pwned>`

// seeAsText requires the markup to be shown in each place, and to have made no element.
func (b *browser) seeAsText(selectors ...string) {
	b.t.Helper()
	for _, selector := range selectors {
		b.see(selector, "><img class=pwned")
	}
	require.Zero(b.t, evaluate[int](b, `document.querySelectorAll(".pwned").length`))
}

func TestFromAFailingBatchThroughAFixToItsReplay(t *testing.T) {
	s := startSite(t)
	const script = "\n// %s\nconsole.log(json.note);\nif (%s) throw new Error(json.note + '\\nsecond line');\nreturn {[json.note]: [1, 2, %s], who: ctx.who};"
	s.Push("price", javaScript(fmt.Sprintf(script, markup, "json.qty === null", "json.qty")))
	quoted := strconv.Quote(markup)
	var items []api.Item
	for _, qty := range []string{"3", "null", "4", "null"} {
		items = append(items, api.Item{
			ID: []byte(quoted), Script: "price", Data: fmt.Appendf(nil, `{"note": %s, "qty": %s}`, quoted, qty), Context: fmt.Appendf(nil, `{"who": %s}`, quoted),
		})
	}
	batch := s.SubmitAndWait(append(items, api.Item{Script: markup, Data: []byte("0")})...)

	b := s.openBrowser()
	b.emulate(1280, "light")
	b.visit("/batches")
	b.fill("key", markup)
	b.click("form", "Sign in")
	b.see("[role=alert]", "not valid")
	b.signIn()
	require.Empty(t, evaluate[string](b, "document.cookie"))

	b.click("#batches", batch.ID[28:])
	b.seeAsText("#causes .message", "#causes bdi", "#items td:nth-child(2)", "#items td:nth-child(3)", "#items .fill")
	b.click("#causes", "second line")
	b.see(".blamed", "throw new Error")
	b.seeAsText(".lead", ".failure .message", ".listing", "#outcome .card:last-child pre", "#outcome + div .card:first-child", "#outcome + div .card:last-child")

	b.click("main", "Try a draft on it")
	b.click("#editor", "Run the draft")
	b.see("#answer .blamed", "throw new Error")
	b.fill("source", "\nreturn (;")
	b.click("#editor", "Push as")
	b.see("#answer", "does not compile")
	b.see("#answer .blamed", "return (;")

	fix := fmt.Sprintf(script, markup, "false", "json.qty == 4 ? json.note : json.qty ?? 0")
	b.fill("source", fix)
	b.click("#editor", "Run the draft")
	b.see("#answer .sparks", "3 values, 0 to 2")
	b.seeAsText("#answer .sparks", "#answer pre")
	b.click("#editor", "A sample")
	b.fill("data", `{"note": `+quoted+`, "qty": 77}`)
	b.click("#editor", "Run the draft")
	b.see("#answer pre", "[1, 2, 77]")

	b.click("#editor", "Compare")
	b.see("#comparison", "Mended")
	require.Equal(t, []string{"1", "1", "2", "0", "0"}, evaluate[[]string](b, `[...document.querySelectorAll("#comparison dt + dd")].map(e => e.innerText)`))
	b.seeAsText(".changes ins", ".changes .facts")
	require.Equal(t, 1, stack.Get[api.Script](s.Caller, "/v1/scripts/price").Version)

	b.click("#editor", "Push as")
	b.see(".notice", "version 2")
	b.see(".removed", "json.qty === null")
	b.seeAsText(".listing")
	require.Equal(t, fix, stack.Get[api.Script](s.Caller, "/v1/scripts/price").Source)

	b.click(".notice", "Replay its failures")
	b.click(".causes", "Replay")
	b.see(".notice", "mended 0 of 2 failures")
	b.click(".notice", "See the open failures")
	b.seeAsText("h2", ".causes .message")
	b.click(".causes", "Replay on latest")
	b.see(".notice", "mended 2 of 2 failures")
	require.EqualValues(t, 1, stack.Get[api.FailureList](s.Caller, "/v1/failures").Total, "only the item with no script is left")

	task := &store.Task{TenantID: s.Caller.Tenant.ID, Batch: uuid.MustParse(batch.ID)}
	_, err := s.Store.RecordFetch(t.Context(), task, api.ScriptRef{Name: "price", Version: 1}, 0, api.FetchAttempt{Method: markup, URL: markup, Host: markup, Reason: markup})
	require.NoError(t, err)
	b.click("nav", "Audit")
	b.seeAsText("td .mono", "td p.muted")
	for _, page := range []string{"/audit?host=", "/failures?script=", "/scripts?search=", "/scripts/price/edit?batch=", "/sign-in?next="} {
		b.visit(page + url.QueryEscape(markup))
		require.True(t, evaluate[bool](b, `[...document.querySelectorAll("input")].some(e => e.value == %q)`, markup), page)
		b.seeAsText()
	}
	b.visit("/new-script")
	b.fill("name", markup)
	b.click("#editor", "Push")
	b.seeAsText("#answer .message")
	b.visit("/scripts/" + url.PathEscape(markup))
	b.seeAsText("#problem")

	b.click(".account", "Sign out")
	b.see("h1", "Sign in")
	b.visit("/usage")
	b.see("h1", "Sign in")
}

func TestProgressIsLiveAndTheKeyboardIsEnough(t *testing.T) {
	s := startSite(t)
	s.Push("echo", stack.Echo())
	b := s.openBrowser()
	b.visit("/")
	b.see("label:focus-within", "API key")
	b.do(chromedp.KeyEvent(s.Caller.Tenant.Secret + kb.Enter))
	b.see("#plots", "Nothing has run yet")

	batch := s.Submit(stack.Item("1"), stack.Spin(0))
	b.see("#totals", "the oldest has waited")
	b.visit("/batches/" + batch.ID)
	b.do(chromedp.KeyEvent(kb.Tab + kb.Enter + kb.Tab + kb.Tab))
	b.see(":focus", "Cancel the batch")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.see("h1", "cancelled")

	b.visit("/new-script")
	b.fill("source", "")
	b.do(chromedp.Focus(chromedp.CSS("[name=source]")), chromedp.KeyEvent("if (json) {"+kb.Enter+kb.Tab+"return 6 * 7"+kb.Enter+"}"+kb.Escape+kb.Tab))
	require.Equal(t, "if (json) {\n  return 6 * 7\n  }", evaluate[string](b, `document.querySelector("[name=source]").value`))
	require.Equal(t, "input", evaluate[string](b, "document.activeElement.name"))
	b.do(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.Tab + kb.Enter))
	b.see("#answer pre", "42")
}
