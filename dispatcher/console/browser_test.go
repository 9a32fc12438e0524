package console_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/dispatcher/console"
	"github.com/petri-run/petri/dispatcher/httpapi"
	"github.com/petri-run/petri/test/stack"
)

func TestMain(m *testing.M) { stack.Main(m) }

// site is a console, and a caller of the API behind it.
type site struct {
	*stack.Stack
	*stack.Caller
	t   *testing.T
	url string
}

func startSite(t *testing.T) *site {
	s, c := stack.Start(t)
	d := c.Dispatcher.Dispatcher
	server := httptest.NewServer(console.New(d, s.Log, httpapi.New(d, s.Log)))
	t.Cleanup(server.Close)
	return &site{s, c, t, server.URL}
}

func javaScript(source string) api.ScriptSpec {
	return api.ScriptSpec{Language: api.JavaScript, Source: source}
}

// browser is a tab of headless Chromium. A script's error or a breach of the content policy fails the test.
type browser struct {
	*site
	ctx context.Context
}

func (s *site) openBrowser() *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.WSURLReadTimeout(stack.Patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // Chromium has none for root, and refuses to start
	}
	ctx, stop := context.WithTimeout(context.Background(), 5*stack.Patience)
	ctx, stopProcess := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	var listener sync.WaitGroup
	s.t.Cleanup(func() { closeTab(); stopProcess(); stop(); listener.Wait() })
	require.NoError(s.t, chromedp.Do(ctx), "`make test-setup` installs Chromium")
	messages := chromedp.Console(ctx)
	listener.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.Type != "debug" {
				assert.Contains(s.t, message.Text, "the server responded with a status of 4", "the page logged something")
			}
		}
	})
	// A headless tab is otherwise never the one in front, and so has no focus.
	_, err := chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	require.NoError(s.t, err)
	return &browser{s, ctx}
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, stack.Patience)
	defer cancel()
	require.NoError(b.t, chromedp.Do(ctx, steps...))
}

func evaluate[T any](b *browser, format string, args ...any) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	require.NoError(b.t, err)
	return value
}

func (b *browser) visit(path string) { b.do(chromedp.Navigate(b.url + path)) }

// see waits until an element shows text, through any loading of pages.
func (b *browser) see(selector, text string) {
	b.t.Helper()
	shown := chromedp.Evaluate[bool](fmt.Sprintf(
		`document.readyState == "complete" && [...document.querySelectorAll(%q)].some(e => e.innerText.includes(%q))`, selector, text))
	for deadline := time.Now().Add(stack.Patience); ; time.Sleep(20 * time.Millisecond) {
		if found, _ := chromedp.Run(b.ctx, shown); found {
			return
		}
		if time.Now().After(deadline) {
			require.Failf(b.t, "not shown", "%q in %s of:\n%s", text, selector, evaluate[string](b, "document.body.innerText"))
		}
	}
}

// click presses the mouse on the first link or button within an element that has this label.
func (b *browser) click(within, label string) {
	b.t.Helper()
	selector := within + " :is(a, button, label, summary)"
	b.see(selector, label)
	at := evaluate[[2]float64](b, `{
		const target = [...document.querySelectorAll(%q)].find(e => e.innerText.includes(%q));
		target.scrollIntoView({block: "center"});
		const box = target.getClientRects()[0];
		[box.x + box.width / 2, box.y + box.height / 2]
	}`, selector, label)
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

func (b *browser) fill(name, text string) {
	b.t.Helper()
	evaluate[bool](b, `{ const field = document.getElementsByName(%q)[0]; field.value = %q; field.dispatchEvent(new Event("input")) }`, name, text)
}

func (b *browser) signIn() {
	b.t.Helper()
	b.see("h1", "Sign in")
	b.fill("key", b.Caller.Tenant.Secret)
	b.click("form", "Sign in")
	b.see(".account", b.Caller.Tenant.Name)
}

func (b *browser) emulate(width int64, scheme string) {
	b.do(chromedp.EmulateViewport(width, 720))
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	require.NoError(b.t, err)
}
