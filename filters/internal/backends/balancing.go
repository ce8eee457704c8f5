package backends

import (
	"cmp"
	"reflect"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/filters/internal/versions"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// balance applies a KongIngress, the host header, and a KongUpstreamPolicy, each over the one before.
// The backings agree in their annotations, so the first speaks for all.
func balance(pass *pipeline.Pass, release *versions.Release, upstream *kong.Upstream, backings []*backing) {
	if len(backings) == 0 {
		return
	}
	if release.Has(versions.NoLegacyKinds) || applyKongIngress(pass, upstream, backings) {
		applyHostHeader(pass, upstream, backings)
	}
	applyPolicy(pass, release, upstream, backings)
}

func applyHostHeader(pass *pipeline.Pass, upstream *kong.Upstream, backings []*backing) {
	for _, b := range backings {
		host := b.annotations[annotation.HostHeader]
		if host == "" {
			continue
		}
		at := b.at(annotation.HostHeader)
		earlier, _, set := upstream.Origin.Supplier("host_header")
		if set && earlier.Object.Kind != "KongIngress" && *upstream.HostHeader != host {
			pass.Report(codes.Flapping, at, "backends of one rule ask for different Host headers, and either may win").
				Involve(earlier.Object)
		}
		upstream.HostHeader = &host
		upstream.Origin.Supply("host_header", at)
	}
}

func involveAll(finding *pipeline.Finding, backings []*backing) {
	for _, b := range backings {
		finding.Involve(object.RefOf(b.k8sService))
	}
}

// applyKongIngress reports whether the controller goes on to the host header,
// which it skips when it skips the KongIngress.
func applyKongIngress(pass *pipeline.Pass, upstream *kong.Upstream, backings []*backing) (goOn bool) {
	b := backings[0]
	want := object.Ref{Kind: "KongIngress", Namespace: b.k8sService.Namespace, Name: b.annotations[annotation.Override]}
	if want.Name == "" {
		return true
	}
	at := b.at(annotation.Override)
	kongIngress, found := pass.State.Find(want).(*crd.KongIngress)
	if !found {
		const consequence = "neither it nor " + annotation.HostHeader + " is applied"
		involveAll(lookup.Missing(pass, codes.ReferenceMissing, want, at, consequence), backings)
		return false
	}
	if route := upstream.Origin.Owner().Object; strings.HasSuffix(route.Kind, "Route") {
		pass.Report(codes.AnnotationIgnored, at,
			"behind a Gateway API route, a KongIngress is ignored, and so is %s", annotation.HostHeader).
			Involve(want, route).Suggest("Use a KongUpstreamPolicy.")
		return false
	}
	pass.Report(codes.Deprecated, object.At(kongIngress, ""), "KongIngress is deprecated").
		Suggest("Use a KongUpstreamPolicy.")
	if len(kongIngress.Proxy)+len(kongIngress.Route) > 0 {
		pass.Report(codes.FieldIgnored, object.At(kongIngress, ""), "the controller ignores its proxy and route").
			Suggest("%s", annotation.InPlaceOfKongIngress)
	}
	if kongIngress.Upstream != nil {
		settings := *kongIngress.Upstream
		settings.StickySessionsCookie, settings.StickySessionsCookiePath = nil, nil
		layOver(upstream, settings, func(field string) object.Place {
			return object.At(kongIngress, "upstream."+field)
		})
	}
	return true
}

func applyPolicy(pass *pipeline.Pass, release *versions.Release, upstream *kong.Upstream, backings []*backing) {
	b := backings[0]
	name, named := b.annotations[annotation.UpstreamPolicy]
	if !named {
		return
	}
	at := b.at(annotation.UpstreamPolicy)
	want := object.Ref{Kind: "KongUpstreamPolicy", Namespace: b.k8sService.Namespace, Name: name}
	if last := backings[len(backings)-1]; last.k8sService.Namespace != want.Namespace {
		pass.Report(codes.Flapping, at,
			"the backends of one rule are in several namespaces, and the policy may be looked for in any").
			Involve(last.Target)
	}
	policy, found := pass.State.Find(want).(*crd.KongUpstreamPolicy)
	refusesSticky := !pass.Settings.KongAtLeast(3, 11) && !release.Has(versions.NoStickySessions)
	switch {
	case !found:
		const consequence = "its upstream has Kong's default balancing and no health checks"
		involveAll(lookup.Missing(pass, codes.ReferenceMissing, want, at, consequence), backings)
	case ptr.Deref(policy.Spec.Algorithm, "") == "sticky-sessions" && refusesSticky:
		finding := pass.Report(codes.Unsupported, object.At(policy, "spec.algorithm"),
			"sticky sessions need Kong 3.11, so the whole policy is ignored").
			Suggest("Use consistent-hashing on a cookie. If Kong is newer, pass --kong-version.")
		involveAll(finding, backings)
	default:
		layOver(upstream, fromPolicy(readBy(pass, release, policy)), func(field string) object.Place {
			return object.At(policy, "spec."+policyField(field))
		})
	}
}

// readBy gives the part of a policy that a release reads, and reports the rest.
func readBy(pass *pipeline.Pass, release *versions.Release, policy *crd.KongUpstreamPolicy) crd.UpstreamPolicySpec {
	ignore := func(field string) {
		pass.Report(codes.FieldIgnored, object.At(policy, "spec."+field), "%s ignores %s", release, field).
			Suggest("Upgrade the controller.")
	}
	spec := policy.Spec
	if release.Has(versions.NoStickySessions) && spec.StickySessions != nil {
		ignore("stickySessions")
		spec.StickySessions = nil
	}
	if release.Has(versions.ThresholdIgnored) && spec.Healthchecks != nil && spec.Healthchecks.Threshold != nil {
		ignore("healthchecks.threshold")
		spec.Healthchecks = new(*spec.Healthchecks)
		spec.Healthchecks.Threshold = nil
	}
	if release.Has(versions.FallbackCookieIgnored) && spec.HashOnFallback != nil && spec.HashOnFallback.Cookie != nil {
		ignore("hashOnFallback.cookie")
		fallback := *spec.HashOnFallback
		fallback.Input = hashInput(fallback)
		fallback.Cookie, fallback.CookiePath = nil, nil
		spec.HashOnFallback = &fallback
	}
	return spec
}

// layOver copies the settings that are set.
func layOver(upstream *kong.Upstream, settings kong.Balancing, at func(field string) object.Place) {
	from, to := reflect.ValueOf(settings), reflect.ValueOf(&upstream.Balancing).Elem()
	for field, value := range from.Fields() {
		if !value.IsNil() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			to.FieldByIndex(field.Index).Set(value)
			upstream.Origin.Supply(name, at(name))
		}
	}
}

