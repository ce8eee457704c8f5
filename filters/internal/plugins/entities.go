package plugins

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/ids"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// CustomEntities makes the entities that plugins bring their own types for.
var CustomEntities = &pipeline.Filter{
	Name:  "custom-entities",
	Doc:   "turn KongCustomEntities into entities, one for each place where their plugin applies",
	Stage: pipeline.Model,
	Run:   translateCustomEntities,
}

// ownTypes are the entity types that the controller makes itself.
var ownTypes = []string{"services", "routes", "upstreams", "targets", "consumers", "consumer_groups", "plugins"}

func translateCustomEntities(pass *pipeline.Pass) error {
	byPlugin := sync.OnceValue(func() map[object.Ref]*users { return usersByPlugin(pass) })
	grants := lookup.IndexGrants(pass.State)
	for _, k8sEntity := range object.List[*crd.KongCustomEntity](pass.State) {
		spec := k8sEntity.Spec
		at := object.At(k8sEntity, "spec")
		schema := pass.Schemas.Entity(spec.Type)
		var fields map[string]any
		switch {
		case slices.Contains(ownTypes, spec.Type):
			pass.Report(codes.EntityUnusable, at.Dot("type"),
				"the controller makes %s itself, and does not accept them as custom entities", spec.Type)
		case schema == nil && mayHaveOtherTypes(&pass.Settings):
			pass.Report(codes.Unverified, at.Dot("type"),
				"kicdump has no schema for the entity type %s, so it is not in the config shown here", spec.Type).
				Suggest("The controller makes the entity if Kong has that type. "+
					"Pass its schema as entities/%s.json with --schemas.", spec.Type)
		case schema == nil:
			pass.Report(codes.EntityUnusable, at.Dot("type"),
				"there is no schema for the entity type %s, so it is left out", spec.Type).
				Suggest("If Kong has that type, pass its schema as entities/%s.json with --schemas.", spec.Type)
		case json.Unmarshal(spec.Fields, &fields) != nil:
			pass.Report(codes.EntityUnusable, at.Dot("fields"), "its fields are not an object, so it is left out")
		default:
			plugin, ok := parentPlugin(pass, grants, k8sEntity)
			if !ok {
				continue
			}
			for _, foreign := range foreignFields(schema, byPlugin()[plugin], pass.Settings.Workspace) {
				all := maps.Collect(maps.All(fields))
				maps.Copy(all, foreign)
				entity := &kong.CustomEntity{Type: spec.Type, Fields: all, Origin: kong.From(at.Dot("fields"))}
				pass.Model.Custom = append(pass.Model.Custom, entity)
			}
		}
	}
	return nil
}

// mayHaveOtherTypes reports whether Kong may have entity types that are not built in. They come with plugins, so an
// open-source Kong that is known to load only its own has none.
func mayHaveOtherTypes(settings *pipeline.Settings) bool {
	isCustom := func(name string) bool {
		return name != pipeline.BundledPlugins && !slices.Contains(kong.BundledPlugins(), name)
	}
	isKnown := settings.Knows("kong-version") && settings.KongPlugins != nil
	return settings.Enterprise() || !isKnown || slices.ContainsFunc(settings.KongPlugins, isCustom)
}

// parentPlugin gives the key of the plugin that an entity hangs on, which is zero if it hangs on none.
func parentPlugin(
	pass *pipeline.Pass, grants lookup.Grants, k8sEntity *crd.KongCustomEntity,
) (key object.Ref, ok bool) {
	const consequence = "the entity is left out"
	parent := k8sEntity.Spec.ParentRef
	at := object.At(k8sEntity, "spec.parentRef")
	if parent == nil {
		return key, true
	}
	if parent.Group != crd.Group || parent.Kind != "KongPlugin" && parent.Kind != "KongClusterPlugin" {
		pass.Report(codes.FieldIgnored, at, "the parent is ignored").
			Suggest("Name a KongPlugin or KongClusterPlugin, with group: %s.", crd.Group)
		return key, true
	}
	key = object.Ref{Kind: "KongPlugin", Namespace: cmp.Or(parent.Namespace, k8sEntity.Namespace), Name: parent.Name}
	if key.Namespace != k8sEntity.Namespace && !grants.Allow(at.Object, crd.Group, key) {
		lookup.Ungranted(pass, at, crd.Group, key, consequence)
		return key, false
	}
	want := key
	if parent.Kind == "KongClusterPlugin" {
		want = clusterWide(key)
	}
	if pass.State.Find(want) == nil {
		lookup.Missing(pass, codes.ReferenceMissing, want, at, consequence)
		return key, false
	}
	return key, true
}

// foreignFields gives, for each entity to make, the values of its foreign fields. There is at least one to make.
func foreignFields(schema *kong.Field, u *users, workspace string) (all []map[string]any) {
	var relevant users
	for _, field := range schema.Fields {
		switch {
		case u == nil || field.Type != "foreign":
		case field.Reference == "services":
			relevant.services = servicesOf(u)
		case field.Reference == "routes":
			relevant.routes = u.routes
		case field.Reference == "consumers":
			relevant.consumers = slices.DeleteFunc(slices.Clone(u.consumers), func(s scope) bool { return s.key == "" })
		}
	}
	for _, c := range relevant.combinations() {
		values := map[string]any{}
		scopes := map[string]scope{"services": c.service, "routes": c.route, "consumers": c.consumer}
		for _, field := range schema.Fields {
			if s, ok := scopes[field.Reference]; ok && field.Type == "foreign" {
				values[field.Name] = map[string]any{"id": ids.For(field.Reference, workspace).Of(s.key)}
			}
		}
		all = append(all, values)
	}
	if all == nil {
		return []map[string]any{nil}
	}
	return all
}

// servicesOf gives the services that have a plugin or, if none does, those of the routes that have it.
func servicesOf(u *users) []scope {
	if len(u.services) > 0 {
		return u.services
	}
	var services []scope
	for _, route := range u.routes {
		services = append(services, scope{name: route.service, key: route.service})
	}
	return slices.Compact(services)
}
