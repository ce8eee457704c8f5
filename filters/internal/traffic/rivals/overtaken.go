package rivals

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/router"
)

func findOvertaken(v *traffic.View, crowded []*router.Route) {
	reported := map[[2]*router.Route]bool{}
	for _, route := range crowded {
		// What a route wants of a header may be redacted, so its samples would not be the same in both runs.
		if needsHeaders(route) {
			continue
		}
		c, code := judge(v, route)
		if code == nil || reported[[2]*router.Route{c.rival, c.own}] {
			continue
		}
		reported[[2]*router.Route{c.own, c.rival}] = true
		reportContest(v, c, code)
	}
}

// judge finds the first of a route's samples that goes astray. The code is nil if none does.
func judge(v *traffic.View, route *router.Route) (contest, *pipeline.Code) {
	samples := v.Router().Samples(route)
	var lost []contest
	for _, sample := range samples {
		match := v.Router().Match(sample)
		if match.Route == nil || match.Unknown != "" {
			continue
		}
		c := contest{sample, route, match.Route}
		if c.rival == route && len(match.Ties) > 0 {
			c.rival = match.Ties[0]
		}
		switch {
		case c.rival == route, doAlike(v, route, c.rival), c.isShadowed():
		case match.Route != route && isRivalBroader(v, c):
			return c, codes.RouteOvertaken
		case match.Route == route || slices.Contains(match.Ties, route):
			return c, codes.RouteTie
		case len(lost) == 0 || lost[0].rival == c.rival:
			lost = append(lost, c)
		}
	}
	if len(lost) > 0 && len(lost) == len(samples) && !lost[0].isRivalChosen() {
		return lost[0], codes.RouteOvertaken
	}
	return contest{}, nil
}

// doAlike reports whether it hardly matters which of two routes takes a request.
func doAlike(v *traffic.View, a, b *router.Route) bool {
	sameObject := func(a, b *kong.Plugin) bool { return traffic.OwnerOf(a.Origin) == traffic.OwnerOf(b.Origin) }
	return traffic.HaveSameBackends(a, b) && ptr.Deref(a.StripPath, false) == ptr.Deref(b.StripPath, false) &&
		slices.EqualFunc(v.Running(a.Service, a.Route), v.Running(b.Service, b.Route), sameObject)
}

// isShadowed reports whether the two have the very same match, which is the finding route-shadowed.
func (c contest) isShadowed() bool {
	a, b := c.own, c.rival
	return a.Service != b.Service && ptr.Equal(a.Expression, b.Expression) &&
		overlap(a.Hosts, b.Hosts) && overlap(a.Paths, b.Paths) && slices.Equal(a.SNIs, b.SNIs) &&
		slices.Equal(slices.Sorted(slices.Values(a.Methods)), slices.Sorted(slices.Values(b.Methods)))
}

// isRivalChosen reports whether the rival was plainly meant to come first, or asks for more than the samples vary.
func (c contest) isRivalChosen() bool {
	own, rival := c.own.Conditions(), c.rival.Conditions()
	return ptr.Deref(c.rival.RegexPriority, 0) > ptr.Deref(c.own.RegexPriority, 0) ||
		len(own.Methods) == 0 && len(rival.Methods) > 0 || len(own.SNIs) == 0 && len(rival.SNIs) > 0
}

// isRivalBroader reports whether the path by which the rival takes the request takes others than the route's too.
func isRivalBroader(v *traffic.View, c contest) bool {
	stem := stemOf(c.rival, c.request)
	return slices.ContainsFunc(v.Router().Samples(c.rival), func(theirs router.Request) bool {
		request := c.request
		request.Path = theirs.Path
		return strings.HasPrefix(request.Path, stem) && matches(v, c.rival, request) && !matches(v, c.own, request)
	})
}

func matches(v *traffic.View, route *router.Route, request router.Request) bool {
	isIt := func(rival router.Rival) bool { return rival.Route == route }
	return v.Router().Match(request).Route == route || slices.ContainsFunc(v.Router().Rivals(request), isIt)
}

func reportContest(v *traffic.View, c contest, code *pipeline.Code) {
	at, rival := c.own.Origin.Owner(), traffic.Describe(c.rival, c.own)
	var finding *pipeline.Finding
	if code == codes.RouteTie {
		finding = v.Report(code, at, "%s matches it and %s equally well, so the routes' IDs decide",
			traffic.DescribeRequest(c.request), rival)
	} else {
		finding = v.Report(code, at, "%s goes to %s: %s", traffic.DescribeRequest(c.request), rival, reasonFor(v, c))
	}
	finding.Involve(c.rival.Owner())

	isRegex := func(path string) bool { return strings.HasPrefix(path, "~") && !strings.HasSuffix(path, "$") }
	canRank := !v.Settings.Expressions() && slices.ContainsFunc(slices.Concat(c.own.Paths, c.rival.Paths), isRegex)
	if canRank {
		finding.Hint += fmt.Sprintf(" Or put the narrower path in an object of its own, as a regular expression, "+
			"with a higher %s. Note that strip-path removes all the text that a regular expression "+
			"matches.", annotation.RegexPriority)
	}
	if v.Settings.Origins["router-flavor"] == "" {
		finding.Hint += fmt.Sprintf(" This assumes the router %s: the Helm chart sets traditional. "+
			"Pass --router-flavor to be sure.", v.Settings.RouterFlavor)
	}
}

func reasonFor(v *traffic.View, c contest) string {
	for _, rival := range v.Router().Rivals(c.request) {
		if rival.Route == c.own {
			return rival.Reason
		}
	}
	return "Kong tries that first"
}
