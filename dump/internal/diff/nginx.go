package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/internal/nginx"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

// A move is that of some hosts from ingress-nginx to Kong. Its methods take nil for none.
type move struct {
	*trafficDiffer
	from *nginx.Controller
	// servers holds the names of those whose requests Kong is to take.
	servers map[string]bool
	// kongsHosts holds those that Kong's routes name now.
	kongsHosts map[string]bool
}

// findMove takes a host to move if ingress-nginx loses it, or if Kong gains it.
func (t *trafficDiffer) findMove() *move {
	earlier := t.earlierObjects()
	if earlier == nil {
		return nil
	}
	wasKongs, hadHost := takenBy(t.before)
	from := nginx.Of(earlier, wasKongs, t.baseline.Redacted)
	if from == nil {
		return nil
	}
	isKongs, hasHost := takenBy(t.after)
	stays := map[string]bool{}
	if rest := nginx.Of(t.current().Objects, isKongs, t.current().Redacted); rest != nil {
		for _, host := range rest.Hosts() {
			stays[host] = true
		}
	}
	m := &move{trafficDiffer: t, from: from, servers: map[string]bool{}, kongsHosts: hasHost}
	for _, host := range from.Hosts() {
		isLost := !stays[host] && !t.Real.Unknown(object.Ref{Kind: "Ingress"})
		if isLost || hasHost[host] && !hadHost[host] {
			m.servers[host] = true
		}
	}
	if len(m.servers) == 0 {
		return nil
	}
	t.diff.Baseline.Notes = append(t.diff.Baseline.Notes,
		"The earlier controller is modelled from its source, and is not tested against the real program.")
	return m
}

// takenBy gives the objects that a Kong has routes of, and their hosts, with "" for any.
func takenBy(r *router.Router) (owners map[object.Ref]bool, hosts map[string]bool) {
	owners, hosts = map[object.Ref]bool{}, map[string]bool{}
	for _, route := range r.Routes() {
		names := route.Conditions().Hosts
		owners[route.Owner()], hosts[""] = true, hosts[""] || names == nil && !route.IsStream()
		for _, name := range names {
			hosts[name] = true
		}
	}
	return owners, hosts
}

func (m *move) boundaries() (all []router.Boundary) {
	if m == nil {
		return nil
	}
	for _, host := range m.from.Hosts() {
		if m.servers[host] {
			all = append(all, m.from.Boundaries(host)...)
		} else {
			all = append(all, router.Boundary{Host: host, Path: "=/"})
		}
	}
	return all
}

func (m *move) countLocations() (count int) {
	if m == nil {
		return 0
	}
	for host := range m.servers {
		count += m.from.Paths(host)
	}
	return count
}

// A moved request is one that ingress-nginx served, compared with what Kong does.
type moved struct {
	nginx.Answer
	differs, hints []string
	// was and is are the limits that differ.
	was, is []string
	opens   bool
}

// differsIn notes a difference, with how to undo it.
func (c *moved) differsIn(aspect, hint string) {
	if !slices.Contains(c.differs, aspect) {
		c.differs = append(c.differs, aspect)
	}
	if !slices.Contains(c.hints, hint) {
		c.hints = append(c.hints, hint)
	}
}

// compare is nil for a request that was Kong's already, or that stays with ingress-nginx.
func (m *move) compare(r *tried) *moved {
	if m == nil || r.request.IsStream() {
		return nil
	}
	server := m.from.ServerOf(r.request.Host)
	if server == "" && r.after.Route != nil && m.isUnderWildcard(r.request.Host) {
		m.skip("hosts with several labels in place of a wildcard, which only Kong matches", r.after.Route.Owner())
		return &moved{}
	}
	if !m.servers[server] || server == "" && r.before.Route != nil {
		return nil
	}
	c := &moved{Answer: m.from.Follow(r.request)}
	if server == "" && c.Location.IsUnrouted() {
		return nil
	}
	if !c.Location.IsUnrouted() {
		m.noteUnknowns(c)
	}
	switch {
	case c.Unknown != "":
		if r.after.Status == 0 && c.Location.Auth() != nil && m.after.Facts(r.after.Route).Access.IsPublic() {
			m.compareAccess(c, r.after.Route)
		}
	case c.Cause == nginx.Preflight, c.Location.IsGRPC() && r.request.Headers["content-type"] == nil:
	case c.Status != 0 || r.after.Status != 0:
		m.compareStatus(c, r)
	default:
		m.compareProxying(c, r)
	}
	return c
}

func (m *move) isUnderWildcard(host string) bool {
	for _, rest, found := strings.Cut(host, "."); found; _, rest, found = strings.Cut(rest, ".") {
		if m.servers["*."+rest] {
			return true
		}
	}
	return false
}

func (m *move) noteUnknowns(c *moved) {
	l := c.Location
	if c.Unknown != "" {
		m.diff.Comparison.sampledIf(someUnknown)
		m.skip("most requests, since "+c.Unknown, l.Ingress)
		return
	}
	for _, name := range l.Unmodelled() {
		m.skipAnnotation("the effect of ingress-nginx's", name, l.Ingress)
	}
	var defaults []string
	add := func(isDefault bool, text string) {
		if isDefault {
			defaults = append(defaults, text)
		}
	}
	add(l.Limits.BodyBytes == nil, "a body limit of 1 MiB")
	add(l.Limits.ConnectSeconds == 0, "a connect timeout of 5 s")
	add(l.Limits.ResponseBuffering == nil, "no response buffering")
	if c.Status == 0 && defaults != nil {
		m.skip("ingress-nginx's defaults, which Kong does not share: "+strings.Join(defaults, ", "), l.Ingress)
	}
}

// tell shows no text of an annotation but a host or an address, as redaction keeps no more of a plugin's config.
func (m *move) tell(change *RequestChange, r *tried) {
	c := r.moved
	before := follow.Outcome{By: "ingress-nginx", Ties: []string{}, Objects: []object.Ref{}, Unknown: c.Unknown}
	before.Status, before.Cause = c.Status, string(c.Cause)
	before.Location, before.Path = follow.HideAdded(c.RedirectTo, r.request), follow.HideAdded(c.Path, r.request)
	if c.IsRewritten {
		before.Steps = []string{"rewrite-target replaces the path"}
	}
	for _, ref := range []object.Ref{c.Location.Ingress, c.Canary} {
		if ref != (object.Ref{}) {
			before.Objects = append(before.Objects, ref)
		}
	}
	if c.Status == 0 && c.Unknown == "" {
		before.Backend, before.Protocol, before.Host = backendsOf(c.Answer), protocolOf(c.Answer, r.request), c.Host
	}
	if slices.ContainsFunc(c.Location.Unmodelled(), isSnippet) {
		before.Unknown = cmp.Or(before.Unknown, "a snippet may do anything")
	}
	if slices.Contains(c.differs, "access") {
		route := r.after.Route
		before.Access = tellNginxAccess(c.Location)
		change.After.Access = tellAccess(m.after.Shown(route, m.after.Facts(route).Access))
	}
	if slices.Contains(c.differs, "certificate") {
		before.Certificate = c.Certificate.String()
	}
	before.Limits, change.After.Limits = c.was, c.is
	change.Before, change.Hints, change.IsOpened = before, c.hints, c.opens
}

func isSnippet(annotation string) bool { return strings.HasSuffix(annotation, "-snippet") }
