package follow

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/kicdump/kicdump/pipeline/router"
)

// WithHosts completes the questions that are from a log. One that has no host becomes a question for each host on
// which a route takes it.
func (t *Traffic) WithHosts(questions []Question) ([]Question, error) {
	return Kongs{t}.WithHosts(questions)
}

func (t *Traffic) withHost(question Question) (complete []Question) {
	if !question.IsLogged {
		return []Question{question}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	hosts := []string{loggedHost(question)}
	if hosts[0] == "" {
		hosts = t.hostsFor(question.Request)
		question.Notes = append(slices.Clip(question.Notes), "The log has no host. Hosts with a route for this path: "+
			strconv.Itoa(len(hosts))+". To choose one, add -H 'Host: NAME'.")
	}
	for _, host := range firstOf(hosts, mostListed) {
		question.Request.Host = host
		complete = append(complete, t.withLikelyScheme(question))
	}
	return complete
}

func loggedHost(question Question) string {
	return cmp.Or(strings.Join(question.Request.Headers["host"], ""), question.Request.Host)
}

func (t *Traffic) hostsFor(request router.Request) (hosts []string) {
	tried := map[string]bool{}
	for _, route := range t.decides.Routes() {
		names := route.Conditions().Hosts
		if names == nil {
			names = []string{"any-host.invalid"}
		}
		for _, name := range names {
			request.Host = strings.Replace(name, "*", "any", 1)
			if !tried[name] && t.withLikelyScheme(Question{Request: request}).hasRoute(t, route) {
				tried[name], hosts = true, append(hosts, request.Host)
			}
		}
	}
	slices.Sort(hosts)
	return hosts
}

func (q Question) hasRoute(t *Traffic, route *router.Route) bool {
	return t.decides.Match(q.Request).Route == route
}

// withLikelyScheme takes plain HTTP where Kong has no certificate for the host, and a route that accepts it.
func (t *Traffic) withLikelyScheme(q Question) Question {
	plain := q
	plain.Request.Scheme = "http"
	route := t.decides.Match(plain.Request).Route
	if route != nil && t.decides.Facts(route).PlainStatus == 0 &&
		(t.decides.Certificate(q.Request.Host) == nil || t.decides.Match(q.Request).Route == nil) {
		return plain
	}
	return q
}

// targetNotes says whether the address that Kong has logged is still among the backend's.
func targetNotes(address string, a *Answer) []string {
	isLogged := func(target router.Target) bool { return target.Address == address }
	isStale := func(live Live) bool {
		return slices.Contains(live.Targets, address) && !slices.Contains(a.Targets, address)
	}
	switch {
	case address == "" || a.Winner == nil || a.TargetsUnknown:
		return nil
	case slices.ContainsFunc(a.Live, isStale):
		return []string{"Kong still sends to " + address + ", though the objects no longer have that target."}
	case slices.ContainsFunc(a.Winner.Backend.Targets, isLogged):
		return []string{"Kong sent it to " + address + ", which is a target of this backend."}
	}
	return []string{"Kong sent it to " + address + ", which is no target now: its pod is gone, or Kong is stale."}
}
