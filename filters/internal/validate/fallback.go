package validate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Fallback says what the controller's fallback leaves out.
var Fallback = &pipeline.Filter{
	Name:  "fallback",
	Doc:   "with FallbackConfiguration on, list the objects that are left out with each broken one",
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
		if namesNoEntity(&pass.Settings, finding, culprit) {
			pass.Report(codes.Fallback, at,
				"Kong names no entity for this fault, so the fallback cannot leave it out and no change is applied").
				Suggest("Correct it now.")
			continue
		}
		lost := lookup.Reach([]object.Ref{culprit}, func(ref object.Ref) []object.Ref { return dependants()[ref] })
		delete(lost, culprit)
		others := slices.SortedFunc(maps.Keys(lost), object.Ref.Compare)
		pass.Report(codes.Fallback, at, "the fallback %s%s", fate, andDependants(others)).Involve(others...)
	}
	return nil
}

func andDependants(refs []object.Ref) string {
	const most = 5
	var names []string
	for _, ref := range refs[:min(len(refs), most)] {
		names = append(names, ref.String())
	}
	if len(refs) > most {
		names = append(names, fmt.Sprintf("and %d more", len(refs)-most))
	}
	if names == nil {
		return ""
	}
	return ", and does the same with what depends on it: " + strings.Join(names, ", ")
}

// Broken lists the objects that the controller blames. It is nil if that makes no fallback, or one that fails too.
func Broken(settings *pipeline.Settings, findings []pipeline.Finding) (broken []object.Ref) {
	for _, finding := range findings {
		if finding.Severity != pipeline.Rejected {
			continue
		}
		culprit := taggedCulprit(finding)
		if !settings.FeatureGates[pipeline.GateFallback] || namesNoEntity(settings, finding, culprit) {
			return nil
		}
		broken = append(broken, culprit)
	}
	return broken
}

// WithDependants adds to some objects all that the fallback takes to depend on them.
func WithDependants(objects *object.Store, refs []object.Ref) []object.Ref {
	dependants := dependantsIn(objects)
	reached := lookup.Reach(refs, func(ref object.Ref) []object.Ref { return dependants[ref] })
	return slices.SortedFunc(maps.Keys(reached), object.Ref.Compare)
}

// namesNoEntity reports whether Kong's reply to a fault leaves the controller with nothing to blame.
func namesNoEntity(settings *pipeline.Settings, finding pipeline.Finding, culprit object.Ref) bool {
	isBeforeWriting := stopsSyncAtOnce(finding) || finding.Is(codes.PluginNotEnabled)
	if culprit.Kind == "Pod" || settings.HasDatabase() && isBeforeWriting {
		return true
	}
	switch pipeline.CodeNamed(finding.Code) {
	case codes.Dangling:
		return true
	case codes.EnterpriseOnly:
		return culprit.Kind == "KongConsumerGroup"
	case codes.Duplicate:
		return finding.Field == "custom_id"
	}
	return false
}

// taggedCulprit is the object that the controller blames: the one in the entity's tags,
// not a Secret or policy that supplied a value.
func taggedCulprit(finding pipeline.Finding) object.Ref {
	for _, ref := range finding.Objects {
		if strings.HasSuffix(ref.Kind, "Plugin") {
			return ref
		}
	}
	return finding.Subject()
}

// dependantsIn reverses the references that the fallback follows. Certificates and Gateways are not among them.
func dependantsIn(state *object.Store) map[object.Ref][]object.Ref {
	dependants := map[object.Ref][]object.Ref{}
	for _, o := range state.All() {
		from := object.RefOf(o)
		for _, to := range pipeline.References(o) {
			if isFollowed(state, from, to) {
				dependants[to] = append(dependants[to], from)
			}
		}
	}
	return dependants
}

func isFollowed(state *object.Store, from, to object.Ref) bool {
	switch {
	case from.Kind == "EndpointSlice", from.Kind == "BackendTLSPolicy", to.Kind == "Gateway":
		return false
	case to.Kind == "Secret":
		return strings.HasSuffix(from.Kind, "Plugin") || from.Kind == "KongConsumer"
	case to.Kind == "KongClusterPlugin": // A KongPlugin of its name hides it.
		return state.Find(object.Ref{Kind: "KongPlugin", Namespace: from.Namespace, Name: to.Name}) == nil
	}
	return true
}
