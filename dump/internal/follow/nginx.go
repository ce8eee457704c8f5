package follow

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/nginx"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
	"github.com/kicdump/kicdump/redact"
)

// LearnQuotes tells a redactor of the names that a controller's answers take from annotations.
func LearnQuotes(r *redact.Redactor, c *nginx.Controller) {
	for _, quote := range c.Quotes() {
		redact.Quote(r, quote.Annotation, quote.Name)
	}
}

// openLastGood builds its router, and finds the Ingresses of it that were ingress-nginx's.
func (t *Traffic) openLastGood(a *analysis.Analysis, config *baseline.Baseline) error {
	lastGood, err := baseline.Open(a, config)
	if err != nil {
		return err
	}
	t.lastGood, err = t.routerOfOpened(a, lastGood)
	if err != nil || t.analysis == nil || lastGood.EarlierObjects() == nil {
		return err
	}
	if t.nginx = nginx.Of(lastGood.EarlierObjects(), nginx.KongOf(t.lastGood), lastGood.Redacted); t.nginx == nil {
		return nil
	}
	LearnQuotes(a.Redactor, t.nginx)
	return a.Mend(context.Background())
}

// lastGoodOutcome is ingress-nginx's for a request that it served, unless Kong had a route for the very host.
func (t *Traffic) lastGoodOutcome(request router.Request) *Outcome {
	outcome, o := otherOutcome(t.lastGood, request)
	if t.nginx == nil || request.IsStream() || o.Route != nil && o.Route.Conditions().Hosts != nil {
		return &outcome
	}
	if answer := t.nginx.Follow(request); t.nginx.Served(request, answer, o.Route) {
		outcome = ofNginx(t.nginx, request, answer, t.decides.WithoutCredentials)
		if answer.Status == 0 && (answer.Location.Auth() != nil || answer.Location.Access.LimitsAddresses()) {
			outcome.Access = answer.Location.TellAccess()
		}
	}
	return &outcome
}

// OfNginxSample is [OfSample] for ingress-nginx. Call [LearnQuotes] first.
func OfNginxSample(c *nginx.Controller, sample router.Request, answer nginx.Answer) Outcome {
	return ofNginx(c, sample, answer, withoutQueryValues)
}

// ofNginx shows no text of an annotation but a host, as redaction keeps no more of a plugin's config.
func ofNginx(c *nginx.Controller, request router.Request, answer nginx.Answer, clean func(string) string) Outcome {
	o := Outcome{By: "ingress-nginx", Ties: []string{}, Objects: []object.Ref{}, Unknown: answer.Unknown}
	o.Status, o.Cause = answer.Status, string(answer.Cause)
	host := func(name string) string {
		plain, _, _ := strings.Cut(request.Host, ":")
		if c.IsQuoted(name) || strings.EqualFold(name, plain) || name == request.Host {
			return name
		}
		return redactedMark
	}
	scheme, rest, _ := strings.Cut(answer.RedirectTo, "://")
	switch end := strings.IndexAny(rest+"/", "/?#"); {
	case answer.Cause != nginx.Redirect && answer.Cause != nginx.AppRoot: // It is made from the request alone.
		o.Location = clean(answer.RedirectTo)
	case scheme == "http" || scheme == "https":
		o.Location = scheme + "://" + host(rest[:end]) + clean(ownPart(rest[end:], request.Path))
	default:
		o.Location = redactedMark
	}
	if answer.Status == 0 && answer.Unknown == "" {
		o.Path, o.Host = clean(ownPart(answer.Path, request.Path)), host(answer.Host)
		o.Backend, o.Protocol = NginxBackend(answer), answer.Location.ProtocolFor(request)
	}
	if answer.IsRewritten {
		o.Steps = []string{"rewrite-target replaces the path"}
	}
	for _, ref := range []object.Ref{answer.Location.Ingress, answer.Canary} {
		if ref != (object.Ref{}) {
			o.Objects = append(o.Objects, ref)
		}
	}
	if slices.ContainsFunc(answer.Location.Unmodelled(), nginx.IsSnippet) {
		o.Unknown = cmp.Or(o.Unknown, "a snippet may do anything")
	}
	return o
}

// NginxBackend is [BackendOf] for ingress-nginx.
func NginxBackend(answer nginx.Answer) string {
	var shares []Share
	for _, share := range answer.Backends {
		shares = append(shares, Share{share.String(), share.Weight})
	}
	return TellShares(shares)
}
