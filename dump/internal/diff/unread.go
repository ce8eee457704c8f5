package diff

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kicdump/kicdump/dump/explain"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

// This file is about routes that look alike, and may differ in what no single request shows.

func (t *trafficDiffer) noteUnreadPlugins(before, after *router.Route) {
	if t.baseline.Translated == nil {
		return
	}
	was, is := explain.UnreadPlugins(t.baseline.Translated, before), explain.UnreadPlugins(t.current(), after)
	if !sets.New(was...).Equal(sets.New(is...)) {
		t.skip("plugins that are not in the input, and that a route gains or loses", after.Owner())
		t.diff.Comparison.sampledIf(someUnknown)
	}
}

func (t *trafficDiffer) noteUnreadConfigs(was, is router.Plugin) {
	if t.baseline.Translated == nil {
		return
	}
	sourcesOf := func(pass *pipeline.Pass, plugin router.Plugin) sets.Set[object.Place] {
		sources := sets.New[object.Place]()
		for _, place := range plugin.Entity.Origin.Fields {
			if place.Object.Kind == "Secret" && pass.Unknown(place.Object) {
				sources.Insert(place)
			}
		}
		return sources
	}
	if !sourcesOf(t.baseline.Translated, was).Equal(sourcesOf(t.current(), is)) {
		t.skip("the config of a plugin, which the two sides do not take from the same unread Secret", is.Object)
		t.diff.Comparison.sampledIf(someUnknown)
	}
}

// noteCounters finds a rate limit that is split or merged. Kong counts by the route or service that the plugin is on.
func (t *trafficDiffer) noteCounters(was, is router.Plugin) {
	if !strings.HasPrefix(is.Name, "rate-limiting") {
		return
	}
	for _, pair := range [][2]router.Plugin{{was, is}, {is, was}} {
		if other := t.counters[pair[0].Entity]; other != nil && other != pair[1].Entity {
			t.skip("which requests share a rate limit, since Kong counts by route or service", is.Object)
		}
		t.counters[pair[0].Entity] = pair[1].Entity
	}
}

// formerlyAssumed lists what the baseline referred to and did not have, and the input no longer refers to.
func (d *differ) formerlyAssumed() (refs []object.Ref) {
	if d.baseline.Translated == nil {
		return nil
	}
	for _, u := range d.baseline.Translated.Unknowns() {
		ref := u.Object()
		// The loss of another kind shows in the requests.
		isSilent := slices.Contains([]string{"KongUpstreamPolicy", "KongIngress", "Secret"}, ref.Kind)
		if u.Sort == pipeline.AssumedObject && isSilent && !d.Real.Unknown(ref) && d.Real.Objects.Find(ref) == nil {
			refs = append(refs, ref)
		}
	}
	return refs
}
