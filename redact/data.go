package redact

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

func holdsData(ref object.Ref) bool { return ref.Kind == "Secret" || ref.Kind == "ConfigMap" }

func namesAuthority(o object.Object, ref object.Ref) bool {
	listed := o.GetAnnotations()[kongPrefix+"ca-certificates-secrets"]
	if ref.Kind == "ConfigMap" {
		listed = o.GetAnnotations()[kongPrefix+"ca-certificates-configmaps"]
	}
	return object.RefOf(o).Kind == "BackendTLSPolicy" || listed != "" && slices.Contains(strings.Split(strings.ReplaceAll(listed, " ", ""), ","), ref.Name)
}

func (r *Redactor) learnAuthorities(real *object.Store) {
	for _, secret := range object.List[*corev1.Secret](real) {
		if secret.Labels[caLabel] == "true" {
			r.authorityIDs[string(secret.Data["id"])] = true
		}
	}
	for _, configMap := range object.List[*corev1.ConfigMap](real) {
		if configMap.Labels[caLabel] == "true" {
			r.authorityIDs[configMap.Data["id"]] = true
		}
	}
}

// A dataRedactor redacts Secrets and ConfigMaps. What a value becomes depends on what uses it, and one that nothing uses is dropped.
type dataRedactor struct {
	*Redactor
	real *object.Store
	// referrers holds those that some object names, and authorities those that it names as a CA.
	referrers, authorities map[object.Ref]bool
	// uses holds the redacted values that plugins take.
	uses map[object.Ref]map[string][]byte
}

// plugin redacts a plugin's config, wherever its parts are kept.
func (d *dataRedactor) plugin(clean, real crd.Plugin) {
	spec := real.Spec()
	config := d.pluginConfig(object.RefOf(real).String()+" config", spec.Plugin)
	if len(spec.Config) > 0 {
		clean.Spec().Config = config.rawJSON(spec.Config)
	}
	if from := spec.ConfigFrom; from != nil {
		d.use(config, from.Secret(real), from.SecretKeyRef.Key, func(text []byte, into *any) bool {
			var parsed map[string]any
			ok := json.Unmarshal(text, &parsed) == nil || yaml.Unmarshal(text, &parsed) == nil
			*into = parsed
			return ok
		})
	}
	clean.Spec().ConfigPatches = slices.Clone(clean.Spec().ConfigPatches)
	for i, patch := range spec.ConfigPatches {
		target, pointer := config.follow(patch.Path, i)
		clean.Spec().ConfigPatches[i].Path = pointer
		d.use(target, patch.ValueFrom.Secret(real), patch.ValueFrom.SecretKeyRef.Key, func(text []byte, into *any) bool {
			return json.Unmarshal(text, into) == nil
		})
	}
}

var (
	fromPointer = strings.NewReplacer("~1", "/", "~0", "~")
	toPointer   = strings.NewReplacer("/", "~1", "~", "~0")
	listIndex   = regexp.MustCompile(`^(-|-?\d{1,4})$`)
)

