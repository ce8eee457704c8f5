// Package build collects the Kong services that the routing filters make.
package build

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/filters/internal/versions"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Services are the services of one kind of object, in the order in which they were first asked for.
type Services struct {
	list   []*kong.Service
	byName map[string]*kong.Service
}

// Get returns the service of that name, and whether it was made just now, with the controller's defaults.
func (s *Services) Get(name, host, protocol string, by object.Place) (service *kong.Service, isNew bool) {
	if service = s.byName[name]; service != nil {
		if service.Origin.From[len(service.Origin.From)-1].Object != by.Object {
			service.Origin.From = append(service.Origin.From, by)
		}
		return service, false
	}
	service = &kong.Service{
		Name: name, Host: host, Protocol: protocol, Origin: kong.From(by),
		ConnectTimeout: new(60000), ReadTimeout: new(60000), WriteTimeout: new(60000), Retries: new(5),
	}
	if s.byName == nil {
		s.byName = map[string]*kong.Service{}
	}
	s.byName[name] = service
	s.list = append(s.list, service)
	return service, true
}

// RemoveFunc takes out the services that match.
func (s *Services) RemoveFunc(matches func(*kong.Service) bool) {
	s.list = slices.DeleteFunc(s.list, func(service *kong.Service) bool {
		if !matches(service) {
			return false
		}
		delete(s.byName, service.Name)
		return true
	})
}

// AddTo puts the services in the model. Each replaces, routes and all, one of the same name that another kind made.
func (s *Services) AddTo(pass *pipeline.Pass) {
	pass.Model.Services = slices.DeleteFunc(pass.Model.Services, func(earlier *kong.Service) bool {
		winner := s.byName[earlier.Name]
		if winner == nil {
			return false
		}
		for _, route := range earlier.Routes {
			pass.Report(codes.ConflictLost, route.Origin.Owner(),
				"%s also makes a Kong service named %s, and wins, so this route is left out",
				lookup.Name(winner.Origin.Owner().Object), winner.Name).
				Involve(winner.Origin.Owner().Object).
				Suggest("Have one of them use another port of the Service, or name the port.")
		}
		return true
	})
	pass.Model.Services = append(pass.Model.Services, s.list...)
}

// Route starts a route that a place in o asks for.
func Route(name string, o object.Object, at object.Place, extraTags ...string) *kong.Route {
	route := &kong.Route{Name: name, Origin: kong.From(at)}
	route.Tags = annotation.Tag(&route.Origin, o, extraTags...)
	return route
}

// BothProtocols gives the protocols of an HTTP route, in a release that has [versions.BothProtocols].
func BothProtocols(pass *pipeline.Pass, release *versions.Release) []string {
	if pass.Settings.Expressions() && !release.Has(versions.ExpressionProtocols) {
		return nil
	}
	return []string{"http", "https"}
}

// AddPath adds a path to a route, and records its place unless that is the route's own.
func AddPath(route *kong.Route, path string, from object.Place) {
	if from != route.Origin.Owner() {
		route.Origin.Supply(fmt.Sprintf("paths[%d]", len(route.Paths)), from)
	}
	route.Paths = append(route.Paths, path)
}

// Plain makes a host fit for a name.
func Plain(host string) string { return strings.ReplaceAll(host, "*", "_") }

// IsRegexLike reports whether a path has what is rare in a literal one and common in a regular expression.
var IsRegexLike = regexp.MustCompile(`\.[*+]|[\\^|]|\$$|\[.+\]|\(.*[?+*].*\)|/\*$`).MatchString
