package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/router"
)

// mostListed bounds each list in a fact.
const mostListed = 6

type facts []Fact

func (f *facts) add(label, format string, args ...any) { f.note(false, label, format, args...) }

func (f *facts) note(isNotable bool, label, format string, args ...any) {
	*f = append(*f, Fact{Label: label, Text: fmt.Sprintf(format, args...), Notable: isNotable})
}

func (f *facts) list(label string, items []string) {
	if len(items) > 0 {
		f.add(label, "%s", strings.Join(items, ", "))
	}
}

// some joins the first few of a total number of items.
func some[T any](first []T, total int) string {
	var texts []string
	for _, item := range first[:min(len(first), mostListed)] {
		texts = append(texts, fmt.Sprint(item))
	}
	if total > len(texts) {
		texts = append(texts, fmt.Sprintf("and %d more", total-len(texts)))
	}
	return strings.Join(texts, ", ")
}

// Entity explains an entity of the pass's model.
func (x *Index) Entity(entity *kong.Entity) Entity {
	var f facts
	switch value := entity.Value.(type) {
	case *kong.Route:
		x.describeRoute(&f, x.routes()[value])
	case *kong.Service:
		f.add("speaks", "%s to upstream %s", value.Protocol, value.Host)
		f = append(f, TuningOf(value, &kong.Upstream{}).Facts()...)

	case *kong.Upstream:
		x.describeUpstream(&f, value)
	case *kong.Plugin:
		if !ptr.Deref(value.Enabled, true) {
			f.note(true, "disabled", "true: it does not run")
		}
		if k8sPlugin, found := x.pass.State.Find(entity.Origin.Owner().Object).(crd.Plugin); found {
			f.list("protocols", k8sPlugin.Spec().Protocols)
		}
		f.list("config", x.configOf(value))
	}
	return Entity{Title: entity.String(), Facts: f}
}

func (x *Index) describeRoute(f *facts, route *router.Route) {
	known := x.router().Facts(route)
	conditions := known.Conditions
	f.list("hosts", conditions.Hosts)
	f.list("paths", conditions.Paths)
	f.list("methods", conditions.Methods)
	f.list("headers", conditions.Headers)
	f.list("query", conditions.Queries)
	f.list("SNIs", conditions.SNIs)
	f.list("ports", conditions.Ports)
	describeProtocols(f, known)
	x.describeCertificates(f, known)
	unread := UnreadPlugins(x.pass, route)
	known.Access.Unknown = append(known.Access.Unknown, unread...)
	x.describePlugins(f, route, known.Plugins, unread)
	if !route.IsStream() {
		x.describeAccess(f, route, known.Access)
		describeForwarding(f, known)
	}
	backend := cmp.Or(some(known.Backend.Services, len(known.Backend.Services)), "none")
	f.add("backend", "%s, over %s, through service %s", backend, known.Backend.Protocol, route.Service.Name)
	x.describeLimits(f, route)
}

// Handling tells which protocols a route takes, and how it passes a request on. Many routes have the same.
func Handling(route *router.Route, known router.Facts) []Fact {
	var f facts
	describeProtocols(&f, known)
	if !route.IsStream() {
		describeForwarding(&f, known)
	}
	return f
}

func describeProtocols(f *facts, known router.Facts) {
	if known.PlainStatus == 0 {
		f.list("protocols", known.Protocols)
	} else {
		f.note(true, "protocols", "%s; plain HTTP gets %d", strings.Join(known.Protocols, ", "), known.PlainStatus)
	}
}

// SecuredHosts lists those for which Kong serves a certificate on a route.
func SecuredHosts(known router.Facts) []string {
	endsTLS := func(protocol string) bool { return protocol == "https" || protocol == "grpcs" || protocol == "tls" }
	if !slices.ContainsFunc(known.Protocols, endsTLS) {
		return nil
	}
	return slices.Concat(known.Conditions.Hosts, known.Conditions.SNIs)
}

func (x *Index) describeCertificates(f *facts, known router.Facts) {
	hosts := SecuredHosts(known)
	for _, host := range hosts[:min(len(hosts), mostListed)] {
		served := x.Certificate(host)
		if len(hosts) > 1 {
			served += ", for " + host
		}
		f.add("certificate", "%s", served)
	}
}

