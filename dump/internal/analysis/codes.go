package analysis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/redact"
)

// Codes returns the codes of all findings, by name. Do not edit them.
func Codes() []*pipeline.Code {
	all := slices.Concat(filters.Codes(), live.Codes(), redact.Codes(), []*pipeline.Code{RedactionDiffers, PartLeftOut})
	slices.SortFunc(all, func(a, b *pipeline.Code) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

// RedactionDiffers says that a bundle does not reproduce.
var RedactionDiffers = &pipeline.Code{
	Name: "redaction-differs", Severity: pipeline.Warning,
	Doc: "The redacted objects do not translate quite as the real ones do, so a bundle does not reproduce everything.",
	Hint: "The findings shown are those of the real objects. " +
		"If --redact caused this, narrow it; otherwise please report it.",
}

// PartLeftOut is reported by whoever writes a bundle.
var PartLeftOut = &pipeline.Code{
	Name: "part-left-out", Severity: pipeline.Warning,
	Doc:  "The guard found a secret in a file that a bundle can do without, so that file is not in it.",
	Hint: "The rest of the bundle is whole. Please report this.",
}

// CodeNamed returns nil for a code that is not among some.
func CodeNamed(name string, codes []*pipeline.Code) *pipeline.Code {
	for _, code := range codes {
		if code.Name == name {
			return code
		}
	}
	return nil
}

// IsOfVersions reports whether a finding is about what kicdump knows of a version, and not about the objects.
func IsOfVersions(f pipeline.Finding) bool {
	return slices.Contains([]string{"approximated", "kong-approximated", "not-recorded"}, f.Code)
}

// VersionNotes has those findings as sentences, for a result that lists no findings.
func VersionNotes(pass *pipeline.Pass) (notes []string) {
	for _, f := range pass.Findings() {
		if IsOfVersions(f) {
			notes = append(notes, strings.ToUpper(f.Message[:1])+f.Message[1:]+".")
		}
	}
	return notes
}
