package tree

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/kicdump/kicdump/pipeline/object"
)

var kongMention = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|[^\w./-]|configuration\.|charts\.|operator\.)konghq\\*\.com|` +
		`\bKong(Plugin|ClusterPlugin|Consumer|ConsumerGroup|Ingress|UpstreamPolicy|Vault)\b|` +
		`(?i:class(_?name)?\W{1,6}kong\b)|\bkong/(kong|ingress|kubernetes-ingress-controller)\b|` +
		`(?i:\bchart\W{1,6}kong\b)|(?m:^ *ingressController:)`)
})

// MentionsKong reports whether text has Kong's annotations, kinds, class, chart or that one's values.
// A link to its manual is none.
func MentionsKong(text []byte) bool {
	has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	return (has("kong") || has("Kong") || has("ingressController:")) && kongMention().Match(text)
}

// kongValues matches the values of Kong's chart, or of one that makes routes for it.
var kongValues = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^ *(ingressController:|"?konghq\.com/[\w.-]+"?:|\w*[cC]lass(Name)?: *"?kong\b)`)
})

// SortOf tells what a file that kicdump does not read is, by its name. It is empty for one that deploys nothing.
func SortOf(name string) What {
	switch strings.ToLower(path.Ext(name)) {
	case ".tf", ".tofu", ".tfvars", ".hcl", ".tftpl":
		return "Terraform file"
	case ".jsonnet", ".libsonnet":
		return "Jsonnet file"
	case ".cue":
		return "CUE file"
	case ".ts", ".js", ".py", ".go", ".cs", ".java", ".nix", ".dhall", ".pkl", ".k":
		return Program
	case ".tpl", ".tmpl", ".gotmpl", ".j2", ".jinja", ".template":
		return Template
	case ".yaml", ".yml", ".json":
		return Hidden
	}
	return ""
}

// MayMake reports whether an omission could bring an object.
func (o Omission) MayMake(ref object.Ref) bool {
	isInReach := o.Namespace == "" || ref.Namespace == "" || o.Namespace == ref.Namespace
	if !isInReach || !slices.Contains(o.Kinds, ref.Kind) {
		return false
	}
	// A chart names its Services for itself or its release, unless its values say otherwise.
	isAnyName := ref.Kind != "Service" || o.Basis == nil || o.Namespace != "" && o.Chart == ""
	isStem := func(stem string) bool { return stem != "" && strings.Contains(ref.Name, stem) }
	return isAnyName || isStem(o.Chart) || isStem(o.Release) ||
		bytes.Contains(o.Basis, []byte(ref.Name)) || bytes.Contains(o.Text, []byte(ref.Name))
}

var sourceComment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^# Source: ([^/\s]+)/`) })

// outputsAmong finds the files that have Helm's output, as its comments show, by the name of the chart.
func outputsAmong(files []*File) map[string][]*File {
	outputs := map[string][]*File{}
	for _, file := range files {
		if len(file.Documents) > 0 && bytes.Contains(file.Data, []byte("# Source: ")) {
			for _, match := range sourceComment().FindAllSubmatch(file.Data, -1) {
				outputs[string(match[1])] = append(outputs[string(match[1])], file)
			}
		}
	}
	return outputs
}

// WithoutRendered takes out the charts whose output is in the input. Of several releases of one chart, it takes out
// those that a label names.
func (e Environment) WithoutRendered(omitted []Omission) (rest, rendered []Omission) {
	outputs := e.outputs
	for _, o := range omitted {
		isOther := func(other Omission) bool { return other.Chart == o.Chart && other.Release != o.Release }
		isOutput := func(file *File) bool {
			isOfRelease := func(d Document) bool {
				return gjson.GetBytes(d.JSON, `metadata.labels.app\.kubernetes\.io/instance`).Str == o.Release
			}
			return !slices.ContainsFunc(omitted, isOther) ||
				o.Release != "" && slices.ContainsFunc(file.Documents, isOfRelease)
		}
		// Output that lies in the tree may be from an earlier version of the chart.
		isFresh := func(file *File) bool { return file.IsNamed && isOutput(file) }
		switch {
		case slices.ContainsFunc(outputs[o.Chart], isFresh):
			rendered = append(rendered, o)
		case !slices.ContainsFunc(outputs[o.Chart], isOutput):
			rest = append(rest, o)
		}
	}
	return rest, rendered
}
