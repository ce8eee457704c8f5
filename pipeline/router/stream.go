package router

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/internal/condition"
	"github.com/kicdump/kicdump/pipeline/kong"
)

// followStream takes a connection or a datagram to its backend. Kong logs a status for one that it closes.
func (r *Router) followStream(sent *incoming) Outcome {
	closed := func(o Outcome, why string) Outcome {
		o.Status, o.Cause = 500, why+", so Kong closes the connection"
		return o
	}
	port, _ := strconv.Atoi(sent.port) // It has been parsed.
	listener, isKnown := r.settings.Listener(port)
	listens := listener == "TCP" || listener == "TLS"
	if sent.Scheme == "udp" {
		listens, isKnown = r.settings.ListensOnUDP(port)
	}
	switch {
	case isKnown && !listens && listener != "" && sent.Scheme != "udp":
		return Outcome{Effect: Effect{Status: 400, Cause: "that port of Kong's is for " + listener}}
	case isKnown && !listens:
		return Outcome{Effect: Effect{Status: 500, Cause: "that port is not in Kong's stream_listen"}}
	}
	o := Outcome{Match: r.chooseStream(sent, nil).match()}
	if !isKnown {
		o.Doubt = "Kong must listen on that port, and its stream_listen is not known; give it with --" +
			pipeline.KongStreamListen
	}
	isOnTLSPort := sent.Scheme != "udp" && (listener == "TLS" || !isKnown && sent.Scheme == "tls")
	switch route := o.Route; {
	case route == nil:
		return closed(o, "no route matches")
	case isOnTLSPort && !route.has("tls") && !route.has("tls_passthrough"):
		return closed(o, "Kong's port is for TLS, and the route is not")
	case isOnTLSPort && route.has("tls") && sent.Scheme == "tcp":
		return closed(o, "Kong's port expects a TLS handshake")
	case (route.Service.Protocol == "udp") != (sent.Scheme == "udp"):
		o.Doubt = cmp.Or(o.Doubt, "Kong's router does not tell TCP from UDP here, and the route is for the other")
	}
	r.runPlugins(&o, sent, nil)
	o.Path, o.Host, o.Shown.Path, o.Shown.Host, o.ResponseHeaders = "", "", "", "", nil
	return o
}

// atListener gives a stream as the router sees it. Only a port for TLS reads the server name.
func (r *Router) atListener(sent *incoming) *incoming {
	in := *sent
	port, _ := strconv.Atoi(in.port) // It has been parsed.
	if listener, _ := r.settings.Listener(port); in.Scheme == "tls" && (listener == "TCP" || in.sni == "") {
		in.Scheme, in.sni = "tcp", ""
	}
	if published := r.settings.Kong.PortMaps[port]; published != 0 {
		in.port = strconv.Itoa(published)
	}
	return &in
}

// chooseStream looks at each stream route, since there are few.
func (r *Router) chooseStream(sent *incoming, without *Route) (c choice) {
	in := r.atListener(sent)
	for _, route := range r.routes {
		for _, candidate := range r.streamRules(route) {
			if m := r.try(candidate, in); m.truth == condition.Yes && route != without {
				c.matches = append(c.matches, &m)
			}
		}
	}
	slices.SortStableFunc(c.matches, func(a, b *match) int {
		return cmp.Or(byPriority(a, b), cmp.Compare(b.route.ID, a.route.ID))
	})
	for _, m := range leading(c.matches, func(m *match) bool { return m.priority == c.matches[0].priority }) {
		c.winner, c.ties = c.matches[0], append(c.ties, m.rule)
	}
	return c
}

// streamRules gives none for an HTTP route.
func (r *Router) streamRules(route *Route) []*rule {
	if !route.IsStream() {
		return nil
	}
	isProtocol := func(protocol string) *condition.Test {
		return condition.Is(condition.Protocol, strings.TrimSuffix(protocol, "_passthrough"))
	}
	if route.Expression != nil {
		matching := condition.All(condition.Parse(*route.Expression), condition.AnyOf(route.Protocols, isProtocol))
		return []*rule{{route: route, condition: matching, priority: priority{uint64(ptr.Deref(route.Priority, 0))}}}
	}
	snis := condition.AnyOf(route.SNIs, sniTest)
	if snis != nil && r.settings.RouterFlavor != kong.Traditional {
		snis = condition.Any(snis, condition.On(condition.Protocol, condition.Differs, "tls"))
	}
	ports := condition.AnyOf(route.Conditions().Ports, func(port string) *condition.Test {
		return condition.Is(condition.Port, port)
	})
	rank := priority{uint64(2*min(len(route.SNIs), 1) + min(len(route.Destinations), 1))}
	return []*rule{{route: route, condition: condition.All(snis, ports), priority: rank}}
}

// visitStreams visits a connection for each port, protocol and server name of a route, and one for another name.
func (r *Router) visitStreams(route *Route, visit func(Request)) {
	conditions := route.Conditions()
	for _, port := range conditions.Ports {
		protocols := route.Protocols
		number, _ := strconv.Atoi(port) // It was written from one.
		if listener, _ := r.settings.Listener(number); listener != "TLS" && route.has("tcp") && conditions.SNIs == nil {
			protocols = []string{"tcp"} // Nothing says that the port is for TLS.
		}
		for _, protocol := range protocols {
			for _, name := range append(slices.Clip(conditions.SNIs), condition.SampleHost) {
				host := strings.Replace(name, "*", condition.SampleWord, 1) + ":" + port
				visit(Request{Scheme: strings.TrimSuffix(protocol, "_passthrough"), Host: host})
			}
		}
	}
}
