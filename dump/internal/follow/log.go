package follow

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

// A Log is requests that clients have sent. No value of theirs may be shown.
type Log struct {
	// Name is that of its file.
	Name     string
	Requests []Logged
	// Skipped counts the lines that are about no request.
	Skipped int
}

// On gives a host to the requests that have none, and returns the log.
func (l *Log) On(host string) *Log {
	for i := range l.Requests {
		l.Requests[i].Host = cmp.Or(l.Requests[i].Host, host)
	}
	return l
}

// A Logged request has an empty host or scheme if the log does not say it.
type Logged struct {
	router.Request
	// Line is where it stands in its file or, in a HAR file, which entry it is.
	Line int
	// Status is what the client got, and Upstream ingress-nginx's name for the backend. Either may be unknown.
	Status   int
	Upstream string
}

// On completes a request for a host. Without a scheme it is taken to be https, unless the log has a redirect to that.
func (l Logged) On(host string, hasTLS func(router.Request) bool) router.Request {
	request := l.Request
	if request.Host = host; request.Scheme != "" {
		return request
	}
	request.Scheme = "https"
	if l.Status == 308 || l.Status == 426 || !hasTLS(request) {
		request.Scheme = "http"
	}
	return request
}

// UsesTLS reports whether Kong has a certificate for a request over https, or would not pass it on over http.
func UsesTLS(r *router.Router, request router.Request) bool {
	plain := request
	plain.Scheme = "http"
	route := r.Match(plain).Route
	return r.Certificate(request.Host) != nil || route == nil || r.Facts(route).PlainStatus != 0
}

// A Tally counts the requests of a log by what Kong does with them.
type Tally struct {
	Total int `json:"total"`
	// WithoutHost counts those that were not followed, since the log has no host and several have routes.
	WithoutHost int `json:"withoutHost"`
	// Outcomes has the commonest first.
	Outcomes []*Counted `json:"outcomes"`
}

// Counted are the requests that one route passes on, or that get one answer from it.
type Counted struct {
	Count     int        `json:"count"`
	FirstLine int        `json:"firstLine"`
	Route     *string    `json:"route"`
	Object    object.Ref `json:"object,omitzero"`
	Backend   string     `json:"backend,omitempty"`
	Status    int        `json:"status,omitempty"`
	// IsUnknown is set if another route may take them.
	IsUnknown bool `json:"unknown,omitempty"`
}

// Tally follows the requests of a log, as if they had the credentials that they need.
func (t *Traffic) Tally(log *Log) Tally {
	t.mu.Lock()
	defer t.mu.Unlock()
	type key struct {
		route     *router.Route
		status    int
		isUnknown bool
	}
	tally, counts := Tally{Total: len(log.Requests), Outcomes: []*Counted{}}, map[key]*Counted{}
	usesTLS := func(request router.Request) bool { return UsesTLS(t.decides, request) }
	onlyHost := t.onlyHost()
	for _, logged := range log.Requests {
		if logged.Host == "" && onlyHost == "" {
			tally.WithoutHost++
			continue
		}
		request := logged.On(cmp.Or(logged.Host, onlyHost), usesTLS)
		request.IsAdmitted = true
		o := t.decides.Follow(t.enter(request).request)
		k := key{o.Route, o.Status, o.Unknown != ""}
		if counts[k] == nil {
			counts[k] = &Counted{FirstLine: logged.Line, Status: o.Status, IsUnknown: k.isUnknown}
			tally.Outcomes = append(tally.Outcomes, counts[k])
			if shown := t.twins[o.Route]; shown != nil {
				counts[k].Route, counts[k].Object = &shown.Name, shown.Owner()
				counts[k].Backend = BackendOf(shown.Service, t.shows.Facts(shown).Backend)
			}
		}
		counts[k].Count++
	}
	slices.SortStableFunc(tally.Outcomes, func(a, b *Counted) int { return b.Count - a.Count })
	return tally
}

// onlyHost is empty if the routes name several. If they name none, any will do.
func (t *Traffic) onlyHost() (only string) {
	for _, route := range t.decides.Routes() {
		for _, host := range route.Conditions().Hosts {
			if only = cmp.Or(only, host); only != host {
				return ""
			}
		}
	}
	return cmp.Or(strings.Replace(only, "*", "any", 1), "any-host.invalid")
}
