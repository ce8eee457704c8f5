package scrub

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact/internal/allow"
	"github.com/kicdump/kicdump/redact/internal/ledger"
)

func holdsData(ref object.Ref) bool { return ref.Kind == "Secret" || ref.Kind == "ConfigMap" }

func namesAuthority(o object.Object, ref object.Ref) bool {
	listed := o.GetAnnotations()[kongPrefix+"ca-certificates-secrets"]
	if ref.Kind == "ConfigMap" {
		listed = o.GetAnnotations()[kongPrefix+"ca-certificates-configmaps"]
	}
	isListed := listed != "" && slices.Contains(strings.Split(strings.ReplaceAll(listed, " ", ""), ","), ref.Name)
	return isListed || object.RefOf(o).Kind == "BackendTLSPolicy"
}

func (r *Scrubber) learnAuthorities(real *object.Store) {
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

// A dataRedactor redacts Secrets and ConfigMaps. What a value becomes depends on what uses it,
// and one that nothing uses is dropped.
type dataRedactor struct {
	*Scrubber
	real *object.Store
	// referrers holds those that some object names, and authorities those that it names as a CA.
	referrers, authorities map[object.Ref]bool
	// uses holds the values that plugins take.
	uses map[dataKey]*use
}

type dataKey struct {
	holder object.Ref
	key    string
}

func newDataRedactor(r *Scrubber, real *object.Store) *dataRedactor {
	return &dataRedactor{r, real, map[object.Ref]bool{}, map[object.Ref]bool{}, map[dataKey]*use{}}
}

func (d *dataRedactor) noteReferences(o object.Object) {
	for _, ref := range pipeline.References(o) {
		if !holdsData(ref) {
			continue
		}
		d.referrers[ref] = true
		if namesAuthority(o, ref) {
			d.authorities[ref] = true
		}
	}
}

// fill gives the redacted Secrets and ConfigMaps their data, and takes out those that have nothing to do with Kong.
func (d *dataRedactor) fill(redacted *object.Store) {
	for _, real := range object.List[*corev1.Secret](d.real) {
		ref := object.RefOf(real)
		clean := redacted.Find(ref).(*corev1.Secret)
		clean.Data, clean.Type = d.data(real, real.Data), corev1.SecretTypeOpaque
		_, hasCert := clean.Data[corev1.TLSCertKey]
		if hasCert && clean.Data[corev1.TLSPrivateKeyKey] != nil && real.Type == corev1.SecretTypeTLS {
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
	isLabelled := func(t kong.CredentialType) bool { return t.Label == labels[credentialLabel] }
	credential := slices.IndexFunc(credentialTypes, isLabelled)
	clean := map[string][]byte{}
	for _, key := range sortedKeys(real, make([]string, 0, 8)) {
		value := string(real[key])
		s := site{
			Scrubber: d.Scrubber, place: ref.String() + " data[" + key + "]", rule: allow.Secret, fromSecret: true,
		}
		byPlugin := d.uses[dataKey{ref, key}]
		isPair := key == corev1.TLSCertKey || key == corev1.TLSPrivateKeyKey
		switch {
		case byPlugin != nil:
			value = string(byPlugin.standIn)
		case isUsed && credential >= 0 && isCredentialKey(key, credentialTypes[credential]):
			value = s.credential(credentialTypes[credential], key, value)
		case key == "id" && (isCA || d.authorities[ref]):
			value = s.among("authorities").structure(allow.Name, value)
		case isUsed && isPair, isCA && (key == "cert" || key == "ca.crt"):
			value = s.opaque(value)
		default:
			// Even its key may be a secret, so the place is the object alone.
			d.KeepOut(ledger.Secret{Value: value, Place: ref.String() + " data", Certain: isNamedCredential(ref, key)})
			if isUsed || isCA {
				d.Replaced = append(d.Replaced,
					ledger.Replacement{Place: ref.String() + " data", Rule: string(allow.Dropped)})
			}
			continue
		}
		clean[key] = []byte(value)
	}
	return clean
}

var credentialKey = regexp.MustCompile(`(?i)(secret|passw(or)?d|token|api[-_]?key)$`)

// isNamedCredential reports whether a Secret itself calls one of its values a credential.
func isNamedCredential(holder object.Ref, key string) bool {
	return holder.Kind == "Secret" && credentialKey.MatchString(key)
}

var credentialTypes = kong.CredentialTypes()

// isCredentialKey also holds for the keys that make the controller complain.
func isCredentialKey(key string, kind kong.CredentialType) bool {
	field := strings.ToLower(key)
	others := []string{"ttl", "hash_secret", "consumer", "created_at", "tags", "ca_certificate"}
	return slices.Contains(kind.Fields, field) || slices.Contains(others, field)
}

// structure keeps one of the few values of a Secret that are none.
func (s site) structure(r allow.Rule, value string) string {
	s.fromSecret = false
	return s.keepAs(r, value)
}

func (s site) credential(kind kong.CredentialType, key, value string) string {
	field := strings.ToLower(key)
	schema := s.Schemas.Entity(kind.Entity).Child(field)
	n := node{site: s, schema: schema, rules: allow.Config()[kind.Entity], path: field}
	if field == kind.Unique || field == "id" {
		n.class = kind.Entity + " " + field
	}
	switch {
	case field == "ttl" && parses(strconv.Atoi(value)), field == "hash_secret" && parses(strconv.ParseBool(value)):
		return value
	case field == "group":
		return s.among("groups").structure(allow.Keep, value)
	case field == "ttl" || !slices.Contains(kind.Fields, field):
		return s.as(allow.Text).hide(value)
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
