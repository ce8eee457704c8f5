package lint

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/render"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Config warns of trouble in the config as a whole.
var Config = &pipeline.Filter{
	Name:  "hazards",
	Doc:   "warn of routes that shadow each other, and of a config near the Admin API's size limit",
	Stage: pipeline.Config,
	Run: func(pass *pipeline.Pass) error {
		findShadowed(pass)
		checkSize(pass)
		return nil
	},
}

// A match is one host and path of a route, with all else that it asks of a request.
type match struct {
	host, path, rest string
}

func matchesOf(route *kong.Route) (matches []match) {
	protocols := route.Protocols
	if len(protocols) == 0 || strings.HasPrefix(protocols[0], "http") {
		protocols = nil // A route for HTTPS alone matches plain HTTP too, in order to redirect it.
	}
	rest := ptr.Deref(route.Expression, "")
	if len(protocols)+len(route.Methods)+len(route.Headers)+len(route.SNIs)+len(route.Destinations) > 0 {
		methods := slices.Sorted(slices.Values(route.Methods))
		rest += fmt.Sprint(protocols, methods, route.Headers, route.SNIs, route.Destinations)
	}
	orAny := func(values []string) []string {
		if len(values) == 0 {
			return []string{""}
		}
		return values
	}
	for _, host := range orAny(route.Hosts) {
		for _, path := range orAny(route.Paths) {
			matches = append(matches, match{host, path, rest})
		}
	}
	return matches
}

func findShadowed(pass *pipeline.Pass) {
	type holder struct {
		service *kong.Service
		route   *kong.Route
	}
	holders := make(map[match]holder, 2*len(pass.Model.Services))
	for service, route := range pass.Model.Routes() {
		for _, m := range matchesOf(route) {
			first, taken := holders[m]
			if !taken {
				holders[m] = holder{service, route}
			} else if first.service != service {
				rival := first.route.Origin.Owner()
				rivalName := cmp.Or(strings.Trim(rival.String(), "/"), first.route.Name)
				pass.Report(codes.RouteShadowed, route.Origin.Owner(),
					"it has the same match as %s, for another backend", rivalName).
					Involve(rival.Object)
				break
			}
		}
	}
}

const bodyLimit = 10 << 20

// checkSize goes by an even sample, since rendering and encoding all of the model would slow every check.
func checkSize(pass *pipeline.Pass) {
	m := pass.Model
	c := render.Config(&kong.Config{
		Services: sample(m.Services), Upstreams: sample(m.Upstreams), Plugins: sample(m.Plugins),
		Consumers: sample(m.Consumers), Certificates: sample(m.Certificates), CACertificates: sample(m.CACertificates),
	})
	size := estimate(c.Services, len(m.Services)) + estimate(c.Upstreams, len(m.Upstreams)) +
		estimate(c.Plugins, len(m.Plugins)) + estimate(c.Consumers, len(m.Consumers)) +
		estimate(c.Certificates, len(m.Certificates)) + estimate(c.CACertificates, len(m.CACertificates))
	if size > bodyLimit*8/10 {
		pass.Report(codes.ConfigLarge, object.Place{},
			"the config is about %d MB, and the Admin API accepts 10 MB by default", (size+1<<19)>>20)
	}
}

func sample[T any](all []T) (some []T) {
	const size = 251
	for i := range min(len(all), size) {
		some = append(some, all[i*len(all)/min(len(all), size)])
	}
	return some
}

// estimate gives the size in JSON of a list of that length.
func estimate[T any](sample []T, length int) int {
	encoded, _ := json.Marshal(sample) // What does not encode fails later, when it is written.
	return len(encoded) * length / max(1, len(sample))
}
