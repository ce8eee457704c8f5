package validate

import (
	"slices"
	"strings"
	"sync"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Fallback says what the controller's fallback leaves out.
var Fallback = &pipeline.Filter{
	Name:  "fallback",
	Doc:   "with FallbackConfiguration on, name the objects that go out with each culprit",
	Stage: pipeline.Config,
	Run:   predictFallback,
}

func predictFallback(pass *pipeline.Pass) error {
	if !pass.Settings.FeatureGates[pipeline.GateFallback] {
		return nil
	}
	dependants := sync.OnceValue(func() map[object.Ref][]object.Ref { return dependantsIn(pass.State) })
	fate := "leaves it out"
	if pass.Settings.BackfillFallback {
		fate = "keeps it at its last valid version, or leaves it out if there is none"
	}
	reported := map[object.Ref]bool{}
	for _, finding := range pass.Findings() {
		culprit := taggedCulprit(finding)
		if finding.Severity != pipeline.Rejected || reported[culprit] {
			continue
		}
		reported[culprit] = true
		at := object.Place{Object: culprit}
		if finding.Code == codes.Dangling.Name || finding.Code == codes.EnterpriseOnly.Name && culprit.Kind == "KongConsumerGroup" ||
			finding.Code == codes.Duplicate.Name && finding.Field == "custom_id" {
			pass.Report(codes.Fallback, at, "Kong names no entity for this fault, so the fallback cannot leave it out and Kong takes no update").Suggest("Correct it now.")
			continue
		}
		lost := closure(dependants(), culprit)
		pass.Report(codes.Fallback, at, "the fallback %s, and likewise the %d objects that depend on it", fate, len(lost)).Involve(lost...)
	}
	return nil
}

// taggedCulprit is the object that the controller blames: the one in the entity's tags, not a Secret or policy that supplied a value.
func taggedCulprit(finding pipeline.Finding) object.Ref {
	if i := slices.IndexFunc(finding.Objects, func(ref object.Ref) bool { return strings.HasSuffix(ref.Kind, "Plugin") }); i >= 0 {
		return finding.Objects[i]
	}
	return finding.Subject()
}

// dependantsIn reverses the references that the fallback follows. Certificates and Gateways are not among them.
func dependantsIn(state *object.Store) map[object.Ref][]object.Ref {
	dependants := map[object.Ref][]object.Ref{}
	for _, o := range state.All() {
		from := object.RefOf(o)
		for _, to := range pipeline.References(o) {
			takesSecrets := strings.HasSuffix(from.Kind, "Plugin") || from.Kind == "KongConsumer"
			isShadowed := to.Kind == "KongClusterPlugin" && state.Find(object.Ref{Kind: "KongPlugin", Namespace: from.Namespace, Name: to.Name}) != nil
			if from.Kind != "EndpointSlice" && from.Kind != "BackendTLSPolicy" && to.Kind != "Gateway" && (to.Kind != "Secret" || takesSecrets) && !isShadowed {
				dependants[to] = append(dependants[to], from)
			}
		}
	}
	return dependants
}

func closure(edges map[object.Ref][]object.Ref, start object.Ref) []object.Ref {
	queue, seen := []object.Ref{start}, map[object.Ref]bool{start: true}
	for i := 0; i < len(queue); i++ {
		for _, next := range edges[queue[i]] {
			if !seen[next] {
				queue, seen[next] = append(queue, next), true
			}
		}
	}
	return queue[1:]
}
