package follow

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/internal/jsontext"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

// An Outcome is what one Kong does with one request.
type Outcome struct {
	// Route is the name of the route that takes the request, or nil.
	Route *string `json:"route"`
	router.Effect
	// Ties names the routes that other IDs would let win.
	Ties []string `json:"ties"`
	// Objects are those that the route comes from, the one that defines it first.
	Objects []object.Ref `json:"objects"`
	// Backend reads "shop/cart:80", with each one's share where there are several.
	Backend  string `json:"backend,omitempty"`
	Protocol string `json:"protocol,omitempty"`
	// Targets are the addresses that Kong may send it to. A diff has none.
	Targets []string `json:"targets,omitempty"`
	// Plugins names those that run for any consumer, in order, but for those whose whole effect is told here.
	Plugins []string `json:"plugins,omitempty"`
	// Access says who gets in. Only a diff has it, and an outcome of ingress-nginx that keeps some out.
	Access string `json:"access,omitempty"`
	// Limits are the timeouts, the buffering and the like that differ. Only a diff has them.
	Limits []string `json:"limits,omitempty"`
	// Certificate names the Secret for https, or is [DefaultCertificate]. A diff has it only where it differs.
	Certificate string `json:"certificate,omitempty"`
	// By is set if it is not Kong, but ingress-nginx, that has this outcome.
	By string `json:"by,omitempty"`
	// Unknown, where set, says why the rest may be wrong.
	Unknown string `json:"unknown,omitempty"`
}

// String tells an outcome in one line.
func (f Outcome) String() string {
	cause := f.Cause
	if f.AnsweredBy != "" {
		cause = f.AnsweredBy + ": " + cause
	}
	switch {
	case f.Route == nil && f.Status == 0 && f.Backend == "" && f.Unknown != "":
		return "not known: " + f.Unknown
	case f.Location != "":
		return fmt.Sprintf("%d to %s: %s", f.Status, f.Location, cause)
	case f.Status != 0:
		return fmt.Sprintf("%d: %s", f.Status, cause)
	case f.By != "":
		return fmt.Sprintf("%s gets %s", f.Backend, cmp.Or(f.PathWithSteps(), "it"))
	}
	return fmt.Sprintf("%s gets %s, with %s", f.Backend, cmp.Or(f.PathWithSteps(), "it"), f.PluginNames())
}

// IsLike reports whether two configs do the same with a request. Targets count only if both have some.
func (f Outcome) IsLike(other Outcome) bool {
	if f.Status != 0 || other.Status != 0 {
		return f.Status == other.Status && f.AnsweredBy == other.AnsweredBy && f.Location == other.Location
	}
	sameBackend := f.Backend == other.Backend
	if f.Targets != nil && other.Targets != nil {
		sameBackend = slices.Equal(f.Targets, other.Targets)
	}
	return sameBackend && f.Path == other.Path && f.Host == other.Host && slices.Equal(f.Plugins, other.Plugins)
}

// PathWithSteps is the path that the backend gets, and what made it so.
func (f Outcome) PathWithSteps() string {
	if len(f.Steps) == 0 {
		return f.Path
	}
	return f.Path + " (" + strings.Join(f.Steps, "; ") + ")"
}

// PluginNames lists the plugins in words.
func (f Outcome) PluginNames() string { return cmp.Or(strings.Join(f.Plugins, ", "), "no plugins") }

