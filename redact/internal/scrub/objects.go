package scrub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact/internal/allow"
	"github.com/kicdump/kicdump/redact/internal/ledger"
	"github.com/kicdump/kicdump/redact/internal/words"
)

// Objects rebuilds objects from the fields that the lists name.
func (r *Scrubber) Objects(real *object.Store, settings pipeline.Settings) *object.Store {
	redacted, labels := emptied(real), labelsInUse(real, settings)
	data := newDataRedactor(r, real)
	r.learnAuthorities(real)
	c, listed := copier{Scrubber: r}, len(r.Replaced)
	for _, kind := range pipeline.Kinds() {
		plan := planOf(kind)
		for _, o := range real.OfKind(kind.Name) {
			clean := kind.New()
			c.ref = object.RefOf(o)
			c.copy(plan, reflect.ValueOf(clean).Elem(), reflect.ValueOf(o).Elem(), reflect.Value{})
			c.metadata(clean, o, labels)
			c.special(clean, o, data)
			redacted.Put(clean)
			data.noteReferences(o)
		}
	}
	data.fill(redacted)
	// Not even the name of what has nothing to do with Kong may be listed.
	isGone := func(entry ledger.Replacement) bool {
		isData := strings.HasPrefix(entry.Place, "Secret/") || strings.HasPrefix(entry.Place, "ConfigMap/")
		return isData && ledger.PlaceIn(redacted, entry.Place).Object.Name == ""
	}
	r.Replaced = r.Replaced[:listed+len(slices.DeleteFunc(r.Replaced[listed:], isGone))]
	return redacted
}

// emptied returns a store with no objects. It shares the index of names, and so is quick to fill with the same ones.
func emptied(full *object.Store) *object.Store {
	empty := full.Clone()
	for _, o := range full.All() {
		empty.Remove(object.RefOf(o))
	}
	return empty
}

// A copier rebuilds one object.
type copier struct {
	*Scrubber
	ref object.Ref
	// steps is the path so far, which is spelt out only when it is needed.
	steps []step
}

type step struct {
	name  string
	index int
}

// field spells out the path so far. Outside the fields that a plan names, it is the metadata.
func (c *copier) field() string {
	if len(c.steps) == 0 {
		return "metadata"
	}
	field := make([]byte, 0, 128)
	for _, s := range c.steps {
		if s.name == "" {
			field = fmt.Appendf(field, "[%d]", s.index)
		} else {
			field = append(append(field, '.'), s.name...)
		}
	}
	return string(field[1:])
}

func (c *copier) siteAt(field string, r allow.Rule) site {
	return site{Scrubber: c.Scrubber, place: c.ref.String() + " " + field, rule: r}
}

func (c *copier) copyAt(s step, p *plan, to, from, parent reflect.Value) {
	c.steps = append(c.steps, s)
	c.copy(p, to, from, parent)
	c.steps = c.steps[:len(c.steps)-1]
}

// copy fills to, which is zero. parent is the struct that from is a field of, or its key in a map.
func (c *copier) copy(p *plan, to, from, parent reflect.Value) {
	switch {
	case from.Kind() == reflect.Struct && p.rule == "":
		for _, field := range p.fields {
			c.copyAt(step{name: field.name}, field, to.FieldByIndex(field.index), from.FieldByIndex(field.index), from)
		}
	case from.IsZero():
	case from.Kind() == reflect.Pointer:
		to.Set(reflect.New(from.Type().Elem()))
		c.copy(p, to.Elem(), from.Elem(), parent)
	case from.Kind() == reflect.Slice:
		to.Set(reflect.MakeSlice(from.Type(), from.Len(), from.Len()))
		for i := range from.Len() {
			c.copyAt(step{index: i}, p, to.Index(i), from.Index(i), parent)
		}
	case from.Kind() == reflect.Map:
		to.Set(reflect.MakeMap(from.Type()))
		keys := from.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(a.String(), b.String()) })
		for _, key := range keys {
			name := c.identifier(allow.Name, key.String())
			value := reflect.New(from.Type().Elem()).Elem()
			c.copyAt(step{name: cmp.Or(name, `""`)}, p.value, value, from.MapIndex(key), key)
			to.SetMapIndex(key, value)
		}
	case from.Kind() == reflect.String:
		to.SetString(c.text(p, from.String(), parent))
	case from.Type() == reflect.TypeFor[intstr.IntOrString]():
		c.identifier(p.rule, from.FieldByName("StrVal").String())
		to.Set(from)
	default:
		to.Set(from)
	}
}

