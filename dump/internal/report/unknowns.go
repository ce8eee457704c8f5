package report

import (
	"slices"
	"strings"

	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// unread is something that the verdict does not cover.
type unread struct {
	What      string `json:"what"`
	Why       string `json:"why"`
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
}

// sourcesOf has, for each list of entities, the kinds that can add to it, besides those that define routes.
var sourcesOf = map[string][]string{
	"routes":   {"Gateway", "GatewayClass"},
	"services": {"Gateway", "GatewayClass"},
	"plugins":  {"Gateway", "GatewayClass", "KongPlugin", "KongClusterPlugin", "KongConsumer"},
}

func (b *builder) addUnknowns() {
	unknowns := b.page.Pass.Unknowns()
	for _, u := range unknowns {
		b.Unread = append(b.Unread, unread{What: whatIs(u), Why: u.Reason, Kind: u.Kind, Namespace: u.Namespace})
	}

	b.Lacking = map[string]string{}
	lack := func(list string, isSource func(kind string) bool) {
		var whats []string
		for i, u := range unknowns {
			isWhole := u.Sort == pipeline.UnreadKind || u.Sort == pipeline.CutObjects
			if u.Sort == pipeline.UnreadSource || isWhole && isSource(u.Kind) {
				whats = append(whats, b.Unread[i].What)
			}
		}
		const most = 5
		if len(whats) > most {
			whats = append(whats[:most], "and others")
		}
		if whats != nil {
			b.Lacking[list] = "this bundle lacks " + strings.Join(whats, ", ")
		}
	}
	for list, kinds := range sourcesOf {
		lack(list, func(kind string) bool {
			return slices.Contains(kinds, kind) || follow.DefinesRoutes(object.Ref{Kind: kind})
		})
	}
	lack("globalPlugins", func(kind string) bool { return kind == "KongClusterPlugin" })
	lack("consumers", func(kind string) bool { return kind == "KongConsumer" })
	if b.Lacking["consumers"] == "" && b.page.Pass.LacksConsumers() {
		b.Lacking["consumers"] = "there may be consumers or credentials that were not read"
	}
}

func whatIs(u pipeline.Unknown) string {
	switch {
	case u.Sort == pipeline.UnreadSource, u.Sort == pipeline.CutObjects:
		return verdict.Count(u.Count, u.Noun)
	case u.Sort != pipeline.UnreadKind:
		return strings.TrimSpace(u.Object().String() + " " + u.Field)
	case u.Namespace != "":
		return u.Kind + " in " + u.Namespace
	case len(u.Except) > 0:
		return u.Kind + " outside " + strings.Join(u.Except, ", ")
	}
	return u.Kind
}
