package pipeline

import (
	"cmp"
	"slices"
	"strings"
)

// KongConf holds the gateway's own settings. One counts only if [Settings.Knows] its option; otherwise Kong's default
// is assumed, and an answer that depends on it says so.
type KongConf struct {
	Database string `json:"database,omitempty"`
	// ProxyProtocolPorts expect the PROXY protocol. UDPPorts are apart from [Settings.KongListeners], since one number
	// can be in both.
	ProxyProtocolPorts []int `json:"proxyProtocolPorts,omitempty"`
	UDPPorts           []int `json:"udpPorts,omitempty"`
	// PortMaps gives the port that routes see, by the one that Kong listens on.
	PortMaps map[int]int `json:"portMaps,omitempty"`

	TrustedIPs      []string `json:"trustedIPs,omitempty"`
	RealIPHeader    string   `json:"realIPHeader,omitempty"`
	RealIPRecursive bool     `json:"realIPRecursive,omitempty"`

	// SharedDicts are those besides Kong's own.
	SharedDicts []string `json:"sharedDicts,omitempty"`
	// The sizes are in bytes. A MaxBodySize of 0 is no limit.
	MaxBodySize        int `json:"maxBodySize,omitempty"`
	RequestHeaderSize  int `json:"requestHeaderSize,omitempty"`
	ResponseHeaderSize int `json:"responseHeaderSize,omitempty"`
}

// WithDefaults fills in Kong's default for each size, and for the header, that is not set.
func (c KongConf) WithDefaults() KongConf {
	c.RealIPHeader = cmp.Or(c.RealIPHeader, defaultRealIPHeader)
	c.RequestHeaderSize, c.ResponseHeaderSize = cmp.Or(c.RequestHeaderSize, 8<<10), cmp.Or(c.ResponseHeaderSize, 4<<10)
	return c
}

const defaultRealIPHeader = "X-Real-IP"

// The options that are Kong's own settings.
const (
	KongPlugins            = "kong-plugins"
	KongDatabase           = "kong-database"
	KongProxyListen        = "kong-proxy-listen"
	KongStreamListen       = "kong-stream-listen"
	KongTrustedIPs         = "kong-trusted-ips"
	KongSharedDicts        = "kong-shared-dicts"
	KongMaxBodySize        = "kong-client-max-body-size"
	KongRequestHeaderSize  = "kong-large-client-header-buffers"
	KongResponseHeaderSize = "kong-proxy-buffer-size"
)

// BundledPlugins stands in [Settings.KongPlugins] for all that Kong comes with.
const BundledPlugins = "bundled"

