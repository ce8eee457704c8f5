package backends

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/filters/internal/versions"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Upstreams makes an upstream for each service.
var Upstreams = &pipeline.Filter{
	Name:  "upstreams",
	Doc:   "make an upstream for each service, with targets from EndpointSlices and settings from policies",
	Stage: pipeline.Model,
	Needs: []string{"api-defaults"},
	Run:   buildUpstreams,
}

func buildUpstreams(pass *pipeline.Pass) error {
	r := newResolver(pass)
	endpoints := indexEndpoints(pass)
	release := versions.Of(&pass.Settings)
	firstOfHost := map[string]*kong.Service{}
	for _, service := range pass.Model.Services {
		if first := firstOfHost[service.Host]; first != nil {
			reportSharedHost(pass, first, service)
			continue
		}
		firstOfHost[service.Host] = service

		upstream := &kong.Upstream{Name: service.Host, Origin: kong.From(slices.Clone(service.Origin.From)...)}
		pass.Model.Upstreams = append(pass.Model.Upstreams, upstream)
		backings, consistent := r.resolve(service)
		if !consistent {
			continue
		}
		upstream.Tags = r.tags(&upstream.Origin, service, backings)
		var targets []*kong.Target
		for _, b := range backings {
			upstream.Origin.From = append(upstream.Origin.From, object.Place{Object: b.Target})
			backend, port := &service.Backends[b.position], findPort(pass, service, b)
			if backend.LacksPort = port == nil; port != nil {
				service.Port, backend.Number = new(int(port.Port)), port.Port
				own := weigh(endpoints.targets(upstream, b, port), b.Weight)
				backend.Load = totalWeight(own...)
				targets = append(targets, own...)
			}
		}
		upstream.Targets = merge(targets)
		balance(pass, release, upstream, distinct(backings))
	}
	return nil
}

// reportSharedHost warns of services with one upstream:
// only the one that the controller happens to see first gets its port set.
func reportSharedHost(pass *pipeline.Pass, first, second *kong.Service) {
	portsDiffer := ptr.Deref(second.Port, 0) != ptr.Deref(first.Port, 0)
	transportsDiffer := (first.Protocol == "udp") != (second.Protocol == "udp")
	if portsDiffer || transportsDiffer && ptr.Deref(first.Port, 80) != 80 {
		pass.Report(codes.Flapping, second.Origin.Owner(),
			"the Kong services %s and %s share an upstream, and either may decide their ports",
			first.Name, second.Name).
			Involve(first.Origin.Owner().Object).Suggest("Use different port numbers for TCP and UDP in the Service.")
	}
}

func findPort(pass *pipeline.Pass, service *kong.Service, b *backing) *corev1.ServicePort {
	ports, wanted := b.k8sService.Spec.Ports, b.Port
	isNumber := wanted.Type == intstr.Int && wanted.IntVal != 0
	hint := ""
	switch {
	case b.k8sService.Spec.Type == corev1.ServiceTypeExternalName && isNumber:
		return &corev1.ServicePort{Port: wanted.IntVal}
	case b.k8sService.Spec.Type == corev1.ServiceTypeExternalName:
		hint = "For an ExternalName Service, give the port by number."
	case wanted == intstr.FromInt32(0) && len(ports) == 1:
		return &ports[0]
	default:
		var have []string
		for i, port := range ports {
			byNumber := isNumber && port.Port == wanted.IntVal
			byName := wanted.Type == intstr.String && (port.Name == wanted.StrVal || port.TargetPort == wanted)
			if byNumber || byName {
				return &ports[i]
			}
			have = append(have, strings.TrimSuffix(fmt.Sprintf("%d (%s)", port.Port, port.Name), " ()"))
		}
		hint = "Its ports are: " + cmp.Or(strings.Join(have, ", "), "none") + "."
	}
	pass.Report(codes.PortMissing, b.By,
		"%s has no port %s, so Kong has nowhere to send this traffic", lookup.NameOf(b.k8sService), wanted.String()).
		Involve(service.Origin.Objects()...).Involve(object.RefOf(b.k8sService)).Suggest("%s", hint)
	return nil
}

// weigh shares a backend's weight among its targets. Those that are draining stay at 0.
func weigh(targets []*kong.Target, weight *int32) []*kong.Target {
	serving := slices.DeleteFunc(slices.Clone(targets), func(t *kong.Target) bool { return t.Weight != nil })
	for _, target := range serving {
		if weight != nil {
			target.Weight = new(max(int(*weight)/len(serving), min(int(*weight), 1)))
		}
	}
	return targets
}

func totalWeight(targets ...*kong.Target) (total int) {
	const kongDefault = 100
	for _, target := range targets {
		total += ptr.Deref(target.Weight, kongDefault)
	}
	return total
}

// merge adds up the weights of targets with one address.
func merge(targets []*kong.Target) (merged []*kong.Target) {
	slices.SortStableFunc(targets, func(a, b *kong.Target) int { return cmp.Compare(a.Target, b.Target) })
	for _, target := range targets {
		if last := len(merged) - 1; last >= 0 && merged[last].Target == target.Target {
			merged[last].Weight = new(totalWeight(merged[last], target))
		} else {
			merged = append(merged, target)
		}
	}
	return merged
}
