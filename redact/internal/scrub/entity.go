package scrub

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/redact/internal/allow"
	"github.com/kicdump/kicdump/redact/internal/rewrite"
)

// Entity redacts the fields of a Kong entity. fromSecret lists those whose values came from a Secret or may have.
func (r *Scrubber) Entity(entityType, place string, fields map[string]any, fromSecret []string) map[string]any {
	root := node{
		site:   site{Scrubber: r, place: place},
		schema: r.Schemas.Entity(entityType), rules: allow.Config()[entityType], secretFields: fromSecret,
	}
	isThisType := func(t kong.CredentialType) bool { return t.Entity == entityType }
	root.fromSecret = slices.ContainsFunc(credentialTypes, isThisType)
	_, hidesUsername := r.Asked("consumer", "username")

	redacted := make(map[string]any, len(fields))
	for rank, name := range slices.Sorted(maps.Keys(fields)) {
		n, key := root.member(name, rank)
		text, isText := fields[name].(string)
		isConsumerName := entityType == "consumers" && (name == "username" || name == "custom_id")
		switch {
		case name == "config" && entityType == "plugins":
			plugin, _ := fields["name"].(string)
			n = r.pluginConfig(n.place, plugin)
			n.secretFields, n.fromSecret = fromSecret, slices.Contains(fromSecret, "config")
		case name == "config" && entityType == "vaults":
			n = r.vaultConfig(n.place)
		case name == "id" && hidesUsername && (entityType == "consumers" || fields["consumer"] != nil):
			continue // It is a hash of the name.
		case isText && (name == "consumer" || isConsumerName):
			n.fromSecret = false
			redacted[key] = n.consumerName(strings.Replace(name, "consumer", "username", 1), text)
			continue
		case root.fromSecret:
			n.class = entityType + " " + name
		}
		redacted[key] = n.redact(fields[name])
	}
	return redacted
}

// model redacts a copy of a model. One that says that it is redacted has no source left to check that against,
// and is taken at its word.
func (r *Scrubber) model(real *kong.Config, isRedacted bool) (*kong.Config, error) {
	model := &kong.Config{}
	if err := json.Unmarshal(rewrite.JSON(real), model); err != nil {
		return nil, errors.New("the model does not survive a copy")
	}
	if isRedacted {
		r.Name(string(rewrite.JSON(real)))
		return model, nil
	}
	for _, authority := range model.CACertificates {
		if authority != nil {
			r.authorityIDs[authority.ID] = true
		}
	}
	for i, entity := range model.Entities() {
		owner := entity.Origin.Owner()
		r.Name(string(rewrite.JSON(entity.Origin)))
		place := fmt.Sprintf("%s %d of %s", kong.Singular(entity.Type), i, owner.Object)
		if entity.Type != "consumers" && entity.Parent == nil && entity.Type != "plugins" {
			place = entity.String()
		}
		fields := r.Entity(entity.Type, place, entity.Fields(), SecretFields(entity))
		if err := SetFields(entity, fields); err != nil {
			return nil, err
		}
	}
	return model, nil
}

// SetFields gives an entity new values for some of its fields.
func SetFields(entity *kong.Entity, fields map[string]any) error {
	if custom, ok := entity.Value.(*kong.CustomEntity); ok {
		custom.Fields = fields
		return nil
	}
	// Decoding would merge into the maps that are there, which have the real keys, and write to shared lists.
	value := reflect.ValueOf(entity.Value).Elem()
	for _, field := range reflect.VisibleFields(value.Type()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if _, isSet := fields[name]; isSet {
			value.FieldByIndex(field.Index).SetZero()
		}
	}
	if json.Unmarshal(rewrite.JSON(fields), entity.Value) != nil {
		return fmt.Errorf("a %s of the model cannot be redacted", kong.Singular(entity.Type))
	}
	return nil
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
