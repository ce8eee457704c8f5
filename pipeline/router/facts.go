package router

import (
	"cmp"
	"math"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/pipeline/internal/condition"
	"github.com/kicdump/kicdump/pipeline/internal/handler"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Facts are what holds for each request that a route takes. They have no header values, and of a plugin's config only
// the groups and addresses that it lets in.
type Facts struct {
	Conditions   Conditions `json:"conditions"`
	Protocols    []string   `json:"protocols"`
	StripPath    bool       `json:"stripPath"`
	PreserveHost bool       `json:"preserveHost"`
	// PlainStatus is what a route that is only for https answers to plain HTTP: 426 or a redirect.
	PlainStatus int `json:"plainStatus,omitempty"`
	// Plugins are those for anyone, in the order in which they run. See also [Router.ConsumerPlugins].
	Plugins []Plugin `json:"plugins,omitempty"`
	Access  Access   `json:"access"`
	Backend Backend  `json:"backend"`
}

// Conditions are what a route matches on, whether in its fields or in its expression.
type Conditions struct {
	Hosts []string `json:"hosts,omitempty"`
	// Paths are prefixes, but for a regular expression, which starts with ~, and a whole path, which starts with =.
	Paths   []string `json:"paths,omitempty"`
	Methods []string `json:"methods,omitempty"`
	SNIs    []string `json:"snis,omitempty"`
	// Headers and Queries are names.
	Headers []string `json:"headers,omitempty"`
	Queries []string `json:"queries,omitempty"`
	Ports   []string `json:"ports,omitempty"`
}

// A Backend is where a route sends requests.
type Backend struct {
	Protocol string `json:"protocol"`
	// Path goes in front of the request's.
	Path string `json:"path,omitempty"`
	// Services are the Kubernetes Services, as far as the config tells.
	Services []object.Ref `json:"services,omitempty"`
	// Targets may be shared with other routes, so do not edit them.
	Targets []Target `json:"targets,omitempty"`
}

// A Target is an address, which gets its weight's share of the requests.
type Target struct {
	Address string `json:"address"`
	Weight  int    `json:"weight"`
}

// Facts gathers the facts of a route.
func (r *Router) Facts(route *Route) Facts {
	facts := Facts{
		Conditions:   route.Conditions(),
		Protocols:    route.Protocols,
		StripPath:    route.stripsPath() && !route.IsStream(),
		PreserveHost: ptr.Deref(route.PreserveHost, false),
		PlainStatus:  route.plainStatus(),
		Plugins:      r.plugins(route),
		Backend:      r.backend(route.Service),
	}
	if len(facts.Protocols) == 0 {
		facts.Protocols = []string{"http", "https"}
	}
	facts.Access = r.gateOf(route, facts.Plugins).Access
	return facts
}

// Conditions gathers what a route matches on.
func (r *Route) Conditions() (c Conditions) {
	add := func(list *[]string, value string) {
		if !slices.Contains(*list, value) {
			*list = append(*list, value)
		}
	}
	if r.Expression == nil {
		c = Conditions{Hosts: r.Hosts, Paths: r.Paths, Methods: r.Methods, SNIs: r.SNIs}
		for name := range r.Headers {
			add(&c.Headers, strings.ToLower(name))
		}
		slices.Sort(c.Headers)
		for _, destination := range r.Destinations {
			add(&c.Ports, strconv.Itoa(destination.Port))
		}
		return c
	}
	lists := map[string]*[]string{
		condition.Host: &c.Hosts, condition.Path: &c.Paths, condition.Method: &c.Methods,
		condition.SNI: &c.SNIs, condition.Port: &c.Ports,
	}
	condition.Parse(*r.Expression).Tests(func(t *condition.Test) {
		if name, ok := strings.CutPrefix(t.Field, condition.HeaderPrefix); ok {
			add(&c.Headers, strings.ReplaceAll(name, "_", "-"))
		}
		if name, ok := strings.CutPrefix(t.Field, condition.QueryPrefix); ok {
			add(&c.Queries, name)
		}
		if lists[t.Field] != nil {
			add(lists[t.Field], t.String())
		}
	})
	return c
}

// MatchedValues gives the values that a route wants in headers, and in query parameters, whose names start with ?.
// A regular expression starts with ~. Unless the config is redacted, they may be secrets.
func (r *Route) MatchedValues() map[string][]string {
	values := map[string][]string{}
	for name, wanted := range r.Headers {
		values[strings.ToLower(name)] = wanted
	}
	if r.Expression == nil {
		return values
	}
	condition.Parse(*r.Expression).Tests(func(t *condition.Test) {
		value := t.String()
		if t.IsRegex() {
			value = "~" + value
		}
		if name, ok := strings.CutPrefix(t.Field, condition.HeaderPrefix); ok {
			name = strings.ReplaceAll(name, "_", "-")
			values[name] = append(values[name], value)
		}
		if name, ok := strings.CutPrefix(t.Field, condition.QueryPrefix); ok {
			values["?"+name] = append(values["?"+name], value)
		}
	})
	return values
}

// entities indexes what is not a route. It is built on first use.
type entities struct {
	plugins kong.PluginIndex
	// terminations has, by consumer, the request-termination plugins that end all of its requests in their scope.
	terminations map[*kong.Consumer][]*kong.Plugin
	// endsOnRoutes is set if any of those is only for a route or a service.
	endsOnRoutes bool
	upstreams    map[string]*kong.Upstream
	// targets has those of the upstreams that have been asked for.
	targets      map[string][]Target
	certificates map[string]*kong.Certificate
	// consumers has each by its name and by its ID.
	consumers map[string]*kong.Consumer
	// nowhere is a route that has only the global plugins.
	nowhere   *Route
	directory func() *handler.Directory
	// handlers has those of the plugins that have run.
	handlers map[*kong.Plugin]*configured
	// credentialNames holds the query parameters that are credentials, and admitted the answers of [Router.Admitted].
	credentialNames func() map[string]bool
	admitted        map[string][]*kong.Consumer
}

func (r *Router) indexed() *entities {
	if r.entities != nil {
		return r.entities
	}
	e := &entities{
		plugins:         r.config.IndexPlugins(),
		terminations:    map[*kong.Consumer][]*kong.Plugin{},
		targets:         map[string][]Target{},
		upstreams:       make(map[string]*kong.Upstream, len(r.config.Upstreams)),
		certificates:    map[string]*kong.Certificate{},
		consumers:       map[string]*kong.Consumer{},
		nowhere:         &Route{Route: &kong.Route{Name: "/"}, Service: &kong.Service{Name: "/"}},
		directory:       sync.OnceValue(r.newDirectory),
		handlers:        map[*kong.Plugin]*configured{},
		credentialNames: sync.OnceValue(r.findCredentialNames),
		admitted:        map[string][]*kong.Consumer{},
	}
	for _, upstream := range r.config.Upstreams {
		e.upstreams[upstream.Name] = upstream
	}
	for _, certificate := range r.config.Certificates {
		for _, sni := range certificate.SNIs {
			e.certificates[sni.Name] = certificate
		}
	}
	for _, consumer := range r.config.Consumers {
		e.consumers[consumer.ID], e.consumers[consumer.Name()] = consumer, consumer
	}
	for _, plugin := range r.config.Plugins {
		if endsAll(plugin) && plugin.Consumer != "" && plugin.IsEnabled() {
			consumer := e.consumers[plugin.Consumer]
			e.terminations[consumer] = append(e.terminations[consumer], plugin)
			e.endsOnRoutes = e.endsOnRoutes || plugin.Route+plugin.Service != ""
		}
	}
	r.entities = e
	return e
}

func (r *Router) backend(service *kong.Service) Backend {
	backend := Backend{Protocol: cmp.Or(service.Protocol, "http"), Targets: r.targets(service)}
	if service.Path != "/" {
		backend.Path = service.Path
	}
	for _, k8sBackend := range service.Backends {
		if !slices.Contains(backend.Services, k8sBackend.Target) {
			backend.Services = append(backend.Services, k8sBackend.Target)
		}
	}
	if tagged, ok := kong.Tagged(service.Tags); ok && tagged.Kind == "Service" && backend.Services == nil {
		backend.Services = []object.Ref{tagged}
	}
	return backend
}

// Balancing gives the settings by which a service's requests are shared among its targets.
func (r *Router) Balancing(service *kong.Service) kong.Balancing {
	return ptr.Deref(r.indexed().upstreams[service.Host], kong.Upstream{}).Balancing
}

// BodyLimit gives the bytes of the largest body that gets through a route, or 0 if any does.
func (r *Router) BodyLimit(route *Route) int64 {
	limit := int64(r.settings.Kong.MaxBodySize)
	for _, plugin := range r.running(route, nil) {
		if limiter, limits := r.configure(plugin.Entity).Handler.(handler.BodyLimiter); limits {
			limit = min(limiter.BodyLimit(), cmp.Or(limit, math.MaxInt64))
		}
	}
	return limit
}

const defaultWeight = 100

func (r *Router) targets(service *kong.Service) (targets []Target) {
	upstream := r.indexed().upstreams[service.Host]
	if upstream == nil {
		return []Target{{net.JoinHostPort(service.Host, strconv.Itoa(ptr.Deref(service.Port, 80))), defaultWeight}}
	}
	if known, ok := r.entities.targets[upstream.Name]; ok {
		return known
	}
	for _, target := range upstream.Targets {
		targets = append(targets, Target{target.Target, ptr.Deref(target.Weight, defaultWeight)})
	}
	slices.SortFunc(targets, func(a, b Target) int { return cmp.Compare(a.Address, b.Address) })
	r.entities.targets[upstream.Name] = targets
	return targets
}

// LacksTargets reports whether a service is known to have no target that takes requests.
func (r *Router) LacksTargets(service *kong.Service) bool {
	if r.TargetsUnknown != nil && r.TargetsUnknown(service) {
		return false
	}
	return !slices.ContainsFunc(r.targets(service), func(t Target) bool { return t.Weight > 0 })
}

// hostHeader is the Host header of a route that does not preserve the client's. It is empty for a target's address.
func (r *Router) hostHeader(service *kong.Service) string {
	name := service.Host
	if upstream := r.indexed().upstreams[service.Host]; upstream != nil {
		name = ptr.Deref(upstream.HostHeader, "")
	}
	targets := r.targets(service)
	if name == "" || len(targets) == 0 {
		return name
	}
	if _, port := condition.SplitPort(targets[0].Address); port != handler.UsualPort(service.Protocol) {
		return name + ":" + port
	}
	return name
}

// Certificate finds the certificate that Kong serves for a name, which may have a port. It is nil for Kong's default.
func (r *Router) Certificate(host string) *kong.Certificate {
	name, _ := condition.SplitPort(strings.ToLower(host))
	if net.ParseIP(name) != nil {
		return nil // A client sends no name then.
	}
	certificates := r.indexed().certificates
	candidates := []*kong.Certificate{certificates[name]}
	if strings.Count(name, ".") >= 2 {
		candidates = append(candidates, certificates["*"+name[strings.IndexByte(name, '.'):]])
	}
	candidates = append(candidates, certificates[name[:strings.LastIndexByte(name, '.')+1]+"*"], certificates["*"])
	return cmp.Or(candidates...)
}
