package diff

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/internal/nginx"
	"github.com/kicdump/kicdump/redact"
)

// Renamed gives a diff the names that the redacted pass has.
func Renamed(a *analysis.Analysis, diff *Diff) *Diff {
	unrenamed := Unrenamed(diff)
	rename := redact.Rename[*Diff]
	if a.Names != nil {
		rename = anonymousDiff
	}
	renamed := rename(a.Redactor, unrenamed)
	if renamed != unrenamed {
		renamed.unrenamed = unrenamed
	}
	return renamed
}

// anonymousDiff renames all of a diff but kicdump's own words, where an alias would give its word away.
func anonymousDiff(redactor *redact.Redactor, real *Diff) *Diff {
	named := *real
	named.Findings = nil // They are those of the anonymous pass.
	fields := named.ownTexts()
	texts := make([]string, len(fields))
	for i, field := range fields {
		texts[i], *field = *field, ""
	}
	diff := redact.Rename(redactor, &named)
	for i, field := range diff.ownTexts() {
		*field, *fields[i] = texts[i], texts[i]
	}
	for i, u := range ptr.Deref(real.Comparison, Comparison{}).NotCompared {
		if nginx.IsDocumented(u.Annotation) {
			diff.Comparison.NotCompared[i].Annotation, texts = u.Annotation, append(texts, u.Annotation)
		}
	}
	redactor.NoteWording(strings.Join(texts, " "))
	diff.Findings = real.Findings
	return diff
}

// ownTexts lists the fields that have no text of the input's. A copy has them in the same order.
func (d *Diff) ownTexts() []*string {
	fields := []*string{new(""), new("")}
	if strings.Trim(d.Baseline.KongVersion, "0123456789.") == "" {
		fields[0] = &d.Baseline.KongVersion
	}
	if d.Baseline.Trust == "" || d.Baseline.Trust == baseline.TrustIn[d.Baseline.Kind] {
		fields[1] = &d.Baseline.Trust
	}
	if c := d.Comparison; c != nil {
		fields = append(fields, &c.Method, &c.Reason)
		for i := range c.NotCompared {
			fields = append(fields, &c.NotCompared[i].What)
		}
	}
	for i := range d.Traffic {
		c := &d.Traffic[i]
		if len(c.Hints) > 0 { // It is a move from ingress-nginx.
			fields = append(fields, &c.Before.By, &c.Before.Cause, &c.Before.Unknown, &c.Before.Access)
			for j := range c.Before.Steps {
				fields = append(fields, &c.Before.Steps[j])
			}
		}
		for _, list := range [][]string{c.Differs, c.Hints, c.Before.Limits, c.After.Limits} {
			for j := range list {
				fields = append(fields, &list[j])
			}
		}
	}
	return fields
}

// Unrenamed gives a diff with its real names. It still holds no secret.
func Unrenamed(diff *Diff) *Diff { return cmp.Or(diff.unrenamed, diff) }

var word = regexp.MustCompile(`[[:alnum:]]{3,}`)

// hidePatternSecrets covers what renaming would miss: a path that is made from a regular expression may have a secret
// of that in another case, or with other characters between its words.
func (d *differ) hidePatternSecrets() {
	var secret []string
	for _, pattern := range d.patterns {
		if hidden := redact.Hidden(d.Redactor, pattern); hidden != pattern && strings.HasPrefix(pattern, "~") {
			isKept := func(word string) bool { return strings.Contains(hidden, word) }
			secret = append(secret, slices.DeleteFunc(word.FindAllString(pattern, -1), isKept)...)
		}
	}
	if secret == nil {
		return
	}
	slices.SortFunc(secret, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	inAnyCase := regexp.MustCompile("(?i)" + strings.Join(slices.Compact(secret), "|"))
	hide := func(text *string) { *text = inAnyCase.ReplaceAllLiteralString(*text, "[redacted]") }
	for i := range d.diff.Traffic {
		change := &d.diff.Traffic[i]
		hide(&change.URL)
		for _, outcome := range []*follow.Outcome{&change.Before, &change.After} {
			hide(&outcome.Path)
			hide(&outcome.Location)
			for j := range outcome.Steps {
				hide(&outcome.Steps[j])
			}
		}
	}
}
