//go:build e2e

package report

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A tab is a page in headless Chromium. Its test fails if the page throws, or asks for anything but itself.
type tab struct {
	*testing.T
	ctx context.Context //nolint:containedctx // It is how chromedp names a tab.
}

func startBrowser(t *testing.T) context.Context {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.Flag("no-sandbox", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"), chromedp.WSURLReadTimeout(2*time.Minute))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return ctx
}

func open(browser context.Context, t *testing.T, page Page) tab {
	t.Helper()
	var html bytes.Buffer
	file := filepath.Join(t.TempDir(), "report.html")
	if err := page.Write(&html); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, html.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	var mu sync.Mutex
	var events []string
	ctx, cancel := chromedp.NewContext(browser, chromedp.WithListener(func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			events = append(events, e.Request.URL)
		case *runtime.EventExceptionThrown:
			events = append(events, "exception: "+e.ExceptionDetails.Exception.Description)
		}
	}))
	t.Cleanup(func() {
		cancel()
		mu.Lock()
		defer mu.Unlock()
		if !slices.Equal(events, []string{"file://" + file}) {
			t.Errorf("want one request, for the page, and no exception; got %q", events)
		}
	})
	b := tab{t, ctx}
	b.do(chromedp.Navigate("file://" + file))
	return b
}

func (b tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, actions...); err != nil {
		b.Fatal(err)
	}
}

// shows checks that as many elements match as there are texts, and that each holds its text.
func (b tab) shows(selector string, want ...string) {
	b.Helper()
	got, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]string]("[...document.querySelectorAll("+strconv.Quote(selector)+")].map((e) => e.textContent)"))
	if err != nil || !slices.EqualFunc(got, want, strings.Contains) {
		b.Errorf("%s shows %q (%v), want %q", selector, got, err, want)
	}
}

func (b tab) search(words string) {
	b.Helper()
	if _, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.getElementById("search").value = ""`)); err != nil {
		b.Fatal(err)
	}
	b.do(chromedp.SendKeys(chromedp.CSS("#search"), words))
}

func finding(severity pipeline.Severity, code, kind, name string) pipeline.Finding {
	return pipeline.Finding{
		Severity: severity, Code: code, Message: "what is wrong", Hint: "what to do", Objects: []object.Ref{{Kind: kind, Namespace: "team", Name: name}},
	}
}

func TestInBrowser(t *testing.T) {
	browser := startBrowser(t)

	t.Run("empty", func(t *testing.T) {
		b := open(browser, t, pageOf(0))
		b.shows("h1", "Nothing is rejected or dropped")
		b.shows(".list", "None.", "no last good config", "There are no routes.", "Nothing had to be replaced.", "Everything was read.")
	})

	t.Run("outage", func(t *testing.T) {
		page := pageOf(3)
		page.Pass.Gaps = []pipeline.Gap{{Kind: "Secret", Namespace: "vault", Reason: pipeline.Forbidden}, {Kind: "Service", Except: []string{"a", "b"}}}
		page.Findings = []pipeline.Finding{finding(pipeline.Rejected, "invalid", "KongPlugin", "app-2"), finding(pipeline.Dropped, "not-attached", "HTTPRoute", "lost")}
		page.Diff = json.RawMessage(`{"baseline": {"source": "old.yaml"}, "endpoints": [{}], "secretsMoved": ["Secret/team/app-0"], "changes": [{
			"action": "changed", "entity": "plugin", "name": "cors", "objects": ["KongPlugin/team/app-2"], "rejected": true, "patch": [
				{"op": "replace", "path": "/config/max_age", "old": 1, "value": 0},
				{"op": "replace", "path": "/config/key", "old": "redacted", "value": "redacted"}]}]}`)
		b := open(browser, t, page)
		b.shows("header.rejected > *", "Kong refuses this whole config", "1 rejected, 1 dropped · 3 routes")
		b.shows("#findings .rejected > *", "KongPlugin/team/app-2", "what is wrong", "what to do")
		b.shows("#diff .note", "1 target came or went. These have a new version: Secret/team/app-0.")
		b.shows("#diff .rejected pre span", "- /config/max_age 1", "+ /config/max_age 0", "~ /config/key changed")
		b.shows("#flows .title", "rejected: invalidIngress/team/app-2", "not in Kong: not-attachedHTTPRoute/team/lost", "app-0", "app-1")
		b.shows("#flows .rejected .flow > *", "app-2.example.com", `~/v\d+$`, "cors", "team.app-2.80", "192.0.2.1:80")
		b.shows("#gaps .row", "Secret in vaultforbidden", "Service outside a, b")

		b.search(`APP-1 v\d+`)
		b.shows("#flows .card", "Ingress/team/app-1")
		b.shows("#findings .list", "Nothing here matches.")
		b.search("severity") // The name of a field.
		b.shows(".card")
	})

	t.Run("names stay text", func(t *testing.T) {
		const name = `</script><!--<img src=x onerror="document.title=1">{{script}}`
		page := pageOf(1)
		page.Pass.Model.Services[0].Routes[0].Hosts = []string{name}
		page.Pass.Settings.IngressClass, page.Replaced[0].Place = name, name
		page.Findings = []pipeline.Finding{finding(pipeline.Warning, "odd", "Service", name)}
		b := open(browser, t, page)
		b.shows("header p, #findings .subject, #flows .card, #redacted .row", name, name, name, name)
		b.shows("img")
		b.shows("title", "kicdump report")
	})

	t.Run("10,000 routes", func(t *testing.T) {
		b := open(browser, t, pageOf(10_000))
		b.shows("nav span", "0", "0", "10,000", "10,000", "0")
		b.shows("#flows .card", slices.Repeat([]string{"Ingress/"}, 50)...)
		b.do(chromedp.Click(chromedp.CSS("#flows button")))
		b.shows("#flows button", "9,900 left")
		b.search("app-9999.example")
		b.shows("#flows .card", "Ingress/team/app-9999")
	})
}
