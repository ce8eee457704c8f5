package edge

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

func checkProxyPorts(v *traffic.View) {
	balancer := v.Surroundings.Balancer
	for _, port := range balancer.Ports {
		if fault, hint := faultOf(&v.Settings, balancer, port); fault != "" {
			at := object.Place{Object: balancer.Service, Field: "spec"}.Item("ports", port.Index)
			v.Report(codes.ListenMismatch, at, "its port %d leads to Kong's port %d, %s",
				port.Port, port.Target, fault).Suggest("%s", hint)
		}
	}
}

// faultOf is empty for a port that may be sound.
func faultOf(settings *pipeline.Settings, balancer pipeline.Balancer, port pipeline.BalancerPort) (fault, hint string) {
	listener, isKnown := settings.Listener(port.Target)
	listens := listener != ""
	if port.UDP {
		listens, isKnown = settings.ListensOnUDP(port.Target)
	}
	// A bundle of an earlier release has the listeners, and nothing more of them.
	if !isKnown || port.Target == 0 || !settings.Knows(pipeline.KongProxyListen) {
		return "", ""
	}
	expectsProxyProtocol := slices.Contains(settings.Kong.ProxyProtocolPorts, port.Target)
	sendsTLS := port.StartsTLS || port.Port == 443 && !port.EndsTLS && balancer.IsManaged
	sendsPlain := port.EndsTLS && !port.StartsTLS || port.Port == 80 && !port.EndsTLS
	switch {
	case !listens && slices.Contains([]int{8001, 8444, 8100}, port.Target): // Those are not for the proxy.
	case !listens:
		return "on which Kong does not listen",
			"Correct the targetPort, or add the port to proxy_listen or stream_listen."
	case port.UDP:
	case port.ProxyProtocol && !expectsProxyProtocol:
		return "which does not expect the PROXY protocol that the load balancer sends, so every request fails",
			"Add proxy_protocol to that listen, and set real_ip_header to proxy_protocol and trusted_ips."
	case !port.ProxyProtocol && expectsProxyProtocol && balancer.IsManaged:
		return "which expects the PROXY protocol, and no annotation asks the load balancer to send that",
			"Annotate the Service as your cloud asks, or remove proxy_protocol from that listen."
	case listener == "HTTPS" && sendsPlain:
		return "which is for TLS and gets plain HTTP, so Kong answers 400", "Set the targetPort to Kong's plain port."
	case listener == "HTTP" && sendsTLS:
		return "which is for plain HTTP, and no annotation asks the load balancer to speak that",
			"Set the targetPort to Kong's TLS port, or have the load balancer end TLS."
	}
	return "", ""
}

func checkStreamPorts(v *traffic.View) {
	if !v.Settings.Knows(pipeline.KongStreamListen) {
		return
	}
	for service, route := range v.Model.Routes() {
		if !route.HasStreamProtocol() {
			continue
		}
		transport := "TCP"
		if slices.Contains(route.Protocols, "udp") {
			transport = "UDP"
		}
		for _, port := range (&router.Route{Route: route, Service: service}).Conditions().Ports {
			if !listensFor(&v.Settings, port, transport) {
				v.Report(codes.ListenMissing, route.Origin.Owner(),
					"it is for %s port %s, which is not in Kong's stream_listen", transport, port)
			}
		}
	}
}

// listensFor reports whether a stream can come to Kong on a port, as routes see it.
func listensFor(settings *pipeline.Settings, wanted, transport string) bool {
	ports := settings.Kong.UDPPorts
	if transport == "TCP" {
		ports = slices.DeleteFunc(slices.Collect(maps.Keys(settings.KongListeners)), func(port int) bool {
			return strings.HasPrefix(settings.KongListeners[port], "HTTP")
		})
	}
	return slices.ContainsFunc(ports, func(port int) bool {
		return strconv.Itoa(cmp.Or(settings.Kong.PortMaps[port], port)) == wanted
	})
}
