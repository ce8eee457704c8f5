package diff

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/wI2L/jsondiff"

	"github.com/kicdump/kicdump/dump/internal/flat"
	"github.com/kicdump/kicdump/dump/internal/jsontext"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact"
)

// compare adds a pair's change to the diff, if it has one.
func (d *differ) compare(pair flat.Pair, position int) error {
	if d.isUnknowable(pair) {
		d.skipped++
		d.touch(pair.Either())
		return nil
	}
	var before, after map[string]any
	switch {
	case pair.Before == nil && d.isOmitted(pair.After):
		return nil
	case pair.Before == nil:
		after = pair.After.Fields
	case pair.After == nil:
		before = pair.Before.Fields
	default:
		before, after = d.forgive(pair), pair.After.Fields
	}
	if reflect.DeepEqual(before, after) {
		return nil
	}

	entity := pair.Either()
	d.touch(entity)
	place := fmt.Sprint("entity ", position, " of the diff")
	secretFields := d.secretFields(pair)
	mask := func(fields map[string]any) map[string]any {
		if fields == nil {
			return nil
		}
		return d.masker.Entity(entity.Type, place, fields, secretFields)
	}
	change, err := changeOf(entity, mask(before), mask(after))
	if err != nil || len(change.Patch) == 0 {
		return err
	}
	change.Entity = kong.Singular(d.masker.Type(entity.Type))
	change.Objects = responsible(pair, change.Patch)
	if entity.Type != "targets" || !isPod(entity.Text("target")) {
		change.Rejected, change.AffectsRequests = d.blamed[change.Subject()], d.affectsRequests(pair, change)
		d.diff.Changes = append(d.diff.Changes, change)
		return nil
	}
	// Targets that came and those that went belong together, and a baseline knows only the Service.
	if upstream := entity.Parent(); upstream != nil && upstream.Tagged != (object.Ref{}) {
		change.Objects = object.Distinct(append([]object.Ref{upstream.Tagged}, change.Objects...), 1)
	}
	d.diff.Endpoints = append(d.diff.Endpoints, change)
	return nil
}

// changeOf describes a change from an entity's masked fields. A side that lacks the entity is nil.
func changeOf(entity *flat.Entity, before, after map[string]any) (Change, error) {
	switch {
	case before == nil:
		add := Operation{Op: jsondiff.OperationAdd, Value: shown(after)}
		return Change{Action: Added, Name: nameOf(entity, after), Patch: []Operation{add}}, nil
	case after == nil:
		remove := Operation{Op: jsondiff.OperationRemove, Old: shown(before)}
		return Change{Action: Removed, Name: nameOf(entity, before), Patch: []Operation{remove}}, nil
	default:
		patch, err := patchOf(before, after)
		return Change{Action: Changed, Name: nameOf(entity, after), Patch: patch}, err
	}
}

func shown(masked any) json.RawMessage {
	if masked == nil {
		return nil
	}
	return redact.Unmask(jsontext.Compact(masked))
}

// nameOf names an entity from its masked fields.
func nameOf(entity *flat.Entity, fields map[string]any) string {
	text := func(field string) string {
		value, _ := fields[field].(string)
		return string(redact.Unmask([]byte(value)))
	}
	name := cmp.Or(text("prefix"), text("name"), text("target"), text("username"), text("custom_id"),
		entity.Tagged.Name, text("id"))
	for _, credential := range kong.CredentialTypes() {
		if credential.Entity == entity.Type {
			name = credential.Label
		}
	}
	var scopes []string
	for _, field := range []string{"service", "route", "consumer", "consumer_group", "upstream"} {
		if text(field) != "" && (field != "service" || entity.Type != "routes") {
			scopes = append(scopes, strings.ReplaceAll(field, "_", " ")+" "+text(field))
		}
	}
	if scopes != nil {
		name += " on " + strings.Join(scopes, " and ")
	}
	return strings.TrimSpace(name)
}

// responsible lists the objects behind a change. One that supplied a field that changed comes first.
func responsible(pair flat.Pair, operations []Operation) []object.Ref {
	refs := []object.Ref{}
	for _, side := range []*flat.Entity{pair.After, pair.Before} {
		for e := side; e != nil; e = e.Parent() {
			refs = append(refs, objectsOf(e, operations)...)
			if len(refs) > 0 {
				break
			}
		}
	}
	return object.Distinct(refs, min(1, len(refs)))
}

func objectsOf(e *flat.Entity, operations []Operation) (refs []object.Ref) {
	if e.Model != nil {
		for _, operation := range operations {
			field := strings.ReplaceAll(strings.TrimPrefix(operation.Path, "/"), "/", ".")
			if place, _, ok := e.Model.Origin.Supplier(field); ok {
				refs = append(refs, place.Object)
			}
		}
		refs = append(refs, e.Model.Origin.Objects()...)
	}
	if e.Tagged != (object.Ref{}) {
		refs = append(refs, e.Tagged)
	}
	return refs
}
