package analysis

import (
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/router"
	"github.com/kicdump/kicdump/redact"
)

// NewRouter builds the router of a config. In a redacted one, what depends on a placeholder is unknown.
func NewRouter(config *kong.Config, settings pipeline.Settings, isRedacted bool) *router.Router {
	r := router.New(config, settings)
	if isRedacted {
		r.IsHidden = IsPlaceholder
	}
	return r
}

// IsPlaceholder reports whether a value has one in it.
func IsPlaceholder(value string) bool { return redact.HasPlaceholders([]byte(value)) }

// Twins pairs routes by name. Several can have one name.
func (a *Analysis) Twins(routes, others []*router.Route) map[*router.Route]*router.Route {
	waiting := map[string][]*router.Route{}
	for _, other := range others {
		waiting[other.Name] = append(waiting[other.Name], other)
	}
	paired := make(map[*router.Route]*router.Route, len(routes))
	for _, route := range routes {
		name := redact.Rename(a.Redactor, route.Name)
		if named := waiting[name]; len(named) > 0 {
			paired[route], waiting[name] = named[0], named[1:]
		}
	}
	return paired
}
