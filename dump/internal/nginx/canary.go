package nginx

import (
	"regexp"
	"slices"
	"strings"

	netv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

// A canary takes some of the requests of another backend.
type canary struct {
	ingress       object.Ref
	backend       Backend
	header, value string
	// pattern is nil unless it decides on the header.
	pattern       *pattern
	cookie        string
	weight, total int
}

// A Share is a backend with its weight.
type Share struct {
	Backend
	Weight int
}

func (c *Controller) addCanary(ingress *netv1.Ingress) {
	a := c.annotationsOf(ingress)
	attach := func(l *Location, backend netv1.IngressBackend) {
		alternative := &canary{
			ingress: object.RefOf(ingress), backend: c.backendOf(ingress, backend),
			header: strings.ToLower(a.text("canary-by-header")), value: a.text("canary-by-header-value"),
			cookie: a.text("canary-by-cookie"),
			weight: a.number("canary-weight"), total: max(100, a.number("canary-weight-total")),
		}
		if source := a.text("canary-by-header-pattern"); source != "" && alternative.value == "" {
			alternative.pattern = &pattern{text: source}
		}
		if alternative.header != "" && !c.quote("canary-by-header", alternative.header) {
			alternative.header, l.unmodelled = "", append(l.unmodelled, "canary-by-header")
		}
		isOther := backend.Service != nil && l.backend != alternative.backend
		if isOther && !l.IsUnrouted() && c.canaries[l.backend] == nil {
			c.canaries[l.backend] = alternative
		}
	}
	if ingress.Spec.DefaultBackend != nil {
		for _, l := range c.servers[""].locations {
			attach(l, *ingress.Spec.DefaultBackend)
		}
	}
	for _, rule := range ingress.Spec.Rules {
		for _, path := range ptr.Deref(rule.HTTP, netv1.HTTPIngressRuleValue{}).Paths {
			for _, l := range ptr.Deref(c.servers[rule.Host], server{}).locations {
				if l.path == path.Path && l.isExact == isExact(path) {
					attach(l, path.Backend)
				}
			}
		}
	}
}

// divide shares a request between a backend and its canary: by the header, then by the cookie, then by weight.
func (c *canary) divide(primary Backend, request router.Request) ([]Share, error) {
	weight, err := c.weightOf(request)
	switch {
	case weight <= 0:
		return []Share{{primary, 1}}, err
	case weight >= c.total:
		return []Share{{c.backend, 1}}, err
	}
	return []Share{{primary, c.total - weight}, {c.backend, weight}}, err
}

func (c *canary) weightOf(request router.Request) (int, error) {
	choices := map[string]int{"always": c.total, "never": 0}
	if values := request.Headers[c.header]; len(values) > 0 {
		weight, isChoice := choices[values[0]]
		switch {
		case c.pattern != nil:
			if groups, err := c.pattern.find("", values[0]); groups != nil || err != nil {
				return c.total, err
			}
		case c.value != "" && values[0] == c.value:
			return c.total, nil
		case c.value == "" && isChoice:
			return weight, nil
		}
	}
	if values := c.cookiesOf(request); len(values) > 0 {
		if weight, isChoice := choices[values[0]]; isChoice {
			return weight, nil
		}
	}
	return c.weight, nil
}

// cookiesOf gives the values that a request has for the canary's cookie.
func (c *canary) cookiesOf(request router.Request) (values []string) {
	for cookie := range strings.SplitSeq(strings.Join(request.Headers["cookie"], ";"), ";") {
		if value, isIt := strings.CutPrefix(strings.TrimLeft(cookie, " "), c.cookie+"="); isIt && c.cookie != "" {
			values = append(values, value)
		}
	}
	return values
}

// isOtherCase reports whether a request has a value of the header or the cookie that counts, but for its case.
func (c *canary) isOtherCase(request router.Request) bool {
	return slices.ContainsFunc(c.boundaries(), func(b router.Boundary) bool {
		value := strings.Join(request.Headers[b.Header], "")
		exactly, _ := regexp.MatchString(b.Value, value) // What does not compile has made the answer unknown.
		loosely, _ := regexp.MatchString("(?i)"+b.Value, value)
		return loosely && !exactly
	})
}

// boundaries have only a header and its value. The canary may be nil.
func (c *canary) boundaries() (all []router.Boundary) {
	if c == nil {
		return nil
	}
	add := func(header string, values ...string) {
		for _, value := range values {
			all = append(all, router.Boundary{Header: header, Value: value})
		}
	}
	switch {
	case c.header == "":
	case c.pattern != nil:
		add(c.header, c.pattern.text)
	case c.value != "":
		add(c.header, "^"+regexp.QuoteMeta(c.value)+"$")
	default:
		add(c.header, "^always$", "^never$")
	}
	if c.cookie != "" {
		start := "(^|; *)" + regexp.QuoteMeta(c.cookie)
		add("cookie", start+"=always(;|$)", start+"=never(;|$)")
	}
	return all
}
