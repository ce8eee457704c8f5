package dump

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/internal/flat"
	"github.com/kicdump/kicdump/dump/traffic"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

func fateOf(r *router.Router, request router.Request, o router.Outcome, hide hiding) traffic.Fate {
	fate := traffic.Fate{
		Path: o.Path, Steps: o.Steps, Status: o.Status, Cause: o.Cause,
		Host: o.Host, Unknown: o.Unknown, Ties: []string{}, Objects: []object.Ref{},
	}
	if o.Route == nil {
		return fate
	}
	if o.Rewritten {
		fate.Path = hide(o.Path, request.Path)
	} else {
		hideBackendPath(&fate, o.Route.Service.Path, request.Path)
	}
	fate.Location = locationWith(o.Location, func(path string) string { return hide(path, request.Path) })
	fate.Route = &o.Route.Name
	for _, tie := range o.Ties {
		fate.Ties = append(fate.Ties, tie.Name)
	}
	fate.Objects = append(fate.Objects, o.Route.Origin.Objects()...)
	if owner := o.Route.Owner(); len(fate.Objects) == 0 && owner != (object.Ref{}) {
		fate.Objects = append(fate.Objects, owner)
	}
	facts := r.Facts(o.Route)
	fate.Backend, fate.Protocol = backendOf(o.Route.Service, facts.Backend), facts.Backend.Protocol
	for _, plugin := range tellingPlugins(facts) {
		fate.Plugins = append(fate.Plugins, plugin.Name)
	}
	return fate
}

// tellingPlugins leaves out a generated plugin that only rewrites or answers, since there are other ways to do that.
func tellingPlugins(facts router.Facts) []router.Plugin {
	return slices.DeleteFunc(facts.Plugins, func(plugin router.Plugin) bool {
		return plugin.Idle != "" || plugin.Generated && !changesHeaders(plugin.Entity)
	})
}

func changesHeaders(plugin *kong.Plugin) bool {
	config := compact(plugin.Config)
	for _, action := range []string{"add", "append", "remove"} {
		for _, header := range gjson.GetBytes(config, action+".headers").Array() {
			if !strings.HasPrefix(strings.ToLower(header.String()), "host:") {
				return true
			}
		}
	}
	return false
}

// backendOf names a backend alike whatever kind of route leads to it. A config tells less of it than a model.
func backendOf(service *kong.Service, backend router.Backend) string {
	name := func(ref object.Ref) string { return ref.Namespace + "/" + ref.Name }
	switch len(backend.Services) {
	case 0:
		return service.Name
	case 1:
		if len(service.Backends) < 2 {
			return name(backend.Services[0]) + ":" + strconv.Itoa(ptr.Deref(service.Port, 80))
		}
	}
	total := 0
	for _, b := range service.Backends {
		total += int(ptr.Deref(b.Weight, 1))
	}
	var shares []string
	for _, b := range service.Backends {
		share := 100 * float64(ptr.Deref(b.Weight, 1)) / float64(max(total, 1))
		shares = append(shares, fmt.Sprintf("%s:%s (%.3g%%)", name(b.Target), b.Port.String(), share))
	}
	slices.Sort(shares)
	return strings.Join(shares, ", ")
}

// router builds the baseline's own router. entities are its flat form, and are needed only if it is not of objects.
// Where nothing tells its router or its Kong, they are those of like. Targets come and go, so they decide nothing.
func (b *Baseline) router(entities []*flat.Entity, like pipeline.Settings) (r *router.Router, flavor string) {
	config, settings := b.model, like
	if b.pass != nil {
		settings = b.pass.Settings
	}
	if config == nil {
		config = flat.Config(entities)
		settings.RouterFlavor = flavorOf(config, like.RouterFlavor)
	}
	settings.RouterFlavor = cmp.Or(b.RouterFlavor, settings.RouterFlavor)
	settings.KongVersion = cmp.Or(b.KongVersion, settings.KongVersion)
	r = newRouter(config, settings, b.redacted)
	r.TargetsUnknown = anyService
	return r, settings.RouterFlavor
}

func anyService(*kong.Service) bool { return true }

// flavorOf tells a config's router by its routes: the controller writes expressions for that router, and only for it.
func flavorOf(config *kong.Config, likely string) string {
	flavor := likely
	for _, route := range config.Routes() {
		if route.Expression != nil {
			return kong.Expressions
		}
		if likely == kong.Expressions {
			flavor = kong.TraditionalCompatible
		}
	}
	return flavor
}
