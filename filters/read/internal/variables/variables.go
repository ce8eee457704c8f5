// Package variables fills in what another tool substitutes before a manifest is applied.
package variables

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/fluxcd/pkg/envsubst"
	"sigs.k8s.io/yaml"

	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Unset is a field whose value is not known for sure.
type Unset struct {
	Field string
	// Name is that of the variable. It is empty if there is none, or if it may be a piece of a secret.
	Name string
}

// A Source is what substitutes the variables of an object. The zero Source is a tool that is not known.
type Source struct {
	// IsFlux takes only ${NAME}, with its string functions. IsOff takes none.
	IsFlux, IsOff bool
	// IsComplete is set if a variable that is not among the Values is empty.
	IsComplete bool
	Values     map[string]string
}

const (
	// ${NAME} and ${NAME:=default} are for Flux and envsubst. Two dollars escape them.
	braced = `\$?\$\{([A-Za-z_]\w*)(?::?[-=]([^}]*)|[^}]*)\}`
	// SOPS leaves this in place of a value.
	encrypted = `ENC\[AES256_GCM,[^\]]*\]`
	// $NAME, $(NAME) and {{ name }} mean other things in a plugin's config.
	others = `\$\(?([A-Z][A-Z0-9_]{2,})\)?|\{\{[^{}]*\}\}`
)

var (
	onlyEncrypted = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(encrypted) })
	anywhere      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(braced + "|" + encrypted) })
	outsideConfig = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(braced + "|" + encrypted + "|" + others)
	})
)

// MayBeIn is a quick test of an object as JSON.
func MayBeIn(text []byte) bool {
	hasSign := bytes.IndexByte(text, '$') >= 0 || bytes.Contains(text, []byte("{{")) ||
		bytes.Contains(text, []byte("ENC["))
	return hasSign && outsideConfig().Match(text)
}

// Fill gives each variable of an object its value, its default, or else a stand-in that suits a name or a host.
// In a plugin's config, one with neither value nor default stays as it is. In a Secret it empties the value.
func Fill(text []byte, ref object.Ref, source Source) ([]byte, []Unset) {
	var fields map[string]any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&fields) != nil {
		return text, nil
	}
	delete(fields, "sops")
	f := filler{Source: source, ref: ref}
	f.plugin, _ = fields["plugin"].(string)
	f.walk(fields, "", "")
	moveEmptied(fields)
	filled, _ := json.Marshal(fields) // It came from JSON.
	return filled, f.unset
}

// moveEmptied moves the empty values of stringData to data, where they will not override their stand-ins.
func moveEmptied(secret map[string]any) {
	plain, _ := secret["stringData"].(map[string]any)
	for key, value := range plain {
		if value != "" {
			continue
		}
		data, _ := secret["data"].(map[string]any)
		if data == nil {
			data = map[string]any{}
		}
		data[key], secret["data"] = "", data
		delete(plain, key)
	}
}

type filler struct {
	Source
	ref    object.Ref
	plugin string
	unset  []Unset
}

func (f *filler) walk(value any, field, key string) any {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if below, matters := f.step(field, key); matters {
				value[key] = f.walk(value[key], below, key)
			}
		}
	case []any:
		for i := range value {
			value[i] = f.walk(value[i], fmt.Sprintf("%s[%d]", field, i), key)
		}
	case string:
		return f.fill(value, field, key)
	}
	return value
}

// step names a member, and says whether the controller could read it.
func (f *filler) step(field, key string) (below string, matters bool) {
	switch field {
	case "":
		return key, key != "status" && (f.ref.Kind != "ConfigMap" || key == "metadata")
	case "metadata.annotations", "metadata.labels":
		return field + "[" + key + "]", strings.HasPrefix(key, "konghq.com/") || key == "kubernetes.io/ingress.class"
	}
	return field + "." + key, true
}

func (f *filler) fill(text, field, key string) any {
	top, _, _ := strings.Cut(field, ".")
	isData := top == "data" || top == "stringData"
	isConfig := top == "config" || strings.HasPrefix(field, "spec.config") || strings.HasPrefix(field, "spec.fields")
	pattern := outsideConfig()
	if f.IsOff {
		pattern = onlyEncrypted()
	} else if isData || isConfig || f.IsFlux {
		pattern = anywhere()
	}
	isWhole := text != "" && pattern.FindString(text) == text
	mayBeSecret := isData || isConfig || strings.Contains(strings.ToLower(field), "header")

	isFilled := true
	filled := pattern.ReplaceAllStringFunc(text, func(variable string) string {
		name, fallback := parse(variable)
		_, isSet := f.Values[name]
		isEscaped := strings.HasPrefix(variable, "$$")
		if f.IsFlux && name != "" && (isSet || isEscaped || f.IsComplete) {
			value, err := envsubst.Eval(variable, func(name string) (string, bool) { return f.Values[name], true })
			if err == nil {
				return value
			}
		}
		if isEscaped {
			return variable
		}
		if mayBeSecret && !isWhole {
			name = ""
		}
		f.unset = append(f.unset, Unset{f.public(field), name})
		if fallback != "" {
			return fallback
		}
		isFilled = false
		if isData || isConfig {
			return variable
		}
		return f.standIn(variable, field)
	})

	switch {
	case !isWhole:
		return filled
	case isData && !isFilled:
		return ""
	case isData:
		return filled
	case isConfig:
		return typed(filled)
	case slices.Contains([]string{"port", "number", "servicePort", "weight", "nodePort", "targetPort"}, key):
		return number(filled, isFilled)
	case !isFilled && (key == "path" || strings.HasSuffix(field, ".path.value")):
		return "/" + filled
	}
	return filled
}

func parse(variable string) (name, fallback string) {
	match := outsideConfig().FindStringSubmatch(variable)
	return cmp.Or(match[1], match[3]), match[2]
}

// standIn reads cluster-domain for ${CLUSTER_DOMAIN}, so that one variable stays equal to itself and to no other.
func (f *filler) standIn(variable, field string) string {
	if strings.HasPrefix(variable, "ENC[") {
		return fmt.Sprintf("encrypted-%.4x", sha256.Sum256([]byte(f.ref.String()+field)))
	}
	isOther := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }
	return cmp.Or(strings.Join(strings.FieldsFunc(strings.ToLower(variable), isOther), "-"), "unset")
}

// public cuts a field short of the keys that redaction may replace.
func (f *filler) public(field string) string {
	steps := strings.FieldsFunc(field, func(r rune) bool { return r == '.' || r == '[' })
	switch {
	case steps[0] == "data", steps[0] == "stringData":
		return "data"
	case steps[0] == "config" && len(steps) > 1 && slices.Contains(kong.BundledPlugins(), f.plugin):
		return "config." + steps[1]
	case steps[0] == "config":
		return "config"
	case steps[0] == "spec" && len(steps) > 1 && (steps[1] == "config" || steps[1] == "fields"):
		return "spec." + steps[1]
	}
	return field
}

// typed reads a value as YAML would once it is pasted in.
func typed(text string) any {
	var value any
	if yaml.Unmarshal([]byte(text), &value) != nil || value == nil {
		return text
	}
	return value
}

func number(text string, isFilled bool) any {
	if n, err := strconv.Atoi(text); err == nil {
		return n
	}
	if isFilled {
		return text
	}
	return 80
}
