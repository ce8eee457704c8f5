package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"sigs.k8s.io/yaml"

	"github.com/kicdump/kicdump/pipeline"
)

// A shownView is what a reader sees at one address.
type shownView struct {
	Text string
	// Auth has, by route, what its card in a list says of authentication.
	Auth map[string]string
	// Findings has the message of each finding's card.
	Findings []string
	// The rest is of the view of a route. Several routes can have one name, and only the first is looked at.
	Route, Mark, MarkLink string
	// Sample has the request and its headers, Outcome what becomes of it, and Stop the first step that is marked.
	Sample        []string
	Outcome, Stop string
	Routes        int
	// Caveats stand over the picture, Who says who gets in, and Notes stand under the sample.
	Caveats    string
	Who, Notes []string
}

// crawl follows each link that leads to no search, and returns the views by their addresses.
func (b tab) crawl() map[string]shownView {
	b.Helper()
	return evaluate[map[string]shownView](b, `(() => {
		const views = {};
		const all = (selector) => [...document.querySelectorAll(selector)];
		const texts = (selector) => all(selector).map((e) => e.textContent);
		const waiting = new Set(["#overview"]);
		for (const hash of waiting) {
			draw(present(viewAt(addressIn(hash)))); // To navigate would take ten times as long.
			for (let more; more = document.querySelector("button.rest");) more.click();
			all("a").filter((a) => !/^#(search|request)/.test(a.hash)).forEach((a) => waiting.add(a.hash));
			views[hash] = {
				text: texts("header, main").join("\n"),
				findings: texts("main .finding > .title + p"),
				routes: all(".way").length,
				route: texts(".route .subject")[0],
				mark: texts(".route .mark")[0],
				markLink: all(".route .mark a")[0]?.hash,
				sample: texts(".sample .title code"),
				outcome: texts(".sample .outcome")[0],
				caveats: texts(".caveats")[0],
				who: all("dt").filter((e) => e.textContent === "who gets in")
					.flatMap((e) => [...e.nextSibling.querySelectorAll(".some > div")].map((one) => one.textContent)),
				notes: texts(".sample .notes p"),
				auth: hash !== "#routes" ? null : Object.fromEntries(all(".route").map((card) => [
					card.querySelector(".subject").textContent, card.querySelector(".limits").textContent])),
				stop: texts(".way .gate, .way .stop")[0],
			};
		}
		return views;
	})()`)
}

type saidFinding struct{ Code, Severity, Message string }

// saidAnswer is one of the route command's.
type saidAnswer struct {
	Route, Path, Cause, StoppedAt, Unknown string
	Status                                 int
	Findings, RivalFindings                []saidFinding
	Winner                                 struct{ Access saidAccess }
}

type saidAccess struct {
	Auth, Allow, Deny, From, Unknown []string
	EndedBy                          string
}

func said[T any](t *testing.T, args ...string) (value T) {
	t.Helper()
	r := kicdump(t, append(args, "--format=json")...)
	if err := json.Unmarshal([]byte(r.stdout), &value); err != nil {
		t.Fatalf("%v: %s", err, r.stderr)
	}
	return value
}

