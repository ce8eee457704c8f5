package scrub

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact/internal/allow"
	"github.com/kicdump/kicdump/redact/internal/placeholder"
	"github.com/kicdump/kicdump/redact/internal/rewrite"
)

// plugin redacts a plugin's config, wherever its parts are kept.
func (d *dataRedactor) plugin(clean, real crd.Plugin) {
	spec := real.Spec()
	config := d.pluginConfig(object.RefOf(real).String()+" config", spec.Plugin)
	if len(spec.Config) > 0 {
		clean.Spec().Config = config.rawJSON(spec.Config)
	}
	if from := spec.ConfigFrom; from != nil {
		d.use(config, dataKey{from.Secret(real), from.SecretKeyRef.Key}, parseConfig)
	}
	clean.Spec().ConfigPatches = slices.Clone(clean.Spec().ConfigPatches)
	for i, patch := range spec.ConfigPatches {
		target, pointer := config.follow(patch.Path, i)
		clean.Spec().ConfigPatches[i].Path = pointer
		d.use(target, dataKey{patch.ValueFrom.Secret(real), patch.ValueFrom.SecretKeyRef.Key}, parsePatch)
	}
}

// A parser reads a value of a Secret as the controller does.
type parser func(text []byte) (value any, ok bool)

func parseConfig(text []byte) (any, bool) {
	var config map[string]any
	ok := json.Unmarshal(text, &config) == nil || yaml.Unmarshal(text, &config) == nil
	return config, ok
}

func parsePatch(text []byte) (any, bool) {
	var value any
	err := json.Unmarshal(text, &value)
	return value, err == nil
}

var (
	fromPointer = strings.NewReplacer("~1", "/", "~0", "~")
	toPointer   = strings.NewReplacer("/", "~1", "~", "~0")
	listIndex   = regexp.MustCompile(`^(-|-?\d{1,4})$`)
)

// follow goes down a JSON Pointer, and redacts the keys in it as it would those of the config.
func (n node) follow(pointer string, patch int) (target node, redacted string) {
	steps := strings.Split(pointer, "/")
	steps[0] = n.at(fmt.Sprint("#patch", patch)).as(allow.Unlisted).hide(steps[0]) // It is empty in a valid one.
	for i, step := range steps[1:] {
		if listIndex.MatchString(step) {
			n = n.item(0)
			continue
		}
		n, step = n.member(fromPointer.Replace(step), -1-patch)
		steps[i+1] = toPointer.Replace(step)
	}
	return n, strings.Join(steps, "/")
}

// A use is the stand-in for a value of a Secret, and the fields that it fills.
type use struct {
	standIn []byte
	fields  []filledField
}

type filledField struct {
	schema *kong.Field
	parse  parser
}

// verdict says whether the controller can read a text, and whether Kong then takes it.
func (f filledField) verdict(text []byte) [2]bool {
	value, ok := f.parse(text)
	return [2]bool{ok, ok && (f.schema == nil || f.schema.Accepts(value))}
}

// fits reports whether each field fares with a stand-in as it does with the real text.
func (u *use) fits(standIn, real []byte) bool {
	return !slices.ContainsFunc(u.fields, func(f filledField) bool { return f.verdict(standIn) != f.verdict(real) })
}

// use redacts a value of a Secret as the part of a config that it becomes. One that does not parse still does not.
func (d *dataRedactor) use(n node, from dataKey, parse parser) {
	secret, found := d.real.Find(from.holder).(*corev1.Secret)
	if !found {
		return
	}
	text, found := secret.Data[from.key]
	if !found {
		return
	}
	n.place, n.fromSecret = from.holder.String()+" data["+from.key+"]", true
	u := d.uses[from]
	if u == nil {
		d.uses[from] = &use{n.standIn(text, parse), []filledField{{n.schema, parse}}}
		return
	}
	isKnown := func(f filledField) bool { return f.schema == n.schema }
	if slices.ContainsFunc(u.fields, isKnown) {
		return
	}
	u.fields = append(u.fields, filledField{n.schema, parse})
	others := [][]byte{u.standIn, n.standIn(text, parse)}
	word := placeholder.Pattern.FindString(string(u.standIn))
	if word == "" {
		word = placeholder.Of(n.digest(string(text)))
	}
	for _, candidate := range candidates(slices.Concat(validTemplates, invalidTemplates), word) {
		others = append(others, rewrite.JSON(candidate), rewrite.JSON([]string{candidate}))
	}
	if i := slices.IndexFunc(others, func(other []byte) bool { return u.fits(other, text) }); i >= 0 {
		u.standIn = others[i]
	}
}

func (n node) standIn(text []byte, parse parser) []byte {
	if value, ok := parse(text); ok {
		return rewrite.JSON(n.redact(value))
	}
	return []byte(n.as(allow.Secret).hide(string(text)))
}
