package admit

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/filters/internal/versions"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Attachment leaves out the routes that no listener takes.
var Attachment = &pipeline.Filter{
	Name:  "attachment",
	Doc:   "keep the Gateway API routes that a listener accepts, with the hostnames that it serves",
	Stage: pipeline.State,
	Needs: []string{Defaults.Name},
	Run:   attachRoutes,
}

// A parent is a parentRef that leads to a Gateway of this controller.
type parent struct {
	ref     gatewayv1.ParentReference
	gateway *gatewayv1.Gateway
	at      object.Place
}

func ourParents(pass *pipeline.Pass, route object.Route) (parents []parent) {
	for i, ref := range route.Parents {
		gateway := lookup.Parent(pass.State, route, ref)
		if isGateway(ref) && gateway != nil && isOurs(pass.State, &pass.Settings, gateway) {
			parents = append(parents, parent{ref, gateway, parentAt(route, i)})
		}
	}
	return parents
}

func parentAt(route object.Route, i int) object.Place {
	return object.At(route.Object, "spec").Item("parentRefs", i)
}

func isGateway(ref gatewayv1.ParentReference) bool {
	return *ref.Group == gatewayv1.GroupName && *ref.Kind == "Gateway"
}

// obstacle says what stops the controller from looking at a route's listeners at all.
func obstacle(pass *pipeline.Pass, route object.Route, parents []parent) (reason string, gateway object.Ref) {
	for _, ref := range route.Parents {
		if !isGateway(ref) {
			const format = "its parent %s is a %s, and the controller ignores a route with any parent that is not a " +
				"Gateway"
			return fmt.Sprintf(format, ref.Name, *ref.Kind), object.Ref{}
		}
		namespace := lookup.In(route.Object, ref.Namespace)
		if !pass.Settings.Watches(namespace) && pass.Settings.GatewayToReconcile == "" {
			const format = "its parent %s is in namespace %s, which the controller does not watch"
			return fmt.Sprintf(format, ref.Name, namespace), object.Ref{}
		}
	}
	for _, p := range parents {
		if !holds(p.gateway, programmed) {
			const format = "the controller waits for %s to be programmed; " +
				"an earlier version of the route may still be live"
			return fmt.Sprintf(format, lookup.NameOf(p.gateway)), object.RefOf(p.gateway)
		}
	}
	return "", object.Ref{}
}

func attachRoutes(pass *pipeline.Pass) error {
	release := versions.Of(&pass.Settings)
	for _, route := range pass.State.Routes() {
		if pass.Settings.AssumeAttached || awaitsGateway(pass, route) {
			continue
		}
		parents := ourParents(pass, route)
		attached := attach(pass, route, parents)
		compareRouteStatus(pass, route, attached)
		kind := object.RefOf(route.Object).Kind
		if !attached {
			pass.State.Remove(object.RefOf(route.Object))
			continue
		}
		reportAwaitedRelease(pass, release, route, parents)
		if kind == "HTTPRoute" || kind == "TLSRoute" && release.Has(versions.TLSRoutesStable) {
			narrowHostnames(pass, route, parents)
		}
	}
	if release.Has(versions.PortRoutesStable) && !pass.Settings.AssumeAttached {
		awardPorts(pass)
	}
	for _, gateway := range object.List[*gatewayv1.Gateway](pass.State) {
		if !isOurs(pass.State, &pass.Settings, gateway) || !holds(gateway, accepted) {
			pass.State.Remove(object.RefOf(gateway))
		}
	}
	return nil
}

