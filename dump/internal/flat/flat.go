// Package flat brings the many forms of a Kong config to one: a flat list of entities, linked by name,
// as Kong would hold them and without what Kong or the controller generates.
package flat

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// An Entity is one entity, without those nested in it.
type Entity struct {
	Type   string
	Fields map[string]any
	// ID is the ID that it had, and Tagged the object that its tags name.
	ID     string
	Tagged object.Ref
	// Model is the entity of a model that it was made from, if any.
	Model *kong.Entity
	// Plugin is what a router has for it, if it is one: that of its model, or of the last [Config].
	Plugin *kong.Plugin

	parent *Entity
	// paths are a route's in their own order, which decides between two that match.
	paths []string
}

// Text gives a field that is a string.
func (e *Entity) Text(field string) string {
	text, _ := e.Fields[field].(string)
	return text
}

// Parent is the entity that this one was nested in or that it belongs to, or nil.
func (e *Entity) Parent() *Entity { return e.parent }

// A Form is what normalising needs to know.
type Form struct {
	Schemas kong.Schemas
	// SelectTags are on every entity of a Kong with a database.
	SelectTags []string
}

// FromModel flattens a model.
func (f Form) FromModel(model *kong.Config) []*Entity {
	var entities []*Entity
	flattened := map[*kong.Entity]*Entity{}
	consumers := map[object.Ref]*Entity{}
	for _, modelEntity := range model.Entities() {
		e := &Entity{
			Type: modelEntity.Type, Fields: modelEntity.Fields(), Model: modelEntity,
			parent: flattened[modelEntity.Parent],
		}
		e.Plugin, _ = modelEntity.Value.(*kong.Plugin)
		switch e.Type {
		case "consumers":
			consumers[modelEntity.Origin.Owner().Object] = e
		case memberships:
			if e.Text("consumer") == "" { // It does not name a consumer that has only a custom_id.
				e.parent = consumers[modelEntity.Origin.Owner().Object]
			}
		}
		flattened[modelEntity] = e
		entities = append(entities, e)
	}
	return f.normalize(entities)
}

const memberships = "consumer_group_consumers"

// nested lists the types that each type can hold.
var nested = map[string][]string{
	"services":        {"routes", "plugins"},
	"routes":          {"plugins"},
	"upstreams":       {"targets"},
	"certificates":    {"snis"},
	"consumer_groups": {"plugins"},
	"consumers": {
		"plugins", "keyauth_credentials", "basicauth_credentials", "hmacauth_credentials", "jwt_secrets",
		"oauth2_credentials", "acls", "mtls_auth_credentials",
	},
}

// FromJSON flattens a config in any form: as posted, as decK writes it, or as Kong exports it.
func (f Form) FromJSON(config map[string]any) []*Entity {
	u := unnester{listsSNIs: config["snis"] != nil}
	for _, key := range slices.Sorted(maps.Keys(config)) {
		if !strings.HasPrefix(key, "_") && !slices.Contains([]string{"workspaces", "parameters", "tags"}, key) {
			u.addAll(key, config[key], nil)
		}
	}
	return f.normalize(u.entities)
}

type unnester struct {
	entities []*Entity
	// listsSNIs is set for Kong's export, which has SNIs both at the top and in their certificates.
	listsSNIs bool
}

func (u *unnester) addAll(entityType string, list any, parent *Entity) {
	items, _ := list.([]any)
	for _, item := range items {
		switch item := item.(type) {
		case string:
			u.add(entityType, map[string]any{"name": item}, parent)
		case map[string]any:
			u.add(entityType, item, parent)
		}
	}
}

func (u *unnester) add(entityType string, fields map[string]any, parent *Entity) {
	e := &Entity{Type: entityType, Fields: maps.Clone(fields), parent: parent}
	own, isWrapped := fields["fields"].(map[string]any)
	if isWrapped && entityType == "custom_entities" { // As decK writes them.
		e.Type, e.Fields = e.Text("type"), maps.Clone(own)
	}
	u.entities = append(u.entities, e)
	for _, child := range nested[entityType] {
		if child != "snis" || !u.listsSNIs {
			u.addAll(child, fields[child], e)
		}
		delete(e.Fields, child)
	}
	groups, hasGroups := fields["groups"].([]any)
	if hasGroups && entityType == "consumers" {
		for _, group := range groups {
			u.add(memberships, map[string]any{"consumer_group": group}, e)
		}
		delete(e.Fields, "groups")
	}
}

// links maps the fields that refer to an entity to its type. Certificates have no name, so they keep their IDs.
var links = map[string]string{
	"service":            "services",
	"route":              "routes",
	"upstream":           "upstreams",
	"consumer":           "consumers",
	"consumer_group":     "consumer_groups",
	"certificate":        "certificates",
	"client_certificate": "certificates",
}

// LinkName is what other entities refer to this one by.
func (e *Entity) LinkName() string {
	if e.Type == "certificates" {
		return cmp.Or(e.ID, "the certificate of "+e.Tagged.String())
	}
	return cmp.Or(e.Text("name"), e.Text("username"), e.Text("custom_id"), e.ID)
}

func (f Form) normalize(entities []*Entity) []*Entity {
	byID := map[[2]string]*Entity{}
	for _, e := range entities {
		tags, _ := e.Fields["tags"].([]any)
		e.ID = e.Text("id")
		e.Tagged, _ = kong.Tagged(texts(tags))
		if nested[e.Type] != nil && e.ID != "" {
			byID[[2]string{e.Type, e.ID}] = e
		}
	}
	for _, e := range entities {
		e.link(byID)
		f.load(e)
	}
	// The controller posts this upstream in place of an empty config.
	return slices.DeleteFunc(entities, func(e *Entity) bool {
		return e.Type == "upstreams" && e.Text("name") == "kong" && e.Fields["tags"] == nil
	})
}

func texts(values []any) (all []string) {
	for _, value := range values {
		if text, ok := value.(string); ok {
			all = append(all, text)
		}
	}
	return all
}

func (e *Entity) link(byID map[[2]string]*Entity) {
	for field, entityType := range links {
		value := e.Fields[field]
		if record, ok := value.(map[string]any); ok {
			value = cmp.Or(record["id"], record["name"], record["username"])
		}
		name, isText := value.(string)
		target := byID[[2]string{entityType, name}]
		if e.parent != nil && e.parent.Type == entityType && field != "client_certificate" {
			target = e.parent
		}
		switch {
		case target != nil:
			e.Fields[field] = target.LinkName()
			if e.Type != "plugins" && field != "client_certificate" {
				e.parent = cmp.Or(e.parent, target)
			}
		case isText:
			e.Fields[field] = name
		}
	}
}
