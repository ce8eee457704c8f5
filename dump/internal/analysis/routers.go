package analysis

import (
	"fmt"
	"index/suffixarray"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
	"github.com/kicdump/kicdump/redact"
)

// OfRedacted is the analysis of a redacted pass that has run to the end, for following requests. It knows no secret.
func OfRedacted(pass *pipeline.Pass) (*Analysis, error) {
	redactor, err := redact.New(redact.Options{})
	return &Analysis{Real: pass, Redacted: pass, Filters: filters.All(), Redactor: redactor}, err
}

// NewRouter builds the router of a config. In a redacted one, what depends on a placeholder is unknown.
// Its answers quote a plugin's config only as far as redaction keeps that.
func (a *Analysis) NewRouter(config *kong.Config, settings pipeline.Settings, isRedacted bool) *router.Router {
	r := router.New(config, settings)
	if isRedacted {
		r.IsHidden = IsPlaceholder
	}
	r.ConsumersUnknown = a.Redacted.LacksConsumers()
	r.IsUnread = func(secret object.Ref) bool { return a.Real.Unknown(secret) || a.Redacted.Unknown(secret) }
	keptConfig := sync.OnceValue(func() *suffixarray.Index {
		configs := map[string]bool{}
		for _, plugin := range a.Redacted.Model.AllPlugins() {
			configs[fmt.Sprint(plugin.Config)] = true
		}
		text := a.Redactor.Reveal(strings.Join(slices.Collect(maps.Keys(configs)), "\n"))
		return suffixarray.New([]byte(strings.ToLower(text)))
	})
	isKept := map[string]bool{"": true}
	r.MayShow = func(text string) bool {
		if _, isKnown := isKept[text]; !isKnown {
			isKept[text] = redact.Hidden(a.Redactor, text) == text &&
				keptConfig().Lookup([]byte(strings.ToLower(text)), 1) != nil
		}
		return isKept[text]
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