func attach(pass *pipeline.Pass, route object.Route, parents []parent) bool {
	at := object.At(route.Object, "spec.parentRefs")
	if len(parents) == 0 {
		explainNoParent(pass, route)
		return false
	}
	if reason, gateway := obstacle(pass, route, parents); reason != "" {
		pass.Report(codes.RouteNotAttached, at, "%s", reason).
			Involve(gateway).Suggest("Fix that parent, or remove it from parentRefs.").Awaits = gateway
		return false
	}

	var refusing []parent
	var verdicts []string
	for _, p := range parents {
		if verdict := p.refusal(pass, route); verdict != "" {
			refusing = append(refusing, p)
			verdicts = append(verdicts, verdict)
		}
	}
	if len(refusing) == len(parents) {
		finding := pass.Report(codes.RouteNotAttached, at, "no listener accepts it:\n%s", strings.Join(verdicts, "\n"))
		for _, p := range refusing {
			p.involveIn(finding, pass, route)
		}
		return false
	}
	for i, p := range refusing {
		finding := pass.Report(codes.ParentRefused, p.at, "this parent does not accept it:\n%s", verdicts[i])
		p.involveIn(finding, pass, route)
	}
	for i, ref := range route.Parents {
		if lookup.Parent(pass.Objects, route, ref) == nil {
			const consequence = "the route is live on its other parents only"
			lookup.Missing(pass, codes.ParentRefused, gatewayRef(route, ref), parentAt(route, i), consequence)
		}
	}
	return true
}

// involveIn adds a parent that refuses a route to the finding about that.
func (p parent) involveIn(finding *pipeline.Finding, pass *pipeline.Pass, route object.Route) {
	finding.Involve(object.RefOf(p.gateway))
	for _, listener := range lookup.Listeners(p.gateway, p.ref) {
		if p.listenerRefusal(pass, route, listener) == notProgrammed {
			finding.Awaits = object.RefOf(p.gateway)
		}
	}
}

const notProgrammed = "is not programmed"

func gatewayRef(route object.Route, ref gatewayv1.ParentReference) object.Ref {
	return object.Ref{Kind: "Gateway", Namespace: lookup.In(route.Object, ref.Namespace), Name: string(ref.Name)}
}

func explainNoParent(pass *pipeline.Pass, route object.Route) {
	if len(route.Parents) == 0 {
		pass.Report(codes.RouteNotAttached, object.At(route.Object, "spec"), "it has no parentRefs").
			Suggest("Name a Gateway in spec.parentRefs.")
	}
	for i, ref := range route.Parents {
		at := parentAt(route, i)
		gateway := lookup.Parent(pass.State, route, ref)
		switch {
		case !isGateway(ref):
			pass.Report(codes.OtherController, at, "its parent %s is a %s, not a Gateway", ref.Name, *ref.Kind)
		case gateway == nil:
			finding := lookup.Missing(pass, codes.RouteNotAttached, gatewayRef(route, ref), at, "the route is left out")
			if len(pass.Objects.OfKind("Gateway")) == 0 {
				finding.Suggest("The input has no Gateway. Add it with another -f, or pass --assume-attached.")
			}
		case lookup.ClassOf(pass.State, gateway) == nil:
			class := object.Ref{Kind: "GatewayClass", Name: string(gateway.Spec.GatewayClassName)}
			lookup.Missing(pass, codes.RouteNotAttached, class, at, "no controller serves its parent "+gateway.Name)
		default:
			pass.Report(codes.OtherController, at, "its parent, %s, is not this controller's", lookup.NameOf(gateway))
		}
	}
}

// refusal gives a line for each listener that the parent selects, or nothing if one of them takes the route.
func (p parent) refusal(pass *pipeline.Pass, route object.Route) string {
	var lines []string
	for _, listener := range lookup.Listeners(p.gateway, p.ref) {
		reason := p.listenerRefusal(pass, route, listener)
		if reason == "" {
			return ""
		}
		lines = append(lines, fmt.Sprintf("%s, listener %s: %s", lookup.NameOf(p.gateway), listener.Name, reason))
	}
	if lines == nil {
		var names []string
		for _, listener := range p.gateway.Spec.Listeners {
			names = append(names, string(listener.Name))
		}
		wanted := ptr.Deref(p.ref.SectionName, "")
		return fmt.Sprintf("%s: has no listener %s, only %s",
			lookup.NameOf(p.gateway), wanted, strings.Join(names, ", "))
	}
	return strings.Join(lines, "\n")
}

