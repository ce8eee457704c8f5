package follow

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/explain"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

// A Question is a request, with what should become of it.
type Question struct {
	Request router.Request
	// Expect is nil if anything will do.
	Expect *Expectation
	// IsLogged is set for a request from Kong's log, whose scheme is a guess and whose host may be empty.
	// Target is the address that Kong sent it to, if the log says so.
	IsLogged bool
	Target   string
	// Notes go into the answer.
	Notes []string
	// Line is where the question stands in its file, if it has one.
	Line int
}

// AskAs gives a question the consumer and the address that it lacks. Either may be empty.
func (q *Question) AskAs(consumer, from string) error {
	if consumer != "" && q.Request.Consumer == "" {
		q.Request.Consumer, q.Request.IsAdmitted = consumer, false
	}
	address, err := netip.ParseAddr(from)
	if from != "" && err != nil {
		return errors.New("it takes an IP address, such as 203.0.113.7")
	}
	q.Request.From = cmp.Or(q.Request.From, address.Unmap())
	return nil
}

// An Answer says what becomes of a request, and why.
type Answer struct {
	Method string `json:"method"`
	URL    string `json:"url"`
	// Headers has only the names of those that were sent.
	Headers []string `json:"headers,omitempty"`
	Line    int      `json:"line,omitempty"`
	// Gateway is the one that answers, where Kong Operator has several.
	Gateway string `json:"gateway,omitempty"`
	Outcome

	// StoppedAt is set if Kong answers. It names the plugin that does, or is router or targets.
	StoppedAt string `json:"stoppedAt,omitempty"`
	// Trace says what the plugins have done.
	Trace    []router.Step `json:"trace,omitempty"`
	Winner   *RouteFacts   `json:"winner,omitempty"`
	RunnerUp *RunnerUp     `json:"runnerUp,omitempty"`
	// ConsumerPlugins has the first few of the ConsumerPluginCount plugins that run only for a consumer or a group.
	ConsumerPlugins     []router.Plugin `json:"consumerPlugins,omitempty"`
	ConsumerPluginCount int             `json:"consumerPluginCount,omitempty"`
	// Consumers is set if the route has authentication whose credentials the config holds.
	Consumers *Consumers `json:"consumers,omitempty"`
	// TargetsUnknown is set if the backend's endpoints were not read.
	TargetsUnknown bool `json:"targetsUnknown,omitempty"`

	NearMisses []NearMiss `json:"nearMisses,omitempty"`
	// Findings are the warnings and worse on the route's objects, its plugins and its backend. Each lists only
	// its first few objects.
	Findings []pipeline.Finding `json:"findings,omitempty"`
	// RivalFindings are on other routes' objects, and only name this one's, as a conflict's loser does the winner.
	RivalFindings []pipeline.Finding `json:"rivalFindings,omitempty"`
	Notes         []string           `json:"notes,omitempty"`
	// LastGood is what the last good config does with the request.
	LastGood *Outcome `json:"lastGood,omitempty"`

	// Fallback is what the controller's fallback config does with it, unless the gateways were read.
	Fallback *Outcome `json:"fallback,omitempty"`
	// Live has each different answer that the gateways give now, if they were read.
	Live []Live `json:"live,omitempty"`
	// Passed is set if there is an expectation, and Failures then says which parts of it are not met.
	Passed   *bool    `json:"passed,omitempty"`
	Failures []string `json:"failures,omitempty"`
}

// DefaultCertificate is what [Outcome.Certificate] says of the one that Kong starts with.
const DefaultCertificate = "Kong's default"

// A RunnerUp is the route that would take a request if the winner did not.
type RunnerUp struct {
	Route  string     `json:"route"`
	Object object.Ref `json:"object,omitzero"`
	// Reason says why the winner comes first.
	Reason string `json:"reason"`
}

// Consumers says who gets in.
type Consumers struct {
	Count int `json:"count"`
	// Names has the first few.
	Names []string `json:"names"`
}

const (
	// mostListed bounds each list in an answer.
	mostListed = 5
	// mostSearches bounds the misses that get their near misses, since each search looks at all routes.
	mostSearches = 50
)

// Follow answers questions, as one worker of Kong's would if they came in this order. No answer holds a secret.
func (t *Traffic) Follow(questions []Question) ([]*Answer, error) {
	for i, question := range questions {
		if err := t.checkConsumer(i, question); err != nil {
			return nil, err
		}
	}
	return t.follow(questions), nil
}

func (t *Traffic) checkConsumer(i int, question Question) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if name := question.Request.Consumer; name != "" && !t.decides.HasConsumer(name) {
		return fmt.Errorf("request %d: no consumer has that username or custom ID; "+
			"kicdump explain kongconsumer '*' lists them", i+1)
	}
	return nil
}

