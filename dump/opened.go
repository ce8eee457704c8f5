package dump

import (
	"cmp"

	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

var authRemoved = pipeline.Define(pipeline.Code{
	Name: "auth-removed", Severity: pipeline.Warning, Traits: pipeline.Leads,
	Doc:  "A change lets anyone send a request that needed credentials before.",
	Hint: "If that is meant, accept it under ignore in .kicdump.yaml, with a reason.",
})

// reportOpened gives a pass a finding for each object whose requests a change opens.
func reportOpened(pass *pipeline.Pass, diff *Diff) {
	said := map[object.Ref]bool{}
	for _, f := range pass.Findings() {
		said[f.Subject()] = said[f.Subject()] || f.Is(filters.AuthMissing)
	}
	for _, change := range diff.Traffic {
		owner := cmp.Or(change.After.Objects...)
		if change.IsOpened && !said[owner] {
			said[owner] = true
			pass.Report(authRemoved, object.Place{Object: owner}, "%s needed credentials, and is now OPEN TO ANYONE",
				change.Request()).Involve(cmp.Or(change.Before.Objects...))
		}
	}
}
