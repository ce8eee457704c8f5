package pipeline

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Limits on what a plugin takes from a Secret, which no reader looks into. docs/input.md lists them.
const (
	maxConfigNesting = 200
	maxPatchIndex    = 10_000 // A patch fills a list up to its index.
)

// CheckPluginLimits returns an error for a plugin whose config would take too long or too much memory to build.
func (p *Pass) CheckPluginLimits() error {
	objects := cmp.Or(p.State, p.Objects)
	for _, kind := range []string{"KongPlugin", "KongClusterPlugin"} {
		for _, o := range objects.OfKind(kind) {
			if at, problem := pastLimit(objects, o.(crd.Plugin)); problem != "" {
				where := at.Object.String()
				if file, line := p.Sources[at.Object].Locate(at.Field); file != "" {
					where = fmt.Sprintf("%s:%d: %s", file, line, where)
				}
				return fmt.Errorf("%s: %s, which is past a limit in docs/input.md; correct it, or add --without %s",
					where, problem, object.RefOf(o))
			}
		}
	}
	return nil
}

func pastLimit(objects *object.Store, plugin crd.Plugin) (at object.Place, problem string) {
	var sources []crd.ConfigSource
	if from := plugin.Spec().ConfigFrom; from != nil {
		sources = append(sources, *from)
	}
	for i, patch := range plugin.Spec().ConfigPatches {
		sources = append(sources, patch.ValueFrom)
		for depth, step := range strings.Split(patch.Path, "/") {
			if index, _ := strconv.Atoi(step); depth > maxConfigNesting || index > maxPatchIndex {
				return object.At(plugin, "").Item("configPatches", i), fmt.Sprintf(
					"the path of a patch has over %d steps or an index over %d", maxConfigNesting, maxPatchIndex)
			}
		}
	}
	for _, source := range sources {
		secret, found := objects.Find(source.Secret(plugin)).(*corev1.Secret)
		if found && isTooDeep(secret.Data[source.SecretKeyRef.Key]) {
			return object.At(secret, ""), fmt.Sprint("a plugin's config in it is nested deeper than ", maxConfigNesting)
		}
	}
	return object.Place{}, ""
}

func isTooDeep(text []byte) bool {
	if len(text) <= maxConfigNesting {
		return false
	}
	var value any
	isParsed := json.Unmarshal(text, &value) == nil || yaml.Unmarshal(text, &value) == nil
	return isParsed && nesting(value) > maxConfigNesting
}

func nesting(value any) (depth int) {
	switch value := value.(type) {
	case map[string]any:
		for _, member := range value {
			depth = max(depth, 1+nesting(member))
		}
	case []any:
		for _, item := range value {
			depth = max(depth, 1+nesting(item))
		}
	}
	return depth
}
