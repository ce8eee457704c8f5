package pipeline

import (
	"errors"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// commaList reads a list as kong.conf has it.
func commaList(value string) (items []string) {
	for item := range strings.SplitSeq(value, ",") {
		if item = strings.TrimSpace(item); item != "" && item != "off" && item != "NONE" {
			items = append(items, item)
		}
	}
	return items
}

var plainName = regexp.MustCompile(`^[\w.-]{1,64}$`)

func names(field func(*Settings) *[]string) func(*Settings, string) error {
	return func(s *Settings, value string) error {
		all := append([]string{}, commaList(value)...)
		if slices.ContainsFunc(all, func(name string) bool { return !plainName.MatchString(name) }) {
			return errors.New("it takes names, separated by commas")
		}
		slices.Sort(all)
		*field(s) = slices.Compact(all)
		return nil
	}
}

// setSharedDicts also takes them as Kong's setting has them: "a 1m; lua_shared_dict b 2m".
func setSharedDicts(s *Settings, value string) error {
	value = regexp.MustCompile(`\s+\d+[kKmM]\b;?|lua_shared_dict`).ReplaceAllString(value, ",")
	return names(func(s *Settings) *[]string { return &s.Kong.SharedDicts })(s, value)
}

func setTrustedIPs(s *Settings, value string) error {
	var ranges []string
	for _, text := range commaList(value) {
		if address, err := netip.ParseAddr(text); err == nil {
			ranges = append(ranges, address.String())
		} else if _, err := netip.ParsePrefix(text); err == nil {
			ranges = append(ranges, text)
		} else if text != "unix:" {
			return errors.New("it takes addresses and ranges, such as 10.0.0.0/8")
		}
	}
	s.Kong.TrustedIPs = ranges
	return nil
}

func setPortMaps(s *Settings, value string) error {
	var portMaps map[int]int
	for _, pair := range commaList(value) {
		published, listening, _ := strings.Cut(pair, ":")
		if portOf(published) == 0 || portOf(listening) == 0 {
			return errors.New("it takes pairs of ports, such as 80:8000")
		}
		if portMaps == nil {
			portMaps = map[int]int{}
		}
		portMaps[portOf(listening)] = portOf(published)
	}
	s.Kong.PortMaps = portMaps
	return nil
}

// portOf is 0 for what is no port.
func portOf(text string) int {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return 0
	}
	return int(port)
}

// listens replaces the listeners of two protocols, which are one without TLS and one with it.
func listens(plain, secure string) func(*Settings, string) error {
	return func(s *Settings, value string) error {
		protocols := map[int]string{}
		maps.Copy(protocols, s.KongListeners)
		maps.DeleteFunc(protocols, func(_ int, protocol string) bool { return protocol == plain || protocol == secure })
		proxied := slices.DeleteFunc(slices.Clone(s.Kong.ProxyProtocolPorts), func(port int) bool {
			return protocols[port] == ""
		})
		var udp []int
		for _, listen := range commaList(value) {
			words := strings.Fields(listen)
			port := portOf(words[0][strings.LastIndexByte(words[0], ':')+1:])
			switch {
			case port == 0:
				return errors.New("it takes ADDRESS:PORT with any of ssl, udp and proxy_protocol, or off")
			case slices.Contains(words, "udp"):
				udp = append(udp, port)
			case slices.Contains(words, "ssl"):
				protocols[port] = secure
			default:
				protocols[port] = plain
			}
			if slices.Contains(words, "proxy_protocol") {
				proxied = append(proxied, port)
			}
		}
		s.KongListeners, s.Kong.ProxyProtocolPorts = protocols, slices.Compact(slices.Sorted(slices.Values(proxied)))
		if plain == "TCP" {
			s.Kong.UDPPorts = slices.Compact(slices.Sorted(slices.Values(udp)))
		}
		return nil
	}
}

// nginxSize may follow a number of buffers.
var nginxSize = regexp.MustCompile(`^(?:\d+\s+)?(\d{1,9})([kmg]?)$`)

func size(field func(*Settings) *int) func(*Settings, string) error {
	return func(s *Settings, value string) error {
		match := nginxSize.FindStringSubmatch(strings.ToLower(value))
		if match == nil {
			return errors.New("it takes a size such as 16k or 10m")
		}
		number, _ := strconv.Atoi(match[1]) // It is a few digits.
		*field(s) = number << map[string]int{"k": 10, "m": 20, "g": 30}[match[2]]
		return nil
	}
}