// wantAgreement holds the page of a bundle to check and route on that bundle.
func (b tab) wantAgreement(t *testing.T, page string) {
	b.TB = t
	b.do(chromedp.Navigate(page))
	views, bundle := b.crawl(), bundleOf(page)
	checked := said[struct {
		Findings []saidFinding
		Verdict  struct{ Totals, Basis string }
	}](t, "check", "-f", bundle)
	if want := checked.Verdict.Totals + ". " + checked.Verdict.Basis; !strings.Contains(views["#overview"].Text, want) {
		t.Errorf("the page lacks the verdict %q", want)
	}
	findings := map[string]saidFinding{}
	for i, f := range checked.Findings {
		address := fmt.Sprint("#finding?name=", i+1)
		if findings[address] = f; slices.Index(views[address].Findings, f.Message) != 0 {
			t.Errorf("%s shows %q, and check says %q", address, views[address].Findings, f.Message)
		}
	}

	var routes []shownView
	var requests []map[string]any
	for _, address := range slices.Sorted(maps.Keys(views)) {
		view := views[address]
		if strings.Contains(view.Text, "Not in this bundle") {
			t.Errorf("the link to %s leads nowhere", address)
		}
		if view.Routes != 1 {
			continue
		}
		if f := findings[view.MarkLink]; strings.TrimSpace(f.Severity+" "+f.Code) != view.Mark {
			t.Errorf("%s is marked %q, and check says %v", address, view.Mark, f)
		}
		if len(view.Sample) > 0 {
			routes, requests = append(routes, view), append(requests, requestOf(view.Sample))
		}
	}
	if requests == nil {
		return
	}
	list, _ := json.Marshal(requests)
	answers := said[struct {
		Requests []saidAnswer
		Notes    []string
	}](t, "route", "-f", bundle, "--requests", tempFile(t, string(list)))
	isOther := func(note string) bool { return !strings.Contains(note, "may change") }
	unknowns := slices.DeleteFunc(answers.Notes, isOther)
	for i, view := range routes {
		answer := answers.Requests[i]
		fault := view.differenceFrom(answer, findings[view.MarkLink])
		if fault == "" && answer.Route == view.Route {
			fault = view.differenceInAccess(answer.Winner.Access, views["#routes"].Auth[view.Route])
		}
		if !slices.Equal(view.Notes, unknowns) {
			fault = "the notes differ"
		}
		if fault != "" {
			t.Errorf("route %s: %s\nthe page: %s\nthe command: %+v", view.Route, fault, view.Text, answer)
		}
	}
}

func requestOf(sample []string) map[string]any {
	method, url, _ := strings.Cut(sample[0], " ")
	headers := map[string]string{}
	for _, header := range sample[1:] {
		name, value, _ := strings.Cut(header, ": ")
		headers[name] = value
	}
	return map[string]any{"method": method, "url": url, "headers": headers}
}

func (v shownView) differenceFrom(a saidAnswer, mark saidFinding) string {
	lacks := func(text string) bool { return !strings.Contains(v.Outcome, text) }
	var messages []string
	for _, f := range slices.Concat(a.Findings, a.RivalFindings) {
		messages = append(messages, f.Message)
	}
	const mostListed = 5
	switch {
	case a.Status == 0 && lacks("The backend gets "+a.Path):
		return "the path differs"
	case a.Status != 0 && (lacks(fmt.Sprint("Kong answers ", a.Status)) || lacks(a.Cause)):
		return "Kong's answer differs"
	case lacks(a.Unknown) || a.Unknown == "" && !lacks("Cannot know"):
		return "what is unknown differs"
	case a.Route != v.Route && a.Route != "" && lacks("Another route takes it: "+a.Route):
		return "the winner differs"
	case a.Route != v.Route:
		return ""
	case (a.StoppedAt == "") != (v.Stop == "") || !strings.Contains(v.Stop, strings.TrimSuffix(a.StoppedAt, "r")):
		return "the step that stops it differs"
	case !strings.Contains(v.Caveats, a.Unknown):
		return "the picture lacks what is unknown"
	case !slices.Equal(messages, v.Findings):
		return "the findings differ"
	case v.Mark != "" && len(a.Findings) < mostListed && !slices.Contains(a.Findings, mark):
		return "the command does not have its mark"
	}
	return ""
}

// differenceInAccess takes what the route's card in the list says, too.
func (v shownView) differenceInAccess(access saidAccess, card string) string {
	lacksOneOf := func(text string, names []string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return !strings.Contains(text, name) })
	}
	who := strings.Join(v.Who, "\n")
	switch {
	case lacksOneOf(card, access.Auth),
		strings.Contains(card, "authentication") != (len(access.Auth)+len(access.Unknown) > 0),
		strings.Contains(card, "ACL") != (len(access.Allow)+len(access.Deny) > 0),
		strings.Contains(card, "addresses") != (len(access.From) > 0):
		return "its card says: " + card
	case access.EndedBy == "" && lacksOneOf(who, access.Auth):
		return "who gets in differs"
	}
	return ""
}

func bundleOf(page string) string { return filepath.Dir(strings.TrimPrefix(page, "file://")) }

