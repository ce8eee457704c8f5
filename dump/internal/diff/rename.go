package diff

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/follow"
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

// anonymousDiff renames all of a diff but what has no real name, and would only lose words to stand-ins.
func anonymousDiff(redactor *redact.Redactor, real *Diff) *Diff {
	named := *real
	named.Findings = nil // They are those of the anonymous pass.
	if strings.Trim(real.Baseline.KongVersion, "0123456789.") == "" {
		named.Baseline.KongVersion = ""
	}
	if real.Baseline.Trust == baseline.TrustIn[real.Baseline.Kind] {
		named.Baseline.Trust = ""
	}
	diff := redact.Rename(redactor, &named)
	diff.Findings = real.Findings
	diff.Baseline.KongVersion = cmp.Or(diff.Baseline.KongVersion, real.Baseline.KongVersion)
	diff.Baseline.Trust = cmp.Or(diff.Baseline.Trust, real.Baseline.Trust)
	return diff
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
