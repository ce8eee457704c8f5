package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/router"
)

// Answers says what becomes of some requests.
type Answers struct {
	dump.TrafficBasis
	Requests []*dump.Answer `json:"requests"`
	// File is where the expectations stand.
	File string `json:"file,omitempty"`
}

// Text prints each answer in full, but for one that meets its expectation.
func (a Answers) Text(p *terminal.Printer) {
	printRefusal(p, a.TrafficBasis)
	passed, failed, isOpen := 0, 0, false
	for _, answer := range a.Requests {
		if ptr.Deref(answer.Passed, false) {
			passed, isOpen = passed+1, true
			p.Line(terminal.Green, "ok    %s", RequestLine(answer))
			continue
		}
		if isOpen {
			p.Blank()
		}
		isOpen = false
		if answer.Passed == nil {
			p.Line(terminal.Bold, "%s", RequestLine(answer))
		} else {
			failed++
			p.Line(terminal.BoldRed, "FAIL  %s  (%s:%d)", RequestLine(answer), a.File, answer.Line)
		}
		printAnswer(p, answer, a.Rejected)
		p.Blank()
	}
	if isOpen {
		p.Blank()
	}
	printBasis(p, a.TrafficBasis)
	switch {
	case failed > 0:
		p.Line(terminal.BoldRed, "%d of %s failed.", failed, verdict.Count(passed+failed, "expectation"))
	case passed > 0 && a.Rejected:
		p.Line(terminal.BoldRed, "%s would be met, but Kong rejects the config.", verdict.Count(passed, "expectation"))
	case passed > 0:
		p.Line(terminal.Green, "%s met.", verdict.Count(passed, "expectation"))
	}
}

func printRefusal(p *terminal.Printer, basis dump.TrafficBasis) {
	switch {
	case basis.Rejected && basis.Meaning != verdict.OfRejection(new(pipeline.DefaultSettings()), nil):
		p.Line(terminal.BoldRed, "%s", basis.Meaning)
	case basis.Rejected:
		p.Line(terminal.BoldRed,
			"Kong rejects this config, so what the objects give is not live; kicdump check says why.")
	case basis.NotLive == nil:
		return
	}
	if len(basis.Culprits) > 0 {
		p.Line(terminal.Red, "  broken objects: %s", terminal.Some(basis.Culprits, 4))
	}
	if len(basis.Fallback) > 0 {
		p.Line(terminal.Red, "  left out: %s", terminal.Some(basis.Fallback, 6))
	}
	for _, why := range terminal.First(basis.NotLive, 4) {
		p.Line(terminal.Red, "%s", why)
	}
	p.Blank()
}

func printBasis(p *terminal.Printer, basis dump.TrafficBasis) {
	for _, note := range basis.Notes {
		p.Line(terminal.Yellow, "note: %s", note)
	}
	text := "Router: " + basis.RouterFlavor
	if basis.Assumed {
		text += " (assumed)"
	}
	if basis.LastGood != "" {
		text += ". Last good config: " + basis.LastGood
	}
	p.Line(terminal.Faint, "%s.", text)
}

// RequestLine tells a request, with only the names of its headers.
func RequestLine(a *dump.Answer) string {
	line := strings.TrimSpace(a.Method + " " + a.URL)
	if len(a.Headers) == 0 {
		return line
	}
	return line + ", with " + strings.Join(a.Headers, ", ")
}

// field prints lines under one label.
func field(p *terminal.Printer, style terminal.Style, label string, lines ...string) {
	for _, line := range lines {
		p.Line(style, "  %-12s %s", label, line)
		label = ""
	}
}

func printAnswer(p *terminal.Printer, a *dump.Answer, isRejected bool) {
	field(p, terminal.Red, "failed", a.Failures...)
	printLive(p, a)
	for _, row := range RowsOf(a, isRejected) {
		field(p, row.style, row.Label, row.Text)
	}
}

// A Row is one line of an answer. It has no label if it goes on from the one before.
type Row struct {
	Label string `json:"label"`
	Text  string `json:"text"`
	style terminal.Style
}

type rows []Row

func (r *rows) add(style terminal.Style, label string, lines ...string) {
	for _, line := range lines {
		*r = append(*r, Row{label, line, style})
		label = ""
	}
}

// RowsOf tells what the objects give for a request, for a terminal or a page.
func RowsOf(a *dump.Answer, isRejected bool) []Row {
	var r rows
	if a.Unknown != "" {
		r.add(terminal.BoldYellow, "cannot know", a.Unknown,
			"The rest of this answer assumes that it makes no difference.")
	}
	if a.Gateway != "" {
		r.add(terminal.Plain, "Gateway", a.Gateway)
	}
	if a.Route != nil {
		r.add(terminal.Plain, "route", *a.Route)
	}
	if a.Winner != nil {
		r.add(terminal.Plain, "", "from "+placed(a.Winner.Object.String(), a.Winner.File, a.Winner.Line))
	}
	if a.RunnerUp != nil {
		r.add(terminal.Plain, "wins over", a.RunnerUp.Route+", from "+a.RunnerUp.Object.String(), a.RunnerUp.Reason)
	}
	if len(a.Ties) > 0 {
		r.add(terminal.Yellow, "tie", "it ranks the same as "+terminal.Some(a.Ties, 3),
			"Kong goes by the routes' generated IDs, so a rename can change the winner.")
	}
	if a.Certificate != "" {
		r.add(terminal.Plain, "certificate", a.Certificate)
	}
	if a.Winner != nil {
		r.addPlugins(a)
		r.add(terminal.Plain, "who gets in", whoGetsIn(a.Winner.Access, a.Consumers)...)
	}
	r.addEnd(a)
	for _, miss := range a.NearMisses {
		r.add(terminal.Yellow, "near miss", placed(miss.Object.String(), miss.File, miss.Line))
		r.add(terminal.Yellow, "", strings.Split(miss.Reason, "\n")...)
	}
	if a.LastGood != nil {
		r.add(terminal.Plain, "last good", lastGoodLine(a, isRejected))
	}
	for _, f := range a.Findings {
		text := fmt.Sprintf("[%s] %s: %s", f.Code, subjectOf(f), f.Message)
		r.add(severityStyles[f.Severity], f.Severity.String(), strings.Split(text, "\n")...)
	}
	for _, f := range a.RivalFindings {
		text := fmt.Sprintf("%s has a finding of its own, [%s]: %s", subjectOf(f), f.Code, f.Message)
		r.add(terminal.Faint, "other route", strings.Split(text, "\n")...)
	}
	for _, note := range a.Notes {
		r.add(terminal.Yellow, "note", note)
	}
	return r
}

