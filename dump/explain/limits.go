package explain

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/internal/jsontext"
	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/router"
	"github.com/kicdump/kicdump/redact"
)

// describeLimits tells the limits on a route's requests, each with the setting that changes it.
func (x *Index) describeLimits(f *facts, route *router.Route) {
	*f = append(*f, TuningOf(route.Service, &kong.Upstream{}).Facts()...)
	f.add("timeouts", "set on the Service by konghq.com/connect-timeout, write-timeout and read-timeout, "+
		"in milliseconds, and konghq.com/retries")
	if !route.IsStream() {
		conf := x.pass.Settings.Kong
		x.describeSize(f, "request body", conf.MaxBodySize, pipeline.KongMaxBodySize)
		x.describeSize(f, "each request header", conf.WithDefaults().RequestHeaderSize, pipeline.KongRequestHeaderSize)
		x.describeSize(f, "response headers", conf.WithDefaults().ResponseHeaderSize, pipeline.KongResponseHeaderSize)
		f.add("buffering", "requests %t, responses %t; set by konghq.com/request-buffering and response-buffering",
			ptr.Deref(route.RequestBuffering, true), ptr.Deref(route.ResponseBuffering, true))
	}
	if upstream := x.upstreams()[route.Service.Host]; upstream != nil {
		describeHealthchecks(f, upstream)
	}
}

func (x *Index) describeSize(f *facts, what string, bytes int, option string) {
	size := "any size"
	if bytes > 0 {
		size = resource.NewQuantity(int64(bytes), resource.BinarySI).String() + "B"
	}
	if !x.pass.Settings.Knows(option) {
		size += " (assumed)"
	}
	options := pipeline.Options()
	setting := options[slices.IndexFunc(options, func(o pipeline.Option) bool { return o.Name == option })].KongNames[0]
	f.add("sizes", "%s: %s; set by Kong's %s", what, size, setting)
}

func (x *Index) indexUpstreams() map[string]*kong.Upstream {
	upstreams := map[string]*kong.Upstream{}
	for _, upstream := range x.pass.Model.Upstreams {
		upstreams[upstream.Name] = upstream
	}
	return upstreams
}

func describeHealthchecks(f *facts, upstream *kong.Upstream) {
	const label, setting = "health checks", "a KongUpstreamPolicy in the Service's konghq.com/upstream-policy"
	if upstream.Healthchecks == nil {
		f.add(label, "none; set by %s", setting)
		return
	}
	schema := kong.Schemas{}.Entity("upstreams").Child("healthchecks")
	var given map[string]any
	_ = json.Unmarshal(jsontext.Compact(upstream.Healthchecks), &given) // It was just encoded.
	var loaded kong.Healthchecks
	_ = json.Unmarshal(jsontext.Compact(schema.AsLoaded(given)), &loaded) // Kong's defaults have these types.
	describe := func(name string, given, check *kong.Healthcheck) {
		if given != nil && check != nil {
			f.add(label, "%s: healthy %s", name, tellLimits(check.Healthy))
			f.add(label, "%s: unhealthy %s", name, tellLimits(check.Unhealthy))
		}
	}
	describe("active", upstream.Healthchecks.Active, loaded.Active)
	describe("passive", upstream.Healthchecks.Passive, loaded.Passive)
	f.add(label, "any other status leaves a target as it is; set by %s", setting)
}

func tellLimits(given *kong.HealthLimits) string {
	limits := ptr.Deref(given, kong.HealthLimits{})
	var counts []string
	count := func(n *int, noun string) {
		if ptr.Deref(n, 0) > 0 {
			counts = append(counts, verdict.Count(*n, noun))
		}
	}
	count(limits.Successes, "success")
	count(limits.HTTPFailures, "HTTP failure")
	count(limits.TCPFailures, "TCP failure")
	count(limits.Timeouts, "timeout")
	text := "never"
	if counts != nil {
		text = "after " + strings.Join(counts, " or ")
	}
	if ptr.Deref(limits.Interval, 0) > 0 {
		text += fmt.Sprintf(", probed every %ds", *limits.Interval)
	}
	return text + "; statuses " + strings.Trim(fmt.Sprint(limits.HTTPStatuses), "[]")
}

// configOf lists the fields of a plugin's config that are not defaults, as far as redaction keeps them.
func (x *Index) configOf(plugin *kong.Plugin) (fields []string) {
	schema := x.pass.Settings.KongSchemas(x.pass.Schemas).Plugin(plugin.Name).Child("config")
	if schema == nil {
		return nil
	}
	var add func(prefix string, record map[string]any)
	add = func(prefix string, record map[string]any) {
		for _, name := range slices.Sorted(maps.Keys(record)) {
			if inner, isRecord := record[name].(map[string]any); isRecord {
				add(prefix+name+".", inner)
			} else if text := string(jsontext.Compact(record[name])); text != "null" && text != "[]" {
				fields = append(fields, prefix+name+": "+withMasks(text))
			}
		}
	}
	add("", schema.WithoutDefaults(plugin.Config))
	return fields
}

func withMasks(text string) string {
	for _, placeholder := range redact.Placeholders(text) {
		text = strings.ReplaceAll(text, placeholder, "[redacted]")
	}
	const longest = 200
	if len(text) > longest {
		return strings.ToValidUTF8(text[:longest], "") + "..."
	}
	return text
}
