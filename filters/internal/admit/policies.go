package admit

import (
	"slices"

	netv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Policies leaves out the policies that the controller does not take up. It runs while the state still has
// the routes that no listener takes, since those count here.
var Policies = &pipeline.Filter{
	Name:  "policies",
	Doc:   "keep the KongUpstreamPolicies and BackendTLSPolicies that apply to a backend in use",
	Stage: pipeline.State,
	Needs: []string{Defaults.Name},
	Run: func(pass *pipeline.Pass) error {
		admitUpstreamPolicies(pass)
		admitTLSPolicies(pass)
		return nil
	},
}

func backendsOf(route object.Route) (refs []object.Ref) {
	for _, rule := range route.Rules {
		for _, backend := range rule.Backends {
			refs = append(refs, lookup.Backend(route, backend))
		}
	}
	return refs
}

func admitUpstreamPolicies(pass *pipeline.Pass) {
	policies := object.List[*crd.KongUpstreamPolicy](pass.State)
	if len(policies) == 0 {
		return
	}
	inUse := map[object.Ref]bool{}
	for _, ref := range policyBackends(pass) {
		if backend := pass.State.Find(ref); backend != nil {
			name := backend.GetAnnotations()[annotation.UpstreamPolicy]
			inUse[object.Ref{Kind: "KongUpstreamPolicy", Namespace: ref.Namespace, Name: name}] = true
		}
	}
	for _, policy := range policies {
		if !inUse[object.RefOf(policy)] {
			pass.Report(codes.Unused, object.At(policy, ""),
				"no Service that references it is the backend of an Ingress path or an HTTPRoute, "+
					"and the controller checks only those").
				Suggest("An HTTPRoute counts only if " +
					"no missing Gateway comes before this controller's in its parentRefs.")
			pass.State.Remove(object.RefOf(policy))
		}
	}
}

// policyBackends lists the backends that make the controller take up their KongUpstreamPolicy.
func policyBackends(pass *pipeline.Pass) (refs []object.Ref) {
	classes := classesOf(pass)
	for _, ingress := range object.List[*netv1.Ingress](pass.State) {
		if !classes.takes(ingress) && ptr.Deref(ingress.Spec.IngressClassName, "") != classes.ours {
			continue
		}
		for _, rule := range ingress.Spec.Rules {
			for _, path := range ptr.Deref(rule.HTTP, netv1.HTTPIngressRuleValue{}).Paths {
				if service := path.Backend.Service; service != nil {
					refs = append(refs, object.Ref{Kind: "Service", Namespace: ingress.Namespace, Name: service.Name})
				}
			}
		}
	}
	for _, route := range pass.State.Routes("HTTPRoute") {
		if pass.Settings.AssumeAttached || reachesOurGateway(pass, route) {
			refs = append(refs, backendsOf(route)...)
		}
	}
	return refs
}

// reachesOurGateway goes through a route's parents as the controller does here: it stops at the first that is missing,
// and takes no notice of --gateway-to-reconcile.
func reachesOurGateway(pass *pipeline.Pass, route object.Route) bool {
	for _, ref := range route.Parents {
		if !isGateway(ref) {
			continue
		}
		gateway := lookup.Parent(pass.State, route, ref)
		if gateway == nil {
			return false
		}
		class := lookup.ClassOf(pass.State, gateway)
		if class == nil || string(class.Spec.ControllerName) == pass.Settings.GatewayControllerName {
			return class != nil
		}
	}
	return false
}

func admitTLSPolicies(pass *pipeline.Pass) {
	policies := object.List[*gatewayv1.BackendTLSPolicy](pass.State)
	if len(policies) == 0 {
		return
	}
	routed := routedServices(pass)
	isRouted := func(target object.Ref) bool {
		_, used := routed[target]
		return used
	}
	claims := lookup.TLSPolicies(pass.State)
	for _, policy := range policies {
		at := object.At(policy, "spec.targetRefs")
		targets := lookup.TLSTargets(policy)
		contested := slices.IndexFunc(targets, func(target object.Ref) bool { return len(claims[target]) > 1 })
		switch {
		case !slices.ContainsFunc(targets, isRouted):
			pass.Report(codes.Unused, at,
				"its Service is not the backend of any HTTPRoute of this controller, "+
					"and the policy applies to no other route").
				Suggest("For other routes, annotate the Service with konghq.com/protocol and konghq.com/tls-verify.")
		case !slices.ContainsFunc(targets, func(target object.Ref) bool { return routed[target] }):
			pass.Report(codes.PolicyRefused, at,
				"each HTTPRoute to its Service has a backend that does not resolve, so the policy is not applied").
				Suggest("Fix the route's other backends.")
		case contested >= 0:
			finding := pass.Report(codes.PolicyRefused, at,
				"another policy also targets %s, so neither is applied", lookup.Name(targets[contested]))
			for _, rival := range claims[targets[contested]] {
				finding.Involve(object.RefOf(rival)).Suggest("Keep one policy for the Service.")
			}
		case isValidTLSPolicy(pass, policy):
			reportSections(pass, policy)
			continue
		}
		pass.State.Remove(at.Object)
	}
}

// routedServices holds the backends of this controller's HTTPRoutes:
// true for one in a route whose backends all resolve.
func routedServices(pass *pipeline.Pass) map[object.Ref]bool {
	routed := map[object.Ref]bool{}
	grants := lookup.WatchedGrants(pass)
	for _, route := range pass.State.Routes("HTTPRoute") {
		parents := ourParents(pass, route)
		reason, _ := obstacle(pass, route, parents)
		if !pass.Settings.AssumeAttached && (len(parents) == 0 || reason != "") {
			continue
		}
		from := object.RefOf(route.Object)
		backends := backendsOf(route)
		resolves := !slices.ContainsFunc(backends, func(ref object.Ref) bool {
			granted := ref.Namespace == from.Namespace || grants.Allow(from, "", ref)
			return ref.Kind != "Service" || pass.State.Find(ref) == nil || !granted
		})
		for _, ref := range backends {
			routed[ref] = routed[ref] || resolves
		}
	}
	return routed
}

func reportSections(pass *pipeline.Pass, policy *gatewayv1.BackendTLSPolicy) {
	for i, target := range policy.Spec.TargetRefs {
		if target.SectionName != nil {
			pass.Report(codes.FieldIgnored, object.At(policy, "spec").Item("targetRefs", i).Dot("sectionName"),
				"the controller ignores sectionName, and speaks TLS to every port of the Service").
				Suggest("Put the other ports in a Service of their own.")
		}
	}
}

func isValidTLSPolicy(pass *pipeline.Pass, policy *gatewayv1.BackendTLSPolicy) bool {
	validation := policy.Spec.Validation
	at := object.At(policy, "spec.validation")
	for i, ca := range validation.CACertificateRefs {
		want := object.Ref{Kind: string(ca.Kind), Namespace: policy.Namespace, Name: string(ca.Name)}
		if !isCore(ca.Group) || ca.Kind != "ConfigMap" && ca.Kind != "Secret" {
			pass.Report(codes.PolicyRefused, at.Item("caCertificateRefs", i),
				"a CA certificate must be in a ConfigMap or a Secret, so the policy is not applied")
			return false
		}
		if pass.State.Find(want) == nil && !pass.Unknown(want) {
			lookup.Missing(pass, codes.PolicyRefused, want, at.Item("caCertificateRefs", i),
				"the policy is not applied")
			return false
		}
	}
	if len(validation.SubjectAltNames) > 0 || validation.WellKnownCACertificates != nil {
		pass.Report(codes.PolicyRefused, at,
			"the controller supports neither subjectAltNames nor wellKnownCACertificates, "+
				"so the policy is not applied").
			Suggest("Use hostname and caCertificateRefs alone.")
		return false
	}
	return true
}