func placed(what, file string, line int) string {
	if file == "" {
		return what
	}
	return fmt.Sprintf("%s at %s:%d", what, file, line)
}

func (r *rows) addPlugins(a *dump.Answer) {
	plugins := slices.Concat(a.Winner.Plugins, a.ConsumerPlugins)
	label, trace := "plugins", slices.Clone(a.Trace)
	if len(plugins)+len(a.Winner.UnreadPlugins) == 0 {
		r.add(terminal.Plain, label, "none")
	}
	for _, name := range a.Winner.UnreadPlugins {
		r.add(terminal.Yellow, label, name+" is not in the input, so what it does is not known")
		label = ""
	}
	for _, plugin := range plugins {
		style := terminal.Plain
		if plugin.Idle != "" {
			style = terminal.Yellow
		}
		r.add(style, label, plugin.String())
		label = ""
		if plugin.May != "" && plugin.Idle == "" {
			r.add(terminal.Faint, "", "  "+plugin.May)
		}
		trace = slices.DeleteFunc(trace, func(step router.Step) bool {
			isOwn := step.Plugin == plugin.Name && step.Object == plugin.Object && plugin.Idle == ""
			if isOwn {
				r.add(terminal.Faint, "", "  "+step.Text)
			}
			return isOwn
		})
	}
	for _, step := range trace {
		r.add(terminal.Plain, "", step.Plugin+" ("+step.Object.String()+") "+step.Text)
	}
	if more := a.ConsumerPluginCount - len(a.ConsumerPlugins); more > 0 {
		r.add(terminal.Faint, "", fmt.Sprintf("and %d more that are only for some consumers", more))
	}
}

func whoGetsIn(access router.Access, consumers *dump.Consumers) []string {
	if consumers == nil {
		return access.Describe(nil, -1)
	}
	return access.Describe(consumers.Names, consumers.Count)
}

// addEnd tells Kong's own answer, or what the backend gets.
func (r *rows) addEnd(a *dump.Answer) {
	defer r.addNames("response", "gets the headers ", a.ResponseHeaders)
	if a.Status == 0 || a.Status == 503 && a.AnsweredBy == "" {
		r.add(terminal.Plain, "backend", a.Backend+", over "+a.Protocol)
	}
	if a.Status != 0 {
		r.add(terminal.BoldYellow, "Kong answers", a.Outcome.String())
		if a.Path != "" {
			r.add(terminal.Plain, "otherwise", a.Backend+" would get "+a.PathWithSteps())
		}
		return
	}
	if a.Path != "" {
		r.add(terminal.Bold, "it gets", cmp.Or(a.NewMethod, a.Method)+" "+a.Path)
		r.add(terminal.Plain, "", a.Steps...)
		r.add(terminal.Plain, "", "Host: "+cmp.Or(a.Host, "the target's address"))
	}
	if a.Consumer != "" {
		r.add(terminal.Plain, "", "X-Consumer-Username: "+a.Consumer)
	}
	r.addNames("", "with the new headers ", a.AddedHeaders)
	r.addNames("", "without the headers ", a.RemovedHeaders)
	if a.TargetsUnknown {
		r.add(terminal.Faint, "targets", "not known, since the input has no endpoints for it")
	} else if a.Winner != nil {
		var targets []string
		for _, target := range a.Winner.Backend.Targets {
			targets = append(targets, fmt.Sprintf("%s (weight %d)", target.Address, target.Weight))
		}
		r.add(terminal.Plain, "targets", terminal.Some(targets, 6))
	}
}

func (r *rows) addNames(label, start string, names []string) {
	if len(names) > 0 {
		r.add(terminal.Plain, label, start+strings.Join(names, ", "))
	}
}

// lastGoodLine has the targets only while Kong keeps to them.
func lastGoodLine(a *dump.Answer, isRejected bool) string {
	line := a.LastGood.String()
	switch {
	case a.LastGood.Access != "":
		line = a.LastGood.By + ": " + line + "; who gets in: " + a.LastGood.Access
	case a.LastGood.By != "":
		line = a.LastGood.By + ": " + line
	case isRejected && a.LastGood.Targets != nil && a.Targets != nil && !slices.Equal(a.LastGood.Targets, a.Targets):
		return withTargets(*a.LastGood)
	case line == a.Outcome.String() && a.Host == a.LastGood.Host:
		line = "the same"
	}
	if !strings.HasSuffix(line, a.LastGood.Unknown) {
		line += "; but " + a.LastGood.Unknown
	}
	return line
}