func (t *Traffic) follow(questions []Question) []*Answer {
	t.mu.Lock()
	defer t.mu.Unlock()
	requests, entries := make([]router.Request, len(questions)), make([]entry, len(questions))
	for i, question := range questions {
		entries[i] = t.enter(question.Request)
		requests[i] = entries[i].request
	}
	answers, searches := make([]*Answer, len(questions)), 0
	consumers := map[*router.Route]*Consumers{}
	for i, outcome := range t.decides.FollowAll(requests) {
		request := requests[i]
		t.addDoubts(&outcome, entries[i])
		answer := t.answer(request, outcome, consumers)
		answer.URL, answer.Line = t.decides.WithoutCredentials(questions[i].Request.URL()), questions[i].Line
		answer.Headers = slices.Sorted(maps.Keys(questions[i].Request.Headers))
		answer.Notes = slices.Concat(questions[i].Notes, entries[i].notes, answer.Notes)
		if entries[i].isTLS {
			answer.Certificate = t.certificate(shownAs(t, request.Host), outcome.Route)
		}
		expect := questions[i].Expect
		if expect != nil {
			answer.Failures = t.failures(expect, *answer, outcome)
		}
		t.addOthers(answer, request, expect)
		if expect != nil {
			answer.Passed = new(len(answer.Failures) == 0)
		}
		answer.Notes = append(answer.Notes, targetNotes(questions[i].Target, answer)...)
		isMiss := outcome.Route == nil && (outcome.Status == 404 || request.IsStream())
		if isMiss && !ptr.Deref(answer.Passed, false) && searches < mostSearches {
			searches++
			answer.NearMisses = append(answer.NearMisses, t.nearMisses(request)...)
		}
		t.hideSecrets(answer)
		answers[i] = answer
	}
	return answers
}

func (t *Traffic) answer(request router.Request, o router.Outcome, consumers map[*router.Route]*Consumers) *Answer {
	answer := &Answer{
		Method:    request.Method,
		Trace:     o.Trace,
		StoppedAt: stoppedAt(o),
		Outcome:   outcomeOf(t.decides, request, o, withoutKeys),
		Notes:     t.notes(request, o),
	}
	rivals := t.decides.Rivals(request)
	if !request.IsStream() {
		answer.NearMisses = t.leftOutMatches(request, o.Route, rivals)
	}
	if len(rivals) > 0 && o.CachedAs == nil {
		answer.RunnerUp = &RunnerUp{rivals[0].Route.Name, rivals[0].Route.Owner(), rivals[0].Reason}
	}
	shown := t.twins[o.Route]
	if shown == nil {
		return answer
	}
	answer.Winner = t.factsOf(shown)
	answer.ConsumerPlugins, answer.ConsumerPluginCount = t.shows.ConsumerPlugins(shown, mostListed)
	answer.TargetsUnknown = len(answer.Winner.Backend.Targets) == 0 && t.decides.TargetsUnknown(o.Route.Service)
	findings, onRivals := t.findingsOn(shown, answer.Winner)
	answer.Findings, answer.RivalFindings = firstOf(findings, mostListed), firstOf(onRivals, mostListed)
	if _, known := consumers[shown]; !known && len(answer.Winner.Access.Auth) > 0 {
		consumers[shown] = t.consumers(shown)
	}
	answer.Consumers = consumers[shown]
	return answer
}

func (t *Traffic) consumers(shown *router.Route) *Consumers {
	admitted, known := t.shows.Admitted(shown)
	if !known {
		return nil
	}
	names := []string{}
	for _, consumer := range admitted {
		names = append(names, consumer.Name())
	}
	return ConsumersNamed(names)
}

// ConsumersNamed counts some names, and keeps the first few.
func ConsumersNamed(names []string) *Consumers {
	slices.Sort(names)
	names = slices.Compact(names)
	return &Consumers{len(names), firstOf(names, mostListed)}
}

func (c Consumers) String() string {
	if more := c.Count - len(c.Names); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(c.Names, ", "), more)
	}
	return strings.Join(c.Names, ", ")
}

// addDoubts adds what the router cannot know of an outcome, since that is not in the config.
func (t *Traffic) addDoubts(o *router.Outcome, e entry) {
	o.Unknown = cmp.Or(o.Unknown, e.doubt, t.redactedRival(e.request, *o))
	if len(o.Ties) > 0 && !t.pass.Settings.FeatureGates[pipeline.GateFillIDs] {
		o.Unknown = cmp.Or(o.Unknown, "the routes' IDs decide, and with the FillIDs gate off those are Kong's own")
	}
	if shown := t.twins[o.Route]; shown != nil && (o.Status == 0 || o.AnsweredBy != "" || o.Status == 503) {
		if unread := explain.UnreadPlugins(t.pass, shown); unread != nil {
			o.Doubt = cmp.Or(o.Doubt, "it depends on "+listed(unread)+", which the input does not contain")
		}
	}
}

// certificate is empty for a route that passes TLS on. The route may be nil.
func (t *Traffic) certificate(host string, route *router.Route) string {
	if route != nil && slices.Contains(route.Protocols, "tls_passthrough") {
		return ""
	}
	return CertificateOf(t.shows, host)
}

// CertificateOf names the Secret that Kong serves for a host, or is [DefaultCertificate].
func CertificateOf(r *router.Router, host string) string {
	certificate := r.Certificate(host)
	if certificate == nil {
		return DefaultCertificate
	}
	secret, _ := kong.Tagged(certificate.Tags)
	return cmp.Or(secret, certificate.Origin.Owner().Object).String()
}