var kongOptions = []Option{
	{
		Name: KongPlugins, Value: "NAME,...", Doc: "the plugins that Kong loads, such as bundled,my-plugin",
		KongNames: []string{"plugins"}, KongDefault: BundledPlugins,
		set: names(func(s *Settings) *[]string { return &s.KongPlugins }),
	},
	{
		Name: KongDatabase, Value: "NAME", Doc: "Kong's database: off or postgres",
		KongNames: []string{"database"}, KongDefault: "postgres",
		set: text(func(s *Settings) *string { return &s.Kong.Database }, "off|postgres", "off or postgres"),
	},
	{
		Name: KongProxyListen, Value: "LISTEN,...", Doc: "Kong's proxy_listen, such as '0.0.0.0:8443 ssl'",
		KongNames: []string{"proxy_listen"}, KongDefault: "0.0.0.0:8000, 0.0.0.0:8443 ssl",
		set: listens("HTTP", "HTTPS"),
	},
	{
		Name: KongStreamListen, Value: "LISTEN,...", Doc: "Kong's stream_listen, such as '0.0.0.0:9053 udp'",
		KongNames: []string{"stream_listen"}, KongDefault: "off",
		set: listens("TCP", "TLS"),
	},
	{
		Name: "kong-port-maps", Value: "PORT:PORT,...", Doc: "Kong's port_maps, such as 80:8000,443:8443",
		KongNames: []string{"port_maps"},
		set:       setPortMaps,
	},
	{
		Name: KongTrustedIPs, Value: "RANGE,...", Doc: "the addresses whose X-Forwarded headers Kong trusts",
		KongNames: []string{"trusted_ips"},
		set:       setTrustedIPs,
	},
	{
		Name: "kong-real-ip-header", Value: "NAME", Doc: "the header with the client's address, or proxy_protocol",
		KongNames: []string{"nginx_proxy_real_ip_header", "real_ip_header"}, KongDefault: defaultRealIPHeader,
		set: text(func(s *Settings) *string { return &s.Kong.RealIPHeader }, `[\w-]{1,64}`, "the name of a header"),
	},
	{
		Name: "kong-real-ip-recursive", Doc: "Kong skips the trusted addresses in that header",
		KongNames: []string{"nginx_proxy_real_ip_recursive", "real_ip_recursive"}, KongDefault: "off",
		set: func(s *Settings, value string) error {
			value = strings.NewReplacer("on", "true", "off", "false").Replace(value)
			return toggle(func(s *Settings) *bool { return &s.Kong.RealIPRecursive })(s, value)
		},
	},
	{
		Name: KongSharedDicts, Value: "NAME,...", Doc: "the shared dicts that Kong declares besides its own",
		KongNames: []string{"nginx_http_lua_shared_dict"},
		set:       setSharedDicts,
	},
	{
		Name: KongMaxBodySize, Value: "SIZE", Doc: "the largest body of a request, such as 10m, or 0 for any",
		KongNames: inNginx("client_max_body_size"), KongDefault: "0",
		set: size(func(s *Settings) *int { return &s.Kong.MaxBodySize }),
	},
	{
		Name: KongRequestHeaderSize, Value: "SIZE", Doc: "the largest header line of a request",
		KongNames: inNginx("large_client_header_buffers"), KongDefault: "8k",
		set: size(func(s *Settings) *int { return &s.Kong.RequestHeaderSize }),
	},
	{
		Name: KongResponseHeaderSize, Value: "SIZE", Doc: "the most that the headers of a backend's response may take",
		KongNames: inNginx("proxy_buffer_size"), KongDefault: "4k",
		set: size(func(s *Settings) *int { return &s.Kong.ResponseHeaderSize }),
	},
}

// inNginx gives the settings through which Kong injects a directive for its proxy.
func inNginx(directive string) []string {
	return []string{"nginx_proxy_" + directive, "nginx_http_" + directive}
}

// ReadKongConf gives the values of the options that are Kong's own settings, from a source that looks one up by its
// name in kong.conf. One that is absent there has Kong's default, if the source is whole.
func ReadKongConf(isWhole bool, lookUp func(name string) (value string, is Lookup)) map[string]string {
	values := map[string]string{}
	for _, option := range kongOptions {
		value, is := "", Unset
		for _, name := range option.KongNames {
			if is == Unset {
				value, is = lookUp(name)
			}
		}
		switch {
		case is == Found:
			values[option.Name] = strings.TrimSpace(value)
		case is == Unset && isWhole:
			values[option.Name] = option.KongDefault
		}
	}
	return values
}

// A Lookup is how the search for a setting has ended.
type Lookup int

// The ways.
const (
	Unset Lookup = iota
	Found
	Unreadable
)

// HasDatabase reports whether Kong is known to have one.
func (s *Settings) HasDatabase() bool { return s.Kong.Database == "postgres" }

// Listener says what Kong speaks on a TCP port: HTTP, HTTPS, TCP or TLS, or nothing.
func (s *Settings) Listener(port int) (protocol string, known bool) {
	protocol, known = s.KongListeners[port]
	return protocol, known || s.KongListeners != nil && s.Knows(KongProxyListen) == s.Knows(KongStreamListen)
}

// ListensOnUDP reports whether Kong takes UDP on a port.
func (s *Settings) ListensOnUDP(port int) (listens, known bool) {
	return slices.Contains(s.Kong.UDPPorts, port), s.Knows(KongStreamListen)
}
