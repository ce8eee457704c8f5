package router_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kicdump/kicdump/pipeline/kong"
)

// But for the order of plugins, which is from Kong's source, what is wanted here is what a real Kong 3.9.3 did.

func TestPlugins(t *testing.T) {
	r := newRouter(parse(t, `
services:
- name: s
  routes: [{name: r, paths: [/], plugins: [{name: request-transformer}]}]
plugins:
- {name: key-auth, route: r, enabled: false}
- {name: key-auth, service: s, protocols: [https]}
- {name: key-auth}
- {name: ip-restriction, route: r, protocols: [tcp]}
- {name: home-made}
- {name: cors}
- {name: acl, route: another}
- {name: rate-limiting, consumer: app}
`), kong.Traditional)
	var got []string
	for _, plugin := range r.Facts(r.Routes()[0]).Plugins {
		got = append(got, strings.TrimSpace(plugin.Name+" "+plugin.Scope+" "+plugin.Idle))
	}
	want := []string{
		"cors global", "key-auth route disabled", "key-auth service", "key-auth global overridden",
		"ip-restriction route for other protocols", "request-transformer route", "home-made global",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if first, count := r.ConsumerPlugins(r.Routes()[0], 5); count != 1 || first[0].Consumer != "app" {
		t.Errorf("the consumers' plugins are %v", first)
	}
}

func TestWhoGetsIn(t *testing.T) {
	const staffOnly, noStaff = "{name: acl, config: {allow: [staff]}}", "{name: acl, config: {deny: [staff]}}"
	orAs := func(plugin, consumer string) string {
		return fmt.Sprintf("{name: %s, config: {anonymous: %s}}", plugin, consumer)
	}
	for _, c := range []struct{ plugins, want string }{
		{"", "none: anyone"},
		{"{name: key-auth}", "key-auth: app clerk"},
		{"{name: key-auth}, " + staffOnly, "key-auth, acl: clerk"},
		{"{name: key-auth}, " + noStaff, "key-auth, acl: app"},
		{"{name: key-auth}, {name: basic-auth}", "key-auth and basic-auth:"},
		{noStaff, "none, acl:"},
		{orAs("key-auth", "guest"), "key-auth, optional: anyone app clerk"},
		{orAs("key-auth", "guest") + ", " + noStaff, "key-auth, optional, acl: anyone app"},
		{orAs("key-auth", "nobody"), "key-auth: app clerk"},
		{orAs("key-auth", "shut") + ", " + orAs("basic-auth", "shut"), "key-auth or basic-auth: app clerk"},
	} {
		r := newRouter(parse(t, `
consumers:
- {username: guest}
- {username: shut}
- {username: app, keyauth_credentials: [{key: a}]}
- {username: clerk, keyauth_credentials: [{key: c}], acls: [{group: staff}]}
plugins: [{name: request-termination, consumer: shut}]
services: [{name: s, routes: [{name: r, paths: [/], plugins: [`+c.plugins+`]}]}]`), kong.Traditional)
		access := r.Facts(r.Routes()[0]).Access
		got := access.String() + ":"
		if access.Open {
			got += " anyone"
		}
		admitted, _ := r.Admitted(r.Routes()[0])
		for _, consumer := range admitted {
			got += " " + consumer.Name()
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.plugins, got, c.want)
		}
	}
}

func TestAnAllowListIsNotOpenToAnyone(t *testing.T) {
	for list, want := range map[string]string{
		"deny":  "anyone: no authentication plugin runs; not from 192.0.2.1",
		"allow": "a client with an allowed address; it needs no credentials; only from 192.0.2.1",
	} {
		r := newRouter(parse(t, `
plugins: [{name: ip-restriction, config: {`+list+`: [192.0.2.1]}}]
services: [{name: s, routes: [{name: r, paths: [/]}]}]`), kong.Traditional)
		if got := strings.Join(r.Facts(r.Routes()[0]).Access.Describe(nil, -1), "; "); got != want {
			t.Errorf("%s: got %q, want %q", list, got, want)
		}
	}
}

func TestHostAndLocation(t *testing.T) {
	r := newRouter(parse(t, `
upstreams: [{name: up, host_header: inner.test, targets: [{target: "127.0.0.1:9000"}]}]
services:
- name: s
  host: up
  routes:
  - {name: own, paths: [/own]}
  - {name: keep, paths: [/keep], preserve_host: true}
  - {name: tls, paths: [/tls], protocols: [https], https_redirect_status_code: 308}
  - name: away
    paths: [/away]
    plugins: [{name: redirect, config: {location: "https://b.test:8443/x", keep_incoming_path: true}}]
  - name: usual
    paths: [/usual]
    plugins: [{name: redirect, config: {location: "https://b.test:443/x", keep_incoming_path: true}}]
`), kong.TraditionalCompatible)
	for path, want := range map[string]string{
		"/own":             "inner.test:9000",
		"/keep":            "A.test:8080",
		"/tls//a?q=1":      "https://a.test/tls//a?q=1",
		"/away//a%20b?q=1": "https://b.test:8443/away/a%20b?q=1",
		`/usual/|^{\?q='`:  "https://b.test/usual/|^%7B/?q=%27",
	} {
		o := r.Follow(request(t, "", "A.test:8080"+path))
		if o.Host+o.Location != want {
			t.Errorf("%s: got the host %q and the location %q, want %q", path, o.Host, o.Location, want)
		}
	}
	if got := r.Follow(request(t, "", "a.test./tls")).Location; got != "https://a.test/tls" {
		t.Errorf("a host with a final dot is sent to %s", got)
	}
}

func TestCertificate(t *testing.T) {
	r := newRouter(parse(t, `
certificates:
- {id: whole, snis: [{name: a.example.com}]}
- {id: below, snis: [{name: "*.example.com"}]}
- {id: www, snis: [{name: "www.example.*"}]}
- {id: com, snis: [{name: "*.com"}]}
`), kong.Traditional)
	for host, want := range map[string]string{
		"a.example.com:8443": "whole", "b.example.com": "below", "www.example.com": "below", "www.example.org": "www",
		"x.b.example.com": "", "example.com": "",
	} {
		got := ""
		if certificate := r.Certificate(host); certificate != nil {
			got = certificate.ID
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", host, got, want)
		}
	}
}
