package admit

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/filters/internal/versions"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Scope leaves out what the controller never sees.
var Scope = &pipeline.Filter{
	Name:  "scope",
	Doc:   "leave out unwatched namespaces, kinds that are turned off, and objects that are being deleted",
	Stage: pipeline.State,
	Run:   scope,
}

var legacyKinds = []string{"KongIngress", "TCPIngress", "UDPIngress"}

func scope(pass *pipeline.Pass) error {
	release := versions.Of(&pass.Settings)
	classes := classesOf(pass)
	for _, kind := range pipeline.Kinds() {
		off := whyOff(&pass.Settings, kind)
		isGone := release.Has(versions.NoLegacyKinds) && slices.Contains(legacyKinds, kind.Name)
		for _, o := range pass.State.OfKind(kind.Name) {
			at := object.At(o, "")
			switch {
			case !pass.Settings.Watches(o.GetNamespace()):
				if isMeantForUs(pass, classes, o) {
					pass.Report(codes.NotWatched, at, "the controller does not watch namespace %s", o.GetNamespace()).
						Suggest("%s, or move the object.", release.HowToWatch())
				}
			case isGone:
				if kind.Name == "KongIngress" || isMeantForUs(pass, classes, o) {
					pass.Report(codes.Unsupported, at, "%s has no %s, so it is left out", release, kind.Name).
						Suggest("%s", successorOf(release, kind))
				}
			case off != "":
				if isMeantForUs(pass, classes, o) {
					reportOff(pass, release, kind, at, off)
				}
			case isDeleted(o, pass.Settings.Now):
				if kind.Controller != "" || kind.Gate != "" {
					pass.Report(codes.BeingDeleted, at, "it is being deleted")
				}
			case isStable(release, kind) && release.Has(versions.OwnListenerRules) &&
				!versions.IsOperatorUnnamed(&pass.Settings): // The version goes into tags.
				o = object.Clone(o)
				o.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind().GroupKind().WithVersion("v1"))
				pass.State.Put(o)
				continue
			default:
				continue
			}
			pass.State.Remove(at.Object)
		}
	}
	return nil
}

func successorOf(release *versions.Release, legacy *pipeline.Kind) string {
	if legacy.Name == "KongIngress" {
		return "Use a KongUpstreamPolicy for balancing, and annotations for the rest."
	}
	route := strings.Replace(legacy.Name, "Ingress", "Route", 1)
	if awaited := awaitedRelease(release, gatewayv1.Kind(route)); awaited != "" {
		return fmt.Sprintf("Move to %s, and use a %s. Before that release, its listener stops the whole Gateway.",
			awaited, route)
	}
	return "Use a " + route + "."
}

// reportOff gives no remedy for a route that the release would not attach even if it read it.
func reportOff(pass *pipeline.Pass, release *versions.Release, kind *pipeline.Kind, at object.Place, remedy string) {
	awaited := awaitedRelease(release, gatewayv1.Kind(kind.Name))
	if awaited == "" || !strings.HasSuffix(kind.Name, "Route") {
		pass.Report(codes.KindDisabled, at, "the controller does not read %s objects", kind.Name).
			Suggest("%s. If it has that, pass the same to kicdump.", remedy)
		return
	}
	code := codes.KindDisabled
	if versions.IsOperatorUnnamed(&pass.Settings) && kind.Gate != "" {
		code = codes.OperatorRefuses
	}
	pass.Report(code, at, "%s does not read %s objects", release, kind.Name).
		Suggest("They need %s. %s", awaited, releaseHint)
}

// whyOff says how to turn a kind on, or nothing if it is on.
func whyOff(settings *pipeline.Settings, kind *pipeline.Kind) string {
	needed := []string{kind.Controller}
	if kind.Name == "BackendTLSPolicy" {
		needed = []string{"gwapi-gateway", "gwapi-httproute"}
	}
	for _, controller := range needed {
		if slices.Contains(settings.DisabledControllers, controller) {
			return versions.Of(settings).HowToEnableController(controller)
		}
	}
	if kind.Gate != "" && !settings.FeatureGates[kind.Gate] && !isStable(versions.Of(settings), kind) {
		return versions.Of(settings).HowToEnableGate(kind.Gate)
	}
	return ""
}

// isStable reports whether a release reads a kind that was alpha as v1.
func isStable(release *versions.Release, kind *pipeline.Kind) bool {
	return kind.Name == "TLSRoute" && release.Has(versions.TLSRoutesStable) ||
		(kind.Name == "TCPRoute" || kind.Name == "UDPRoute") && release.Has(versions.PortRoutesStable)
}

func isDeleted(o object.Object, now time.Time) bool {
	deleted := o.GetDeletionTimestamp()
	switch o.(type) {
	case *corev1.Namespace, *gatewayv1.GatewayClass, *gatewayv1.BackendTLSPolicy:
		return false // The controller uses these until they are gone.
	case *gatewayv1.HTTPRoute, *gatewayv1.GRPCRoute, *gatewayv1.TCPRoute, *gatewayv1.UDPRoute, *gatewayv1.TLSRoute:
		return deleted != nil
	default:
		return deleted != nil && now.After(deleted.Time)
	}
}

// isMeantForUs reports whether an object asks for this controller. The rest matter only if something refers to them,
// and then that reference gets the finding.
func isMeantForUs(pass *pipeline.Pass, classes classes, o object.Object) bool {
	if gateway, ok := o.(*gatewayv1.Gateway); ok {
		return isOurs(pass.Objects, &pass.Settings, gateway)
	}
	if route, ok := object.AsRoute(o); ok {
		isOurParent := func(ref gatewayv1.ParentReference) bool {
			gateway := lookup.Parent(pass.Objects, route, ref)
			return gateway != nil && isOurs(pass.Objects, &pass.Settings, gateway)
		}
		return pass.Settings.AssumeAttached || slices.ContainsFunc(route.Parents, isOurParent)
	}
	switch o.(type) {
	case *gatewayv1.BackendTLSPolicy, *crd.KongLicense:
		return true
	}
	return hasClass(o) && classes.takes(o)
}
