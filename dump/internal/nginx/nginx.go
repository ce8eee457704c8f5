// Package nginx says what ingress-nginx 1.15 does with a request, so that a move from it to Kong can be compared.
// It follows that controller's documentation and source, and has not been tested against the running program.
package nginx

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	netv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

// A Controller has a server for each host of its Ingresses.
type Controller struct {
	// servers has the one for other hosts under "".
	servers map[string]*server
	// canaries has the first canary of each backend. It applies wherever that backend is used.
	canaries map[Backend]*canary
	objects  *object.Store
	classes  classes
	// configs is by class.
	configs map[string]config
	// ingresses holds its own, and kong what Kong had beside it.
	ingresses  map[object.Ref]bool
	kong       Kong
	quotes     []Quote
	isQuoted   map[string]bool
	isRedacted bool
}

type server struct {
	name string
	// locations are in the order in which nginx tries regular expressions.
	locations []*Location
	// isRegex is set if one location needs a regular expression. All of them then are one.
	isRegex bool
	tls     tls
	appRoot *Location
	// redirectsTo is set for a server that only adds or removes www.
	redirectsTo *server
	// asksForCertificate holds for all locations, whichever Ingress has the annotation.
	asksForCertificate bool
	class              string
	ingresses          []object.Ref
	unmodelled         []string
	unknown            string
}

// Kong is what a Kong has routes of.
type Kong struct {
	Objects map[object.Ref]bool
	// Hosts has "" for any.
	Hosts map[string]bool
}

// KongOf gathers that from its router.
func KongOf(r *router.Router) Kong {
	k := Kong{map[object.Ref]bool{}, map[string]bool{}}
	for _, route := range r.Routes() {
		names := route.Conditions().Hosts
		k.Objects[route.Owner()], k.Hosts[""] = true, k.Hosts[""] || names == nil && !route.IsStream()
		for _, name := range names {
			k.Hosts[name] = true
		}
	}
	return k
}

// Of builds the controller for the Ingresses that are ingress-nginx's, apart from those that Kong has taken.
// It is nil if there are none.
func Of(objects *object.Store, kong Kong, isRedacted bool) *Controller {
	return build(objects, classesIn(objects, kong.Objects), kong, isRedacted)
}

// Later is [Of] for the objects after a change. Annotations that are left on an Ingress make no new class its own.
func (c *Controller) Later(objects *object.Store, kong Kong, isRedacted bool) *Controller {
	return build(objects, c.classes, kong, isRedacted)
}

func build(objects *object.Store, own classes, kong Kong, isRedacted bool) *Controller {
	ingresses := slices.DeleteFunc(slices.Clone(object.List[*netv1.Ingress](objects)), func(i *netv1.Ingress) bool {
		return kong.Objects[object.RefOf(i)] || !own.take(objects, i)
	})
	if len(ingresses) == 0 {
		return nil
	}
	slices.SortFunc(ingresses, func(a, b *netv1.Ingress) int {
		if a.CreationTimestamp.Equal(&b.CreationTimestamp) {
			return object.RefOf(b).Compare(object.RefOf(a))
		}
		return object.CompareAge(a, b)
	})
	c := &Controller{
		servers: map[string]*server{"": {}}, canaries: map[Backend]*canary{},
		objects: objects, classes: own, configs: map[string]config{}, isRedacted: isRedacted,
		ingresses: map[object.Ref]bool{}, kong: kong, isQuoted: map[string]bool{},
	}
	c.servers[""].locations = []*Location{{path: "/", IsDefault: true}}
	for _, ingress := range ingresses {
		c.ingresses[object.RefOf(ingress)] = true
		if !c.annotationsOf(ingress).isTrue("canary") {
			c.add(ingress)
		}
	}
	for _, ingress := range ingresses {
		if c.annotationsOf(ingress).isTrue("canary") {
			c.addCanary(ingress)
		}
	}
	for _, s := range c.servers {
		s.arrange()
	}
	for _, ingress := range ingresses {
		c.addOtherNames(ingress)
	}
	return c
}

func (c *Controller) add(ingress *netv1.Ingress) {
	a := c.annotationsOf(ingress)
	c.quoteAll(a)
	fallback := func() *Location {
		l := c.newLocation(ingress, netv1.HTTPIngressPath{Backend: ptr.Deref(ingress.Spec.DefaultBackend, noBackend)})
		l.IsDefault = true
		return l
	}
	if others := c.servers[""]; ingress.Spec.DefaultBackend != nil && len(ingress.Spec.Rules) == 0 {
		l := fallback()
		l.rewriteTarget, l.redirectTo, l.usesRegex, l.IsDefault = "", "", false, false
		others.put(l)
		others.ingresses = append(others.ingresses, l.Ingress)
	}
	for _, rule := range ingress.Spec.Rules {
		s := c.servers[rule.Host]
		if s == nil {
			s = &server{name: rule.Host, class: classOf(ingress), locations: []*Location{fallback()}}
			c.servers[rule.Host] = s
		}
		s.take(ingress, a)
		if !s.tls.isOn && s.name != "" {
			s.tls = c.tlsOf(ingress, s.name)
		}
		for _, path := range ptr.Deref(rule.HTTP, netv1.HTTPIngressRuleValue{}).Paths {
			if path.Backend.Service != nil {
				s.put(c.newLocation(ingress, path))
			}
		}
	}
}

