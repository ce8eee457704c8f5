package diff

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wI2L/jsondiff"
	netv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/dump/internal/nginx"
	"github.com/kicdump/kicdump/dump/internal/operator"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// This file is about what a request meets before its route: a port, and Kong's own settings.

// compareGateways finds the changes that Kong's config does not show. Only a baseline of objects has them.
func (d *differ) compareGateways() {
	if d.baseline.Translated == nil {
		return
	}
	if changed, _ := d.otherSettings(); changed != nil {
		change := Change{Action: Changed, Entity: "settings", Name: "of Kong", Objects: []object.Ref{}}
		for _, option := range changed {
			change.Patch, change.AffectsRequests = append(change.Patch, replacedUnseen(option)), true
		}
		d.diff.Changes = append(d.diff.Changes, change)
	}
	gateways := operator.Gateways(d.Real)
	if gateways == nil {
		return
	}
	for _, port := range sets.List(d.earlierPorts().Difference(portsOf(d.Real.Objects, gateways))) {
		d.diff.Changes = append(d.diff.Changes, Change{
			Action: Removed, Entity: "port", Name: fmt.Sprint(port, ", since no listener has it"), Objects: gateways,
			Patch: []Operation{{Op: jsondiff.OperationRemove, Old: shown(port)}}, AffectsRequests: true,
		})
	}
}

// mayLosePorts reports whether a config or a bundle may have had a port that Kong Operator's listeners lack.
func (d *differ) mayLosePorts() bool {
	gateways := operator.Gateways(d.Real)
	if gateways == nil || d.baseline.Translated != nil {
		return false
	}
	was := d.baseline.EarlierObjects()
	isNew := func(ref object.Ref) bool { return was.Find(ref) == nil }
	return was == nil || slices.ContainsFunc(gateways, isNew) ||
		!portsOf(d.Real.Objects, gateways).IsSuperset(portsOf(was, gateways))
}

// otherSettings lists the options of Kong's that differ, and those that the baseline sets and the input leaves open.
func (d *differ) otherSettings() (changed, unknown []string) {
	valuesOf := func(s pipeline.Settings) map[string]string {
		conf := s.Kong.WithDefaults()
		return map[string]string{
			pipeline.KongTrustedIPs:         fmt.Sprint(slices.Sorted(slices.Values(conf.TrustedIPs))),
			"kong-real-ip-header":           strings.ToLower(conf.RealIPHeader),
			"kong-real-ip-recursive":        fmt.Sprint(conf.RealIPRecursive),
			pipeline.KongRequestHeaderSize:  fmt.Sprint(conf.RequestHeaderSize),
			pipeline.KongResponseHeaderSize: fmt.Sprint(conf.ResponseHeaderSize),
		}
	}
	now := d.Real.Settings
	then := d.baseline.Settings(now)
	was, is := valuesOf(then), valuesOf(now)
	for _, option := range slices.Sorted(maps.Keys(was)) {
		switch {
		case was[option] == is[option] || !then.Knows(option):
		case now.Knows(option):
			changed = append(changed, option)
		default:
			unknown = append(unknown, option)
		}
	}
	isCustom := func(name string) bool { return name != pipeline.BundledPlugins }
	if slices.ContainsFunc(then.KongPlugins, isCustom) && !now.Knows(pipeline.KongPlugins) {
		unknown = append(unknown, pipeline.KongPlugins)
	}
	return changed, unknown
}

// earlierPorts are those of the baseline's listeners and, but under Kong Operator, the usual ones for its Ingresses.
func (d *differ) earlierPorts() sets.Set[int32] {
	was := d.baseline.Translated
	if operator.IsNamedIn(was.Settings) {
		return portsOf(was.Objects, operator.Gateways(was))
	}
	var gateways []object.Ref
	for _, gateway := range was.State.OfKind("Gateway") {
		gateways = append(gateways, object.RefOf(gateway))
	}
	ports, served := portsOf(was.Objects, gateways), was.State
	if nginx.LosesIngress(was.Objects, d.Real.Objects) {
		served = was.Objects
	}
	for _, ingress := range object.List[*netv1.Ingress](served) {
		if ports.Insert(80); len(ingress.Spec.TLS) > 0 {
			ports.Insert(443)
		}
	}
	return ports
}

func portsOf(store *object.Store, gateways []object.Ref) sets.Set[int32] {
	ports := sets.New[int32]()
	for _, ref := range gateways {
		for _, listener := range store.Find(ref).(*gatewayv1.Gateway).Spec.Listeners {
			ports.Insert(listener.Port)
		}
	}
	return ports
}
