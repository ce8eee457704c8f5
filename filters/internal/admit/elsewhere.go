package admit

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// AppliedNamespace is the [pipeline.Supply.From] of an object whose namespace is left to whoever applies it.
const AppliedNamespace = "manifests that name no namespace"

// An absence is an object that manifests need and leave to something else.
type absence struct {
	pipeline.Supply
	// by are the objects that need it.
	by []object.Ref
}

type absences map[object.Ref]*absence

// settleAbsences works out which of the objects that manifests need come from elsewhere. It says so, and stands in.
func settleAbsences(pass *pipeline.Pass) {
	if pass.Repository == nil || pass.Repository.Supplier == nil {
		return
	}
	found, inPlay := absences{}, map[object.Ref]bool{}
	for _, place := range pass.Repository.Unset {
		inPlay[place.Object] = pass.Objects.Find(place.Object) == nil // The variable has made it unreadable.
	}
	note := func(ref object.Ref) {
		if _, hasVariables := inPlay[ref]; hasVariables {
			inPlay[ref] = true
		}
	}
	for _, kind := range pipeline.Kinds() {
		if kind.Name == "EndpointSlice" { // It needs no Service, and is a fifth of a large input.
			continue
		}
		for _, o := range pass.Objects.OfKind(kind.Name) {
			by := object.RefOf(o)
			if kind.Group != "" && mayBeOurs(pass, o) {
				note(by)
			}
			for _, want := range needsOf(pass, o) {
				note(want)
				found.ask(pass, want, by)
			}
		}
	}

	settled := *pass.Repository
	settled.Supplier, settled.Elsewhere = nil, map[object.Ref]string{}
	maps.Copy(settled.Elsewhere, pass.Repository.Elsewhere) // A bundle brings those that were settled before.
	isIdle := func(p object.Place) bool { return !inPlay[p.Object] }
	settled.Unset = slices.DeleteFunc(slices.Clone(settled.Unset), isIdle)
	for ref, absence := range found {
		settled.Elsewhere[ref] = absence.From
	}
	pass.Repository = &settled
	found.withoutVariables(settled.Unset).report(pass)
	found.reportUnlabelled(pass)
	found.reportUndeclaredKeys(pass)
	reportVariables(pass)
	found.standIn(pass)
}

func (a absences) ask(pass *pipeline.Pass, want, by object.Ref) {
	// A plugin's name is settled if either kind of plugin has it, and open if both may.
	twin, isPlugin := twinOf(want, by)
	if isPlugin && pass.Objects.Find(twin) != nil {
		return
	}
	supply := pass.Repository.Supplier(want, by)
	isAdded := supply.Certainty != pipeline.Promised && want.Kind == "KongPlugin" && pass.Objects.Find(want) != nil
	if supply.From == "" || isAdded { // Kong Operator adds plugins once the files have been read.
		return
	}
	if isPlugin && supply.Certainty == pipeline.Absent && pass.Repository.Supplier(twin, by).From == "" {
		return
	}
	if a[want] == nil {
		a[want] = &absence{Supply: supply}
	}
	a[want].by = append(a[want].by, by)
}

// withoutVariables leaves out the Services that are absent only for objects with a variable in a reference.
// The variable has its own warning.
func (a absences) withoutVariables(unset []object.Place) absences {
	isUnsure := map[object.Ref]bool{}
	for _, place := range unset {
		isUnsure[place.Object] = isUnsure[place.Object] || strings.HasSuffix(place.Field, ".name")
	}
	rest := maps.Clone(a)
	maps.DeleteFunc(rest, func(ref object.Ref, absence *absence) bool {
		return ref.Kind == "Service" &&
			!slices.ContainsFunc(absence.by, func(by object.Ref) bool { return !isUnsure[by] })
	})
	return rest
}

func twinOf(plugin, by object.Ref) (_ object.Ref, isPlugin bool) {
	switch plugin.Kind {
	case "KongPlugin":
		return object.Ref{Kind: "KongClusterPlugin", Name: plugin.Name}, true
	case "KongClusterPlugin":
		return object.Ref{Kind: "KongPlugin", Namespace: by.Namespace, Name: plugin.Name}, true
	}
	return object.Ref{}, false
}

// needsOf lists what the controller would look for on account of an object. A need with no name is for any of a kind.
func needsOf(pass *pipeline.Pass, o object.Object) []object.Ref {
	needs := pipeline.References(o)
	if !mayBeOurs(pass, o) {
		return slices.DeleteFunc(needs, func(ref object.Ref) bool { return !strings.HasPrefix(ref.Kind, "Gateway") })
	}
	for _, ref := range needs {
		isAcross := ref.Namespace != "" && ref.Namespace != o.GetNamespace() && o.GetNamespace() != ""
		if isAcross && ref.Kind != "Gateway" {
			needs = append(needs, object.Ref{Kind: "ReferenceGrant", Namespace: ref.Namespace})
		}
		gateway, isGateway := findGateway(pass, ref)
		namespace := object.Ref{Kind: "Namespace", Name: o.GetNamespace()}
		if isGateway && selectsNamespaces(gateway) && pass.Objects.Find(namespace) == nil {
			needs = append(needs, object.Ref{Kind: "Namespace"})
		}
	}
	if class, _ := classOf(o); hasClass(o) && class == "" {
		needs = append(needs, object.Ref{Kind: "IngressClass", Name: pass.Settings.IngressClass})
	}
	if secret, isSecret := o.(*corev1.Secret); isSecret && secret.Labels[annotation.CALabel] != "" {
		needs = append(needs, object.RefOf(o))
	}
	return needs
}

func findGateway(pass *pipeline.Pass, ref object.Ref) (_ *gatewayv1.Gateway, found bool) {
	if ref.Kind != "Gateway" {
		return nil, false
	}
	gateway, found := pass.Objects.Find(ref).(*gatewayv1.Gateway)
	return gateway, found
}

// mayBeOurs rules out what belongs to another controller, whose needs are none of Kong's business.
func mayBeOurs(pass *pipeline.Pass, o object.Object) bool {
	if hasClass(o) {
		class, _ := classOf(o)
		return class == "" || class == pass.Settings.IngressClass
	}
	if gateway, ok := o.(*gatewayv1.Gateway); ok {
		class := object.Ref{Kind: "GatewayClass", Name: string(gateway.Spec.GatewayClassName)}
		return isOurs(pass.Objects, &pass.Settings, gateway) || pass.Objects.Find(class) == nil && namesKong(class)
	}
	route, isRoute := object.AsRoute(o)
	if !isRoute || pass.Settings.AssumeAttached {
		return true
	}
	return slices.ContainsFunc(route.Parents, func(ref gatewayv1.ParentReference) bool {
		if gateway := lookup.Parent(pass.Objects, route, ref); gateway != nil {
			return mayBeOurs(pass, gateway)
		}
		return asksForKong(pass, route, ref)
	})
}

func namesKong(ref object.Ref) bool { return strings.Contains(ref.Namespace+"/"+ref.Name, "kong") }

// asksForKong reports whether manifests show that the parent of a route, which they do not hold, is Kong's.
func asksForKong(pass *pipeline.Pass, route object.Route, ref gatewayv1.ParentReference) bool {
	for key := range route.Object.GetAnnotations() {
		if strings.HasPrefix(key, "konghq.com/") {
			return true
		}
	}
	hasPlugins := len(pass.Objects.OfKind("KongPlugin"))+len(pass.Objects.OfKind("KongClusterPlugin")) > 0
	return hasPlugins || namesKong(gatewayRef(route, ref))
}