// recordedCase unpacks one, and returns the flags that read it.
func recordedCase(t *testing.T, name string) []string {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join(project, "testdata/cases", name+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	var about struct{ Flags []string }
	folder := t.TempDir()
	if err := errors.Join(yaml.Unmarshal(archive.Comment, &about), txtar.Write(archive, folder)); err != nil {
		t.Fatal(err)
	}
	flags := append([]string{"-f", filepath.Join(folder, "cluster.json"), "--now=2027-01-01T00:00:00Z"}, about.Flags...)
	if slices.ContainsFunc(archive.Files, func(f txtar.File) bool { return strings.HasPrefix(f.Name, "schemas/") }) {
		flags = append(flags, "--schemas", filepath.Join(folder, "schemas"))
	}
	return flags
}

// partialInputs each lack something.
func partialInputs(t *testing.T) map[string][]string {
	migration := recordedCase(t, "ingress-real-migration")
	return map[string][]string{
		"a support bundle":   {"-f", "../testdata/support-bundle"},
		"manifests":          {"-f", shop},
		"gates":              {"-f", tempFile(t, gates())},
		"only one object":    append(slices.Clip(migration), "--only=ingress/staging/travel"),
		"without Secrets":    append(slices.Clip(migration), "--without=secret/*/*"),
		"unread Secrets":     {"-f", withGaps(t, "Secret", "EndpointSlice")},
		"unread plugins":     {"-f", withGaps(t, "KongPlugin", "KongClusterPlugin", "KongConsumer")},
		"unread Gateways":    {"-f", withGaps(t, "Gateway", "GatewayClass", "Service")},
		"unread routes":      {"-f", withGaps(t, "Ingress", "HTTPRoute")},
		"expression routing": append(recordedCase(t, "httproute-redirect"), "--router-flavor=expressions"),
	}
}

// withGaps returns a bundle of the shop, as one is written when it is forbidden to list some kinds.
func withGaps(t *testing.T, kinds ...string) (folder string) {
	t.Helper()
	args := []string{"-f", shop, "--strict"}
	var gaps []pipeline.Gap
	for _, kind := range kinds {
		gaps = append(gaps, pipeline.Gap{Kind: kind, Reason: pipeline.Forbidden})
		if regexp.MustCompile(`kind: ` + kind + `\b`).MatchString(readFile(t, shop)) {
			args = append(args, "--without="+kind+"/*/*")
		}
	}
	folder = bundleOf(reportOf(t, args...))
	var manifest map[string]any
	if err := json.Unmarshal([]byte(readFile(t, folder+"/manifest.json")), &manifest); err != nil {
		t.Fatal(err)
	}
	manifest["gaps"], manifest["cuts"], manifest["repository"] = gaps, nil, nil
	text, _ := json.Marshal(manifest)
	writeFile(t, folder+"/manifest.json", string(text))
	return folder
}

func TestEachPageAgreesWithTheCommands(t *testing.T) {
	browser := startBrowser(t)
	tabs := make(chan tab, runtime.GOMAXPROCS(0)) // They are reused, since each new one is a process.
	for range cap(tabs) {
		b := openTab(browser, t, "file://")
		b.do()
		tabs <- b
	}
	compare := func(t *testing.T, args []string) {
		t.Parallel()
		page, b := reportOf(t, args...), <-tabs
		defer func() { tabs <- b }()
		b.wantAgreement(t, page)
	}
	paths, _ := filepath.Glob(project + "/testdata/cases/*.txtar")
	if len(paths) == 0 {
		t.Fatal("there are no cases")
	}
	for name, args := range partialInputs(t) {
		t.Run(name, func(t *testing.T) { compare(t, args) })
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".txtar")
		t.Run(name, func(t *testing.T) { compare(t, recordedCase(t, name)) })
	}
}

func TestAPageIsTheSameAsAFileAndUnderServe(t *testing.T) {
	browser := startBrowser(t)
	inputs := partialInputs(t)
	inputs["a migration"], inputs["an outage"] = recordedCase(t, "ingress-real-migration"), outage(t)
	inputs["an anonymous outage"] = append(outage(t), "--anonymize", "--name-map", t.TempDir()+"/names.json")
	for name, args := range inputs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantSameUnderServe(browser, t, reportOf(t, args...))
		})
	}
}

func wantSameUnderServe(browser context.Context, t *testing.T, page string) {
	t.Helper()
	asFile, served := openPage(browser, t, page).crawl(), openPage(browser, t, serve(t, "-f", bundleOf(page))).crawl()
	if difference := cmp.Diff(asFile, served); difference != "" {
		t.Errorf("from the file to serve:\n%s", difference)
	}
}
