package web

import (
	"context"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"ambit/internal/testkit"
)

// A Browser is a tab of headless Chromium, which can reach only loopback. Its methods stop the test if they fail.
type Browser struct {
	Tab context.Context
	t   testing.TB
}

// NewBrowser starts one until the test ends.
func NewBrowser(t testing.TB) Browser {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testkit.Program(t, "chromium")), chromedp.NoSandbox, chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return Browser{ctx, t}
}

// UsePhone gives the tab the screen of a small phone.
func (b Browser) UsePhone() {
	b.t.Helper()
	testkit.Must(b.t, chromedp.Do(b.Tab, chromedp.EmulateViewport(360, 740)))
}

// Open goes to a URL.
func (b Browser) Open(url string) {
	b.t.Helper()
	testkit.Must(b.t, chromedp.Do(b.Tab, chromedp.Navigate(url)))
}

// Type adds text to the field that a CSS selector picks.
func (b Browser) Type(selector, text string) {
	b.t.Helper()
	testkit.Must(b.t, chromedp.Do(b.Tab, chromedp.SendKeys(chromedp.CSS(selector), text)))
}

// Click clicks something that leaves the page where it is.
func (b Browser) Click(selector string) {
	b.t.Helper()
	testkit.Must(b.t, chromedp.Do(b.Tab, chromedp.Click(chromedp.CSS(selector))))
}

// Follow clicks something, and waits for the page that it leads to.
func (b Browser) Follow(selector string) {
	b.t.Helper()
	_, err := chromedp.RunResponse(b.Tab, chromedp.Click(chromedp.CSS(selector)))
	testkit.Must(b.t, err)
}

// SignIn fills in the sign-in page.
func (b Browser) SignIn(email, password string) {
	b.t.Helper()
	b.Type("#email", email)
	b.Type("#password", password)
	b.Follow("button.primary")
}

// Eval returns the value of a JavaScript expression, as text.
func (b Browser) Eval(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.Tab, chromedp.Evaluate[string]("String("+expression+")"))
	testkit.Must(b.t, err)
	return value
}

// Text returns what the page shows.
func (b Browser) Text() string {
	b.t.Helper()
	return b.Eval("document.body.innerText")
}

// FrameURL returns what the page's first frame has loaded.
func (b Browser) FrameURL() string {
	b.t.Helper()
	tree, err := chromedp.Call(b.Tab, page.GetFrameTree, cdp.Empty{})
	testkit.Must(b.t, err)
	return tree.FrameTree.ChildFrames[0].Frame.URL
}
