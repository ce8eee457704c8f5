package proxying

import (
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

func findRulesWithoutBackends(v *traffic.View) {
	takesTraffic := func(backend kong.Backend) bool { return ptr.Deref(backend.Weight, 1) > 0 }
	for service, route := range v.Model.Routes() {
		if slices.ContainsFunc(service.Backends, takesTraffic) {
			continue
		}
		at, rule, isRule := ruleOf(v, route)
		switch {
		case !isRule, route.HasStreamProtocol(), v.MayNotProxy(service, route):
		case len(rule.Backends) == 0:
			v.Report(codes.BackendAbsent, at, "the rule has no backendRefs, so Kong answers 503 for what it matches").
				Suggest("Give it backendRefs. If the next rule has them and no matches, join the two: " +
					"a stray dash has split them.")
		case len(service.Backends) == len(rule.Backends):
			v.Report(codes.BackendAbsent, at, "each backend has weight 0, so Kong answers 503 for what it matches").
				Suggest("Give one of them a weight.")
		}
	}
}

// ruleOf finds the rule of a Gateway API route that a Kong route was made from.
func ruleOf(v *traffic.View, route *kong.Route) (at object.Place, rule object.Rule, found bool) {
	owner := route.Origin.Owner()
	k8sRoute, isRoute := object.AsRoute(v.State.Find(owner.Object))
	var i int
	_, err := fmt.Sscanf(owner.Field, "spec.rules[%d]", &i)
	if !isRoute || err != nil || i >= len(k8sRoute.Rules) {
		return at, rule, false
	}
	return object.At(k8sRoute.Object, "spec").Item("rules", i), k8sRoute.Rules[i], true
}
