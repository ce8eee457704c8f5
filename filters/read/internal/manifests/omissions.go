package manifests

import (
	"bytes"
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

var remedies = map[tree.What]string{
	tree.Chart: "Render it: helm template NAME CHART | kicdump check -f . -f -",
	tree.HelmRelease: "Render each with its chart and spec.values: " +
		"helm template NAME CHART -n NAMESPACE -f values.yaml | kicdump check -f . -f -",
	tree.Template:    "Render it with its own tool, and add the output with another -f.",
	tree.Remote:      "It is not in the input, and kicdump fetches nothing. Add a copy with another -f.",
	tree.Plugin:      "kicdump runs no plugin. Pipe in the output of kustomize build, with -f -.",
	tree.Ungenerated: "It is assumed to contain Secrets that are kept out of Git.",
	tree.Unlisted: "The kustomization above it does not reference it. " +
		"Add it to resources, or leave it out with --exclude.",
	tree.Hidden:         "Hidden files and folders are read only if -f names them.",
	tree.Link:           "It leads out of the repository. To read what it leads to, give that to another -f.",
	tree.Encrypted:      "Have SOPS encrypt only the values, with encrypted_regex: ^(data|stringData)$.",
	tree.ApplicationSet: "Only lists and folders in Git are followed. Its paths are read with no namespace.",
}

func remedyFor(what tree.What) string { return cmp.Or(remedies[what], remedies[tree.Template]) }

// reportOmissions makes one finding for each broken file and each other sort of omission, and counts them by sort.
func reportOmissions(pass *pipeline.Pass, omitted []tree.Omission) map[string]int {
	names := map[tree.What][]string{}
	for _, omission := range omitted {
		if omission.What == tree.Values {
			continue
		}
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

// sourcesOf lists the omissions that a manifest deploys. The digest of a HelmRelease covers what it takes values from.
func (m manifestSet) sourcesOf(omitted []tree.Omission) (sources []pipeline.Source) {
	for _, o := range omitted {
		if o.Basis == nil || o.Folder != "" {
			continue
		}
		basis := o.Basis
		for _, other := range m.objects {
			holdsValues := other.Ref.Kind == "ConfigMap" || other.Ref.Kind == "Secret"
			if holdsValues && o.What == tree.HelmRelease && bytes.Contains(o.Basis, []byte(`"valuesFrom"`)) &&
				bytes.Contains(o.Basis, []byte(`"`+other.Ref.Name+`"`)) {
				basis = slices.Concat(basis, other.JSON)
			}
		}
		sources = append(sources, pipeline.Source{
			What: string(o.What), Name: o.Name, File: o.File, Line: o.Line,
			Digest: sha256.Sum256(basis), MentionsKong: tree.MentionsKong(basis) || o.Chart == "kong",
		})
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
		read[o.Folder] = true
	}
	return read
}
