package e2e

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"

	"github.com/kicdump/kicdump/cmd/kicdump/e2e/internal/apps"
)

// BenchmarkReport opens the report of 10,000 applications and searches it, by the processor time of the page's
// thread, which other work on the machine does not change.
func BenchmarkReport(b *testing.B) {
	var manifests bytes.Buffer
	input := filepath.Join(b.TempDir(), "apps.yaml")
	if err := errors.Join(apps.Write(&manifests, 10_000), os.WriteFile(input, manifests.Bytes(), 0o600)); err != nil {
		b.Fatal(err)
	}
	address := reportOf(b, "-f", input)
	page, err := os.Stat(strings.TrimPrefix(address, "file://"))
	if err != nil {
		b.Fatal(err)
	}
	tab := openTab(startBrowser(b), b, address)
	const search = `new Promise((done) => {
		const box = document.getElementById("search");
		box.value = box.value ? "app-77" : "app-9999.example.com";
		box.dispatchEvent(new Event("input"));
		requestAnimationFrame(() => setTimeout(() => done(true)));
	})`
	byThread := performance.EnableParams{TimeDomain: "threadTicks"}
	if _, err := chromedp.Call(tab.ctx, performance.Enable, byThread); err != nil {
		b.Fatal(err)
	}
	var opening, first, next float64
	for b.Loop() {
		tab.do(chromedp.Navigate(address))
		opened := tab.milliseconds()
		evaluate[bool](tab, search)
		searched := tab.milliseconds()
		evaluate[bool](tab, search)
		opening, first, next = opening+opened, first+searched-opened, next+tab.milliseconds()-searched
	}
	b.ReportMetric(float64(page.Size())/1e6, "MB")
	b.ReportMetric(opening/float64(b.N), "ms/open")
	b.ReportMetric(first/float64(b.N), "ms/first-search")
	b.ReportMetric(next/float64(b.N), "ms/next-search")
}

// milliseconds is how long the page's thread has worked since it was opened.
func (b tab) milliseconds() float64 {
	result, err := chromedp.Call(b.ctx, performance.GetMetrics, cdp.Empty{})
	if err != nil {
		b.Fatal(err)
	}
	isWork := func(metric *performance.Metric) bool { return metric.Name == "TaskDuration" }
	return 1000 * result.Metrics[slices.IndexFunc(result.Metrics, isWork)].Value
}
