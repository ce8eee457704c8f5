package move

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/internal/nginx"
	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

// A Verdict compares what ingress-nginx did with a request with what Kong does.
type Verdict struct {
	nginx.Answer
	// Differs has the aspects of a diff, and Hints how to undo them.
	Differs, Hints []string
	Skipped        []Skipped
	// Opens is set if it needed credentials, and needs none now.
	Opens bool
	// WasKongsToo is set if both had a rule with no host for it, so that either may have served it.
	WasKongsToo bool

	request router.Request
	after   router.Outcome
	// was and is are the limits that differ, and ranges says how Kong's addresses do.
	was, is []string
	ranges  string
}

// Skipped is something that was not compared. Annotation completes it, if it is the effect of one.
type Skipped struct {
	What, Annotation string
	Object           object.Ref
}

func (c *Verdict) skip(what string, ref object.Ref) {
	c.Skipped = append(c.Skipped, Skipped{What: what, Object: ref})
}

// A Kind is equal for the verdicts that differ in one way, at one path of an Ingress.
type Kind struct {
	location *nginx.Location
	hints    string
}

// Kind takes nil for none.
func (c *Verdict) Kind() Kind {
	if c == nil {
		return Kind{}
	}
	return Kind{c.Location, strings.Join(c.Hints, " ")}
}

// Fits reports whether a request that is logged with the name of a backend, or "", can have had this answer.
func (c *Verdict) Fits(upstream string) bool {
	return c.Location != nil && !c.Location.IsUnrouted() && c.Location.MayBeNamed(upstream)
}

// differsIn notes a difference, with how to undo it.
func (c *Verdict) differsIn(aspect, hint string) {
	if !slices.Contains(c.Differs, aspect) {
		c.Differs = append(c.Differs, aspect)
	}
	if !slices.Contains(c.Hints, hint) {
		c.Hints = append(c.Hints, hint)
	}
}

// limitDiffers is differsIn for a limit, in words.
func (c *Verdict) limitDiffers(was, is, hint string) {
	c.was, c.is = append(c.was, was), append(c.is, is)
	c.differsIn("limits", hint)
}

func (c *Verdict) noteUnknowns() {
	l := c.Location
	if c.Unknown != "" {
		c.skip("most requests, since "+c.Unknown, l.Ingress)
		return
	}
	for _, name := range l.Unmodelled() {
		c.Skipped = append(c.Skipped, Skipped{"the effect of ingress-nginx's", name, l.Ingress})
	}
	if l.ConfigDoubt != "" {
		c.skip(l.ConfigDoubt, object.Ref{})
	}
}

// Tell words a verdict: it gives the outcome before, and adds what differs to the one after.
func (m *Move) Tell(c *Verdict, after *follow.Outcome) follow.Outcome {
	before := follow.OfNginxSample(m.from, c.request, c.Answer)
	if slices.Contains(c.Differs, "access") {
		access := m.after.Shown(c.after.Route, m.after.Facts(c.after.Route).Access)
		access.EndedBy = "" // The status tells of that.
		before.Access, after.Access = c.Location.TellAccess()+c.ranges, strings.Join(access.Describe(nil, -1), ", ")
	}
	if slices.Contains(c.Differs, "certificate") {
		before.Certificate = c.Certificate.String()
	}
	before.Limits, after.Limits = c.was, c.is
	return before
}

// tellOthers says how Kong's list differs from another, and quotes neither. It is empty if they are the same.
func tellOthers[T comparable](was, is sets.Set[T], noun string) string {
	var parts []string
	if count := was.Difference(is).Len(); count > 0 {
		parts = append(parts, fmt.Sprint("without ", count, " of those ", noun, "s"))
	}
	if count := is.Difference(was).Len(); count > 0 {
		parts = append(parts, "with "+verdict.Count(count, "other "+noun))
	}
	return strings.Join(parts, " and ")
}
