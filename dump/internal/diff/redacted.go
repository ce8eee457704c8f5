package diff

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
	"github.com/kicdump/kicdump/redact"
)

// This file is about a comparison of redacted sides. A placeholder derives from its place, so equal ones may stand for
// different values, and different ones for equal values.

func matchedText(route *kong.Route) string {
	return fmt.Sprint(route.Hosts, route.Paths, route.Headers, route.SNIs, ptr.Deref(route.Expression, ""))
}

// redactedDeciders lists the objects that have a placeholder where it may decide what becomes of a request.
func (d *differ) redactedDeciders() (refs []object.Ref) {
	if !d.blind {
		return nil
	}
	add := func(origin kong.Origin, text string) {
		if analysis.IsPlaceholder(text) {
			refs = append(refs, origin.Owner().Object)
		}
	}
	model := d.current().Model
	for _, route := range model.Routes() {
		add(route.Origin, matchedText(route))
	}
	for _, plugin := range model.AllPlugins() {
		if _, matters := plugin.MayDo(); matters {
			add(plugin.Origin, fmt.Sprint(plugin.Config))
		}
	}
	for _, certificate := range model.Certificates {
		add(certificate.Origin, certificate.Origin.Owner().Object.Name)
	}
	// Those that a backend is to trust, or is trusted by, were reissued.
	for _, authority := range model.CACertificates {
		refs = append(refs, authority.Origin.Owner().Object)
	}
	for _, service := range model.Services {
		if service.ClientCertificate != "" {
			refs = append(refs, service.Origin.Owner().Object)
		}
	}
	return object.Distinct(refs, 0)
}

// unpairedPlaceholders holds those that only one side's routes match on, if the other side has such ones too.
func unpairedPlaceholders(before, after *router.Router) sets.Set[string] {
	placeholdersOf := func(side *router.Router) sets.Set[string] {
		all := sets.New[string]()
		for _, route := range side.Routes() {
			all.Insert(redact.Placeholders(matchedText(route.Route))...)
		}
		return all
	}
	was, is := placeholdersOf(before), placeholdersOf(after)
	if was.IsSuperset(is) || is.IsSuperset(was) {
		return nil
	}
	return was.SymmetricDifference(is)
}

// hasUnpairedPlaceholder reports whether a request has one that the other side may know by another text.
func (t *trafficDiffer) hasUnpairedPlaceholder(request router.Request) bool {
	if !t.blind {
		return false
	}
	found := redact.Placeholders(fmt.Sprint(request))
	return found != nil && t.baseline.Redacted != t.current().Redacted || slices.ContainsFunc(found, t.unpaired.Has)
}
