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
			p.Line(terminal.Green, "ok    %s", requestLine(answer))
			continue
		}
		if isOpen {
			p.Blank()
		}
		isOpen = false
		if answer.Passed == nil {
			p.Line(terminal.Bold, "%s", requestLine(answer))
		} else {
			failed++
			p.Line(terminal.BoldRed, "FAIL  %s  (%s:%d)", requestLine(answer), a.File, answer.Line)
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

func requestLine(a *dump.Answer) string {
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
	if a.Unknown != "" {
		field(p, terminal.BoldYellow, "cannot know", a.Unknown,
			"The rest of this answer assumes that it makes no difference.")
	}
	if a.Route != nil {
		field(p, terminal.Plain, "route", *a.Route)
	}
	if a.Winner != nil {
		field(p, terminal.Plain, "", "from "+placed(a.Winner.Object.String(), a.Winner.File, a.Winner.Line))
	}
	if a.RunnerUp != nil {
		field(p, terminal.Plain, "wins over", a.RunnerUp.Route+", from "+a.RunnerUp.Object.String(), a.RunnerUp.Reason)
	}
	if len(a.Ties) > 0 {
		field(p, terminal.Yellow, "tie", "with other IDs, it would go to "+terminal.Some(a.Ties, 3))
	}
	if a.Certificate != "" {
		field(p, terminal.Plain, "certificate", a.Certificate)
	}
	if a.Winner != nil {
		printRoutePlugins(p, a)
		field(p, terminal.Plain, "who gets in", whoGetsIn(a.Winner.Access, a.Consumers)...)
	}
	printEnd(p, a)
	for _, miss := range a.NearMisses {
		field(p, terminal.Yellow, "near miss", placed(miss.Object.String(), miss.File, miss.Line))
		field(p, terminal.Yellow, "", strings.Split(miss.Reason, "\n")...)
	}
	if a.LastGood != nil {
		field(p, terminal.Plain, "last good", lastGoodLine(a, isRejected))
	}
	for _, f := range a.Findings {
		text := fmt.Sprintf("[%s] %s: %s", f.Code, subjectOf(f), f.Message)
		field(p, severityStyles[f.Severity], f.Severity.String(), strings.Split(text, "\n")...)
	}
	for _, note := range a.Notes {
		field(p, terminal.Yellow, "note", note)
	}
}

func placed(what, file string, line int) string {
	if file == "" {
		return what
	}
	return fmt.Sprintf("%s at %s:%d", what, file, line)
}

func printRoutePlugins(p *terminal.Printer, a *dump.Answer) {
	plugins := slices.Concat(a.Winner.Plugins, a.ConsumerPlugins)
	label, trace := "plugins", slices.Clone(a.Trace)
	if len(plugins)+len(a.Winner.UnreadPlugins) == 0 {
		field(p, terminal.Plain, label, "none")
	}
	for _, name := range a.Winner.UnreadPlugins {
		field(p, terminal.Yellow, label, name+" is not in the input, so what it does is not known")
		label = ""
	}
	for _, plugin := range plugins {
		style := terminal.Plain
		if plugin.Idle != "" {
			style = terminal.Yellow
		}
		field(p, style, label, plugin.String())
		label = ""
		if plugin.May != "" && plugin.Idle == "" {
			field(p, terminal.Faint, "", "  "+plugin.May)
		}
		trace = slices.DeleteFunc(trace, func(step router.Step) bool {
			isOwn := step.Plugin == plugin.Name && step.Object == plugin.Object && plugin.Idle == ""
			if isOwn {
				field(p, terminal.Faint, "", "  "+step.Text)
			}
			return isOwn
		})
	}
	for _, step := range trace {
		field(p, terminal.Plain, "", step.Plugin+" ("+step.Object.String()+") "+step.Text)
	}
	if more := a.ConsumerPluginCount - len(a.ConsumerPlugins); more > 0 {
		field(p, terminal.Faint, "", fmt.Sprintf("and %d more that are only for some consumers", more))
	}
}

func whoGetsIn(access router.Access, consumers *dump.Consumers) []string {
	if consumers == nil {
		return access.Describe(nil, -1)
	}
	return access.Describe(consumers.Names, consumers.Count)
}

// printEnd prints Kong's own answer, or what the backend gets.
func printEnd(p *terminal.Printer, a *dump.Answer) {
	defer printNames(p, "response", "gets the headers ", a.ResponseHeaders)
	if a.Status == 0 || a.Status == 503 && a.AnsweredBy == "" {
		field(p, terminal.Plain, "backend", a.Backend+", over "+a.Protocol)
	}
	if a.Status != 0 {
		field(p, terminal.BoldYellow, "Kong answers", a.Outcome.String())
		if a.Path != "" {
			field(p, terminal.Plain, "otherwise", a.Backend+" would get "+a.PathWithSteps())
		}
		return
	}
	if a.Path != "" {
		field(p, terminal.Bold, "it gets", cmp.Or(a.NewMethod, a.Method)+" "+a.Path)
		field(p, terminal.Plain, "", a.Steps...)
		field(p, terminal.Plain, "", "Host: "+cmp.Or(a.Host, "the target's address"))
	}
	if a.Consumer != "" {
		field(p, terminal.Plain, "", "X-Consumer-Username: "+a.Consumer)
	}
	printNames(p, "", "with the new headers ", a.AddedHeaders)
	printNames(p, "", "without the headers ", a.RemovedHeaders)
	if a.TargetsUnknown {
		field(p, terminal.Faint, "targets", "not known, since the input has no endpoints for it")
	} else if a.Winner != nil {
		var targets []string
		for _, target := range a.Winner.Backend.Targets {
			targets = append(targets, fmt.Sprintf("%s (weight %d)", target.Address, target.Weight))
		}
		field(p, terminal.Plain, "targets", terminal.Some(targets, 6))
	}
}

func printNames(p *terminal.Printer, label, start string, names []string) {
	if len(names) > 0 {
		field(p, terminal.Plain, label, start+strings.Join(names, ", "))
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
