package admit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/filters/internal/versions"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// This file is about Kong Operator, whose listeners accept other routes than the controller's do.

// awaitedRelease names the Kong Operator that first accepts a kind of route, if this release does not.
func awaitedRelease(release *versions.Release, kind gatewayv1.Kind) string {
	switch {
	case kind == "TLSRoute" && release.Has(versions.NoTLSRoutes):
		return "Kong Operator 2.2"
	case kind != "HTTPRoute" && kind != "TLSRoute" && release.Has(versions.NoGRPCOrPortRoutes):
		return "Kong Operator 2.3"
	}
	return ""
}

const releaseHint = "If you run that or a later release, give it with --controller-version."

// operatorListeners judges the listeners of a Gateway that Kong Operator manages. Where its release is not known,
// what only a later one accepts is accepted, with a warning.
type operatorListeners struct {
	pass    *pipeline.Pass
	release *versions.Release
}

func (o operatorListeners) kindsOf(protocol gatewayv1.ProtocolType) []gatewayv1.Kind {
	return slices.DeleteFunc(slices.Clone(routeKinds[protocol]), func(kind gatewayv1.Kind) bool {
		return awaitedRelease(o.release, kind) != "" && !versions.IsOperatorUnnamed(&o.pass.Settings)
	})
}

// acceptGateway reports a listener that spoils the whole Gateway.
func (o operatorListeners) acceptGateway(gateway *gatewayv1.Gateway) bool {
	if !o.release.Has(versions.AllListenersOrNone) {
		return true
	}
	code, ok := codes.GatewayNotAccepted, true
	isUnnamed := versions.IsOperatorUnnamed(&o.pass.Settings)
	if isUnnamed {
		code = codes.OperatorRefuses
	}
	for i, listener := range gateway.Spec.Listeners {
		at := object.At(gateway, "spec").Item("listeners", i)
		kinds := routeKinds[listener.Protocol]
		if conflict := operatorConflictOf(gateway.Spec.Listeners, i); conflict != "" {
			o.pass.Report(code, at, "listener %s %s, so %s does not set the Gateway up",
				listener.Name, conflict, o.release).Suggest(operatorConflictHint)
		} else if kinds == nil || awaitedRelease(o.release, kinds[0]) != "" {
			finding := o.pass.Report(code, at.Dot("protocol"),
				"%s does not set up a Gateway that has a listener with the protocol %s", o.release, listener.Protocol)
			finding.Suggest("Remove the listener.")
			if kinds != nil {
				finding.Suggest("The protocol needs %s. %s", awaitedRelease(o.release, kinds[0]), releaseHint)
			}
		} else {
			continue
		}
		ok = isUnnamed
	}
	return ok
}

const operatorConflictHint = "Kong Operator lets no two listeners have one hostname, even on different ports. " +
	"Listeners on one port need the same protocol, which is not TLS."

// operatorConflictOf is [conflictOf] by the operator's rule. It says what the conflict is.
func operatorConflictOf(listeners []gatewayv1.Listener, i int) string {
	self := listeners[i]
	for j, other := range listeners {
		canSharePort := other.Protocol == self.Protocol && self.Protocol != gatewayv1.TLSProtocolType
		switch {
		case j == i:
		case other.Port == self.Port && !canSharePort:
			return fmt.Sprintf("conflicts with %s on port %d", other.Name, self.Port)
		case self.Hostname != nil && ptr.Equal(self.Hostname, other.Hostname):
			return fmt.Sprintf("has the same hostname as %s", other.Name)
		}
	}
	return ""
}

func (o operatorListeners) acceptCertificates(listener gatewayv1.Listener, at object.Place) bool {
	if listener.TLS == nil || len(listener.TLS.CertificateRefs) <= 1 {
		return true
	}
	o.pass.Report(codes.ListenerUnusable, at.Dot("tls.certificateRefs"),
		"listener %s has several certificates, and Kong Operator allows only one", listener.Name).
		Suggest("Give each certificate a listener with its hostname.")
	return false
}

// isHiddenFromOperator reports whether a Secret lacks the operator's own label, which is the one with no value in the
// selector. The labels of objectFilters hide it only from the controller, and leave its listener programmed.
func isHiddenFromOperator(pass *pipeline.Pass, secret object.Object) bool {
	own, _, _ := strings.Cut(pass.Settings.SecretLabelSelector, ",")
	value := secret.GetLabels()[own]
	return own != "" && !strings.Contains(own, "=") && value != "true" && value != "internal" &&
		versions.Of(&pass.Settings).Has(versions.OwnListenerRules) && !pass.Unknown(object.RefOf(secret))
}

// reportAwaitedRelease is for a route that has been attached, though the assumed release would not do so.
func reportAwaitedRelease(pass *pipeline.Pass, release *versions.Release, route object.Route, parents []parent) {
	kind := object.RefOf(route.Object).Kind
	awaited := awaitedRelease(release, gatewayv1.Kind(kind))
	hasStatus := len(route.Status) > 0
	if awaited != "" && versions.IsOperatorUnnamed(&pass.Settings) && !hasStatus {
		pass.Report(codes.OperatorRefuses, object.At(route.Object, "spec.parentRefs"),
			"no listener accepts a %s before %s", kind, awaited).
			Involve(object.RefOf(parents[0].gateway)).Suggest(releaseHint)
	}
}

// awardPorts gives each TCP or UDP listener to the oldest route that it accepts. A route's parents become the
// listeners that it has won.
func awardPorts(pass *pipeline.Pass) {
	type key struct {
		gateway  *gatewayv1.Gateway
		listener gatewayv1.SectionName
	}
	winners := map[key]object.Ref{}
	routes := pass.State.Routes("TCPRoute", "UDPRoute")
	slices.SortStableFunc(routes, func(a, b object.Route) int { return object.CompareAge(a.Object, b.Object) })
	for _, route := range routes {
		ref, parents := object.RefOf(route.Object), ourParents(pass, route)
		var won []gatewayv1.ParentReference
		for _, p := range parents {
			for _, listener := range lookup.Listeners(p.gateway, p.ref) {
				k := key{p.gateway, listener.Name}
				switch winner, isTaken := winners[k]; {
				case p.listenerRefusal(pass, route, listener) != "", winner == ref:
				case isTaken:
					pass.Report(codes.ConflictLost, p.at, "listener %s serves only one route, and that is %s",
						listener.Name, lookup.Name(winner)).Involve(winner).Suggest("Give each route a listener.")
				default:
					named := p.ref
					named.SectionName, named.Port = &listener.Name, &listener.Port
					winners[k], won = ref, append(won, named)
				}
			}
		}
		slices.SortFunc(won, func(a, b gatewayv1.ParentReference) int { return cmp.Compare(*a.Port, *b.Port) })
		switch narrowed := object.Clone(route.Object).(type) {
		case *gatewayv1.TCPRoute:
			narrowed.Spec.ParentRefs = won
			pass.State.Put(narrowed)
		case *gatewayv1.UDPRoute:
			narrowed.Spec.ParentRefs = won
			pass.State.Put(narrowed)
		}
		if won == nil && parents != nil {
			pass.State.Remove(ref)
		}
	}
}
