package filters

import (
	"slices"
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// dependencies says what each object needs, and what uses it. What all need stands under the zero Ref.
type dependencies struct {
	needs, users map[object.Ref][]object.Ref
}

func (d dependencies) need(from object.Ref, to ...object.Ref) {
	d.needs[from] = append(d.needs[from], to...)
}

func dependenciesOf(whole *pipeline.Pass) dependencies {
	d := dependencies{needs: map[object.Ref][]object.Ref{}, users: map[object.Ref][]object.Ref{}}
	d.need(object.Ref{}, object.Ref{Kind: "IngressClass", Name: whole.Settings.IngressClass})
	for _, service := range []string{whole.Settings.PublishService, whole.Settings.PublishServiceUDP} {
		namespace, name, _ := strings.Cut(service, "/")
		d.need(object.Ref{}, object.Ref{Kind: "Service", Namespace: namespace, Name: name})
	}
	for _, grant := range object.List[*gatewayv1.ReferenceGrant](whole.Objects) {
		for _, from := range grant.Spec.From {
			d.need(grantsBetween(string(from.Namespace), grant.Namespace), object.RefOf(grant))
		}
	}
	for _, o := range whole.Objects.All() {
		d.addReferences(whole, o)
	}
	d.addCollisions(whole)
	return d
}

// grantsBetween stands for the ReferenceGrants from one namespace to another, so that their users share one list.
func grantsBetween(from, to string) object.Ref {
	return object.Ref{Kind: "the grants", Namespace: to, Name: from}
}

func (d dependencies) addReferences(whole *pipeline.Pass, o object.Object) {
	from := object.RefOf(o)
	d.need(from, object.Ref{Kind: "Namespace", Name: from.Namespace})
	spellsNamespaces := strings.Contains(o.GetAnnotations()[annotation.Plugins], ":")
	for _, to := range pipeline.References(o) {
		d.need(from, to)
		if to.Kind == "KongPlugin" && whole.Objects.Find(to) == nil {
			// One in another namespace tells what was meant.
			if namesakes := whole.Objects.Named(to.Kind, to.Name); len(namesakes) > 0 {
				d.need(from, object.RefOf(namesakes[0]))
			}
		}
		if to.Namespace != "" && (to.Namespace != from.Namespace || spellsNamespaces) {
			d.needGrants(whole, from, to)
		}
		pointsBack := from.Kind == "EndpointSlice" || from.Kind == "BackendTLSPolicy" && to.Kind == "Service"
		switch {
		case pointsBack:
			d.need(to, from)
			d.users[from] = append(d.users[from], to)
		case whole.State.Find(from) != nil && to.Kind != "Gateway":
			d.users[to] = append(d.users[to], from)
		}
	}
}

func (d dependencies) needGrants(whole *pipeline.Pass, from, to object.Ref) {
	grants := grantsBetween(from.Namespace, to.Namespace)
	d.need(from, grants)
	if len(d.needs[grants]) > 0 {
		return
	}
	// A grant for another namespace shows that this one's is missing, and not merely unread.
	all := whole.Objects.OfKind("ReferenceGrant")
	first, found := slices.BinarySearchFunc(all, to.Namespace, func(grant object.Object, namespace string) int {
		return strings.Compare(grant.GetNamespace(), namespace)
	})
	if found {
		d.need(grants, object.RefOf(all[first]))
	}
}

func (d dependencies) addCollisions(whole *pipeline.Pass) {
	collisions := []*pipeline.Code{
		codes.Duplicate, codes.ConflictLost, codes.CredentialConflict, codes.RouteShadowed, codes.Flapping,
		codes.Unsupported, codes.PolicyRefused, codes.RouteOvertaken, codes.RouteTie, codes.AuthBypassed,
	}
	for _, finding := range whole.Findings() {
		if !finding.Is(collisions...) {
			continue
		}
		for _, ref := range finding.Objects {
			d.need(ref, finding.Subject())
		}
		d.need(finding.Subject(), finding.Objects...)
	}
}