// follow goes down a JSON Pointer, and redacts the keys in it as it would those of the config.
func (n node) follow(pointer string, patch int) (target node, redacted string) {
	steps := strings.Split(pointer, "/")
	steps[0] = n.at(fmt.Sprint("#patch", patch)).as(ruleUnlisted).hide(steps[0]) // It is empty in a valid one.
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

// use redacts a value of a Secret as the part of a config that it becomes. One that does not parse still does not.
func (d *dataRedactor) use(n node, ref object.Ref, key string, parse func([]byte, *any) bool) {
	secret, found := d.real.Find(ref).(*corev1.Secret)
	if !found {
		return
	}
	text, found := secret.Data[key]
	if _, done := d.uses[ref][key]; done || !found {
		return
	}
	if d.uses[ref] == nil {
		d.uses[ref] = map[string][]byte{}
	}
	n.place, n.fromSecret = ref.String()+" data["+key+"]", true
	var value any
	if parse(text, &value) {
		d.uses[ref][key] = encode(n.redact(value))
	} else {
		d.uses[ref][key] = []byte(n.as(ruleSecret).hide(string(text)))
	}
}

// fill gives the redacted Secrets and ConfigMaps their data, and takes out those that have nothing to do with Kong.
func (d *dataRedactor) fill(redacted *object.Store) {
	for _, real := range object.List[*corev1.Secret](d.real) {
		ref := object.RefOf(real)
		clean := redacted.Find(ref).(*corev1.Secret)
		clean.Data, clean.Type = d.data(real, real.Data), corev1.SecretTypeOpaque
		if _, hasCert := clean.Data[corev1.TLSCertKey]; hasCert && clean.Data[corev1.TLSPrivateKeyKey] != nil && real.Type == corev1.SecretTypeTLS {
			clean.Type = real.Type
		}
		if !d.referrers[ref] && real.Labels[caLabel] != "true" {
			redacted.Remove(ref)
		}
	}
	for _, real := range object.List[*corev1.ConfigMap](d.real) {
		ref, data := object.RefOf(real), map[string][]byte{}
		for key, value := range real.Data {
			data[key] = []byte(value)
		}
		if !d.referrers[ref] && real.Labels[caLabel] != "true" {
			redacted.Remove(ref)
			continue
		}
		clean := redacted.Find(ref).(*corev1.ConfigMap)
		clean.Data = map[string]string{}
		for key, value := range d.data(real, data) {
			clean.Data[key] = string(value)
		}
	}
}

func (d *dataRedactor) data(holder object.Object, real map[string][]byte) map[string][]byte {
	ref, labels := object.RefOf(holder), holder.GetLabels()
	isUsed, isCA := d.referrers[ref], labels[caLabel] == "true"
	credential := slices.IndexFunc(credentialTypes, func(t kong.CredentialType) bool { return t.Label == labels[credentialLabel] })
	clean := map[string][]byte{}
	for _, key := range sortedKeys(real, make([]string, 0, 8)) {
		value := string(real[key])
		s := site{Redactor: d.Redactor, place: ref.String() + " data[" + key + "]", rule: ruleSecret, fromSecret: true}
		switch used, byPlugin := d.uses[ref][key]; {
		case byPlugin:
			value = string(used)
		case isUsed && credential >= 0 && isCredentialKey(key, credentialTypes[credential]):
			value = s.credential(credentialTypes[credential], key, value)
		case key == "id" && (isCA || d.authorities[ref]):
			s.show(value)
		case isUsed && (key == corev1.TLSCertKey || key == corev1.TLSPrivateKeyKey), isCA && (key == "cert" || key == "ca.crt"):
			value = s.opaque(value)
		default:
			// Even its key may be a secret, so the place is the object alone.
			d.secrets = append(d.secrets, secret{value: value, place: ref.String() + " data"})
			if isUsed || isCA {
				d.replaced = append(d.replaced, Replacement{ref.String() + " data", string(ruleDropped)})
			}
			continue
		}
		clean[key] = []byte(value)
	}
	return clean
}

var credentialTypes = kong.CredentialTypes()

// isCredentialKey also holds for the keys that make the controller complain.
func isCredentialKey(key string, kind kong.CredentialType) bool {
	field := strings.ToLower(key)
	return slices.Contains(kind.Fields, field) || slices.Contains([]string{"ttl", "hash_secret", "consumer", "created_at", "tags", "ca_certificate"}, field)
}

func (s site) credential(kind kong.CredentialType, key, value string) string {
	field := strings.ToLower(key)
	n := node{site: s, schema: s.schemas.Entity(kind.Entity).Child(field), rules: allowedConfig()[kind.Entity], path: field}
	if field == kind.Unique || field == "id" {
		n.class = kind.Entity + " " + field
	}
	switch {
	case field == "ttl" && parses(strconv.Atoi(value)), field == "hash_secret" && parses(strconv.ParseBool(value)):
		return value
	case field == "group":
		return s.show(value)
	case field == "ttl" || !slices.Contains(kind.Fields, field):
		return s.as(ruleText).hide(value)
	case field == "redirect_uris":
		uris := strings.Split(value, ",")
		for i, uri := range uris {
			uris[i] = n.item(i).text(uri)
		}
		return strings.Join(uris, ",")
	default:
		return n.text(value)
	}
}

func parses[T any](_ T, err error) bool { return err == nil }
