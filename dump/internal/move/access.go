package move

import (
	"cmp"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kicdump/kicdump/dump/internal/nginx"
	"github.com/kicdump/kicdump/pipeline/router"
)

// authSuccessors has, for each way to authenticate, the plugin that does the same, or "" if any may.
var authSuccessors = map[nginx.Auth]struct{ plugin, hint string }{
	nginx.Basic:  {"basic-auth", "Use the plugin basic-auth, and give each user a KongConsumer with a credential."},
	nginx.Digest: {"", "Kong has no digest authentication; use the plugin basic-auth or hmac-auth."},
	nginx.External: {"", "Use a plugin that checks the same credentials: jwt, key-auth, " +
		"Kong Enterprise's openid-connect, or one of your own whose name says so, such as forward-auth."},
	nginx.ClientCertificate: {"mtls-auth", "Use Kong Enterprise's plugin mtls-auth, " +
		"or verify clients in front of Kong."},
}

func (m *Move) compareAccess(c *Verdict) {
	l, facts := c.Location, m.after.Facts(c.after.Route)
	access := facts.Access
	hasOwn := slices.ContainsFunc(facts.Plugins, func(p router.Plugin) bool {
		return p.Idle == "" && !p.Authenticates && p.Entity.MayAuthenticate()
	})
	for _, auth := range l.Auth() {
		successor := authSuccessors[auth]
		admitted, isKnown := m.after.Admitted(c.after.Route)
		locksOut := isKnown && len(admitted) == 0 && !m.after.ConsumersUnknown && len(access.Unknown) == 0
		switch {
		case !access.Open && !locksOut && (successor.plugin == "" || slices.Contains(access.Auth, successor.plugin)):
			c.skip("which credentials pass "+string(auth), l.Ingress)
		case access.Open && hasOwn && successor.plugin == "":
			c.skip("whether a plugin that kicdump does not know takes the place of "+string(auth), l.Ingress)
		default:
			c.differsIn("access", successor.hint)
		}
	}
	sparesOptions := func(p router.Plugin) bool { return p.Idle == "" && p.Entity.Config["run_on_preflight"] == false }
	if l.Auth() != nil && l.CORS == nil && slices.ContainsFunc(facts.Plugins, sparesOptions) {
		c.differsIn("access", "ingress-nginx asked for credentials with OPTIONS too; remove run_on_preflight.")
	}
	c.Opens = l.Auth() != nil && access.IsPublic()
	if l.Auth() == nil && !access.Open {
		c.differsIn("access", "ingress-nginx asked for no credentials here; take the plugins that do off this route.")
	}
	if c.Unknown == "" {
		c.compareRanges(access)
	}
	if l.Access.IsEither && l.Auth() != nil && l.Access.Allow != nil {
		c.skip("satisfy: any, since Kong's plugins ask for both the address and the credentials", l.Ingress)
	}
}

var anyIPv4, anyIPv6 = netip.MustParsePrefix("0.0.0.0/0"), netip.MustParsePrefix("::/0")

func (c *Verdict) compareRanges(now router.Access) {
	then := c.Location.Access
	wasAllowed, isAllowed := widest(then.Allow), widest(parseRanges(now.From))
	for _, allowed := range []sets.Set[netip.Prefix]{wasAllowed, isAllowed} {
		if allowed.HasAll(anyIPv4, anyIPv6) {
			allowed.Clear()
		}
	}
	if either := wasAllowed.Union(isAllowed); either.Equal(sets.New(anyIPv4)) && !wasAllowed.Equal(isAllowed) {
		c.skip("clients with IPv6, which 0.0.0.0/0 keeps out on one side", c.Location.Ingress)
		wasAllowed = isAllowed
	}
	const hint = "Use the plugin ip-restriction, with the same ranges under allow and deny."
	compare := func(list string, was, is sets.Set[netip.Prefix]) {
		if others := tellOthers(was, is, "range"); others != "" {
			c.differsIn("access", hint)
			if was.Len() > 0 && is.Len() > 0 {
				c.ranges += "; Kong's list to " + list + " is " + others
			}
		}
	}
	compare("allow", wasAllowed, isAllowed)
	compare("deny", widest(then.Deny), widest(parseRanges(now.NotFrom)))
}

func parseRanges(texts []string) (ranges []netip.Prefix) {
	for _, text := range texts {
		prefix, _ := nginx.ParseRange(text) // One that is invalid equals none of the valid ones.
		ranges = append(ranges, prefix)
	}
	return ranges
}

// widest leaves out the ranges that are within another, and joins the two halves of one.
func widest(ranges []netip.Prefix) sets.Set[netip.Prefix] {
	var kept []netip.Prefix
	for _, prefix := range slices.SortedFunc(slices.Values(ranges), func(a, b netip.Prefix) int {
		return cmp.Or(a.Addr().Compare(b.Addr()), a.Bits()-b.Bits())
	}) {
		if len(kept) > 0 && kept[len(kept)-1].Overlaps(prefix) {
			continue
		}
		for len(kept) > 0 && areHalves(kept[len(kept)-1], prefix) {
			prefix, kept = netip.PrefixFrom(prefix.Addr(), prefix.Bits()-1).Masked(), kept[:len(kept)-1]
		}
		kept = append(kept, prefix)
	}
	return sets.New(kept...)
}

func areHalves(a, b netip.Prefix) bool {
	return a.Bits() == b.Bits() && netip.PrefixFrom(a.Addr(), a.Bits()-1).Overlaps(b)
}
