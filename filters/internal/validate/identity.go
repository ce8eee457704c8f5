package validate

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Identity checks entities against each other.
var Identity = &pipeline.Filter{
	Name:  "identity",
	Doc:   "check that names, IDs and keys are unique, and that references lead somewhere",
	Stage: pipeline.Config,
	Run: func(pass *pipeline.Pass) error {
		checkUnique(pass)
		checkReferences(pass)
		return nil
	},
}

// A key is something that only one entity of a type may have.
type key struct {
	entityType, field, value string
}

// appendKeys adds an entity's keys, the most telling first.
func appendKeys(keys []key, e *kong.Entity) []key {
	add := func(field, value string) {
		if value != "" {
			keys = append(keys, key{e.Type, field, value})
		}
	}
	switch v := e.Value.(type) {
	case *kong.Service, *kong.Route, *kong.Upstream, *kong.SNI, *kong.ConsumerGroup:
		add("name", e.Name)
	case *kong.Target:
		add("target", v.Target+" of "+e.Parent.Name)
	case *kong.Certificate, *kong.CACertificate:
		add("id", e.Name)
	case *kong.Vault:
		add("prefix", v.Prefix)
	case *kong.Consumer:
		add("username", v.Username)
		add("custom_id", v.CustomID)
	case *kong.Plugin:
		// Kong derives a missing ID from the scope, which it spells differently for a nested plugin.
		add("scope", fmt.Sprint(v.ID, e.Parent == nil, e.Name))
		add("instance_name", v.InstanceName)
	case *kong.Credential:
		add("id", ptr.Deref(v.ID, ""))
		add("key", ptr.Deref(v.Key, ""))
		add("username", ptr.Deref(v.Username, ""))
		add("client_id", ptr.Deref(v.ClientID, ""))
		consumer := e.Parent.Value.(*kong.Consumer)
		if v.Group != nil && v.ID == nil && consumer.Username != "" {
			add("group", consumer.Username+"\x00"+*v.Group)
		}
	}
	return keys
}

// mayClash is a quick test that holds nothing but hashes. It is seldom true by mistake, and never false by mistake.
func mayClash(model *kong.Config) bool {
	var keys []key
	var hashes []uint64
	seed := maphash.MakeSeed()
	model.Visit(func(entity *kong.Entity) {
		keys = appendKeys(keys[:0], entity)
		for _, k := range keys {
			hashes = append(hashes, maphash.Comparable(seed, k))
		}
	})
	slices.Sort(hashes)
	return len(slices.Compact(hashes)) < len(hashes)
}

func checkUnique(pass *pipeline.Pass) {
	if !mayClash(pass.Model) {
		return
	}
	entities := pass.Model.Entities()
	first := make(map[key]*kong.Entity, len(entities))
	clashes := map[key][]*kong.Entity{}
	var order, keys []key
	// What is nested in a duplicate, or repeats a second key of one, goes away with it.
	duplicates := map[*kong.Entity]bool{}
	for _, entity := range entities {
		keys = appendKeys(keys[:0], entity)
		for _, k := range keys {
			switch {
			case duplicates[entity.Parent] || duplicates[entity] && entity.Type == "plugins":
				duplicates[entity] = true
			case first[k] == nil:
				first[k] = entity
			default:
				if clashes[k] == nil {
					order = append(order, k)
					clashes[k] = []*kong.Entity{first[k]}
				}
				clashes[k] = append(clashes[k], entity)
				duplicates[entity] = true
			}
		}
	}
	for _, k := range order {
		reportClash(pass, k, clashes[k])
	}
}

