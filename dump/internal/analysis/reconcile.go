package analysis

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact"
)

// reconcile makes the redacted findings those of the real run, and says where the two runs differ.
func (a *Analysis) reconcile() {
	if a.census == nil {
		return
	}
	// What redaction says of itself has no counterpart in the real run.
	isOwn := func(f pipeline.Finding) bool {
		return f.Has(pipeline.AboutRedaction) || a.Names != nil && f.Has(pipeline.GoesByIDs)
	}
	var own, translated []pipeline.Finding
	for _, f := range a.Redacted.Findings() {
		if isOwn(f) {
			own = append(own, f)
		} else {
			translated = append(translated, f)
		}
	}
	findings, differing := a.reword(slices.DeleteFunc(a.Real.Findings(), isOwn), translated, a.Redacted.Objects)
	a.Redacted.SetFindings(append(findings, own...))

	if len(differing) > 0 {
		var all pipeline.Finding
		for _, f := range differing {
			all.Involve(f.Objects...)
		}
		all.Objects = object.Distinct(all.Objects, 0)
		at := object.Place{Object: all.Subject()}
		a.Redacted.Report(RedactionDiffers, at, "redaction changes the findings").Involve(all.Objects...)
	}
	if !maps.Equal(redact.Rename(a.Redactor, a.census), censusOf(a.Redacted.Model)) {
		a.Redacted.Report(RedactionDiffers, object.Place{}, "redaction changes the number of entities")
	}
	if a.Names != nil {
		a.rehearse()
	}
}

// reword gives real findings the words of their redacted twins, which cannot hold a secret.
// It also returns those of either side that have no twin.
func (a *Analysis) reword(
	real, redacted []pipeline.Finding, shown *object.Store,
) (reworded, differing []pipeline.Finding) {
	unmatched := map[string][]pipeline.Finding{}
	for _, f := range redacted {
		unmatched[identity(f)] = append(unmatched[identity(f)], f)
	}
	for _, f := range real {
		f.Objects = redact.Rename(a.Redactor, f.Objects)
		id := identity(f)
		if len(unmatched[id]) == 0 {
			f = a.withoutDetail(f, shown)
			differing, reworded = append(differing, f), append(reworded, f)
			continue
		}
		twin := unmatched[id][0]
		unmatched[id] = unmatched[id][1:]
		if twin.Field != f.Field { // It has a redacted key, which no file has.
			twin.Line = f.Line
		}
		reworded = append(reworded, twin)
	}
	for _, spurious := range unmatched {
		differing = append(differing, spurious...)
	}
	return reworded, differing
}

func identity(f pipeline.Finding) string {
	return fmt.Sprint(f.Code, object.Distinct(slices.Clone(f.Objects), 0))
}

const (
	withheld     = "it shows only with the real secrets, so its details are withheld"
	showSecrets  = "Run check with --show-secrets to see more."
	declareReads = "If its filter reads an annotation or a label of its own, list that in the filter's Reads."
)

// withoutDetail builds a finding from what cannot be a secret. Even a name that it refers to may be one.
func (a *Analysis) withoutDetail(real pipeline.Finding, shown *object.Store) pipeline.Finding {
	isGone := func(ref object.Ref) bool { return shown.Find(ref) == nil }
	f := pipeline.Finding{
		Code: real.Code, Severity: real.Severity, Message: withheld, Hint: declareReads,
		Objects: slices.DeleteFunc(real.Objects, isGone), File: redact.Rename(a.Redactor, real.File), Line: real.Line,
	}
	if code := pipeline.CodeNamed(real.Code); code != nil {
		f.Hint = code.Doc + " " + showSecrets
	}
	return f
}

// splitFindings tells the findings that quote no secret from those of a program's own filters, which might.
func splitFindings(pass *pipeline.Pass) (trusted, foreign []pipeline.Finding) {
	for _, f := range pass.Findings() {
		if pass.Redacted || pipeline.CodeNamed(f.Code) != nil {
			trusted = append(trusted, f)
		} else {
			foreign = append(foreign, f)
		}
	}
	return trusted, foreign
}

func areBuiltIn(all []*pipeline.Filter) bool {
	return !slices.ContainsFunc(all, func(filter *pipeline.Filter) bool { return !isBuiltIn(filter) })
}

// isBuiltIn goes by the function, since each caller has copies of the filters and may change them.
func isBuiltIn(filter *pipeline.Filter) bool {
	return slices.ContainsFunc(filters.All(), func(builtIn *pipeline.Filter) bool {
		return reflect.ValueOf(builtIn.Run).Pointer() == reflect.ValueOf(filter.Run).Pointer()
	})
}

// A census counts entities by type.
type census map[string]int

func censusOf(model *kong.Config) census {
	counts := census{}
	model.Visit(func(entity *kong.Entity) { counts[entity.Type]++ })
	return counts
}

// Wording has the sentences that findings get here, so that the guard knows them.
const Wording = withheld + " " + showSecrets + " " + declareReads
