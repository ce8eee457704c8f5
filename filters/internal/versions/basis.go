package versions

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Filter says what a run rests on, where that is less than a controller and a Kong whose output has been recorded.
var Filter = &pipeline.Filter{
	Name:  "versions",
	Doc:   "say where the version of the controller or of Kong is approximated, or known only from reading",
	Stage: pipeline.State,
	Run: func(pass *pipeline.Pass) error {
		reportController(pass)
		if pass.Settings.KnowsVersions() {
			reportKong(pass)
		}
		return nil
	},
}

func reportController(pass *pipeline.Pass) {
	r := Of(&pass.Settings)
	version := pass.Settings.ControllerVersion
	if r.line.Operator || r.exact && !slices.Contains(r.line.Recorded, r.patch) {
		source := "its source code"
		if r.line.IsCandidate {
			source = "the source code of a release candidate"
		}
		finding := pass.Report(codes.NotRecorded, object.Place{},
			"%s is modelled on %s, and not tested against the real program", r, source)
		if IsOperatorUnnamed(&pass.Settings) {
			finding.Suggest("If it is another release, give that as in --controller-version operator-2.1.0.")
		}
	}
	switch {
	case r.exact, IsOperatorUnnamed(&pass.Settings):
	case isUnsupported(&pass.Settings):
		pass.Report(codes.Approximated, object.Place{},
			"controller %s is unsupported, so nothing here is a verdict on it; the findings are for %s", version, r).
			Suggest("Read them as what an upgrade would bring.")
	case version == "unknown":
		pass.Report(codes.Approximated, object.Place{}, "the controller's version is unknown; "+
			"it is assumed to be %s", r)
	case strings.TrimPrefix(version, "operator-") == r.line.String():
		finding := pass.Report(codes.Approximated, object.Place{},
			"the controller is some release of %s, and those differ; it is assumed to be %s", version, r)
		if pass.IsManifests() {
			finding.Severity = pipeline.Info // Manifests are yet to be deployed, and the tag then pulls the newest.
		}
	default:
		pass.Report(codes.Approximated, object.Place{},
			"the controller is %s, which is not a release that is known here; it is approximated by %s", version, r).
			Suggest("Differences from Kong's config may come from that.")
	}
}

func reportKong(pass *pipeline.Pass) {
	settings := &pass.Settings
	if settings.HasBuiltInSchemas() {
		return
	}
	var major, minor int
	_, _ = fmt.Sscanf(settings.KongVersion, "%d.%d", &major, &minor) // The setting starts with these.
	name := fmt.Sprintf("Kong %d.%d", major, minor)
	if settings.Enterprise() {
		name = fmt.Sprintf("Kong Enterprise %d.%d", major, minor)
	}

	switch published := kong.PublishedFor(major, minor); {
	case !settings.Enterprise(), published == 0:
		pass.Report(codes.KongApproximated, object.Place{}, "%s is approximated by open-source Kong 3.9", name)
	case major != 3, minor != published:
		pass.Report(codes.KongApproximated, object.Place{},
			"%s is approximated by Kong Enterprise 3.%d", name, published)
	default:
		pass.Report(codes.NotRecorded, object.Place{},
			"%s is modelled on its published schemas and breaking changes, and not tested against the real program",
			name)
	}
}

// Unsupported runs last.
var Unsupported = &pipeline.Filter{
	Name:  "unsupported",
	Doc:   "for a controller before 3.0, turn what the rules of 3.x have found into warnings",
	Stage: pipeline.Config,
	Run: func(pass *pipeline.Pass) error {
		if !isUnsupported(&pass.Settings) {
			return nil
		}
		findings := pass.Findings()
		for i, f := range findings {
			holdsAnyway := f.Has(pipeline.AboutFiles | pipeline.HidesChanges | pipeline.AboutRunning)
			if f.Severity > pipeline.Warning && !holdsAnyway {
				findings[i].Severity, findings[i].Message = pipeline.Warning, "with controller 3.x, "+f.Message
			}
		}
		pass.SetFindings(findings)
		return nil
	},
}

func isUnsupported(settings *pipeline.Settings) bool {
	major, _, _ := strings.Cut(settings.ControllerVersion, ".")
	return major == "0" || major == "1" || major == "2"
}
