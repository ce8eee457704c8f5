package handler

import (
	"net/url"
	"strings"
)

type termination struct {
	onRequest
	Status  int    `json:"status_code"`
	Trigger string `json:"trigger"`
}

// RequestTermination answers with a fixed status.
func RequestTermination() Handler { return &termination{Status: 503} }

func (t *termination) Access(x *Exchange) {
	switch {
	case t.Trigger == "":
		x.answer(t.Status, "it answers every request")
	case x.Headers.Has(t.Trigger) || len(x.Query.All(t.Trigger)) > 0:
		x.answer(t.Status, "the request has its trigger, %s", x.Show(t.Trigger))
	case x.hides(t.Trigger):
		x.doubt("its trigger is redacted")
	default:
		x.remark("answers %d only with the header or query parameter %s", t.Status, x.Show(t.Trigger))
	}
}

type redirect struct {
	onRequest
	Status    int    `json:"status_code"`
	Location  string `json:"location"`
	KeepsPath bool   `json:"keep_incoming_path"`
}

// Redirect answers with another location.
func Redirect() Handler { return &redirect{Status: 301} }

func (r *redirect) Access(x *Exchange) {
	target, err := url.Parse(r.Location)
	if r.KeepsPath && (err != nil || target.Host == "") {
		x.answer(500, "the redirect has no hostname")
		return
	}
	x.answer(r.Status, "the route redirects")
	x.respondWith("Location")
	x.Answer.Location = Plain(r.Location)
	if r.KeepsPath {
		// Kong writes this URL as a browser would.
		start := target.Scheme + "://" + strings.TrimSuffix(target.Host, ":"+UsualPort(target.Scheme)) +
			Escape(strings.ReplaceAll(x.SentPath, `\`, "/"), "\"<>`{}")
		query := x.Query.Text()
		x.Answer.Location = Text{withQuery(start, query.Real), withQuery(start, query.Shown)}
	}
	if err != nil || x.Show(target.Hostname()) == Mask {
		x.Answer.Location.Shown = Mask
	}
	x.IsInexact = x.IsInexact || x.hides(x.Answer.Location.Real)
}

func withQuery(start, query string) string {
	if query == "" {
		return start
	}
	return start + "?" + Escape(query, `"<>'`)
}

type acme struct{ onRequest }

// ACME answers the challenges for the certificates that it has ordered.
func ACME() Handler { return &acme{} }

func (acme) Access(x *Exchange) {
	if strings.HasPrefix(x.SentPath, "/.well-known/acme-challenge/") {
		x.doubt("it answers the challenges for its own orders")
	}
}
