package router

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/internal/condition"
	"github.com/kicdump/kicdump/pipeline/internal/handler"
)

// trusts says whether Kong believes the forwarding headers of a request, and if not, why.
func (r *Router) trusts(in *incoming) (_ condition.Truth, why string) {
	trusted := r.settings.Kong.TrustedIPs
	switch {
	case !r.settings.Knows(pipeline.KongTrustedIPs):
		return condition.Maybe, "Kong's trusted_ips is not known; give it with --" + pipeline.KongTrustedIPs
	case len(trusted) == 0:
		return condition.No, "Kong's trusted_ips is empty"
	case in.From.IsValid():
		return condition.TruthOf(handler.InRanges(in.From, trusted)),
			"the address that connects is not in Kong's trusted_ips"
	case slices.Contains(trusted, "0.0.0.0/0"):
		return condition.Yes, ""
	}
	return condition.Maybe, "the address that connects to Kong is not known; give it with --from"
}

// asForwarded gives the scheme and the host that the client has used, as far as Kong believes a load balancer.
// why goes on a sentence, if Kong does not believe that it was https.
func (r *Router) asForwarded(in *incoming) (scheme, host, why, doubt string) {
	headers := handler.Headers(in.Headers)
	told, _ := headers.First("x-forwarded-proto")
	toldHost, _ := headers.First("x-forwarded-host")
	switch trust, because := r.trusts(in); {
	case trust == condition.Yes:
		return cmp.Or(told, in.Scheme), cmp.Or(toldHost, in.plainHost()), "", ""
	case told != "https":
	case trust == condition.No:
		why = "; X-Forwarded-Proto is ignored, since " + because
	default:
		doubt = "X-Forwarded-Proto counts only from a trusted address, and " + because
	}
	return in.Scheme, in.plainHost(), why, doubt
}

func (in *incoming) plainHost() string { return strings.TrimSuffix(strings.ToLower(in.host), ".") }

// client finds the address that plugins see, as nginx's realip module does.
func (r *Router) client(in *incoming) handler.Client {
	conf := r.settings.Kong
	header := conf.WithDefaults().RealIPHeader
	headers := handler.Headers(in.Headers)
	isForwarded := headers.Has(header) || headers.Has("x-forwarded-for")
	client := handler.Client{Address: in.From, Basis: "Kong sees the address that connects", IsAny: in.IsAdmitted}
	unknown := func(why string) handler.Client { return handler.Client{Basis: why, IsAny: in.IsAdmitted} }

	switch trust, why := r.trusts(in); {
	case trust == condition.Yes && header == "proxy_protocol":
		return unknown("Kong takes the client's address from the PROXY protocol; give that address with --from")
	case trust == condition.Yes && headers.Has(header):
		if address := lastUntrusted(strings.Join(headers.All(header), ","), conf); address.IsValid() {
			client.Address, client.Basis = address, "Kong takes it from "+header
		}
	case trust == condition.Maybe && isForwarded:
		return unknown("the client's address may be the one in a header, but " + why)
	case trust == condition.No && isForwarded:
		client.Basis += ", such as a load balancer's, and no header, since " + why
	case isForwarded:
		client.Basis += ", such as a load balancer's, since its real_ip_header is " + header
	}
	if !client.Address.IsValid() {
		return unknown(client.Basis + "; give that address with --from")
	}
	return client
}

// lastUntrusted reads a list of addresses from its end. It is not valid if the last is none.
func lastUntrusted(list string, conf pipeline.KongConf) (found netip.Addr) {
	for _, text := range slices.Backward(strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })) {
		host, _ := condition.SplitPort(text)
		address, err := netip.ParseAddr(host)
		if err != nil {
			break
		}
		found = address
		if !conf.RealIPRecursive || !handler.InRanges(address, conf.TrustedIPs) {
			break
		}
	}
	return found
}
