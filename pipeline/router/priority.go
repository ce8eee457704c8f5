package router

import (
	"math/bits"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
)

// expressionRank puts a route with an expression above one with fields.
const expressionRank = 0xFF << 56

// The high bits of a traditional_compatible priority.
const (
	overflowBit   = 63
	plainHostsBit = 60
	regexBit      = 51
)

// compatiblePriority ranks one group of a route's paths under traditional_compatible.
//
// Kong means the count of matchers to rank highest, then plain hosts, headers, and regular expressions. But it shifts
// the counts in 32 bits, so they land below the two flags, and headers overlap regex_priority. A fourth matcher or a
// negative regex_priority makes a negative number, which on x86-64 becomes the highest bit alone, until LuaJIT has
// compiled that code. Then it becomes all the high bits.
func compatiblePriority(route *Route, paths []string) uint64 {
	matchers := int32(bits.OnesCount(categoryOf(route))) << 29
	headers := int32(min(len(route.Headers), 255)) << 20
	var flags uint64
	var path int32
	if hasPlainHosts(route) {
		flags |= 1 << plainHostsBit
	}
	if slices.ContainsFunc(paths, isRegexPath) {
		flags |= 1 << regexBit
		path = int32(ptr.Deref(route.RegexPriority, 0)) << 19
	} else if len(paths) > 0 {
		path = int32(len(paths[0]) & (1<<19 - 1))
	}
	if flags == 0 {
		return unsigned(matchers | headers | path)
	}
	return flags | unsigned(matchers) | unsigned(headers) | unsigned(path)
}

func unsigned(n int32) uint64 {
	if n < 0 {
		return 1 << overflowBit
	}
	return uint64(n)
}

func hasPlainHosts(route *Route) bool {
	isWildcard := func(host string) bool { return strings.Contains(host, "*") }
	return len(route.Hosts) > 0 && !slices.ContainsFunc(route.Hosts, isWildcard)
}

// A layout says what the bits of a priority stand for, from the highest down.
type layout []struct {
	lowestBit int
	reason    string
}

const (
	moreMatchers = "it matches on more types of condition (host, path, header, method, SNI)"
	plainHosts   = "its hosts have no wildcard"
	moreHeaders  = "it matches on more headers"
	regexFirst   = "its path is a regular expression, which Kong tries before any prefix; " +
		"so is the whole-path form of a Prefix or Exact path"
	regexPriority = "its regex-priority is higher"
	longerPath    = "its path is longer"
)

var (
	compatibleLayout = layout{
		{overflowBit, "it matches on four or more types of condition, or has a negative regex-priority"},
		{plainHostsBit, plainHosts}, {regexBit, regexFirst}, {29, moreMatchers},
		{19, "its regex-priority, with 2 for each header that it matches on, ranks higher"}, {0, longerPath},
	}
	// The controller lays out the priorities of expressions.
	ingressLayout = layout{
		{41, moreMatchers}, {33, moreHeaders}, {32, plainHosts},
		{16, "a Prefix, Exact or regular expression path ranks above a plain ImplementationSpecific one"},
		{0, longerPath},
	}
	httpRouteLayout = layout{
		{43, plainHosts}, {35, "its hostname is longer"}, {34, "its path is Exact"},
		{33, "its path is a RegularExpression, which ranks above a PathPrefix"}, {23, longerPath},
		{22, "it matches on the method"}, {17, moreHeaders}, {12, "it matches on more query parameters"},
		{0, "they match alike, and it is older, or first by name or by its place among the rules"},
	}
)

func (atc) reason(winner, loser *rule) string {
	differing := winner.priority[0] ^ loser.priority[0]
	kind := winner.route.Owner().Kind
	var fields layout
	switch {
	case differing == 0:
		return onlyIDs
	case winner.route.Expression == nil:
		fields = compatibleLayout
	case loser.priority[0] == expressionRank && loser.route.Owner().Kind == "Ingress":
		return "the other is a default backend, which comes last"
	case kind != loser.route.Owner().Kind:
		return "the controller ranks any Ingress above any HTTPRoute, and those above any GRPCRoute"
	case kind == "Ingress":
		fields = ingressLayout
	case kind == "HTTPRoute":
		fields = httpRouteLayout
	}
	for _, field := range fields {
		if differing>>field.lowestBit != 0 {
			return field.reason
		}
	}
	return "the controller gives it a higher priority"
}
