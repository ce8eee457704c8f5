package admit

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/filters/internal/versions"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Gateways works out the status that the controller would write.
var Gateways = &pipeline.Filter{
	Name:  "gateways",
	Doc:   "work out which Gateways and listeners the controller accepts",
	Stage: pipeline.State,
	Needs: []string{Defaults.Name},
	Run:   concludeGateways,
}

// The conditions that matter, whose reason is their name when they hold.
const (
	accepted   = "Accepted"
	programmed = "Programmed"
)

const operatorName = "konghq.com/gateway-operator"

// isOurs reports whether a Gateway is for this controller to serve.
func isOurs(store *object.Store, settings *pipeline.Settings, gateway *gatewayv1.Gateway) bool {
	class := lookup.ClassOf(store, gateway)
	return class != nil && string(class.Spec.ControllerName) == settings.GatewayControllerName &&
		slices.Contains([]string{"", gateway.Namespace + "/" + gateway.Name}, settings.GatewayToReconcile)
}

// holds reports whether a Gateway has a condition for its present generation.
func holds(gateway *gatewayv1.Gateway, condition string) bool {
	c := meta.FindStatusCondition(gateway.Status.Conditions, condition)
	if c == nil || c.ObservedGeneration != gateway.Generation {
		return false
	}
	return c.Status == metav1.ConditionTrue && c.Reason == condition
}

func condition(gateway *gatewayv1.Gateway, name string, met bool) metav1.Condition {
	status, reason := metav1.ConditionTrue, name
	if !met {
		status, reason = metav1.ConditionFalse, "Invalid"
	}
	return metav1.Condition{Type: name, Status: status, Reason: reason, ObservedGeneration: gateway.Generation}
}

func concludeGateways(pass *pipeline.Pass) error {
	grants := lookup.WatchedGrants(pass)
	manages := versions.Of(&pass.Settings).Has(versions.ManagesGateways)
	for _, gateway := range object.List[*gatewayv1.Gateway](pass.State) {
		const consequence = "no controller serves this Gateway"
		at := object.At(gateway, "spec.gatewayClassName")
		className := string(gateway.Spec.GatewayClassName)
		class := lookup.Find[*gatewayv1.GatewayClass](pass, codes.ClassMismatch, "", className, at, consequence)
		switch {
		case class == nil:
		case string(class.Spec.ControllerName) != pass.Settings.GatewayControllerName:
			finding := pass.Report(codes.OtherController, at,
				"its class %s is for the controller %s", className, class.Spec.ControllerName).
				Involve(object.RefOf(class))
			own := pipeline.DefaultSettings().GatewayControllerName
			if isNearly(string(class.Spec.ControllerName), own) {
				finding.Severity = pipeline.Warning
				finding.Suggest("By default, Kong's controllers are %s and %s.", own, operatorName)
			}
			if class.Spec.ControllerName == operatorName && !manages {
				pass.Report(codes.OperatorUnchecked, at,
					"it is Kong Operator's, so its routes are not checked in this run")
			}
		case !isOurs(pass.State, &pass.Settings, gateway):
			pass.Report(codes.OtherController, object.At(gateway, ""),
				"the controller serves only the Gateway %s", pass.Settings.GatewayToReconcile)
		case lookup.IsUnmanaged(pass.State, gateway), manages && len(gateway.Status.Listeners) == 0:
			concluded := object.Clone(gateway)
			concluded.Status = concludeStatus(pass, grants, gateway)
			compareStatus(pass, gateway, concluded)
			pass.State.Put(concluded)
		case !holds(gateway, accepted) || !holds(gateway, programmed):
			pass.Report(codes.GatewayNotAccepted, at,
				"its class %s leaves it to an operator, and none has marked it Accepted and Programmed", className).
				Involve(object.RefOf(class))
		}
	}
	return nil
}

// isNearly reports whether a controller's name looks like a mistake for one of Kong's. A suffix marks a second one.
func isNearly(name, own string) bool {
	isNear := strings.Contains(name, "konghq") || pipeline.NearMiss(name, []string{own, operatorName}) != ""
	return isNear && name != operatorName && !strings.HasPrefix(name, own)
}

func concludeStatus(pass *pipeline.Pass, grants lookup.Grants, gateway *gatewayv1.Gateway) gatewayv1.GatewayStatus {
	var status gatewayv1.GatewayStatus
	operator := operatorListeners{pass, versions.Of(&pass.Settings)}
	isManaged := operator.release.Has(versions.OwnListenerRules) // The operator does not read the mark unmanaged.
	ports, ok := publishedPorts(pass, gateway)
	ok = ok && (!isManaged || operator.acceptGateway(gateway))
	status.Conditions = []metav1.Condition{condition(gateway, accepted, ok), condition(gateway, programmed, ok)}
	if !ok {
		return status
	}
	for i, listener := range gateway.Spec.Listeners {
		at := object.At(gateway, "spec").Item("listeners", i)
		carried, listable := routeKinds[listener.Protocol], listableKinds
		if isManaged {
			carried = operator.kindsOf(listener.Protocol)
			listable = carried
		}
		kinds, usable := supportedKinds(pass, listener, at, carried, listable)
		usable = (!isManaged || operator.acceptCertificates(listener, at)) && usable
		usable = certificatesResolve(pass, grants, gateway, listener, at) && usable
		usable = ports.serve(pass, listener, at) && usable
		conflict, hint := "", conflictHint
		if isManaged && !versions.IsOperatorUnnamed(&pass.Settings) {
			conflict, hint = operatorConflictOf(gateway.Spec.Listeners, i), operatorConflictHint
		} else if other := conflictOf(gateway.Spec.Listeners, i); other != "" {
			conflict = fmt.Sprintf("conflicts with %s on port %d", other, listener.Port)
		}
		if conflict != "" {
			pass.Report(codes.ListenerUnusable, at, "listener %s %s", listener.Name, conflict).Suggest("%s", hint)
			usable = false
		}
		status.Listeners = append(status.Listeners, gatewayv1.ListenerStatus{
			Name:           listener.Name,
			SupportedKinds: kinds,
			Conditions:     []metav1.Condition{condition(gateway, programmed, usable)},
		})
	}
	return status
}

// compareStatus reports recorded status that a running controller would have changed. Manifests have none.
func compareStatus(pass *pipeline.Pass, recorded, concluded *gatewayv1.Gateway) {
	if len(recorded.Status.Conditions) == 0 {
		return
	}
	differs := holds(recorded, programmed) != holds(concluded, programmed)
	for _, listener := range concluded.Status.Listeners {
		was := lookup.ListenerStatus(recorded, listener.Name)
		differs = differs || was == nil || isProgrammed(was) != isProgrammed(&listener)
	}
	if differs {
		pass.Report(codes.StatusStale, object.At(recorded, "status"),
			"its status is not what a running controller would write, for it or for a listener")
	}
}

func isProgrammed(listener *gatewayv1.ListenerStatus) bool {
	return meta.IsStatusConditionTrue(listener.Conditions, programmed)
}
