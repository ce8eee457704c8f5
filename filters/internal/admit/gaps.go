package admit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// isHarmless reports whether a gap is one that no Role can close, in a kind that cannot change the config.
func isHarmless(pass *pipeline.Pass, gap pipeline.Gap) bool {
	kind := pipeline.KindNamed(gap.Kind)
	if kind == nil || !kind.ClusterScoped || gap.Reason != pipeline.Forbidden {
		return false
	}
	gateways := object.List[*gatewayv1.Gateway](pass.Objects)
	switch {
	case whyOff(&pass.Settings, kind) != "":
		return true
	case pass.Unknown(object.Ref{Kind: "Gateway"}):
		return false
	case kind.Name == "GatewayClass":
		return len(gateways) == 0
	default:
		return kind.Name == "Namespace" && !slices.ContainsFunc(gateways, selectsNamespaces)
	}
}

func selectsNamespaces(gateway *gatewayv1.Gateway) bool {
	return slices.ContainsFunc(gateway.Spec.Listeners, func(l gatewayv1.Listener) bool {
		allowed := l.AllowedRoutes
		return allowed != nil && allowed.Namespaces != nil && needsLabels(allowed.Namespaces.Selector)
	})
}

// needsLabels is false for a selector that goes only by the name, which the API server makes a label.
func needsLabels(selector *metav1.LabelSelector) bool {
	keys := slices.Collect(maps.Keys(ptr.Deref(selector, metav1.LabelSelector{}).MatchLabels))
	for _, expression := range ptr.Deref(selector, metav1.LabelSelector{}).MatchExpressions {
		keys = append(keys, expression.Key)
	}
	return slices.ContainsFunc(keys, func(key string) bool { return key != corev1.LabelMetadataName })
}

func reportGaps(pass *pipeline.Pass) {
	type cause struct{ where, role, reason string }
	kindsByCause := map[cause][]*pipeline.Kind{}
	for _, gap := range pass.Gaps {
		c := cause{"", "ClusterRole", gap.Reason}
		switch {
		case gap.Namespace != "":
			c.where, c.role = " in namespace "+gap.Namespace, "Role"
		case len(gap.Except) > 5:
			c.where = fmt.Sprintf(" in all but %d namespaces", len(gap.Except))
		case len(gap.Except) > 0:
			c.where = " outside " + strings.Join(gap.Except, ", ")
		}
		if kind := pipeline.KindNamed(gap.Kind); kind != nil {
			kindsByCause[c] = append(kindsByCause[c], kind)
		}
	}
	for cause, kinds := range kindsByCause {
		var names, rules []string
		for _, kind := range kinds {
			names = append(names, kind.Name)
			const rule = "- {apiGroups: [%q], resources: [%s], verbs: [list]}"
			rules = append(rules, fmt.Sprintf(rule, kind.Group, kind.Plural))
		}
		finding := pass.Report(codes.NotRead, object.Place{},
			"unknown%s (%s): %s", cause.where, cause.reason, strings.Join(names, ", "))
		if cause.reason == pipeline.Forbidden {
			finding.Suggest("Add to the rules of the %s that kicdump runs with:\n%s",
				cause.role, strings.Join(rules, "\n"))
		}
	}
}
