package support

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/filters/read/internal/unpack"
	"github.com/kicdump/kicdump/pipeline"
)

var troubleshootFile = regexp.MustCompile(
	`(?:^|/)cluster-resources/(custom-resources/)?([a-z-]+)[^/]*?(?:/([^/]+))?\.(?:json|yaml)$`)

// kindOfStem finds the kind in a file name, which may have dashes between its words.
func kindOfStem(stem string) *pipeline.Kind {
	return pipeline.KindNamed(strings.ReplaceAll(stem, "-", ""))
}

// isTroubleshoots tells the files of troubleshoot.sh from those of a repository with a folder cluster-resources.
func isTroubleshoots(file unpack.File) bool {
	m := troubleshootFile.FindStringSubmatch(file.Name)
	if m == nil || !file.IsFound || file.IsAside {
		return false
	}
	isCustom, stem := m[1] != "", m[2]
	isIndex := stem == "custom-resource-definitions" || strings.HasSuffix(stem, "-errors")
	return (isCustom || strings.HasSuffix(file.Name, ".json")) && (isIndex || kindOfStem(stem) != nil)
}

func (c *Collection) seeTroubleshoots(file unpack.File) (implied metav1.TypeMeta, skip bool) {
	m := troubleshootFile.FindStringSubmatch(file.Name)
	if m == nil {
		return implied, false
	}
	isCustom, stem, namespace := m[1] != "", m[2], m[3]
	c.noteIndex(stem, file.Data)
	kind := kindOfStem(stem)
	if kind == nil || isCustom && !strings.Contains(file.Name, "/"+kind.Plural+"."+cmp.Or(kind.Group, "/")) {
		return implied, true
	}
	c.covered[kind.Name] = true
	c.visit(namespace)
	base, isYAML := strings.CutSuffix(file.Name, ".yaml")
	implied.APIVersion, implied.Kind = kind.GroupVersionKind().ToAPIVersionAndKind()
	return implied, isYAML && c.files[base+".json"]
}

// noteIndex reads the files in which troubleshoot.sh tells how far it got.
func (c *Collection) noteIndex(stem string, content []byte) {
	switch failed, isErrors := strings.CutSuffix(stem, "-errors"); {
	case isErrors:
		c.noteErrors(failed, content)
	case stem == "namespaces": // Those that it was told to collect come as an array or alone, and not as a list.
		c.existing = gjson.GetBytes(content, "items.#.metadata.name").Array()
	case stem == "custom-resource-definitions" && len(content) > 0:
		for _, kind := range pipeline.Kinds() { // Custom kinds have files only where there are objects.
			if strings.Contains(kind.Group, "konghq") || kind.Group == gatewayv1.GroupName {
				c.covered[kind.Name] = true
			}
		}
	}
}

// noteErrors reads troubleshoot.sh's STEM-errors.json: messages by namespace, by custom resource, or in a plain list.
func (c *Collection) noteErrors(stem string, messages []byte) {
	for key, message := range gjson.ParseBytes(messages).ForEach {
		kind, namespace := kindOfStem(stem), key.Str
		if stem == "custom-resources" {
			plural, group, _ := strings.Cut(key.Str, ".")
			kind, namespace = pipeline.KindNamed(plural), ""
			if kind != nil && kind.Group != group {
				continue
			}
		}
		if kind != nil && message.Str != "" && (namespace == "" || validation.IsDNS1123Label(namespace) == nil) {
			gap := pipeline.Gap{Kind: kind.Name, Namespace: namespace, Reason: "not collected by " + c.tool}
			c.failed = append(c.failed, gap)
		}
	}
}