var noBackend netv1.IngressBackend

// take gives a server what an Ingress sets for its whole host.
func (s *server) take(ingress *netv1.Ingress, a annotations) {
	s.ingresses = append(s.ingresses, object.RefOf(ingress))
	if class := classOf(ingress); class != "" && s.class != "" && class != s.class {
		s.unknown = "Ingresses of several classes have this host"
	}
	if a.isHidden {
		s.unknown = "the annotations are redacted"
	}
	for _, name := range []string{"server-snippet", "ssl-passthrough"} {
		if a.isSet(name) {
			s.unmodelled = append(s.unmodelled, name)
		}
	}
	verifies := cmp.Or(a.text("auth-tls-verify-client"), "on") == "on" || a.isHidden
	s.asksForCertificate = s.asksForCertificate || a.isSet("auth-tls-secret") && verifies
}

func wildcardOf(host string) string {
	_, domain, _ := strings.Cut(host, ".")
	return "*." + domain
}

// put adds a location, unless an older Ingress has its path. A default one gives way.
func (s *server) put(l *Location) {
	i := slices.IndexFunc(s.locations, func(other *Location) bool { return other.path == l.path })
	switch {
	case i < 0 || s.locations[i].isExact != l.isExact:
		s.locations = append(s.locations, l)
	case s.locations[i].IsDefault:
		s.locations[i] = l
	}
}

// arrange puts the longest paths first, and splits each Prefix into the path itself and what is below it.
func (s *server) arrange() {
	slices.SortStableFunc(s.locations, func(a, b *Location) int {
		return cmp.Or(len(b.path)-len(a.path), cmp.Compare(b.path, a.path))
	})
	hasExact := map[string]bool{}
	for _, l := range s.locations {
		hasExact[l.path] = hasExact[l.path] || l.isExact
		s.isRegex = s.isRegex || l.usesRegex || l.rewrites()
		if s.appRoot == nil && l.appRoot != "" {
			s.appRoot = l
		}
	}
	for _, l := range s.locations {
		l.server, l.patterns = s, []*pattern{{text: l.path, isExact: l.isExact}}
		if l.path != "/" && !l.isExact && !l.usesRegex && !l.rewrites() {
			l.patterns = []*pattern{{text: strings.TrimSuffix(l.path, "/") + "/"}, {text: l.path, isExact: true}}
			if hasExact[l.path] {
				l.patterns = l.patterns[:1]
			}
		}
	}
}

// addOtherNames adds the aliases of an Ingress's hosts, and their twins with or without www.
func (c *Controller) addOtherNames(ingress *netv1.Ingress) {
	a := c.annotationsOf(ingress)
	for _, rule := range ingress.Spec.Rules {
		s := c.servers[rule.Host]
		if s == nil || a.isTrue("canary") {
			continue
		}
		for _, alias := range a.list("server-alias") {
			if alias = strings.ToLower(alias); strings.Contains(alias, ":") || !c.quote("server-alias", alias) {
				s.unmodelled = append(s.unmodelled, "server-alias")
			} else if c.servers[alias] == nil {
				c.servers[alias] = s
			}
		}
		twin, hasWWW := strings.CutPrefix(rule.Host, "www.")
		if !hasWWW {
			twin = "www." + rule.Host
		}
		if a.isTrue("from-to-www-redirect") && rule.Host != "" && c.servers[twin] == nil {
			c.servers[twin] = &server{name: twin, redirectsTo: s}
			c.servers[twin].locations = []*Location{{Ingress: object.RefOf(ingress), server: c.servers[twin]}}
		}
	}
}

// Paths counts the paths of a host's Ingresses.
func (c *Controller) Paths(host string) int {
	return len(slices.DeleteFunc(slices.Clone(c.servers[host].locations), (*Location).IsUnrouted))
}

// Hosts lists the names of the servers, with "" if an Ingress takes any other.
func (c *Controller) Hosts() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.servers)), func(host string) bool { return !c.HasHost(host) })
}

// Ingresses lists those of a host.
func (c *Controller) Ingresses(host string) []object.Ref {
	return cmp.Or(c.servers[host].redirectsTo, c.servers[host]).ingresses
}

// Has reports whether an Ingress is the controller's, and HasHost whether a host is. The controller may be nil.
func (c *Controller) Has(ingress object.Ref) bool { return c != nil && c.ingresses[ingress] }

func (c *Controller) HasHost(host string) bool {
	return c != nil && c.servers[host] != nil && (host != "" || c.Paths(host) > 0)
}

// Boundaries set apart the requests for a host that the controller treats differently.
func (c *Controller) Boundaries(host string) []router.Boundary {
	s := c.servers[host]
	all := []router.Boundary{{Host: host, Path: "=/"}}
	for _, l := range s.locations {
		var paths []string
		for _, p := range l.patterns {
			paths = append(paths, p.boundaries(s.isRegex, l.rewrites())...)
		}
		headers := append(c.canaries[l.backend].boundaries(), router.Boundary{})
		if l.IsGRPC() {
			headers = append(headers, router.Boundary{Header: "content-type", Value: "^application/grpc$"})
		}
		for _, path := range paths {
			for _, b := range headers {
				all = append(all, router.Boundary{Host: host, Path: path, Header: b.Header, Value: b.Value})
			}
		}
	}
	return all
}
