package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// axeScript is where make e2e installs axe-core.
const axeScript = "../../../.tools/node_modules/axe-core/axe.min.js"

// A tab is a page in headless Chromium. Its test fails if the page throws, or asks for anything but itself.
type tab struct {
	testing.TB
	ctx context.Context // It is how chromedp names a tab.
}

func startBrowser(t testing.TB) context.Context {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 4*patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium has none for root.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.WSURLReadTimeout(2*time.Minute),
	)...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return ctx
}

// reportOf runs dump with these arguments, and returns the URL of the bundle's report.
func reportOf(t testing.TB, args ...string) string {
	t.Helper()
	folder := t.TempDir()
	dump := command(binary, append([]string{"dump", "-o", folder + "/"}, args...)...)
	if out, err := dump.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	return "file://" + filepath.Join(folder, "report.html")
}

// openReport runs dump with these arguments, and opens the bundle's report.
func openReport(browser context.Context, t *testing.T, args ...string) tab {
	t.Helper()
	return openPage(browser, t, reportOf(t, args...))
}

// openPage lets a page ask only for what starts with its own address.
func openPage(browser context.Context, t testing.TB, address string) tab {
	t.Helper()
	b := openTab(browser, t, address)
	b.do(chromedp.Navigate(address))
	return b
}

func openTab(browser context.Context, t testing.TB, allowed string) tab {
	t.Helper()
	var mu sync.Mutex
	var faults []string
	ctx, cancel := chromedp.NewContext(browser, chromedp.WithListener(func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if !strings.HasPrefix(e.Request.URL, allowed) {
				faults = append(faults, "a request for "+e.Request.URL)
			}
		case *runtime.EventExceptionThrown:
			faults = append(faults, e.ExceptionDetails.Exception.Description)
		}
	}))
	t.Cleanup(func() {
		cancel()
		mu.Lock()
		defer mu.Unlock()
		if faults != nil {
			t.Errorf("the page caused %q", faults)
		}
	})
	return tab{t, ctx}
}

func (b tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, actions...); err != nil {
		b.Fatal(err)
	}
}

// evaluate runs a script in the page, and waits for it if it gives a promise.
func evaluate[T any](b tab, script string) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	if err != nil {
		b.Fatal(err)
	}
	return value
}

// texts returns the text of each element that matches.
func (b tab) texts(selector string) []string {
	b.Helper()
	elements := "[...document.querySelectorAll(" + strconv.Quote(selector) + ")]"
	return evaluate[[]string](b, elements+".map((e) => e.textContent)")
}

// shows checks that as many elements match as there are texts, and that each holds its text.
func (b tab) shows(selector string, want ...string) {
	b.Helper()
	if got := b.texts(selector); !slices.EqualFunc(got, want, strings.Contains) {
		b.Errorf("%s shows %q, want %q", selector, got, want)
	}
}

// says checks that the view holds each of these texts.
func (b tab) says(want ...string) {
	b.Helper()
	view := b.texts("main")[0]
	for _, text := range want {
		if !strings.Contains(view, text) {
			b.Errorf("the view lacks %q:\n%s", text, view)
		}
	}
}

// move runs a script that changes the address, and waits until the page has followed.
func (b tab) move(script string) {
	b.Helper()
	evaluate[bool](b, `new Promise((done) => { addEventListener("hashchange", () => done(true)); `+script+" })")
}

func (b tab) visit(hash string) {
	b.Helper()
	b.move("location.hash = " + strconv.Quote(hash))
}

// follow clicks the first link that starts with a text.
func (b tab) follow(text string) {
	b.Helper()
	b.move("[...document.links].find((a) => a.textContent.startsWith(" + strconv.Quote(text) + ")).click()")
}

func (b tab) choose(filter, value string) {
	b.Helper()
	const script = `const s = document.getElementById("filter-%s"); s.value = %q; s.dispatchEvent(new Event("change"))`
	b.move(fmt.Sprintf(script, filter, value))
}

func (b tab) search(words string) {
	b.Helper()
	evaluate[string](b, `document.getElementById("search").value = ""`)
	b.do(chromedp.SendKeys(chromedp.CSS("#search"), words))
}

// emulate takes a medium such as screen or print, and the colour scheme light or dark.
func (b tab) emulate(medium, scheme string, width int64) {
	b.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	media := emulation.SetEmulatedMediaParams{Media: medium, Features: features}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, media); err != nil {
		b.Fatal(err)
	}
	b.do(chromedp.EmulateViewport(width, 800))
}

// isAccessible has axe-core look for serious faults in the view.
func (b tab) isAccessible() {
	b.Helper()
	if !evaluate[bool](b, `"axe" in window`) {
		axe, err := os.ReadFile(axeScript)
		if err != nil {
			b.Fatalf("%v; make e2e installs it", err)
		}
		evaluate[bool](b, string(axe)+"\n;true")
	}
	faults := evaluate[[]string](b, `axe.run().then(({ violations }) => violations
		.filter((v) => v.impact === "serious" || v.impact === "critical")
		.map((v) => v.help + ": " + v.nodes[0].html))`)
	for _, fault := range faults {
		b.Errorf("at %s: %s", evaluate[string](b, "location.hash"), fault)
	}
}
