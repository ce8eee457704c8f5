package analysis

import (
	"fmt"
	"slices"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
	"github.com/kicdump/kicdump/redact"
)

// A rehearsal sends sample requests to the real config, and their counterparts to the anonymous one.
type rehearsal struct {
	*Analysis
	// warned holds the objects that have a warning.
	warned map[object.Ref]bool
}

// rehearse warns of each route whose requests may go elsewhere in an anonymous bundle than in the cluster.
func (a *Analysis) rehearse() {
	r := rehearsal{a, map[object.Ref]bool{}}
	for _, f := range a.Redacted.Findings() {
		if f.Is(redact.AnonymousInexact) {
			r.warned[f.Subject()] = true
		}
	}
	// A sample has the very placeholders that its route matches on, so no value counts as hidden.
	real, anonymous := router.New(a.Real.Model, a.Real.Settings), router.New(a.Redacted.Model, a.Redacted.Settings)
	twins := a.Twins(real.Routes(), anonymous.Routes())
	tied := map[string]bool{} // All routes of a tie may have the same samples.
	for _, route := range real.Routes() {
		for _, sample := range real.Samples(route) {
			if tied[fmt.Sprint(sample)] {
				continue
			}
			want, got := real.Match(sample), anonymous.Match(a.Names.Request(sample))
			switch {
			case want.Route == nil:
			case len(want.Ties) > 0:
				tied[fmt.Sprint(sample)] = true
				r.warn(append(slices.Clone(want.Ties), want.Route),
					"it ties with another route, and IDs made from names decide, so the tie may go the other way")
			case twins[want.Route] != got.Route:
				r.warn([]*router.Route{want.Route},
					"a sample request that it matches with the real names goes to another route")
			}
		}
	}
}

func (r rehearsal) warn(real []*router.Route, why string) {
	for _, route := range real {
		owner := redact.Rename(r.Redactor, route.Owner())
		if r.warned[owner] {
			continue
		}
		r.warned[owner] = true
		for _, pass := range []*pipeline.Pass{r.Redacted, r.Source} { // A replay gets it from the source's context.
			pass.Report(redact.AnonymousInexact, object.Place{Object: owner}, "%s", why)
		}
	}
}