func policyField(kongField string) string {
	switch {
	case strings.HasPrefix(kongField, "hash_on"):
		return "hashOn"
	case strings.HasPrefix(kongField, "hash_fallback"):
		return "hashOnFallback"
	case strings.HasPrefix(kongField, "sticky"):
		return "stickySessions"
	}
	return kongField
}

func fromPolicy(spec crd.UpstreamPolicySpec) kong.Balancing {
	on, fallback := ptr.Deref(spec.HashOn, crd.Hash{}), ptr.Deref(spec.HashOnFallback, crd.Hash{})
	settings := kong.Balancing{
		Algorithm:              spec.Algorithm,
		Slots:                  spec.Slots,
		HashOn:                 hashInput(on),
		HashOnHeader:           on.Header,
		HashOnQueryArg:         on.QueryArg,
		HashOnURICapture:       on.URICapture,
		HashOnCookie:           cmp.Or(on.Cookie, fallback.Cookie),
		HashOnCookiePath:       cmp.Or(on.CookiePath, fallback.CookiePath),
		HashFallback:           hashInput(fallback),
		HashFallbackHeader:     fallback.Header,
		HashFallbackQueryArg:   fallback.QueryArg,
		HashFallbackURICapture: fallback.URICapture,
	}
	if sticky := spec.StickySessions; sticky != nil {
		settings.StickySessionsCookie, settings.StickySessionsCookiePath = &sticky.Cookie, sticky.CookiePath
	}
	if checks := spec.Healthchecks; checks != nil {
		settings.Healthchecks = &kong.Healthchecks{
			Active:    healthcheck(checks.Active),
			Passive:   passive(healthcheck(checks.Passive)),
			Threshold: checks.Threshold,
		}
	}
	return settings
}

func hashInput(hash crd.Hash) *string {
	switch {
	case hash.Input != nil:
		return hash.Input
	case hash.Header != nil:
		return new("header")
	case hash.Cookie != nil:
		return new("cookie")
	case hash.QueryArg != nil:
		return new("query_arg")
	case hash.URICapture != nil:
		return new("uri_capture")
	}
	return nil
}

func healthcheck(c *crd.Healthcheck) *kong.Healthcheck {
	if c == nil {
		return nil
	}
	return &kong.Healthcheck{
		Type: c.Type, Concurrency: c.Concurrency, Timeout: c.Timeout, Headers: c.Headers,
		HTTPPath: c.HTTPPath, HTTPSSNI: c.HTTPSSNI, HTTPSVerifyCertificate: c.HTTPSVerifyCertificate,
		Healthy: (*kong.HealthLimits)(c.Healthy), Unhealthy: (*kong.HealthLimits)(c.Unhealthy),
	}
}

// passive drops the fields that only an active check has, as the API server does.
func passive(check *kong.Healthcheck) *kong.Healthcheck {
	if check == nil {
		return nil
	}
	return &kong.Healthcheck{Type: check.Type, Healthy: check.Healthy, Unhealthy: check.Unhealthy}
}
