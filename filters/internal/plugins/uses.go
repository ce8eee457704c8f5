// Package plugins attaches KongPlugins and KongClusterPlugins to what names them.
package plugins

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A scope is an entity that asks for a plugin.
type scope struct {
	// name is what a plugin refers to the entity by, and key what its ID is made from.
	name, key string
	by        object.Place
	// service is the one that a route belongs to.
	service string
}

// users are the entities that ask for one plugin.
type users struct {
	services, routes, consumers, groups []scope
}

func (u *users) all() []scope { return slices.Concat(u.services, u.routes, u.consumers, u.groups) }

// usersByPlugin gathers the uses of plugins, under the KongPlugin that each would mean.
// It drops those that lack a grant.
func usersByPlugin(pass *pipeline.Pass) map[object.Ref]*users {
	grants := lookup.IndexGrants(pass.State)
	byPlugin := map[object.Ref]*users{}
	add := func(origin *kong.Origin, s scope, list func(*users) *[]scope) {
		for _, use := range origin.Plugins {
			from := use.By.Object
			plugin := object.Ref{Kind: "KongPlugin", Namespace: cmp.Or(use.Namespace, from.Namespace), Name: use.Name}
			if from.Kind == "KongServiceFacade" {
				from.Kind = "Service" // Its annotations count as its Service's.
			}
			if use.Namespace != "" && !grants.Allow(from, crd.Group, plugin) {
				reportUngranted(pass, use.By, plugin)
				continue
			}
			if byPlugin[plugin] == nil {
				byPlugin[plugin] = &users{}
			}
			s.by = use.By
			*list(byPlugin[plugin]) = append(*list(byPlugin[plugin]), s)
		}
	}
	services := func(u *users) *[]scope { return &u.services }
	routes := func(u *users) *[]scope { return &u.routes }
	consumers := func(u *users) *[]scope { return &u.consumers }
	groups := func(u *users) *[]scope { return &u.groups }
	for _, service := range pass.Model.Services {
		add(&service.Origin, scope{name: service.Name, key: service.Name}, services)
		for _, route := range service.Routes {
			add(&route.Origin, scope{name: route.Name, key: route.Name, service: service.Name}, routes)
		}
	}
	for _, consumer := range pass.Model.Consumers {
		add(&consumer.Origin, scope{name: consumer.Name(), key: consumer.Username}, consumers)
	}
	for _, group := range pass.Model.ConsumerGroups {
		add(&group.Origin, scope{name: group.Name, key: group.Name}, groups)
	}
	return byPlugin
}

func reportUngranted(pass *pipeline.Pass, by object.Place, plugin object.Ref) {
	finding := lookup.Ungranted(pass, by, crd.Group, plugin, "it is live without that plugin")
	if plugin.Namespace == by.Object.Namespace {
		finding.Suggest("Write the name alone: a namespace needs a ReferenceGrant even when it is the object's own.")
	}
	if finding.Is(codes.GrantMissing) {
		warnIfAuth(pass, by, plugin)
	}
}

// A combination is where one plugin entity applies. Each part may be zero.
type combination struct {
	service, route, consumer, group scope
}

// combinations pairs each consumer, or else each group, with each service and each route.
func (u *users) combinations() (all []combination) {
	var places, clients []combination
	for _, s := range u.services {
		places = append(places, combination{service: s})
	}
	for _, r := range u.routes {
		places = append(places, combination{route: r})
	}
	for _, c := range u.consumers {
		clients = append(clients, combination{consumer: c})
	}
	for _, g := range u.groups {
		if len(u.consumers) == 0 {
			clients = append(clients, combination{group: g})
		}
	}
	if len(places) == 0 || len(clients) == 0 {
		return append(places, clients...)
	}
	for _, client := range clients {
		for _, place := range places {
			all = append(all, combination{place.service, place.route, client.consumer, client.group})
		}
	}
	return all
}

// warnIfAuth raises the alarm if a plugin that is not applied may have been the guard of a route or service.
func warnIfAuth(pass *pipeline.Pass, by object.Place, missing object.Ref) {
	name := missing.Name
	for _, kind := range []string{"KongPlugin", "KongClusterPlugin"} {
		if namesakes := pass.Objects.Named(kind, missing.Name); len(namesakes) > 0 {
			meant := cmp.Or(pass.Objects.Find(missing), namesakes[0])
			name = meant.(crd.Plugin).Spec().Plugin
			break
		}
	}
	plugin := kong.Plugin{Name: name}
	if plugin.MayGuard() && !strings.HasPrefix(by.Object.Kind, "KongConsumer") {
		const format = "it may be OPEN TO ANYONE: it is live without the plugin %s"
		finding := pass.Report(codes.AuthMissing, by, format, missing.Name)
		finding.Awaits = missing
		if pass.Objects.Find(missing) == nil && pass.Objects.Find(clusterWide(missing)) == nil {
			finding.Missing = missing
		}
	}
}
