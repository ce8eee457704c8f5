package plugins

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

const withoutPlugin = "the objects that reference this plugin are live without it"

// build makes the plugin that an object describes, on no scope. If it cannot, it returns the finding that says why.
func build(pass *pipeline.Pass, k8sPlugin crd.Plugin) (*kong.Plugin, *pipeline.Finding) {
	spec := k8sPlugin.Spec()
	at := object.At(k8sPlugin, "")
	plugin := &kong.Plugin{
		Name:         spec.Plugin,
		InstanceName: spec.InstanceName,
		Protocols:    spec.Protocols,
		Ordering:     spec.Ordering,
		RunOn:        spec.RunOn,
		Origin:       kong.From(at),
	}
	plugin.Tags = annotation.Tag(&plugin.Origin, k8sPlugin)
	if spec.Disabled {
		plugin.Enabled = new(false)
	}

	document := []byte(cmp.Or(string(spec.Config), "null"))
	if string(document) == "null" {
		document = []byte("{}")
	}
	for i, patch := range spec.ConfigPatches {
		patchAt := at.Item("configPatches", i)
		value, from, fault := secretValue(pass, k8sPlugin, patch.ValueFrom, patchAt)
		if fault != nil {
			return nil, fault
		}
		patched, err := applyPatch(document, patch.Path, value)
		if err != nil {
			return nil, pass.Report(codes.PluginUnusable, patchAt, "the patch does not apply, so %s", withoutPlugin).
				Involve(from.Object).
				Suggest("The Secret's value must be JSON, so a string needs its quotes, " +
					"and the path a JSON Pointer such as /redis/password.")
		}
		document = patched
		plugin.Origin.Supply(fieldOf(document, patch.Path), from)
	}
	if json.Unmarshal(document, &plugin.Config) != nil {
		return nil, pass.Report(codes.PluginUnusable, at.Dot("config"),
			"its config is not an object, so %s", withoutPlugin)
	}
	if spec.ConfigFrom == nil {
		return plugin, nil
	}

	if len(plugin.Config) > 0 {
		return nil, pass.Report(codes.PluginUnusable, at.Dot("configFrom"),
			"it has both config and configFrom, so %s", withoutPlugin).
			Suggest("Keep one, or use configPatches to add secrets to config.")
	}
	value, from, fault := secretValue(pass, k8sPlugin, *spec.ConfigFrom, at.Dot("configFrom"))
	if fault != nil {
		return nil, fault
	}
	if json.Unmarshal(value, &plugin.Config) != nil && yaml.Unmarshal(value, &plugin.Config) != nil {
		return nil, pass.Report(codes.PluginUnusable, at.Dot("configFrom"),
			"the value in %s is not a JSON or YAML object, so %s", lookup.Name(from.Object), withoutPlugin).
			Involve(from.Object)
	}
	plugin.Origin.Supply("config", from)
	return plugin, nil
}

func secretValue(
	pass *pipeline.Pass, k8sPlugin crd.Plugin, source crd.ConfigSource, by object.Place,
) ([]byte, object.Place, *pipeline.Finding) {
	ref := source.Secret(k8sPlugin)
	key := source.SecretKeyRef.Key
	from := object.Place{Object: ref, Field: "data[" + key + "]"}
	secret, found := pass.State.Find(ref).(*corev1.Secret)
	if !found {
		return nil, from, lookup.Missing(pass, codes.SecretMissing, ref, by, withoutPlugin)
	}
	value, found := secret.Data[key]
	if !found {
		return nil, from, pass.Report(codes.SecretMissing, by,
			"%s has no key %s, so %s", lookup.Name(ref), key, withoutPlugin).
			Involve(ref).Suggest("Add that key, or correct its name.")
	}
	return value, from, nil
}

// applyPatch pastes the path and the value into a patch unescaped, since the controller does and so the same ones fail.
func applyPatch(document []byte, path string, value []byte) ([]byte, error) {
	operation := "add"
	if path == "" {
		operation = "replace"
	}
	text := fmt.Appendf(nil, `[{"op":"%s","path":"%s","value":%s}]`, operation, path, value)
	patch, err := jsonpatch.DecodePatch(text)
	if err != nil {
		return nil, err
	}
	options := jsonpatch.NewApplyOptions()
	options.EnsurePathExistsOnAdd = true
	return patch.ApplyWithOptions(document, options)
}

// fieldOf turns a JSON Pointer into the document that it has just patched into a path such as config.add.headers[2].
func fieldOf(document []byte, pointer string) string {
	var value any
	_ = json.Unmarshal(document, &value) // The patch wrote it.
	field := "config"
	for _, step := range strings.Split(pointer, "/")[1:] {
		switch container := value.(type) {
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(container) {
				i = len(container) - 1
			}
			if i < 0 {
				return field
			}
			field, value = fmt.Sprintf("%s[%d]", field, i), container[i]
		case map[string]any:
			step = strings.NewReplacer("~1", "/", "~0", "~").Replace(step)
			field, value = field+"."+step, container[step]
		}
	}
	return field
}
