// Package move compares what ingress-nginx did with a request with what Kong does, and says how to undo a difference.
package move

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/internal/nginx"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

// A Move is that of some hosts from ingress-nginx to Kong. Its exported methods take nil for none.
type Move struct {
	from  *nginx.Controller
	after *router.Router
	// servers holds the names of those whose requests Kong is to take.
	servers map[string]bool
	// kongsHosts holds those that Kong's routes name now.
	kongsHosts map[string]bool
}

// A Side is the baseline or the input.
type Side struct {
	// Objects may be nil for the baseline.
	Objects    *object.Store
	Router     *router.Router
	IsRedacted bool
	// LacksIngresses is set if some were not read.
	LacksIngresses bool
}

// Caveat is to be said wherever a move is shown.
const Caveat = "The earlier controller is modelled from its source, and is not tested against the real program."

// Find takes a host to move if ingress-nginx loses it, or if Kong gains it. It is nil if none does.
func Find(before, after Side) *Move {
	if before.Objects == nil {
		return nil
	}
	wasKongs, hadHost := takenBy(before.Router)
	from := nginx.Of(before.Objects, wasKongs, before.IsRedacted)
	if from == nil {
		return nil
	}
	isKongs, hasHost := takenBy(after.Router)
	stays := map[string]bool{}
	if rest := nginx.Of(after.Objects, isKongs, after.IsRedacted); rest != nil {
		for _, host := range rest.Hosts() {
			stays[host] = true
		}
	}
	m := &Move{from: from, after: after.Router, servers: map[string]bool{}, kongsHosts: hasHost}
	for _, host := range from.Hosts() {
		isLost := !stays[host] && !after.LacksIngresses
		if isLost || hasHost[host] && !hadHost[host] {
			m.servers[host] = true
		}
	}
	if len(m.servers) == 0 {
		return nil
	}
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

// Boundaries set apart the requests that ingress-nginx treated differently.
func (m *Move) Boundaries() (all []router.Boundary) {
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

// Paths counts those that move.
func (m *Move) Paths() (count int) {
	if m == nil {
		return 0
	}
	for host := range m.servers {
		count += m.from.Paths(host)
	}
	return count
}

// UsesTLS reports whether a request's host had TLS, if it is one that moves.
func (m *Move) UsesTLS(request router.Request) (usesTLS, isMoved bool) {
	if m == nil || !m.servers[m.from.ServerOf(request.Host)] {
		return false, false
	}
	request.Scheme = "http"
	answer := m.from.Follow(request)
	return answer.Certificate != object.Ref{} || answer.Cause == nginx.HTTPSRedirect, true
}

// A tried request has been sent to Kong.
type tried struct {
	request router.Request
	after   router.Outcome
}

// A Verdict compares what ingress-nginx did with a request with what Kong does.
type Verdict struct {
	nginx.Answer
	// Differs has the aspects of a diff, and Hints how to undo them.
	Differs, Hints []string
	Skipped        []Skipped
	// was and is are the limits that differ.
	was, is []string
	// Opens is set if it needed credentials, and needs none now.
	Opens bool
}

// Skipped is something that was not compared. Annotation completes it, if it is the effect of one.
type Skipped struct {
	What, Annotation string
	Object           object.Ref
}

func (c *Verdict) skip(what string, ref object.Ref) {
	c.Skipped = append(c.Skipped, Skipped{What: what, Object: ref})
}

// A Kind is equal for the verdicts that differ in one way, at one path of an Ingress.
type Kind struct {
	location *nginx.Location
	hints    string
}

// Kind takes nil for none.
func (c *Verdict) Kind() Kind {
	if c == nil {
		return Kind{}
	}
	return Kind{c.Location, strings.Join(c.Hints, " ")}
}

// Fits reports whether a request that is logged with the name of a backend, or "", can have had this answer.
func (c *Verdict) Fits(upstream string) bool {
	return c.Location != nil && !c.Location.IsUnrouted() && c.Location.MayBeNamed(upstream)
}

// differsIn notes a difference, with how to undo it.
func (c *Verdict) differsIn(aspect, hint string) {
	if !slices.Contains(c.Differs, aspect) {
		c.Differs = append(c.Differs, aspect)
	}
	if !slices.Contains(c.Hints, hint) {
		c.Hints = append(c.Hints, hint)
	}
}

// Compare is nil for a request that was Kong's already, or that stays with ingress-nginx.
func (m *Move) Compare(request router.Request, before, after router.Outcome) *Verdict {
	r := tried{request, after}
	if m == nil || r.request.IsStream() {
		return nil
	}
	server := m.from.ServerOf(r.request.Host)
	if server == "" && r.after.Route != nil && m.isUnderWildcard(r.request.Host) {
		c := &Verdict{}
		c.skip("hosts with several labels in place of a wildcard, which only Kong matches", r.after.Route.Owner())
		return c
	}
	if !m.servers[server] || server == "" && before.Route != nil {
		return nil
	}
	c := &Verdict{Answer: m.from.Follow(r.request)}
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

func (m *Move) isUnderWildcard(host string) bool {
	for _, rest, found := strings.Cut(host, "."); found; _, rest, found = strings.Cut(rest, ".") {
		if m.servers["*."+rest] {
			return true
		}
	}
	return false
}

func (m *Move) noteUnknowns(c *Verdict) {
	l := c.Location
	if c.Unknown != "" {
		c.skip("most requests, since "+c.Unknown, l.Ingress)
		return
	}
	for _, name := range l.Unmodelled() {
		c.Skipped = append(c.Skipped, Skipped{"the effect of ingress-nginx's", name, l.Ingress})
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
		c.skip("ingress-nginx's defaults, which Kong does not share: "+strings.Join(defaults, ", "), l.Ingress)
	}
}

// Tell words a verdict: it gives the outcome before, and adds to after what differs of that of a route.
// It shows no text of an annotation but a host or an address, as redaction keeps no more of a plugin's config.
func (m *Move) Tell(c *Verdict, request router.Request, route *router.Route, after *follow.Outcome) follow.Outcome {
	before := follow.Outcome{By: "ingress-nginx", Ties: []string{}, Objects: []object.Ref{}, Unknown: c.Unknown}
	before.Status, before.Cause = c.Status, string(c.Cause)
	before.Location, before.Path = follow.HideAdded(c.RedirectTo, request), follow.HideAdded(c.Path, request)
	if c.IsRewritten {
		before.Steps = []string{"rewrite-target replaces the path"}
	}
	for _, ref := range []object.Ref{c.Location.Ingress, c.Canary} {
		if ref != (object.Ref{}) {
			before.Objects = append(before.Objects, ref)
		}
	}
	if c.Status == 0 && c.Unknown == "" {
		before.Backend, before.Protocol, before.Host = backendsOf(c.Answer), protocolOf(c.Answer, request), c.Host
	}
	if slices.ContainsFunc(c.Location.Unmodelled(), isSnippet) {
		before.Unknown = cmp.Or(before.Unknown, "a snippet may do anything")
	}
	if slices.Contains(c.Differs, "access") {
		before.Access = tellNginxAccess(c.Location)
		after.Access = tellAccess(m.after.Shown(route, m.after.Facts(route).Access))
	}
	if slices.Contains(c.Differs, "certificate") {
		before.Certificate = c.Certificate.String()
	}
	before.Limits, after.Limits = c.was, c.is
	return before
}

func isSnippet(annotation string) bool { return strings.HasSuffix(annotation, "-snippet") }

func tellAccess(access router.Access) string {
	access.EndedBy = "" // The status tells of that.
	return strings.Join(access.Describe(nil, -1), ", ")
}
