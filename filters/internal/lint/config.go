package lint

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Config warns of trouble in the config as a whole.
var Config = &pipeline.Filter{
	Name:  "hazards",
	Doc:   "warn of routes that shadow each other, and of a config near the Admin API's size limit",
	Stage: pipeline.Config,
	Needs: []string{"render"},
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
		rest += fmt.Sprint(protocols, slices.Sorted(slices.Values(route.Methods)), route.Headers, route.SNIs, route.Destinations)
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
				pass.Report(codes.RouteShadowed, route.Origin.Owner(), "it has the same match as %s, for another backend", cmp.Or(strings.Trim(rival.String(), "/"), first.route.Name)).
					Involve(rival.Object)
				break
			}
		}
	}
}

const bodyLimit = 10 << 20

func checkSize(pass *pipeline.Pass) {
	c := pass.Config
	size := estimate(c.Services) + estimate(c.Upstreams) + estimate(c.Plugins) + estimate(c.Consumers) + estimate(c.Certificates) + estimate(c.CACertificates)
	if size > bodyLimit*8/10 {
		pass.Report(codes.ConfigLarge, object.Place{}, "the config is about %d MB, and the Admin API takes 10 by default", (size+1<<19)>>20)
	}
}

// estimate gives the size of a list in JSON from an even sample, since encoding all of it would slow every check.
func estimate[T any](entities []T) (size int) {
	step := len(entities)/499 + 1
	for i := 0; i < len(entities); i += step {
		encoded, _ := json.Marshal(entities[i]) // What does not encode fails later, when it is written.
		size += len(encoded) * step
	}
	return size
}
