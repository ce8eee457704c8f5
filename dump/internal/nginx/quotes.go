package nginx

import (
	"regexp"
	"strings"
)

// A Quote is a host or a header's name from an annotation, or the name of an annotation that is not known.
// No other text of one may be shown.
type Quote struct{ Annotation, Name string }

// plainName matches a host with any port, and the name of a header.
var plainName = regexp.MustCompile(`^[\w.-]{1,253}(:\d{1,5})?$`)

// quote reports whether a name has the form of one, and then records it.
func (c *Controller) quote(annotation, name string) bool {
	if !plainName.MatchString(name) {
		return false
	}
	c.quotes, c.isQuoted[name] = append(c.quotes, Quote{annotationPrefix + annotation, name}), true
	return true
}

// Quotes lists those that answers and boundaries may have. Redaction must know of them before one is shown.
func (c *Controller) Quotes() []Quote { return c.quotes }

// IsQuoted reports whether a name is one of [Controller.Quotes].
func (c *Controller) IsQuoted(name string) bool { return c.isQuoted[name] }

// quoteAll records where an Ingress redirects to, the host that it gives its backends, and its unknown annotations.
func (c *Controller) quoteAll(a annotations) {
	for _, name := range a.unmodelled() {
		if !IsDocumented(name) {
			c.quote(name, name)
		}
	}
	c.quote("upstream-vhost", a.text("upstream-vhost"))
	for _, name := range []string{"permanent-redirect", "temporal-redirect", "rewrite-target"} {
		// Before an @ stands a user, whose password may have a slash.
		if _, rest, isURL := strings.Cut(a.text(name), "://"); isURL && !strings.Contains(rest, "@") {
			c.quote(name, rest[:strings.IndexAny(rest+"/", "/?#$")])
		}
	}
}
