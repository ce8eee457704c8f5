package diff_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kicdump/kicdump/dump/internal/difftest"
	"github.com/kicdump/kicdump/pipeline/kong"
)

const webService = `
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{name: http, port: 80, targetPort: 8080}]}}`

// toWeb writes an Ingress with one rule for each path.
func toWeb(class, name, plugins, port string, paths ...string) string {
	var rules []string
	for _, path := range paths {
		rules = append(rules, fmt.Sprintf("{path: %s, pathType: Prefix, backend: {service: {name: web, port: {%s}}}}",
			path, port))
	}
	return fmt.Sprintf(`
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: %s, annotations: {konghq.com/plugins: %q}},
 spec: {ingressClassName: %s, rules: [{host: a.test, http: {paths: [%s]}}]}}`,
		name, plugins, class, strings.Join(rules, ", "))
}

func pluginNamed(name, fields string) string {
	return "\n---\n{apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: " + name + "}, " +
		fields + "}"
}

func TestWhatTheConfigDoesNotShowIsAChangeOrIsNamed(t *testing.T) {
	t.Parallel()
	const number = "number: 80"
	onPort := func(port string) string { return toWeb("kong", "a", "", port, "/") }
	with := func(plugin string) string { return webService + toWeb("kong", "a", plugin, number, "/") }
	fromSecret := func(name string) string {
		return with("p") + pluginNamed("p", "plugin: acl, configFrom: {secretKeyRef: {name: "+name+", key: k}}")
	}
	allowing := func(groups string) string {
		return with("p") + pluginNamed("p", "plugin: acl, config: {allow: ["+groups+"]}")
	}
	limit := webService + pluginNamed("p", "plugin: rate-limiting, config: {minute: 5}")
	external := strings.Replace(toWeb("nginx", "a", "", number, "/"), "annotations: {",
		`annotations: {nginx.ingress.kubernetes.io/auth-url: "https://b.test", `, 1)
	for name, c := range map[string]struct {
		was, is, uncompared string
		differs             bool
	}{
		"a port that the Service lacks": {webService + onPort(number), webService + onPort("number: 8080"), "", true},
		"a Service that loses the port": {
			webService + onPort(number), strings.Replace(webService, "port: 80,", "port: 81,", 1) + onPort(number),
			"", true,
		},
		"a port by its name":             {webService + onPort(number), webService + onPort("name: http"), "", false},
		"another name, with no Service":  {onPort("name: http"), onPort("name: admin"), "", true},
		"a number, with no Service":      {onPort("name: http"), onPort("number: 8080"), "are one port", false},
		"a plugin that is elsewhere":     {with("sso"), with(""), "that a route gains or loses", false},
		"a config from another Secret":   {fromSecret("office"), fromSecret("partners"), "same unread Secret", false},
		"the same groups in a new order": {allowing("a, b"), allowing("b, a"), "", false},
		"a rate limit that is split": {
			limit + toWeb("kong", "a", "p", number, "/a", "/b"),
			limit + toWeb("kong", "b", "p", number, "/a") + toWeb("kong", "c", "p", number, "/b"),
			"share a rate limit", false,
		},
		"ingress-nginx's targetPort": {
			webService + toWeb("nginx", "a", "", "number: 8080", "/"), webService + onPort(number), "flags", false,
		},
		"OPTIONS without credentials": {
			webService + external, with("p") + pluginNamed("p", "plugin: jwt, config: {run_on_preflight: false}"),
			"flags", true,
		},
	} {
		d := difftest.Compare(t, c.was, c.is, kong.TraditionalCompatible)
		got := uncompared(d)
		if d.ChangesOutcome() != c.differs || !strings.Contains(got, c.uncompared) || c.uncompared == "" && got != "" {
			t.Errorf("%s: an outcome changes: %t; not compared: %s", name, d.ChangesOutcome(), got)
		}
	}
}