func reportClash(pass *pipeline.Pass, k key, entities []*kong.Entity) {
	// The newest object is the likeliest to have brought the outage.
	newest := slices.MaxFunc(entities, func(a, b *kong.Entity) int {
		x, y := pass.Objects.Find(a.Origin.Owner().Object), pass.Objects.Find(b.Origin.Owner().Object)
		if x == nil || y == nil {
			return 0
		}
		return object.CompareAge(x, y)
	})
	at, _ := placeOf(newest, k.field)
	var finding *pipeline.Finding
	switch {
	case k.field == "scope":
		plugin := newest.Value.(*kong.Plugin)
		at = lastPlace(newest.Origin)
		finding = pass.Report(codes.Duplicate, at,
			"it gets the plugin %s %d times, and Kong allows only one plugin of a type in one place",
			plugin.Name, len(entities)).
			Suggest("Name one %s plugin here, and merge the configs into it. "+
				"The Services behind one rule count together.", plugin.Name)
	case k.entityType == "consumers" && k.field == "username" && pass.Settings.HasDatabase() &&
		pass.Settings.FeatureGates[pipeline.GateFillIDs]:
		finding = pass.Report(codes.Duplicate, at,
			"%d consumers have the username %q, and Kong's database holds just one consumer for them all",
			len(entities), k.value)
		finding.Severity = pipeline.Dropped
	case kong.Singular(k.entityType) == "credential":
		finding = pass.Report(codes.Duplicate, at, "%d credentials have the same %s", len(entities), k.field).
			Suggest("Give each its own %s, or list the Secret in one KongConsumer only, and once.", k.field)
	default:
		finding = pass.Report(codes.Duplicate, at,
			"%d %s have the %s %q", len(entities), strings.ReplaceAll(k.entityType, "_", " "), k.field, k.value)
		switch {
		case k.entityType == "routes" && hasNoHostnames(pass.Objects.Find(at.Object)):
			finding.Suggest("The route has no hostnames, so it gets that of each of its listeners, " +
				"and two have the same. Give the route its hostnames. Or, if the rule redirects, give it one match.")
		case k.entityType == "routes":
			finding.Suggest("Remove the repeated hostname. " +
				"Or, if the rule redirects, give it one match: the controller repeats the route for each.")
		case k.field == "instance_name":
			finding.Suggest("Give each plugin its own instance_name. " +
				"The controller adds a suffix for where it is used, but none for the plugin.")
		}
	}
	for _, entity := range entities {
		finding.Involve(entity.Origin.Owner().Object)
		if k.field == "scope" || kong.Singular(k.entityType) == "credential" {
			finding.Involve(entity.Origin.Objects()...)
		}
	}
}

func hasNoHostnames(o object.Object) bool {
	route, isRoute := object.AsRoute(o)
	return isRoute && len(route.Hostnames) == 0
}

// A reference is an entity's type and its name or ID.
type reference struct{ to, name string }

func scopesOf(plugin *kong.Plugin) [3]reference {
	return [...]reference{{"service", plugin.Service}, {"route", plugin.Route}, {"consumer", plugin.Consumer}}
}

func checkReferences(pass *pipeline.Pass) {
	model := pass.Model
	dangling := map[reference]bool{}
	for _, plugin := range model.Plugins {
		for _, scope := range scopesOf(plugin) {
			dangling[scope] = scope.name != ""
		}
	}
	for _, service := range model.Services {
		dangling[reference{"certificate", service.ClientCertificate}] = service.ClientCertificate != ""
	}
	declare := func(entityType string, names ...string) {
		for _, name := range names {
			delete(dangling, reference{entityType, name})
		}
	}
	for _, service := range model.Services {
		declare("service", service.Name, service.ID)
		for _, route := range service.Routes {
			declare("route", route.Name, route.ID)
		}
	}
	for _, consumer := range model.Consumers {
		declare("consumer", consumer.Username, consumer.ID)
	}
	for _, certificate := range model.Certificates {
		declare("certificate", certificate.ID)
	}

	for _, plugin := range model.Plugins {
		for _, scope := range scopesOf(plugin) {
			if !dangling[scope] {
				continue
			}
			finding := pass.Report(codes.Dangling, lastPlace(&plugin.Origin),
				"the plugin %s is for the %s %q, which Kong cannot find", plugin.Name, scope.to, scope.name).
				Involve(plugin.Origin.Owner().Object)
			if scope.to == "consumer" {
				finding.Suggest("Give the consumer a username: Kong does not find one by its custom_id.")
			}
		}
	}
	for _, service := range model.Services {
		if id := service.ClientCertificate; dangling[reference{"certificate", id}] {
			pass.Report(codes.Dangling, service.Origin.Owner(),
				"the service %s has the client certificate %s, which Kong cannot find", service.Name, id)
		}
	}
}

func lastPlace(origin *kong.Origin) object.Place {
	if len(origin.From) == 0 {
		return object.Place{}
	}
	return origin.From[len(origin.From)-1]
}
