package validate

import (
	"slices"
	"strings"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
)

// withoutRedacted is for input that was redacted by the schemas of another Kong, which hid the names and values that it
// did not know. A problem with a placeholder is then unverified, and so is all else in a record with such a name.
func withoutRedacted(pass *pipeline.Pass, entity *kong.Entity, problems []kong.Problem) []kong.Problem {
	if pass.RedactedFor() == "" {
		return problems
	}
	var hidden []string
	for _, problem := range problems {
		text, _ := problem.Value.(string)
		if name := pipeline.Placeholder.FindStringIndex(problem.Field); name != nil {
			hidden = append(hidden, strings.TrimSuffix(problem.Field[:name[0]], "."))
		} else if pipeline.Placeholder.MatchString(text) && !problem.Lasting {
			hidden = append(hidden, problem.Field)
		}
	}
	for _, field := range hidden {
		at, others := blame(entity, kong.Problem{Field: field})
		pass.Report(codes.Unverified, at, "%s was redacted by the schemas of Kong %s, so it cannot be checked for %s",
			field, pass.RedactedFor(), pass.Settings.KongVersion).
			Involve(others...).Suggest("Make a new bundle, with this --kong-version.")
	}
	return slices.DeleteFunc(slices.Clone(problems), func(problem kong.Problem) bool {
		return slices.ContainsFunc(hidden, func(field string) bool {
			isInside := func(path string) bool { return strings.HasPrefix(path+".", field+".") }
			return isInside(problem.Field) || slices.ContainsFunc(problem.Others, isInside)
		})
	})
}