func (x *Index) describePlugins(f *facts, route *router.Route, forAnyone []router.Plugin, unread []string) {
	for _, name := range unread {
		f.note(true, "plugins", "%s is not in the input, so what it does is not known", name)
	}
	forConsumers, count := x.router().ConsumerPlugins(route, mostListed)
	for _, plugin := range slices.Concat(forAnyone, forConsumers) {
		f.note(plugin.Idle != "", "plugins", "%s", plugin)
		if config := x.configOf(plugin.Entity); config != nil {
			f.add("plugins", "  %s", strings.Join(config, ", "))
		}
		if plugin.May != "" && plugin.Idle == "" {
			f.add("plugins", "  %s", plugin.May)
		}
	}
	if count > len(forConsumers) {
		f.add("plugins", "and %d more that are only for some consumers", count-len(forConsumers))
	}
	if len(forAnyone)+len(unread)+count == 0 {
		f.add("plugins", "none")
	}
}

func (x *Index) describeAccess(f *facts, route *router.Route, access router.Access) {
	first, count := x.admitted(route, access)
	for _, line := range access.Describe(first, count) {
		f.add("who gets in", "%s", line)
	}
}

// admitted gives the first few consumers that get into a route, and the number of all, or -1 if they are not known.
func (x *Index) admitted(route *router.Route, access router.Access) (first []string, count int) {
	if len(access.Auth) == 0 {
		return nil, -1
	}
	consumers, known := x.router().Admitted(route)
	if !known {
		return nil, -1
	}
	var names []string
	for _, consumer := range consumers {
		names = append(names, consumer.Name())
	}
	slices.Sort(names)
	names = slices.Compact(names)
	return names[:min(len(names), mostListed)], len(names)
}

func describeForwarding(f *facts, known router.Facts) {
	if known.StripPath {
		f.note(true, "strip_path", "true: the backend gets the path without the part that matched")
	} else {
		f.add("strip_path", "false: the backend gets the whole path")
	}
	if known.Backend.Path != "" {
		f.add("path prefix", "%s goes in front of that", known.Backend.Path)
	}
	if known.PreserveHost {
		f.add("preserve_host", "true: the backend gets the client's Host header")
	} else {
		f.add("preserve_host", "false: the backend gets its upstream's host header, or else its own address")
	}
}

// A Tuning is how Kong treats the targets of a service. Many services have the same, so it can be compared.
type Tuning struct {
	connect, write, read, retries int
	hostHeader                    string
}

// TuningOf takes Kong's defaults where the controller gives none.
func TuningOf(service *kong.Service, upstream *kong.Upstream) Tuning {
	const minute = 60_000
	return Tuning{
		connect:    ptr.Deref(service.ConnectTimeout, minute),
		write:      ptr.Deref(service.WriteTimeout, minute),
		read:       ptr.Deref(service.ReadTimeout, minute),
		retries:    ptr.Deref(service.Retries, 5),
		hostHeader: ptr.Deref(upstream.HostHeader, ""),
	}
}

// Facts tells a tuning.
func (t Tuning) Facts() []Fact {
	var f facts
	seconds := func(milliseconds int) float64 { return float64(milliseconds) / 1000 }
	f.add("timeouts", "connect %gs, write %gs, read %gs; %d retries",
		seconds(t.connect), seconds(t.write), seconds(t.read), t.retries)
	if t.hostHeader != "" {
		f.add("host header", "%s", t.hostHeader)
	}
	return f
}

func (x *Index) describeUpstream(f *facts, upstream *kong.Upstream) {
	var targets []string
	for _, target := range upstream.Targets[:min(len(upstream.Targets), mostListed)] {
		text := target.Target
		if target.Weight != nil {
			text += fmt.Sprintf(" (weight %d)", *target.Weight)
		}
		targets = append(targets, text)
	}
	service := cmp.Or(x.services()[upstream.Name], &kong.Service{})
	switch {
	case targets != nil:
		f.add("targets", "%s", some(targets, len(upstream.Targets)))
	case slices.ContainsFunc(service.Backends, x.TargetsUnknown):
		f.add("targets", "not known, since the input has no endpoints for it")
	default:
		f.note(true, "targets", "none")
	}
	if upstream.HostHeader != nil {
		f.add("host header", "%s", *upstream.HostHeader)
	}
	describeHealthchecks(f, upstream)
}
