package handler

import (
	"net/netip"
	"slices"
)

type ipRestriction struct {
	onRequest
	Allow  []string `json:"allow"`
	Deny   []string `json:"deny"`
	Status int      `json:"status"`
}

// IPRestriction refuses a client by its address.
func IPRestriction() Handler { return &ipRestriction{Status: 403} }

func (r *ipRestriction) Access(x *Exchange) {
	client := x.Client
	switch {
	case client.IsAny:
	case !client.Address.IsValid():
		x.doubt("%s", client.Basis)
	case InRanges(client.Address, r.Deny):
		x.answer(r.Status, "the client's address is on the deny list; %s", client.Basis)
	case x.hides(slices.Concat(r.Allow, r.Deny)...) || slices.ContainsFunc(slices.Concat(r.Allow, r.Deny), isNoRange):
		x.doubt("its addresses are redacted")
	case len(r.Allow) > 0 && !InRanges(client.Address, r.Allow):
		x.answer(r.Status, "the client's address is not on the allow list; %s", client.Basis)
	default:
		x.remark("lets the client in; %s", client.Basis)
	}
}

// InRanges reports whether an address is one of some addresses, or is in one of some ranges.
func InRanges(address netip.Addr, ranges []string) bool {
	return slices.ContainsFunc(ranges, func(text string) bool { return rangeOf(text).Contains(address) })
}

func isNoRange(text string) bool { return !rangeOf(text).IsValid() }

func rangeOf(text string) netip.Prefix {
	if address, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(address, address.BitLen())
	}
	prefix, _ := netip.ParsePrefix(text) // What does not parse contains nothing.
	return prefix
}
