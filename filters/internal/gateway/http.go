package gateway

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/build"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/filters/internal/versions"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// HTTP translates HTTPRoutes.
var HTTP = &pipeline.Filter{
	Name:  "httproutes",
	Doc:   "turn HTTPRoute rules into services and routes, and their filters into plugins",
	Stage: pipeline.Model,
	Needs: []string{"api-defaults"},
	Run:   translateHTTPRoutes,
}

func (r rule) http() *gatewayv1.HTTPRouteRule {
	return &r.route.Object.(*gatewayv1.HTTPRoute).Spec.Rules[r.index]
}

type ruleKey struct {
	route object.Object
	index int
}

func (r rule) key() ruleKey { return ruleKey{r.route.Object, r.index} }

func translateHTTPRoutes(pass *pipeline.Pass) error {
	t := newTranslator(pass)
	routes := pass.State.Routes("HTTPRoute")
	routes = slices.DeleteFunc(routes, func(route object.Route) bool { return !t.isTranslatable(route) })
	if t.release.Has(versions.RepeatedHeadersSkipped) {
		for i := range routes {
			routes[i] = withoutRepeatedHeaders(routes[i])
		}
	}

	splitsOf := map[ruleKey][]*split{}
	if pass.Settings.Expressions() {
		var splits []*split
		for _, route := range routes {
			splits = append(splits, splitRules(route, hostnames(route), httpPriorities)...)
		}
		breakTies(splits, 12)
		for _, s := range splits {
			splitsOf[s.key()] = append(splitsOf[s.key()], s)
		}
	} else if t.release.Has(versions.MatchesRanked) {
		t.ranks = rankMatches(routes)
	}

	failed := map[*kong.Service]bool{}
	for name, rules := range t.rulesByService(routes) {
		service := t.httpService(name, rules)
		var err *refusal
		if pass.Settings.Expressions() {
			service.Routes, err = t.routesByExpression(rules, splitsOf)
		} else {
			service.Routes, err = t.routesByFields(rules)
		}
		if err != nil {
			pass.Report(codes.Unsupported, err.at, "%s, so every rule with the same backends is left out", err.reason).
				Involve(service.Origin.Objects()...)
			failed[service] = true
		}
		var owners []object.Route
		for _, r := range rules {
			owners = append(owners, r.route)
		}
		protocols := t.protocols("http", owners...)
		for _, route := range service.Routes {
			route.Protocols = protocols
		}
	}
	t.services.RemoveFunc(func(service *kong.Service) bool { return failed[service] })
	t.services.AddTo(pass)
	return nil
}

// A refusal is why the controller gives up on a service.
type refusal struct {
	at     object.Place
	reason string
}

func (t *translator) isTranslatable(route object.Route) bool {
	if len(route.Rules) == 0 {
		t.reportNoRules(route)
		return false
	}
	for _, r := range rulesOf(route) {
		for i, match := range r.http().Matches {
			if len(match.QueryParams) > 0 && !t.pass.Settings.Expressions() {
				t.pass.Report(codes.Unsupported, r.at().Item("matches", i).Dot("queryParams"),
					"only the expressions router matches on query parameters, so the whole route is left out").
					Suggest("Match on the path or a header instead, or run Kong with router_flavor=expressions. " +
						"If it has that, pass --router-flavor.")
				return false
			}
		}
	}
	for _, r := range rulesOf(route) {
		t.reportIgnoredHTTP(r)
	}
	return true
}

func (t *translator) reportIgnoredHTTP(r rule) {
	k8sRule := r.http()
	if k8sRule.Timeouts != nil && k8sRule.Timeouts.Request != nil {
		t.ignored(r.at().Dot("timeouts.request"), "the timeout of the whole request").
			Suggest("Use timeouts.backendRequest.")
	}
	if k8sRule.Retry != nil {
		t.ignored(r.at().Dot("retry"), "retry").Suggest("Annotate the Service with %s.", annotation.Retries)
	}
	if k8sRule.SessionPersistence != nil {
		t.ignored(r.at().Dot("sessionPersistence"), "sessionPersistence").Suggest("Use a KongUpstreamPolicy.")
	}
	for i, backend := range k8sRule.BackendRefs {
		if len(backend.Filters) > 0 {
			t.ignored(r.at().Item("backendRefs", i).Dot("filters"), "the filters of a backend")
		}
	}
	for i, match := range k8sRule.Matches {
		if *match.Path.Type != gatewayv1.PathMatchRegularExpression && build.IsRegexLike(*match.Path.Value) {
			hint := build.PathHint(*match.Path.Value, "%s with type: PathPrefix", "%s with type: RegularExpression")
			if len(k8sRule.BackendRefs) == 0 && !hasFilter(r, gatewayv1.HTTPRouteFilterRequestRedirect) {
				hint = "First give the rule a backend, or all that it comes to match gets 503. " + hint
			}
			t.pass.Report(codes.PathLiteral, r.at().Item("matches", i).Dot("path"),
				"%s looks like a regular expression, but its type is %s", *match.Path.Value, *match.Path.Type).
				Suggest("%s", hint)
		}
	}
}

