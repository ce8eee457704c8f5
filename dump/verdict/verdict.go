// Package verdict works out what findings come to, once for every form in which they are shown.
package verdict

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
)

// An Outcome is a verdict in one word.
type Outcome string

// The outcomes, worst first.
const (
	Rejected Outcome = "rejected" // Kong rejects the whole config
	Dropped  Outcome = "dropped"  // Kong accepts it, without a part of what was asked for
	Unknown  Outcome = "unknown"  // nothing is wrong with what was read, but that is not all, or has no route
	Warned   Outcome = "warned"   // Kong accepts all of it, and some of that may not do what was meant
	Clean    Outcome = "clean"
)

// A Verdict is what findings come to, and what that rests on.
type Verdict struct {
	Outcome Outcome `json:"outcome"`
	// Totals reads "1 rejected, 2 warnings", and Meaning is the sentence that follows it.
	Totals  string `json:"totals"`
	Meaning string `json:"meaning"`
	// Routes counts the Kong routes that were checked.
	Routes int `json:"routes"`
	// Unread lists what was left unread, as "2 charts", and Elsewhere the objects that are assumed to exist.
	Unread    []string `json:"unread,omitempty"`
	Elsewhere []string `json:"elsewhere,omitempty"`
	// LeftOut lists what --only and --without have left out, as "2 Ingresses".
	LeftOut []string `json:"leftOut,omitempty"`
	// Doubts say why Kong's own verdict could be another.
	Doubts []string `json:"doubts,omitempty"`
	// Basis says those five in words.
	Basis string `json:"basis"`
}

// Of judges findings, which may be fewer than those of the pass.
func Of(pass *pipeline.Pass, findings []pipeline.Finding) Verdict {
	unknowns := pass.Unknowns()
	v := Verdict{
		Totals: Totals(findings), Routes: countRoutes(pass), Doubts: doubts(findings), Unread: unread(unknowns),
		Elsewhere: counted(unknowns, pipeline.AssumedObject, pipeline.UnsetVariable),
		LeftOut:   counted(unknowns, pipeline.CutObjects),
	}
	worst := pipeline.Info
	for _, f := range findings {
		worst = max(worst, f.Severity)
	}
	switch {
	case worst == pipeline.Rejected:
		v.Outcome, v.Meaning = Rejected, OfRejection(&pass.Settings, findings)
	case slices.ContainsFunc(findings, IsOutage):
		v.Outcome, v.Meaning = Dropped, "Kong would accept this config, but the gateways do not keep up with it."
	case worst == pipeline.Dropped:
		v.Outcome, v.Meaning = Dropped, "Kong accepts this config, but some objects or settings are missing from it."
	case len(v.Unread)+len(v.Elsewhere) > 0:
		v.Outcome, v.Meaning = Unknown, "nothing is rejected or dropped in what could be read."
	case len(v.Doubts) > 0:
		v.Outcome, v.Meaning = Unknown, "nothing is rejected or dropped, as far as can be known."
	case v.Routes == 0:
		v.Outcome, v.Meaning = Unknown, "nothing is rejected or dropped, but there is no route for Kong."
	case len(v.LeftOut) > 0:
		v.Outcome, v.Meaning = Unknown, "nothing is rejected or dropped."
	case worst == pipeline.Warning:
		v.Outcome, v.Meaning = Warned, "nothing is rejected or dropped."
	default:
		v.Outcome, v.Meaning = Clean, "nothing is rejected or dropped."
	}

	v.Basis = "Checked " + Count(v.Routes, "route") + "."
	if len(v.Unread) > 0 {
		v.Basis += " Not read: " + strings.Join(v.Unread, ", ") + "."
	}
	if len(v.Elsewhere) > 0 {
		v.Basis += " Assumed to exist: " + strings.Join(v.Elsewhere, ", ") + "."
	}
	if len(v.LeftOut) > 0 {
		v.Basis += " Left out on request: " + strings.Join(v.LeftOut, ", ") + "."
	}
	if len(v.Doubts) > 0 {
		v.Basis += " Not known: " + strings.Join(v.Doubts, ", ") + "."
	}
	if slices.ContainsFunc(findings, func(f pipeline.Finding) bool { return f.Has(pipeline.Untested) }) {
		v.Basis += " These versions were not tested against the real programs."
	}
	return v
}

// OfRejection says what becomes of a config that Kong rejects.
func OfRejection(settings *pipeline.Settings, findings []pipeline.Finding) string {
	switch {
	case filters.FallsBack(settings, findings):
		return "Kong rejects this config, so the controller falls back to one without the broken objects."
	case settings.HasDatabase():
		return "The controller cannot write this config to Kong's database. Any change may be missing, or partly live."
	}
	return "Kong rejects this config. No change is applied until the error is fixed."
}

// IsOutage reports whether a finding says that the controller or a gateway does not do its job.
func IsOutage(f pipeline.Finding) bool {
	return f.Has(pipeline.AboutRunning) && f.Severity >= pipeline.Dropped
}

func doubts(findings []pipeline.Finding) (all []string) {
	for _, f := range findings {
		if code := pipeline.CodeNamed(f.Code); code != nil && code.Doubt != "" && !slices.Contains(all, code.Doubt) {
			all = append(all, code.Doubt)
		}
	}
	return all
}

// Totals reads "1 rejected, 2 dropped", or "No findings".
func Totals(findings []pipeline.Finding) string {
	counts := map[pipeline.Severity]int{}
	for _, f := range findings {
		counts[f.Severity]++
	}
	var parts []string
	for severity := pipeline.Rejected; severity >= pipeline.Info; severity-- {
		switch n := counts[severity]; {
		case n == 0:
		case severity == pipeline.Warning:
			parts = append(parts, Count(n, "warning"))
		default:
			parts = append(parts, fmt.Sprint(n, " ", severity))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "No findings")
}

func countRoutes(pass *pipeline.Pass) (routes int) {
	if pass.Model != nil {
		for _, service := range pass.Model.Services {
			for _, route := range service.Routes {
				if !strings.Contains(route.Name, ".chart.invalid") { // That one only stands in for those of a chart.
					routes++
				}
			}
		}
	}
	return routes
}

func unread(unknowns []pipeline.Unknown) (parts []string) {
	kindsByReason := map[string][]string{}
	for _, u := range unknowns {
		if u.Sort == pipeline.UnreadKind && !slices.Contains(kindsByReason[u.Reason], u.Kind) {
			kindsByReason[u.Reason] = append(kindsByReason[u.Reason], u.Kind)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(kindsByReason)) {
		parts = append(parts, fmt.Sprintf("objects of %s (%s)", Count(len(kindsByReason[reason]), "kind"), reason))
	}
	return append(parts, counted(unknowns, pipeline.UnreadSource)...)
}

func counted(unknowns []pipeline.Unknown, sorts ...pipeline.Sort) (parts []string) {
	counts := map[string]int{}
	for _, u := range unknowns {
		if slices.Contains(sorts, u.Sort) {
			counts[u.Noun] += u.Count
		}
	}
	for _, noun := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, Count(counts[noun], noun))
	}
	return parts
}

// Count reads "1 chart" or "2 Ingresses".
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "s"):
		noun += "es"
	case strings.HasSuffix(noun, "cy"), strings.HasSuffix(noun, "ty"):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	default:
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
