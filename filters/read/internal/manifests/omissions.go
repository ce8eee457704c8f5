package manifests

import (
	"cmp"
	"crypto/sha256"
	"maps"
	"slices"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/filters/read/internal/tree"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

const chartRemedy = "Pass --fetch-charts for a remote chart, or --helm-values for one that needs values. " +
	"Or render it: helm template NAME CHART | kicdump check -f . -f -"

var remedies = map[tree.What]string{
	tree.Chart:       chartRemedy,
	tree.HelmRelease: chartRemedy,
	tree.Values:      "No chart in the input uses it. Pass it to --helm-values, or pipe in helm template.",
	tree.ArgoPlugin:  "kicdump runs no plugin. Add its output with another -f.",
	tree.Skipped:     "Flux or Argo CD passes over it. Check directory.recurse, include and exclude, or .sourceignore.",
	tree.Template:    "Render it with its own tool, and add the output with another -f.",
	tree.Remote:      "It is not in the input, and kicdump fetches nothing. Add a copy with another -f.",
	tree.Plugin:      "kicdump runs no plugin. Pipe in the output of kustomize build, with -f -.",
	tree.Ungenerated: "It is assumed to contain Secrets that are kept out of Git.",
	tree.Unlisted: "The kustomization above it does not reference it. " +
		"Add it to resources, or leave it out with --exclude.",
	tree.Hidden:         "Hidden files and folders are read only if -f names them.",
	tree.Link:           "It leads out of the repository. To read what it leads to, give that to another -f.",
	tree.Encrypted:      "Have SOPS encrypt only the values, with encrypted_regex: ^(data|stringData)$.",
	tree.ApplicationSet: "Only list, Git and matrix generators are followed. Its paths are read with no namespace.",
}

func remedyFor(what tree.What) string { return cmp.Or(remedies[what], remedies[tree.Template]) }

// reportOmissions makes one finding for each broken file and each other sort of omission, and counts them by sort.
func reportOmissions(pass *pipeline.Pass, omitted []tree.Omission) map[string]int {
	names := map[tree.What][]string{}
	for _, omission := range omitted {
		names[omission.What] = append(names[omission.What], omission.Name)
		if omission.Problem == "" {
			continue
		}
		finding := pass.Report(codes.FileBroken, object.Place{}, "%s: %s", omission.Name, omission.Problem)
		finding.File, finding.Line = omission.File, omission.Line
		if !omission.IsFatal {
			finding.Severity = pipeline.Warning
		}
	}
	counts := map[string]int{}
	for _, what := range slices.Sorted(maps.Keys(names)) {
		distinct := slices.Compact(slices.Sorted(slices.Values(names[what])))
		counts[string(what)] = len(distinct)
		if what != tree.Broken {
			noun := string(what) + " was"
			if len(distinct) > 1 {
				noun = string(what) + "s were"
			}
			some, more := lookup.Some(distinct, lookup.Few)
			finding := pass.Report(codes.LeftOut, object.Place{}, "%d %s not read: %s", len(distinct), noun, some)
			finding.More, finding.Hint = more, remedyFor(what)
		}
	}
	return counts
}

// sourcesOf lists the omissions that a manifest deploys.
func sourcesOf(omitted []tree.Omission) (sources []pipeline.Source) {
	for _, o := range omitted {
		if o.Basis != nil && o.File != "" && o.Problem == "" {
			sources = append(sources, pipeline.Source{
				What: string(o.What), Name: o.Name, File: o.File, Line: o.Line, Digest: sha256.Sum256(o.Basis),
				MentionsKong: o.IsKongs || tree.MentionsKong(o.Basis) || tree.MentionsKong(o.Text),
			})
		}
	}
	return sources
}

func (m manifestSet) filesRead(rendered []tree.Omission) map[string]bool {
	read := map[string]bool{}
	maps.Copy(read, m.Read)
	for _, o := range m.objects {
		read[o.Source.File] = true
	}
	for _, o := range rendered {
		if read[o.Folder] = o.Folder != "."; o.Folder == "." { // The rest of the repository is no part of it.
			read["templates"], read["charts"], read["Chart.yaml"], read["values.yaml"] = true, true, true, true
		}
	}
	return read
}