func (c *copier) text(p *plan, value string, parent reflect.Value) string {
	if p.rule == allow.Name || p.rule == allow.Host {
		return c.identifier(p.rule, value)
	}
	s := c.siteAt(c.field(), p.rule)
	switch p.rule {
	case allow.Keep, allow.PlainPath, allow.RoutePath:
		if c.ref.Kind == "KongConsumer" {
			return s.consumerName(p.name, value)
		}
		return s.among("kept text").keepValid(p.rule, value)
	case allow.HeaderMatch, allow.QueryMatch:
		matchType := parent.FieldByName("Type")
		isRegex := !matchType.IsNil() && matchType.Elem().String() == "RegularExpression"
		return s.headerMatch(parent.FieldByName("Name").String(), value, isRegex)
	case allow.HeaderValue:
		if parent.Kind() == reflect.Struct {
			parent = parent.FieldByName("Name")
		}
		// The controller merges the rules of a namespace that have equal filters.
		return s.among("filters "+c.ref.Namespace).headerValue(parent.String(), value)
	case allow.Path:
		return c.path(s, p.name, value)
	default:
		return s.opaque(value)
	}
}

func (c *copier) path(s site, field, value string) string {
	if !strings.HasPrefix(field, "replace") {
		return s.fit(func(path any) bool {
			return kong.Format("path").Check(path.(string)) == "" && !strings.Contains(path.(string), "//")
		}, value, s.path(value))
	}
	s = s.among("filters " + c.ref.Namespace)
	if trimmed := strings.TrimRight(value, "/"); trimmed != "" && !strings.HasSuffix(s.path(value), "/") {
		return s.path(value) + value[len(trimmed):] // The controller tells rules apart by their last slashes.
	}
	return s.path(value)
}

// personalNumber matches a number that could stand for a person, and that a name map would leave as it does a port.
var personalNumber = regexp.MustCompile(`(^|[^[:alnum:]])\d{4,5}($|[^[:alnum:]])`)

// consumerName keeps a username or a custom ID, unless the options take it away.
func (s site) consumerName(field, value string) string {
	_, redact := s.Asked("consumer", field)
	isPersonal := s.Renames.Aliases != nil && personalNumber.MatchString(ledger.AnyUUID.ReplaceAllString(value, ""))
	if redact || isPersonal || s.Renames.ConsumerNames[value] {
		return s.as(allow.Requested).among("consumers").hide(value)
	}
	s.ConsumerNames = append(s.ConsumerNames, ledger.KeptText{Place: s.place, Value: value})
	return s.among("consumers").keepAs(allow.Keep, value)
}

// special adds what the lists cannot express.
func (c *copier) special(clean, real object.Object, data *dataRedactor) {
	switch real := real.(type) {
	case crd.Plugin:
		data.plugin(clean.(crd.Plugin), real)
	case *crd.KongConsumer:
		for _, name := range real.Credentials {
			// What names no Secret may be the key itself, and Kong's keys are often UUIDs.
			if data.real.Find(object.Ref{Kind: "Secret", Namespace: real.Namespace, Name: name}) == nil {
				c.siteAt("credentials", allow.Name).suspect(words.IDs(name), false)
			}
		}
	case *crd.KongVault:
		config := c.vaultConfig(c.ref.String() + " spec.config")
		clean.(*crd.KongVault).Spec.Config = config.rawJSON(real.Spec.Config)
	case *crd.KongCustomEntity:
		schema := c.Schemas.Entity(real.Spec.Type)
		fields := node{site: c.siteAt("spec.fields", ""), schema: schema, subject: real.Spec.Type}
		clean.(*crd.KongCustomEntity).Spec.Fields = fields.rawJSON(real.Spec.Fields)
	case *crd.KongIngress:
		if len(real.Proxy)+len(real.Route) > 0 { // That they are there is a finding.
			clean.(*crd.KongIngress).Proxy = json.RawMessage("{}")
		}
	case *corev1.Service:
		if real.Spec.ClusterIP == corev1.ClusterIPNone { // Without it, one that has no ports cannot be created.
			clean.(*corev1.Service).Spec.ClusterIP = corev1.ClusterIPNone
		}
	case *gatewayv1.BackendTLSPolicy:
		clean.(*gatewayv1.BackendTLSPolicy).Spec.Options = c.verifyDepth(real.Spec.Options)
	}
}

type tlsOptions = map[gatewayv1.AnnotationKey]gatewayv1.AnnotationValue

// verifyDepth keeps the one option that the controller reads. That it is no number is a finding.
func (c *copier) verifyDepth(real tlsOptions) tlsOptions {
	const option = "tls-verify-depth"
	depth, given := real[option]
	if !given {
		return nil
	}
	if !parses(strconv.Atoi(string(depth))) && !quotedScalar.MatchString(string(depth)) {
		depth = gatewayv1.AnnotationValue(c.siteAt("spec.options", allow.Misformed).hide(string(depth)))
	}
	return tlsOptions{option: depth}
}

func (r *Scrubber) vaultConfig(place string) node {
	rules := allow.Config()["vault-config"]
	return node{site: site{Scrubber: r, place: place}, rules: rules, subject: "vault", field: "config"}
}
