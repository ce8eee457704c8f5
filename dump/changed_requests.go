package dump

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/dump/internal/move"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

var authRemoved = pipeline.Define(pipeline.Code{
	Name: "auth-removed", Severity: pipeline.Warning, Traits: pipeline.Leads,
	Doc:  "A change lets anyone send a request that needed credentials before.",
	Hint: "If that is meant, accept it under ignore in .kicdump.yaml, with a reason.",
})

var moveDiffers = pipeline.Define(pipeline.Code{
	Name: "move-differs", Severity: pipeline.Warning,
	Doc:  "A change moves a host from ingress-nginx to Kong, which treats some of its requests differently.",
	Hint: "kicdump diff --fail-on outcome lists each difference.",
})

// reportMoved gives a pass a finding for each Ingress that ingress-nginx served in another way than Kong will.
func reportMoved(pass *pipeline.Pass, diff *Diff) {
	// An Ingress that is only deleted is no move.
	addsRoutes := slices.ContainsFunc(diff.Changes, func(c Change) bool {
		return c.Entity == "route" && c.Action == Added
	})
	said := map[object.Ref]bool{}
	for _, change := range diff.Traffic {
		owner := cmp.Or(slices.Concat(change.After.Objects, change.Before.Objects)...)
		isMoved := addsRoutes && len(change.Hints) > 0 && change.Before.By != "" ||
			slices.Contains(change.Hints, move.ClassHint)
		if isMoved && !change.IsOpened && !said[owner] {
			said[owner] = true
			pass.Report(moveDiffers, object.Place{Object: owner}, "for %s, Kong differs from ingress-nginx in: %s",
				change.Request(), strings.Join(change.Differs, ", ")).
				Suggest("%s %s", strings.Join(change.Hints, " "), moveDiffers.Hint)
		}
	}
}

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
