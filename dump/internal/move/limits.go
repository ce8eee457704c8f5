package move

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/internal/limits"
)

// limitHints are by the indexes of [limits.Limits].
var limitHints = limits.Limits{
	limits.ConnectTimeout:    "Annotate the Service with konghq.com/connect-timeout, in milliseconds.",
	limits.ReadTimeout:       "Annotate the Service with konghq.com/read-timeout, in milliseconds.",
	limits.WriteTimeout:      "Annotate the Service with konghq.com/write-timeout, in milliseconds.",
	limits.RequestBuffering:  `Set konghq.com/request-buffering to "true" or "false".`,
	limits.ResponseBuffering: `Set konghq.com/response-buffering to "true" or "false".`,
	limits.BodyLimit: "Use the plugin request-size-limiting, with that allowed_payload_size and size_unit: bytes. " +
		"For no limit, take the plugin off, and set Kong's client_max_body_size to 0.",
	limits.BackendTLS: "Remove konghq.com/tls-verify, konghq.com/client-cert or the BackendTLSPolicy, " +
		"unless the backend is ready for it.",
}

// The defaults of ingress-nginx.
const (
	connectMilliseconds = 5_000
	waitMilliseconds    = 60_000
	bodyBytes           = 1 << 20
)

// compareLimits holds Kong to what was set. Where that was left to a default, Kong may be more generous.
func (m *Move) compareLimits(c *Verdict) {
	route, given := c.after.Route, c.Location.Limits
	var looser []string
	orDefault := func(given, fallback, kongs int64, what string) int64 {
		if given == 0 && kongs > fallback {
			looser = append(looser, what)
			return kongs
		}
		return cmp.Or(given, fallback)
	}
	timeout := func(seconds int, fallback int64, kongs *int, what string) int {
		return int(orDefault(1000*int64(seconds), fallback, int64(ptr.Deref(kongs, waitMilliseconds)), what))
	}
	var then limits.Limits
	switch limit := m.after.BodyLimit(route); {
	case given.BodyBytes != nil:
		then.SetBodyLimit(*given.BodyBytes)
	case limit == 0 || limit > bodyBytes:
		looser = append(looser, "a body limit of 1 MiB")
	default:
		then.SetBodyLimit(bodyBytes)
	}
	then.SetTimeouts(
		timeout(given.ConnectSeconds, connectMilliseconds, route.Service.ConnectTimeout, "a connect timeout of 5 s"),
		timeout(given.ReadSeconds, waitMilliseconds, route.Service.ReadTimeout, "a read timeout of 60 s"),
		timeout(given.SendSeconds, waitMilliseconds, route.Service.WriteTimeout, "a write timeout of 60 s"))
	if !c.Location.IsGRPC() { // Neither side buffers a call.
		then.SetBuffering(cmp.Or(given.RequestBuffering, new(true)), given.ResponseBuffering)
		if given.ResponseBuffering == nil && ptr.Deref(route.ResponseBuffering, true) {
			looser = append(looser, "no response buffering")
		}
	}
	isOfTLS := func(name string) bool { return strings.HasPrefix(name, "proxy-ssl-") }
	if !slices.ContainsFunc(c.Location.Unmodelled(), isOfTLS) {
		then.SetBackendTLS(false, false)
	}
	if looser != nil {
		c.skip("ingress-nginx's defaults, which Kong does not share: "+strings.Join(looser, ", "), c.Location.Ingress)
	}
	now := limits.Of(m.after, route)
	for i, was := range then {
		if was != "" && was != now[i] {
			c.limitDiffers(was, now[i], limitHints[i])
		}
	}
	m.compareBalancing(c, now[limits.Balancing])
}

// hashKey matches a variable of nginx's that Kong can hash on too.
var hashKey = regexp.MustCompile(`^\$\{?(?:(?:binary_)?(remote_addr)|(?:request_)?(uri)|(http|cookie|arg)_(\w+))\}?$`)

// hashInputs has, for each sort of such a variable, Kong's hash_on and how a KongUpstreamPolicy asks for it.
var hashInputs = map[string]struct{ hashOn, field string }{
	"remote_addr": {"ip", "input: ip"},
	"uri":         {"path", "input: path"},
	"http":        {"header", "header: NAME"},
	"cookie":      {"cookie", "cookie: NAME, cookiePath: /"},
	"arg":         {"query_arg", "queryArg: NAME"},
}

const policyHint = "Name a KongUpstreamPolicy in the Service's konghq.com/upstream-policy, with " +
	"algorithm: consistent-hashing and hashOn: {%s}."

func (m *Move) compareBalancing(c *Verdict, is string) {
	given, ingress := c.Location.Limits, c.Location.Ingress
	key, hasAffinity := hashKey.FindStringSubmatch(given.HashBy), strings.HasPrefix(is, "affinity")
	switch {
	case given.HasCookieAffinity:
		if is != limits.CookieAffinity {
			c.limitDiffers(limits.CookieAffinity, is, fmt.Sprintf(policyHint, hashInputs["cookie"].field))
		}
	case key != nil:
		input, b := hashInputs[cmp.Or(key[1:4]...)], m.after.Balancing(c.after.Route.Service)
		was, hint := limits.HashAffinity+" of the "+input.hashOn, fmt.Sprintf(policyHint, input.field)
		name := map[string]*string{"header": b.HashOnHeader, "cookie": b.HashOnCookie, "query_arg": b.HashOnQueryArg}
		switch {
		case ptr.Deref(b.HashOn, "") != input.hashOn:
			c.limitDiffers(was, is, hint)
		case !strings.EqualFold(key[4], strings.ReplaceAll(ptr.Deref(name[input.hashOn], ""), "-", "_")):
			c.limitDiffers(was+" in upstream-hash-by", limits.HashAffinity+" of another "+input.hashOn, hint)
		case strings.Contains(given.HashBy, "request_uri"):
			c.skip("the query in upstream-hash-by, since Kong hashes on the path alone", ingress)
		}
	case given.HashBy != "" && !hasAffinity:
		c.limitDiffers(limits.HashAffinity, is, fmt.Sprintf(policyHint, "header: NAME"))
	case given.HashBy != "":
		c.skip("the key of upstream-hash-by, since Kong has none like it", ingress)
	case !strings.HasPrefix(is, "round-robin"):
		c.skip("a way of balancing that only Kong has", ingress)
	}
}
