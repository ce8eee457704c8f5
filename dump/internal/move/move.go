// Package move compares what ingress-nginx did with a request with what Kong does, and says how to undo a difference.
package move

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/internal/nginx"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
	"github.com/kicdump/kicdump/redact"
)

// A Move is that of some hosts from ingress-nginx to Kong. Its exported methods take nil for none.
type Move struct {
	// rest is ingress-nginx after the move, or nil.
	from, rest *nginx.Controller
	after      *router.Router
	// earlier and objects are those of the two sides, and kong is what Kong has now.
	earlier, objects *object.Store
	kong             nginx.Kong
	// servers holds the names of those whose requests Kong is to take.
	servers map[string]bool
	// rules has Kong's routes by their host, and again by their host and a backend.
	rules map[ruleKey][]*router.Route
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

// Find takes a host to move if ingress-nginx loses it, if Kong gains it, or if one of its Ingresses changes its class.
// It is nil if none does. It tells the redactor of what a verdict may quote.
func Find(before, after Side, redactor *redact.Redactor) *Move {
	if before.Objects == nil {
		return nil
	}
	wasKongs := nginx.KongOf(before.Router)
	m := &Move{
		from: nginx.Of(before.Objects, wasKongs, before.IsRedacted), after: after.Router,
		earlier: before.Objects, objects: after.Objects, servers: map[string]bool{},
	}
	if m.from == nil {
		return nil
	}
	m.kong = nginx.KongOf(after.Router)
	m.rest = m.from.Later(after.Objects, m.kong, after.IsRedacted)
	for _, host := range m.from.Hosts() {
		isLost := !m.rest.HasHost(host) && !after.LacksIngresses
		isGained := m.kong.Hosts[host] && !wasKongs.Hosts[host]
		if isLost || isGained || slices.ContainsFunc(m.from.Ingresses(host), m.hasOtherClass) {
			m.servers[host] = true
		}
	}
	if len(m.servers) == 0 {
		return nil
	}
	m.rules = rulesOf(after.Router)
	follow.LearnQuotes(redactor, m.from)
	return m
}

func (m *Move) hasOtherClass(ingress object.Ref) bool {
	return m.objects.Find(ingress) != nil && !m.rest.Has(ingress)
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

// streamsName matches the ConfigMaps that list ingress-nginx's TCP and UDP services.
var streamsName = regexp.MustCompile(`nginx.*-(tcp|udp)$|^(tcp|udp)-services$`)

// LostStreams lists those that are gone, or have changed.
func (m *Move) LostStreams() (refs []object.Ref) {
	if m == nil {
		return nil
	}
	for _, was := range object.List[*corev1.ConfigMap](m.earlier) {
		is := object.Get[*corev1.ConfigMap](m.objects, was.Namespace, was.Name)
		if streamsName.MatchString(was.Name) && len(was.Data) > 0 && (is == nil || !maps.Equal(was.Data, is.Data)) {
			refs = append(refs, object.RefOf(was))
		}
	}
	return refs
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

// MayEditQuery reports whether ingress-nginx redirected a request, or rewrote it with a query.
func (m *Move) MayEditQuery(request router.Request) bool {
	if m == nil || request.IsStream() || !m.servers[m.from.ServerOf(request.Host)] {
		return false
	}
	answer := m.from.Follow(request)
	return answer.Cause == nginx.Redirect || answer.IsRewritten && hasQuery(answer.Location)
}

func hasQuery(l *nginx.Location) bool { return strings.Contains(l.RewriteTarget(), "?") }

// Compare is nil for a request that was Kong's already, or that stays with ingress-nginx.
func (m *Move) Compare(request router.Request, before, after router.Outcome) *Verdict {
	if m == nil || request.IsStream() {
		return nil
	}
	c := &Verdict{request: request, after: after}
	server := m.from.ServerOf(request.Host)
	if server == "" && after.Route != nil && m.isUnderWildcard(request.Host) {
		c.skip("hosts with several labels in place of a wildcard, which only Kong matches", after.Route.Owner())
		return c
	}
	if !m.servers[server] {
		return nil
	}
	if c.Answer = m.from.Follow(request); !m.from.Served(request, c.Answer, before.Route) {
		return nil
	}
	c.WasKongsToo = server == "" && before.Route != nil
	if !c.Location.IsUnrouted() {
		c.noteUnknowns()
	}
	isCall := strings.HasPrefix(strings.Join(request.Headers["content-type"], ""), "application/grpc")
	switch {
	case c.Unknown != "":
		if after.Status == 0 && c.Location.Auth() != nil && m.after.Facts(after.Route).Access.IsPublic() {
			m.compareAccess(c)
		}
	case c.Cause == nginx.Preflight, c.Location.IsGRPC() && !isCall:
	case c.Status != 0 || after.Status != 0:
		m.compareStatus(c)
	default:
		m.compareProxying(c)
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