// outcomeOf words what a router has found, with no more of a rewritten path than hide allows.
func outcomeOf(r *router.Router, request router.Request, o router.Outcome, hide hiding) Outcome {
	outcome := Outcome{Effect: o.Effect, Unknown: cmp.Or(o.Unknown, o.Doubt), Ties: []string{}, Objects: []object.Ref{}}
	outcome.Path, outcome.Host, outcome.Location = o.Shown.Path, o.Shown.Host, r.WithoutCredentials(o.Shown.Location)
	if outcome.Steps = slices.Clone(o.Steps); outcome.Host != request.Host {
		outcome.Host = shownHost(outcome.Host)
	}
	if o.Inexact {
		outcome.Unknown = cmp.Or(outcome.Unknown, "the path, host or location that a plugin sets is redacted")
	}
	if o.Route == nil {
		return outcome
	}
	if o.FromSecret {
		hide = ownPart
	}
	sent := r.WithoutCredentials(request.Path)
	if o.Rewritten {
		outcome.Path = hide(outcome.Path, sent)
	} else {
		hideBackendPath(&outcome, o.Route.Service.Path, sent)
	}
	outcome.Location = locationWith(outcome.Location, func(path string) string { return hide(path, sent) })
	outcome.Route = &o.Route.Name
	for _, tie := range o.Ties {
		outcome.Ties = append(outcome.Ties, tie.Name)
	}
	outcome.Objects = append(outcome.Objects, o.Route.Origin.Objects()...)
	if owner := o.Route.Owner(); len(outcome.Objects) == 0 && owner != (object.Ref{}) {
		outcome.Objects = append(outcome.Objects, owner)
	}
	facts := r.Facts(o.Route)
	outcome.Backend, outcome.Protocol = BackendOf(o.Route.Service, facts.Backend), facts.Backend.Protocol
	for _, target := range facts.Backend.Targets {
		if target.Weight > 0 {
			outcome.Targets = append(outcome.Targets, shownHost(target.Address))
		}
	}
	for _, plugin := range TellingPlugins(facts) {
		outcome.Plugins = append(outcome.Plugins, plugin.Name)
	}
	return outcome
}

// TellingPlugins leaves out a generated plugin that only rewrites or answers, since there are other ways to do that.
func TellingPlugins(facts router.Facts) []router.Plugin {
	return slices.DeleteFunc(facts.Plugins, func(plugin router.Plugin) bool {
		return plugin.Idle != "" || plugin.Generated && !changesHeaders(plugin.Entity)
	})
}

func changesHeaders(plugin *kong.Plugin) bool {
	config := jsontext.Compact(plugin.Config)
	for _, action := range []string{"add", "append", "remove"} {
		for _, header := range gjson.GetBytes(config, action+".headers").Array() {
			if plugin.Name != "request-transformer" || !strings.HasPrefix(strings.ToLower(header.String()), "host:") {
				return true
			}
		}
	}
	return false
}

// BackendOf names a backend alike whatever kind of route leads to it. A config tells less of it than a model.
func BackendOf(service *kong.Service, backend router.Backend) string {
	name := func(ref object.Ref) string { return ref.Namespace + "/" + ref.Name }
	switch {
	case len(backend.Services) == 0:
		return service.Name
	case len(service.Backends) == 0: // A config's tags name one Service.
		return name(backend.Services[0]) + ":" + strconv.Itoa(ptr.Deref(service.Port, 80))
	}
	var shares []Share
	for _, b := range service.Backends {
		port := cmp.Or(intstr.FromInt32(b.Number), b.Port, intstr.FromInt(ptr.Deref(service.Port, 80)))
		shares = append(shares, Share{name(b.Target) + ":" + port.String(), int(ptr.Deref(b.Weight, 1))})
	}
	return TellShares(shares)
}

// A Share is a backend, as "shop/cart:80", with its weight.
type Share struct {
	Backend string
	Weight  int
}

// TellShares names the backends that get requests, with each one's part where there are several.
func TellShares(shares []Share) string {
	total, weights := 0, map[string]int{}
	for _, share := range shares {
		total += share.Weight
		weights[share.Backend] += share.Weight
	}
	var parts []string
	for backend, weight := range weights {
		percent := 100 * float64(weight) / float64(max(total, 1))
		switch {
		case percent == 100:
			return backend
		case percent > 0 || total == 0:
			parts = append(parts, fmt.Sprintf("%s (%.3g%%)", backend, percent))
		}
	}
	slices.Sort(parts)
	return strings.Join(parts, ", ")
}
