package analysis

import (
	"strings"

	"github.com/kicdump/kicdump/pipeline"
)

// RedactionDiffers says that a bundle does not reproduce.
var RedactionDiffers = pipeline.Define(pipeline.Code{
	Name: "redaction-differs", Severity: pipeline.Warning,
	Doc: "The redacted objects do not translate quite as the real ones do, so a bundle does not reproduce everything.",
	Hint: "The findings shown are those of the real objects. " +
		"If --redact caused this, narrow it; otherwise please report it.",
})

// PartLeftOut is reported by whoever writes a bundle.
var PartLeftOut = pipeline.Define(pipeline.Code{
	Name: "part-left-out", Severity: pipeline.Warning, Traits: pipeline.InEachSummary,
	Doc:  "The guard found a secret in a file that a bundle can do without, so that file is not in it.",
	Hint: "The rest of the bundle is whole. Please report this.",
})

// VersionNotes has the findings about versions as sentences, for a result that lists no findings.
func VersionNotes(pass *pipeline.Pass) (notes []string) {
	for _, f := range pass.Findings() {
		if f.Has(pipeline.AboutVersions) {
			notes = append(notes, strings.ToUpper(f.Message[:1])+f.Message[1:]+".")
		}
	}
	return notes
}
