package report

import (
	"strings"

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

// lacking says why a list may not be whole. Each field is empty if it is.
type lacking struct {
	Routes        string `json:"routes,omitempty"`
	Plugins       string `json:"plugins,omitempty"`
	GlobalPlugins string `json:"globalPlugins,omitempty"`
	Consumers     string `json:"consumers,omitempty"`
}

func (b *builder) addUnknowns() {
	for _, u := range b.page.Pass.Unknowns() {
		b.Unread = append(b.Unread, unread{What: whatIs(u), Why: u.Reason, Kind: u.Kind, Namespace: u.Namespace})
	}
	why := func(whats []string) string {
		const most = 5
		if len(whats) > most {
			whats = append(whats[:most], "and others")
		}
		if whats == nil {
			return ""
		}
		return "this bundle lacks " + strings.Join(whats, ", ")
	}
	lacks := b.traffic.Lacking()
	b.Lacking = lacking{why(lacks.Routes), why(lacks.Plugins), why(lacks.GlobalPlugins), why(lacks.Consumers)}
	b.AnswerNotes = b.traffic.UnknownNotes()
	for _, f := range b.Findings {
		if b.traffic.MayBeCut(f.Missing) {
			b.id(f.Missing) // Its standing says so.
		}
	}
}

// whyUnknown says why an object that the bundle does not have may exist. It is empty if there is no such reason.
func (b *builder) whyUnknown(ref object.Ref) string {
	switch {
	case b.traffic.MayBeCut(ref):
		return "may have been left out with --without"
	case b.page.Pass.Objects.Find(ref) == nil && b.page.Pass.Unknown(ref):
		return "was not read"
	}
	return ""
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
