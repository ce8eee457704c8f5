package scrub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/redact/internal/allow"
	"github.com/kicdump/kicdump/redact/internal/rewrite"
)

// A node is a place in a plugin's config or in an entity, with what the schema and the lists say of it.
type node struct {
	site
	// schema is nil where there is none.
	schema *kong.Field
	rules  map[string]allow.Rule
	// path is as the lists spell it, and field as an origin does. subject is what a plugin: pattern starts with.
	path, field, subject string
	// header is the name that the value stands under.
	header string
	// secretFields are the fields below which all comes from a Secret.
	secretFields []string
}

func (r *Scrubber) pluginConfig(place, plugin string) node {
	schema := r.Schemas.Plugin(plugin).Child("config")
	n := node{site: site{Scrubber: r, place: place, class: place}, schema: schema, subject: plugin, field: "config"}
	if schema != nil {
		n.rules = allow.Config()["plugins/"+plugin]
	}
	return n
}

func join(path, step string) string {
	if path == "" {
		return step
	}
	return path + "." + step
}

// member steps to a member of an object, and gives what its key becomes. rank is the key's place among its siblings.
func (n node) member(key string, rank int) (child node, newKey string) {
	child = n
	child.schema, child.header = n.schema.Child(key), key
	child.path, child.field = join(n.path, key), join(n.field, key)
	child.fromSecret = n.fromSecret || slices.Contains(n.secretFields, child.field)
	keySite := n.at(fmt.Sprint("#key", rank)).as(allow.Unlisted)
	keep, _ := child.requested()

	switch isMap := n.schema != nil && n.schema.Type == "map" || n.rules[join(n.path, allow.AnyValue)] != ""; {
	case isMap:
		child.path = join(n.path, allow.AnyValue)
		keyNode := n
		keyNode.site, keyNode.path = keySite, join(n.path, allow.AnyKey)
		keyNode.schema = ptr.Deref(n.schema, kong.Field{}).Keys
		newKey = keyNode.text(key)
	case child.schema != nil, keep, child.path == authoritiesField, n.lists(child.path):
		newKey = n.Name(key)
	case n.schema != nil && !n.fromSecret &&
		(isLikeAField(key, n.schema) || kong.IsEnterpriseField(n.subject, child.field)):
		newKey = n.at("." + key).showSlip(key)
	default:
		newKey = keySite.hide(key)
	}
	child.place += "." + newKey
	return child, newKey
}

// requested says whether a plugin: pattern keeps this place or takes it away. The core entities have no subject.
func (n node) requested() (keep, redact bool) {
	if n.subject == "" || n.Redact == nil && n.Keep == nil {
		return false, false
	}
	keep, redact = n.Asked("plugin", join(n.subject, n.path))
	return keep && !n.fromSecret, redact
}

// lists reports whether the rules name a field or something below it.
func (n node) lists(path string) bool {
	for listed := range n.rules {
		if rest, ok := strings.CutPrefix(listed, path); ok && (rest == "" || rest[0] == '.') {
			return true
		}
	}
	return false
}

// isLikeAField reports whether an unknown key is a slip for one of a record's fields, or a field that some bundled
// plugin has.
func isLikeAField(key string, record *kong.Field) bool {
	return pipeline.NearMiss(key, record.Fields.Names()) != "" || allow.SchemaWords()[key]
}

func (n node) item(i int) node {
	n.place, n.field = fmt.Sprintf("%s[%d]", n.place, i), fmt.Sprintf("%s[%d]", n.field, i)
	n.fromSecret = n.fromSecret || slices.Contains(n.secretFields, n.field)
	if n.schema != nil && n.schema.Elements != nil {
		n.schema = n.schema.Elements
	}
	return n
}

// redact returns a redacted copy of a decoded JSON value. Maps and lists keep their size.
func (n node) redact(value any) any {
	switch value := value.(type) {
	case map[string]any:
		return n.object(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = n.item(i).redact(item)
		}
		return items
	case string:
		return n.text(value)
	case nil:
		return nil
	default:
		return n.scalar(value)
	}
}

func (n node) object(members map[string]any) any {
	redacted := make(map[string]any, len(members))
	for rank, key := range slices.Sorted(maps.Keys(members)) {
		child, newKey := n.member(key, rank)
		for _, taken := redacted[newKey]; taken && n.masks == nil; _, taken = redacted[newKey] {
			newKey += "_" // A narrow format has only one stand-in.
		}
		redacted[newKey] = child.redact(members[key])
	}
	if n.masks != nil {
		return n.masks.collapse(redacted, members)
	}
	return redacted
}

// scalar keeps a number or a boolean where the schema has one, or where text would be kept.
func (n node) scalar(value any) any {
	keep, redact := n.requested()
	rule := n.rules[n.path]
	_, isBool := value.(bool)
	isExpected := n.schema != nil && (n.schema.Type != "string" && n.schema.Type != "json" || isBool)
	_, isKept := forms[rule]
	if keep || rule == allow.Structure || !redact && (isExpected || isKept && !n.fromSecret) {
		return value
	}
	if masked := n.as(cmp.Or(rule, allow.Unlisted)).hide(fmt.Sprint(value)); n.masks != nil {
		return masked
	}
	if isBool {
		return false
	}
	return float64(0)
}

// quotedScalar is a number or a boolean that is in quotes by mistake.
var quotedScalar = regexp.MustCompile(`^(?i:true|false|-?\d{1,6}(\.\d{1,3})?[a-z]{0,2})$`)

func (n node) text(value string) string {
	n.rule = cmp.Or(n.rules[n.path], allow.Unlisted)
	schema := ptr.Deref(n.schema, kong.Field{})
	takesText := schema.Type == "" || schema.Type == "string" || schema.Type == "json"
	keep, redact := n.requested()
	switch {
	case keep:
		return n.showWhole(value)
	case redact:
		n.rule = allow.Requested
	case vaultReference.MatchString(value):
		return n.show(value)
	case n.path == "anonymous" && n.Renames.ConsumerNames[value]:
		return n.consumerName("username", value)
	case slices.Contains(schema.OneOf, any(value)), schema.Default == any(value), value == strandedMessage:
		return value
	case n.path == authoritiesField && n.authorityIDs[value]:
		return value
	case schema.Encrypted && n.rule == allow.Unlisted:
		n.rule = allow.Secret
	case n.fromSecret:
	case isSlip(value, schema.OneOf), schema.OneOf != nil && kong.IsEnterpriseChoice(n.subject, n.field, value):
		return n.showSlip(value)
	case !takesText && quotedScalar.MatchString(value):
		return n.show(value)
	}
	standIn := n.applyToTemplate(value)
	if n.schema == nil {
		return standIn
	}
	return n.fit(n.schema.Accepts, value, standIn)
}

// authoritiesField is where the controller looks for the IDs of CAs in any plugin's config, with or without a schema.
const authoritiesField = "ca_certificates"

// strandedMessage is the one text of the controller's own that lands in a field for free text.
const strandedMessage = "no existing backendRef provided"

// isSlip reports whether a value is a misspelt choice, or one that is valid elsewhere.
func isSlip(value string, choices []any) bool {
	var words []string
	for _, choice := range choices {
		words = append(words, fmt.Sprint(choice))
	}
	return words != nil && (pipeline.NearMiss(value, words) != "" || allow.SchemaWords()[value])
}

// rawJSON redacts JSON text. What does not parse is dropped.
func (n node) rawJSON(text json.RawMessage) json.RawMessage {
	var value any
	if json.Unmarshal(text, &value) != nil {
		return nil
	}
	return rewrite.JSON(n.redact(value))
}