func (p parent) listenerRefusal(pass *pipeline.Pass, route object.Route, listener gatewayv1.Listener) string {
	kind := gatewayv1.Kind(object.RefOf(route.Object).Kind)
	isOfKind := func(k gatewayv1.RouteGroupKind) bool {
		return ptr.Deref(k.Group, "") == gatewayv1.GroupName && k.Kind == kind
	}
	status := lookup.ListenerStatus(p.gateway, listener.Name)
	allowed := listener.AllowedRoutes
	namespace := route.Object.GetNamespace()
	switch {
	case p.ref.Port != nil && *p.ref.Port != listener.Port:
		return fmt.Sprintf("is on port %d, not %d", listener.Port, *p.ref.Port)
	case !slices.Contains(routeKinds[listener.Protocol], kind):
		return fmt.Sprintf("its protocol %s does not support the kind %s", listener.Protocol, kind)
	case !fitsTLSMode(pass, kind, listener.TLS):
		return fmt.Sprintf("its TLS mode %s does not support the kind %s", *listener.TLS.Mode, kind)
	case status == nil || !meta.IsStatusConditionTrue(status.Conditions, programmed):
		return notProgrammed
	case len(allowed.Kinds) > 0 && !slices.ContainsFunc(allowed.Kinds, isOfKind),
		!slices.ContainsFunc(status.SupportedKinds, isOfKind):
		if awaited := awaitedRelease(versions.Of(&pass.Settings), kind); awaited != "" {
			return fmt.Sprintf("does not allow the kind %s, which needs %s", kind, awaited)
		}
		return fmt.Sprintf("does not allow the kind %s", kind)
	case !allowsNamespace(pass, p.gateway, allowed.Namespaces, namespace):
		const format = "does not allow routes from namespace %s (allowedRoutes.namespaces.from is %s)"
		return fmt.Sprintf(format, namespace, *allowed.Namespaces.From)
	case !overlaps(listener.Hostname, route.Hostnames):
		return fmt.Sprintf("serves %s, which is none of the route's hostnames",
			ptr.Deref(listener.Hostname, "any host"))
	}
	return ""
}

func fitsTLSMode(pass *pipeline.Pass, kind gatewayv1.Kind, tls *gatewayv1.ListenerTLSConfig) bool {
	switch {
	case tls == nil || kind == "GRPCRoute":
		return true
	case kind == "TLSRoute":
		release := versions.Of(&pass.Settings)
		return *tls.Mode == gatewayv1.TLSModePassthrough ||
			release.Has(versions.TLSRoutesStable) && release.Has(versions.OwnListenerRules)
	default:
		return *tls.Mode == gatewayv1.TLSModeTerminate && kind != "UDPRoute"
	}
}

func allowsNamespace(
	pass *pipeline.Pass, gateway *gatewayv1.Gateway, allowed *gatewayv1.RouteNamespaces, name string,
) bool {
	switch *allowed.From {
	case gatewayv1.NamespacesFromAll:
		return true
	case gatewayv1.NamespacesFromSame:
		return name == gateway.Namespace
	}
	set := labels.Set{corev1.LabelMetadataName: name}
	if namespace := object.Get[*corev1.Namespace](pass.State, "", name); namespace != nil {
		set = namespace.Labels
	} else if pass.Unknown(object.Ref{Kind: "Namespace"}) && needsLabels(allowed.Selector) {
		return true
	}
	selector, err := metav1.LabelSelectorAsSelector(allowed.Selector)
	return err == nil && selector.Matches(set)
}

func compareRouteStatus(pass *pipeline.Pass, route object.Route, attached bool) {
	recorded, wasAccepted := false, false
	for _, status := range route.Status {
		if string(status.ControllerName) == pass.Settings.GatewayControllerName {
			recorded = true
			wasAccepted = wasAccepted || meta.IsStatusConditionTrue(status.Conditions, accepted)
		}
	}
	// A stream route's status has one entry for each Gateway, so one parent's refusal can hide that another took it.
	if recorded && attached && len(route.Status) < len(route.Parents) {
		return
	}
	if recorded && wasAccepted != attached && len(pass.Gaps) == 0 {
		pass.Report(codes.StatusStale, object.At(route.Object, "status"),
			"its status says Accepted is %t, and a running controller would conclude %t", wasAccepted, attached)
	}
}
