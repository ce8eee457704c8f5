package alias

import (
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// wellKnown are the ranges that tell only what sort of address one is. An address stays in those that it is in.
var wellKnown = sync.OnceValue(func() (ranges []netip.Prefix) {
	for text := range strings.FieldsSeq(`0.0.0.0/32 10.0.0.0/8 100.64.0.0/10 127.0.0.1/32 169.254.0.0/16 172.16.0.0/12
		192.168.0.0/16 224.0.0.0/4 255.255.255.255/32 ::/128 ::1/128 ::ffff:0:0/96 2000::/3 fc00::/7 fe80::/10`) {
		ranges = append(ranges, netip.MustParsePrefix(text))
	}
	return ranges
})

// scramble flips each bit or not, by the bits before it. So two addresses share as many bits as they did,
// and each stays in the ranges that it was in.
func (m *Map) scramble(real netip.Addr) netip.Addr {
	bytes := real.AsSlice()
	for bit := range real.BitLen() {
		before := netip.PrefixFrom(real, bit).Masked()
		leadsToKnown := func(known netip.Prefix) bool { return known.Bits() > bit && before.Contains(known.Addr()) }
		if !slices.ContainsFunc(wellKnown(), leadsToKnown) {
			bytes[bit/8] ^= m.digest("address", before.String())[0] & (0x80 >> (bit % 8))
		}
	}
	scrambled, _ := netip.AddrFromSlice(bytes)
	return scrambled
}

// KeepVersion lets a version in four parts stay, which would pass for an address.
func (m *Map) KeepVersion(version string) {
	numbers := addressLike().FindString(version)
	if numbers != "" && m.addresses[numbers] == "" && m.realAddresses[numbers] == "" {
		m.addresses[numbers], m.realAddresses[numbers] = numbers, numbers
	}
}

// address gives the stand-in of an address or a range.
func (m *Map) address(text string) string {
	if known := m.addresses[text]; known != "" {
		return known
	}
	host, bits, isRange := strings.Cut(text, "/")
	real, err := netip.ParseAddr(host)
	var standIn string
	if respelt, isIPv6 := parseIPv6(host); err != nil && isIPv6 {
		standIn = strings.ReplaceAll(m.scramble(respelt).String(), ":", colon().FindString(host))
	} else if err != nil {
		standIn = m.misspelt(host)
	} else {
		scrambled := m.scramble(real)
		if asRange, err := netip.ParsePrefix(text); err == nil && asRange == asRange.Masked() {
			scrambled = netip.PrefixFrom(scrambled, asRange.Bits()).Masked().Addr()
		}
		standIn = scrambled.String()
	}
	if isRange {
		standIn += "/" + bits
	}
	m.addresses[text], m.realAddresses[standIn] = standIn, text
	return standIn
}

var (
	// number also matches an escaped dot, which has a digit in it.
	number = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%2[eE]|\d+`) })
	colon  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(anyColon) })
)

func isEscape(text string) bool { return text[0] == '%' }

// parseIPv6 takes any spelling of the colons.
func parseIPv6(text string) (address netip.Addr, ok bool) {
	address, err := netip.ParseAddr(colon().ReplaceAllString(text, ":"))
	return address, err == nil && address.Is6()
}

// misspelt scrambles four numbers that are no address as they stand. One that is at fault stays.
func (m *Map) misspelt(host string) string {
	var real [4]byte
	for i, text := range slices.DeleteFunc(number().FindAllString(host, -1), isEscape) {
		value, _ := strconv.ParseUint(text, 10, 8)
		real[i] = byte(value)
	}
	scrambled, i := m.scramble(netip.AddrFrom4(real)).As4(), -1
	return number().ReplaceAllStringFunc(host, func(text string) string {
		if isEscape(text) {
			return text
		}
		i++
		if text != strconv.Itoa(int(real[i])) {
			return text
		}
		return strconv.Itoa(int(scrambled[i]))
	})
}

// realAddress also knows an address with another mask than it had, and a new range around one.
func (m *Map) realAddress(text string) string {
	if real := m.realAddresses[text]; real != "" {
		return real
	}
	host, bits, _ := strings.Cut(text, "/")
	if real := m.realAddresses[host]; real != "" {
		return real + "/" + bits
	}
	asRange, err := netip.ParsePrefix(text)
	if err != nil {
		return text
	}
	for _, standIn := range slices.Sorted(maps.Keys(m.realAddresses)) {
		inside, err := parseRange(standIn)
		if err == nil && asRange.Bits() <= inside.Bits() && asRange.Contains(inside.Addr()) {
			real, _ := parseRange(m.realAddresses[standIn])
			return netip.PrefixFrom(real.Addr(), asRange.Bits()).Masked().String()
		}
	}
	return text
}

// parseRange takes an address for the range of just that.
func parseRange(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.Prefix(address.BitLen())
	}
	return netip.ParsePrefix(text)
}
