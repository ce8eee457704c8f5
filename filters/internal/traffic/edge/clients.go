package edge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
)

func checkClientAddresses(v *traffic.View) {
	why, hint := whyHidden(v)
	if why == "" {
		return
	}
	for service, route := range v.Model.Routes() {
		running := v.Running(service, route)
		for _, plugin := range running {
			if job, severity := addressJob(plugin, running); job != "" && !route.HasStreamProtocol() {
				finding := v.Report(codes.ClientHidden, plugin.Origin.Owner(),
					"it %s, but Kong sees only the address of the load balancer or a node, since %s", job, why).
					Involve(traffic.OwnerOf(route.Origin), v.Surroundings.Balancer.Service).Suggest("%s", hint)
				finding.Severity = severity
			}
		}
	}
}

// whyHidden is empty if Kong may see the addresses of clients.
func whyHidden(v *traffic.View) (why, hint string) {
	balancer, conf := v.Surroundings.Balancer, v.Settings.Kong
	header := strings.ToLower(conf.RealIPHeader)
	hint = "Set externalTrafficPolicy: Local on the proxy Service. Or have the load balancer send the " +
		"PROXY protocol, and set Kong's trusted_ips and real_ip_header."
	needed := ""
	switch {
	case !v.Settings.Knows(pipeline.KongTrustedIPs):
		return "", ""
	case slices.ContainsFunc(balancer.Ports, func(port pipeline.BalancerPort) bool { return port.ProxyProtocol }):
		needed = "proxy_protocol"
	case slices.ContainsFunc(balancer.Ports, func(port pipeline.BalancerPort) bool { return port.IsHTTP }):
		needed = "X-Forwarded-For"
	case !balancer.HidesClients:
		return "", ""
	}
	if needed != "" {
		hint = "Set Kong's trusted_ips to the load balancer's range, and real_ip_header to " + needed + "."
	}
	switch {
	case len(conf.TrustedIPs) == 0:
		return "its trusted_ips is empty", hint
	case needed != "" && header == "x-real-ip":
		return "its real_ip_header is not " + needed, hint
	}
	return "", ""
}

// addressJob says what a plugin does by the client's address, if anything.
func addressJob(plugin *kong.Plugin, running []*kong.Plugin) (string, pipeline.Severity) {
	limitBy, _ := plugin.Config["limit_by"].(string)
	identifier, _ := plugin.Config["identifier"].(string)
	by := cmp.Or(limitBy, identifier)
	identifies := func(other *kong.Plugin) bool { return other != plugin && other.MayIdentify() }
	fallsBack := (by == "consumer" || by == "credential") && !slices.ContainsFunc(running, identifies)
	switch {
	case plugin.LimitsAddresses():
		return "lets clients in by their address", pipeline.Warning
	case by == "ip":
		return "counts requests by the client's address", pipeline.Warning
	case fallsBack: // One count for all may be what was meant.
		return "has no consumer to count by, and so counts by the client's address", pipeline.Info
	}
	return "", 0
}
