package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kicdump/kicdump/dump/explain"
	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/redact"
)

func (b *builder) addSummary() {
	pass := b.page.Pass
	b.Verdict = verdict.Of(pass, b.Findings)
	b.Headline = strings.ToUpper(b.Verdict.Meaning[:1]) + b.Verdict.Meaning[1:]
	b.LeadTitle = "What to look at"
	if b.Verdict.Outcome == verdict.Rejected || b.Verdict.Outcome == verdict.Dropped {
		b.LeadTitle = "What is wrong"
	}
	b.Diff = b.page.Diff
	b.NoDiff = b.page.NoDiff
	b.Refusal = b.refusal()
	b.Health = pass.Health
	b.Setup = setupOf(pass.Settings)
	b.Anonymous = redact.NameMapOf(b.Findings) != ""
	b.Events = b.page.Events
	b.Made = fmt.Sprintf("Made by kicdump %s at %s, from redacted objects.",
		b.page.Version, pass.Settings.Now.Format(time.RFC3339))
}

func (b *builder) fallsBack() bool { return filters.FallsBack(&b.page.Pass.Settings, b.Findings) }

func (b *builder) refusal() string {
	switch {
	case b.Verdict.Outcome != verdict.Rejected && slices.ContainsFunc(b.Findings, verdict.IsOutage):
		return isBehind
	case b.Verdict.Outcome != verdict.Rejected:
		return ""
	case b.page.Pass.Settings.HasDatabase() && !b.fallsBack():
		return isPartly
	case b.fallsBack():
		return refused + hasFallback
	case b.Diff == nil:
		return refused + hasUnknown
	case b.Diff.IsLive:
		return refused + hasLastGood
	default:
		return refused + fmt.Sprintf(mayHaveLastGood, b.Diff.Source)
	}
}

// setupOf tells the settings that matter most, and where each other one that is not a default came from.
func setupOf(settings pipeline.Settings) []explain.Fact {
	origins := maps.Clone(settings.Origins)
	fact := func(label, option, value string) explain.Fact {
		origin, isKnown := origins[option]
		delete(origins, option)
		if !isKnown {
			return explain.Fact{Label: label, Text: value + " (assumed)"}
		}
		return explain.Fact{Label: label, Text: value + " (from " + origin + ")"}
	}
	facts := []explain.Fact{
		fact("controller", "controller-version", cmp.Or(settings.ControllerVersion, "3.5")),
		fact("Kong", "kong-version", settings.KongVersion),
		fact("router", "router-flavor", settings.RouterFlavor),
		fact("ingress class", "ingress-class", settings.IngressClass),
	}
	delete(origins, "now")
	for _, options := range pipeline.ByOrigin(origins) {
		facts = append(facts, explain.Fact{Label: "also set", Text: options})
	}
	return facts
}