// rulesByService yields the name of each service with its rules: those of one route that have the same
// backends or, with combined services, those of one namespace.
func (t *translator) rulesByService(routes []object.Route) iter.Seq2[string, []rule] {
	var groups [][]rule
	name := func(r rule, _ string) string { return r.name(r.index) }
	if t.pass.Settings.CombinedServices {
		var all []rule
		for _, route := range routes {
			all = append(all, rulesOf(route)...)
		}
		name = combinedName
		groups = groupBy(all, func(r rule) string { return combinedName(r, "") })
	} else {
		for _, route := range routes {
			byBackends := groupBy(rulesOf(route), func(r rule) string { return setKey(r.http().BackendRefs) })
			groups = append(groups, byBackends...)
		}
	}
	return func(yield func(string, []rule) bool) {
		for _, group := range groups {
			byTimeout := [][]rule{group}
			if t.release.Has(versions.ServicePerTimeout) {
				byTimeout = groupBy(group, t.timeout)
			}
			for _, rules := range byTimeout {
				suffix := ""
				if ms := t.timeout(rules[0]); len(byTimeout) > 1 && ms != defaultTimeout {
					suffix = fmt.Sprint(".timeout.", ms)
				}
				serviceName := name(rules[0], suffix)
				// The controller orders them as text, so that rule 10 comes before rule 2.
				slices.SortStableFunc(rules, func(a, b rule) int {
					return cmp.Compare(a.name(a.index), b.name(b.index))
				})
				if !yield(serviceName, rules) {
					return
				}
			}
		}
	}
}

// Kong's timeouts, in milliseconds.
const defaultTimeout, longestTimeout = 60_000, 1<<31 - 2

func (t *translator) timeout(r rule) (ms int) {
	timeouts := ptr.Deref(r.http().Timeouts, gatewayv1.HTTPRouteTimeouts{})
	switch timeout, err := time.ParseDuration(string(ptr.Deref(timeouts.BackendRequest, ""))); {
	case err != nil:
		return defaultTimeout
	case timeout == 0 && t.release.Has(versions.ServicePerTimeout):
		return longestTimeout
	default:
		return int(timeout.Milliseconds())
	}
}

func combinedName(r rule, suffix string) string {
	var backends []string
	for _, ref := range r.route.Rules[r.index].Backends {
		backend := lookup.In(r.route.Object, ref.Namespace) + "." + string(ref.Name)
		if ref.Port != nil {
			backend += fmt.Sprint(".", *ref.Port)
		}
		backends = append(backends, backend+fmt.Sprint(".", *ref.Weight))
	}
	slices.Sort(backends)
	prefix := "httproute." + r.route.Object.GetNamespace() + ".svc."
	name := prefix + cmp.Or(strings.Join(backends, "_"), "_") + suffix
	if len(name) >= 512 {
		return fmt.Sprintf("%s%s_combined.%x", prefix, backends[0], sha256.Sum256([]byte(name)))
	}
	return name
}

func (t *translator) httpService(name string, rules []rule) (service *kong.Service) {
	var timedBy *rule
	for _, r := range rules {
		service = t.service(name, "http", r)
		ms := t.timeout(r)
		if ms == defaultTimeout {
			continue
		}
		at := r.at().Dot("timeouts.backendRequest")
		if timedBy != nil && *service.ReadTimeout != ms {
			t.pass.Report(codes.FieldIgnored, timedBy.at().Dot("timeouts.backendRequest"),
				"rules with the same backends share a Kong service, and the timeout of %s wins", at).
				Involve(at.Object).Suggest("Give the rules the same timeout, or a Service each.")
		}
		service.ConnectTimeout, service.ReadTimeout, service.WriteTimeout = &ms, &ms, &ms
		timedBy = &r
		for _, field := range []string{"connect_timeout", "read_timeout", "write_timeout"} {
			service.Origin.Supply(field, at)
		}
	}
	if t.release.Has(versions.EmptyRulesAnswer500) {
		redirects := func(r rule) bool { return hasFilter(r, gatewayv1.HTTPRouteFilterRequestRedirect) }
		if slices.ContainsFunc(rules, redirects) {
			return service
		}
		if len(rules[0].http().BackendRefs) == 0 {
			service.Host += ".invalid"
		}
	}
	t.answer500IfStranded(service, rules[0])
	return service
}
