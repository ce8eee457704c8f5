package redact

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline/kong"
)

// Entity redacts the fields of a Kong entity that has no objects behind it, such as one of a baseline.
// fromSecret lists the fields, such as config.redis, whose values came from a Secret or may have.
// place names the entity, and must hold no secret. Call [Redactor.Pass] first, for the schemas.
func (r *Redactor) Entity(entityType, place string, fields map[string]any, fromSecret []string) map[string]any {
	root := node{site: site{Redactor: r, place: place}, schema: r.schemas.Entity(entityType), rules: allowedConfig()[entityType], secretFields: fromSecret}
	if i := slices.IndexFunc(credentialTypes, func(t kong.CredentialType) bool { return t.Entity == entityType }); i >= 0 {
		root.fromSecret = true
	}
	_, hidesUsername := r.asked("consumer", "username")

	redacted := make(map[string]any, len(fields))
	for rank, name := range slices.Sorted(maps.Keys(fields)) {
		n, key := root.member(name, rank)
		text, isText := fields[name].(string)
		switch {
		case name == "config" && entityType == "plugins":
			plugin, _ := fields["name"].(string)
			n = r.pluginConfig(n.place, plugin)
			n.secretFields, n.fromSecret = fromSecret, slices.Contains(fromSecret, "config")
		case name == "config" && entityType == "vaults":
			n = r.vaultConfig(n.place)
		case name == "id" && hidesUsername && (entityType == "consumers" || fields["consumer"] != nil):
			continue // It is a hash of the name.
		case isText && (name == "consumer" || entityType == "consumers" && (name == "username" || name == "custom_id")):
			redacted[key] = n.consumerName(strings.Replace(name, "consumer", "username", 1), text)
			continue
		case root.fromSecret:
			n.class = entityType + " " + name
		}
		redacted[key] = n.redact(fields[name])
	}
	return redacted
}

// model redacts a copy of a model. One that says that it is redacted has no source left to check that against, and is taken at its word.
func (r *Redactor) model(real *kong.Config, isRedacted bool) (*kong.Config, error) {
	model := &kong.Config{}
	if err := json.Unmarshal(encode(real), model); err != nil {
		return nil, errors.New("the model does not survive a copy")
	}
	if isRedacted {
		r.name(string(encode(real)))
		return model, nil
	}
	for _, authority := range model.CACertificates {
		if authority != nil {
			r.authorityIDs[authority.ID] = true
		}
	}
	for i, entity := range model.Entities() {
		owner := entity.Origin.Owner()
		r.name(string(encode(entity.Origin)))
		place := fmt.Sprintf("%s %d of %s", kong.Singular(entity.Type), i, owner.Object)
		if entity.Type != "consumers" && entity.Parent == nil && entity.Type != "plugins" {
			place = entity.String()
		}
		fields := r.Entity(entity.Type, place, entity.Fields(), SecretFields(entity))
		if custom, ok := entity.Value.(*kong.CustomEntity); ok {
			custom.Fields = fields
			continue
		}
		// Decoding merges into the maps that are there, and those have the real keys.
		for _, field := range reflect.ValueOf(entity.Value).Elem().Fields() {
			if field.Kind() == reflect.Map {
				field.SetZero()
			}
		}
		if json.Unmarshal(encode(fields), entity.Value) != nil {
			return nil, fmt.Errorf("a %s of the model cannot be redacted", kong.Singular(entity.Type))
		}
	}
	return model, nil
}

// SecretFields lists the fields of a plugin of the model that came from Secrets.
func SecretFields(entity *kong.Entity) (fields []string) {
	if entity.Type != "plugins" {
		return nil
	}
	for field, place := range entity.Origin.Fields {
		if place.Object.Kind == "Secret" && strings.HasPrefix(field, "config") {
			whole, _, _ := strings.Cut(field, "[") // A later patch may have moved it within its list.
			fields = append(fields, whole)
		}
	}
	return fields
}

// A Masker hides in entities all that redaction would replace, so that they can be compared and the result shown.
type Masker struct{ redactor *Redactor }

// Masker returns a masker. If compare is set, equal secrets get equal masks and others different ones.
// If not, all get the same, as do placeholders: that is for when one side is redacted.
func (r *Redactor) Masker(compare bool) Masker {
	masking := *r
	masking.masks = &masks{}
	if compare {
		masking.masks.numbers = map[string]int{}
	}
	return Masker{&masking}
}

// Entity masks an entity. Its arguments are those of [Redactor.Entity]. Pass what is shown of the result through [Unmask].
func (m Masker) Entity(entityType, place string, fields map[string]any, fromSecret []string) map[string]any {
	kept := m.redactor.kept
	masked := m.redactor.Entity(entityType, place, fields, fromSecret)
	for _, text := range m.redactor.kept[len(kept):] { // They are public, but no part of the review.
		m.redactor.name(text.Value)
	}
	m.redactor.kept = kept
	return masked
}

// Type gives the name of an entity type if it is a known one, or else "others".
func (m Masker) Type(entityType string) string {
	if allowedConfig()[entityType] == nil && m.redactor.schemas.Entity(entityType) == nil {
		return "others"
	}
	return entityType
}

// HasPlaceholders reports whether a text has been through redaction.
func HasPlaceholders(text []byte) bool { return placeholders.Match(text) }

// mask is what stands for a secret in what is shown.
const mask = "[redacted]"

var numberedMask = regexp.MustCompile(`\[redacted #\d+\]`)

// Unmask takes the numbers off the masks in a text, since they tell which secrets are equal.
func Unmask(text []byte) []byte { return numberedMask.ReplaceAllLiteral(text, []byte(mask)) }

type masks struct {
	numbers map[string]int
}

func (m *masks) of(value string) string {
	if m.numbers == nil {
		return mask
	}
	if m.numbers[value] == 0 {
		m.numbers[value] = len(m.numbers) + 1
	}
	return fmt.Sprintf("[redacted #%d]", m.numbers[value])
}

// collapse masks an object whole if any of its keys is masked: such keys cannot be lined up, or put in order.
func (m *masks) collapse(masked, real map[string]any) any {
	for key := range masked {
		if strings.Contains(key, "[redacted") {
			return m.of(string(encode(real)))
		}
	}
	return masked
}
