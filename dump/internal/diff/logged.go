package diff

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/pipeline/router"
)

// Logged counts the requests of a log by what would become of them.
type Logged struct {
	Total   int `json:"total"`
	Changed int `json:"changed"`
	// Ambiguous ones have no host in the log, and change on only some of the hosts that serve their path.
	Ambiguous int `json:"ambiguous"`
	// Unknown ones depend on what is redacted, not read or not modelled.
	Unknown int `json:"unknown"`
	// Unrouted ones have a host in the log, and reach no route on either side.
	Unrouted int `json:"unrouted"`
	// SkippedLines are about no request.
	SkippedLines int `json:"skippedLines"`
	// Uncounted says which changes the counts leave out.
	Uncounted []string `json:"uncounted,omitempty"`
}

func (l *Logged) String() string {
	text := fmt.Sprintf("%d of %s would change", l.Changed, counted(l.Total, "logged request", "logged requests"))
	if l.Ambiguous > 0 {
		text += fmt.Sprintf("; %d more may, but the log has no host (give it with --host)", l.Ambiguous)
	}
	if l.Unknown > 0 {
		text += fmt.Sprintf("; for %d it is not known", l.Unknown)
	}
	if l.Unrouted > 0 {
		text += fmt.Sprintf("; %d reach no route on either side", l.Unrouted)
	}
	if l.SkippedLines > 0 {
		text += "; skipped " + counted(l.SkippedLines, "line", "lines") + " with no request"
	}
	if l.Uncounted != nil {
		text += ". This does not count " + strings.Join(l.Uncounted, ", or ")
	}
	return text + "."
}

// addUncounted comes last, when the diff has all else.
func (d *Diff) addUncounted(log *follow.Log) {
	add := func(applies bool, what string) {
		if applies {
			d.Logged.Uncounted = append(d.Logged.Uncounted, what)
		}
	}
	hasHeaders := slices.ContainsFunc(log.Requests, func(l follow.Logged) bool { return len(l.Headers) > 0 })
	goesByHeader := slices.ContainsFunc(d.Traffic, func(c RequestChange) bool { return len(c.Headers) > 0 })
	add(d.countAffecting() > 0, "the changes to credentials, plugin configs and backends")
	add(goesByHeader && !hasHeaders, "the changes that depend on a header, since the log has none")
	add(len(d.Comparison.NotCompared) > 0, "what was not compared")
}

// mostGuesses bounds the requests without a host, times the hosts that they are tried on.
const mostGuesses = 5_000_000

// replay counts each request of a log under its kind of change.
func (t *trafficDiffer) replay(log *follow.Log) error {
	total := &Logged{Total: len(log.Requests), SkippedLines: log.Skipped}
	changed, others := t.hostsByChange()
	guesses := 0
	for _, logged := range log.Requests {
		hosts, rest := []string{logged.Host}, []string(nil)
		if logged.Host == "" {
			hosts, rest = changed, others
		}
		r, isKnown, isAmbiguous, tries := t.tryOn(logged, hosts, rest)
		if guesses += tries - 1; guesses > mostGuesses {
			return fmt.Errorf("%s: its lines have no host, and there are too many hosts to try; "+
				"name one with --host, or log $host", log.Name)
		}
		switch {
		case !isKnown:
			total.Unknown++
		case r == nil && logged.Host != "" && t.isUnrouted(logged):
			total.Unrouted++
		case r == nil:
		case isAmbiguous:
			total.Ambiguous++
		default:
			total.Changed++
			if r.line = logged.Line; t.changes[r.key()] == nil {
				t.changes[r.key()] = r
			}
			t.changes[r.key()].logged++
		}
	}
	t.diff.Logged = total
	return nil
}

// hostsByChange gives an example of each host on which some request changes, and of each other that was served.
func (t *trafficDiffer) hostsByChange() (changed, others []string) {
	for _, route := range t.before.Routes() {
		for _, name := range route.Conditions().Hosts {
			if host := strings.Replace(name, "*", "sample", 1); !t.hosts[host] {
				t.hosts[host] = false
			}
		}
	}
	for _, host := range slices.Sorted(maps.Keys(t.hosts)) {
		if t.hosts[host] {
			changed = append(changed, host)
		} else {
			others = append(others, host)
		}
	}
	return changed, others
}

// tryOn finds a host on which a request changes, if any. The others count only if it does on one of the first.
func (t *trafficDiffer) tryOn(
	logged follow.Logged, hosts, others []string,
) (change *tried, isKnown, isAmbiguous bool, tries int) {
	isKnown = true
	for _, list := range [][]string{hosts, others} {
		for _, host := range list {
			tries++
			r, isCertain := t.try(logged.On(host, t.hadTLS))
			switch {
			case logged.Host == "" && !r.fits(logged):
			case !isCertain:
				isKnown = false
			case r.differs == nil:
				isAmbiguous = true
			case change == nil:
				change = new(r)
			}
			if change != nil && isAmbiguous {
				return change, isKnown, true, tries
			}
		}
		if change == nil {
			break
		}
	}
	return change, isKnown, isAmbiguous, tries
}

// isUnrouted is for a request whose outcome does not change.
func (t *trafficDiffer) isUnrouted(logged follow.Logged) bool {
	return t.after.Match(logged.On(logged.Host, t.hadTLS)).Route == nil
}

func (t *trafficDiffer) hadTLS(request router.Request) bool {
	if usesTLS, isMoved := t.move.UsesTLS(request); isMoved {
		return usesTLS
	}
	return follow.UsesTLS(t.before, request)
}

// fits reports whether a logged request can have been for the host that was tried.
func (r *tried) fits(logged follow.Logged) bool {
	if r.moved == nil {
		return r.before.Route != nil && logged.Upstream == ""
	}
	return r.moved.Fits(logged.Upstream)
}

// hideRequest takes out all that is made from a request of a log.
func (c *RequestChange) hideRequest() {
	c.Method, c.URL, c.Headers = "", "", nil
	for _, o := range []*follow.Outcome{&c.Before, &c.After} {
		o.Path, o.Host, o.Location, o.Steps, o.Consumer = "", "", "", nil, ""
	}
}
