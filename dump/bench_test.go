package dump_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/redact"
)

// numbered repeats a template, with # counting up.
func numbered(n int, template string) string {
	var out strings.Builder
	for i := range n {
		out.WriteString(strings.ReplaceAll(template, "#", fmt.Sprint(i)))
	}
	return out.String()
}

const (
	benchService = "---\napiVersion: v1\nkind: Service\nmetadata:\n  name: app-#\nspec:\n  ports:\n  - port: 80\n"
	benchPlugin  = "---\napiVersion: configuration.konghq.com/v1\nkind: KongPlugin\nmetadata:\n  name: limit\n" +
		"plugin: rate-limiting\nconfig:\n  minute: 60\n"
	benchIngress = `---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: app-#
  annotations:
    konghq.com/plugins: limit
spec:
  ingressClassName: kong
  rules:
  - host: app-#.example.com
    http:
      paths:
`
	benchPath = "      - {path: /v#, pathType: Prefix, backend: {service: {name: app-0, port: {number: 80}}}}\n"
)

func sharingAPlugin(n int) string {
	return benchPlugin + numbered(n, benchService+benchIngress+strings.ReplaceAll(benchPath, "app-0", "app-#"))
}

const benchWorkload = `---
{apiVersion: v1, kind: Service, metadata: {name: web-#}, spec: {selector: {app: web-#}, ports: [{port: 80}]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web-#}, spec: {template: {metadata: {labels: {app: web-#}}}}}
`

func denying(n int, network string) string {
	var list strings.Builder
	for i := range n {
		fmt.Fprintf(&list, "  - %s.0.%d.%d\n", network, i/256, i%256)
	}
	return strings.Replace(sharingAPlugin(1), "rate-limiting\nconfig:\n  minute: 60\n",
		"ip-restriction\nconfig:\n  deny:\n"+list.String(), 1)
}

func onOneHost(n int, annotation, path string) string {
	route := strings.NewReplacer("konghq.com/plugins: limit", annotation, "app-#.example", "shop.example",
		"/v#", `"`+path+`"`, "Prefix", "ImplementationSpecific").Replace(benchIngress + benchPath)
	return numbered(1, benchService) + numbered(n, route)
}

func withCertificates(n int) string {
	var out strings.Builder
	out.WriteString(benchPlugin + numbered(1, benchService))
	for i := range n {
		key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		template := &x509.Certificate{
			DNSNames: []string{fmt.Sprintf("app-%d.example.com", i)},
			NotAfter: time.Now().AddDate(1, 0, 0),
		}
		cert, _ := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
		private, _ := x509.MarshalPKCS8PrivateKey(key)
		ingress := benchIngress + benchPath + "  tls: [{secretName: tls-#, hosts: [app-#.example.com]}]\n"
		out.WriteString(strings.ReplaceAll(ingress, "#", fmt.Sprint(i)))
		fmt.Fprintf(&out, "---\napiVersion: v1\nkind: Secret\nmetadata: {name: tls-%d}\n", i)
		fmt.Fprintf(&out, "stringData: {tls.crt: %q, tls.key: %q}\n",
			pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}),
			pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))
	}
	return out.String()
}

// BenchmarkDump grows the input in each awkward direction. Ten times the size should take ten times as long.
func BenchmarkDump(b *testing.B) {
	for _, shape := range []struct {
		name          string
		input, before func(n int) string
		isAnonymous   bool
	}{
		{name: "paths", input: func(n int) string {
			return benchPlugin + numbered(1, benchService+benchIngress) + numbered(n, benchPath)
		}},
		{name: "shared-plugin", input: sharingAPlugin},
		{name: "certificates", input: withCertificates},
		{name: "findings", input: func(n int) string {
			return benchPlugin + numbered(n, benchService+benchIngress+strings.ReplaceAll(benchPath, "app-0", "gone-#"))
		}},
		{name: "all-changed", input: sharingAPlugin, before: func(n int) string {
			return strings.NewReplacer("/v", "/old", "minute", "hour").Replace(sharingAPlugin(n))
		}},
		{name: "long-list", input: func(n int) string { return denying(n, "10") }, before: func(n int) string {
			return denying(n, "11")
		}},
		{name: "workloads", input: func(n int) string { return sharingAPlugin(1) + numbered(n, benchWorkload) }},
		{name: "one-match", input: func(n int) string { return onOneHost(n, "", "/api") }},
		{name: "anonymous-one-match", isAnonymous: true, input: func(n int) string { return onOneHost(n, "", "/api") }},
		{name: "anonymous-headers", isAnonymous: true, input: func(n int) string {
			return onOneHost(n, "konghq.com/headers.x-tenant: tenant#", "/api")
		}},
		{name: "anonymous-regexes", isAnonymous: true, input: func(n int) string {
			return onOneHost(n, "", "/~/(v1|v2)/t#/[^/]+$")
		}},
		{name: "anonymous", isAnonymous: true, input: func(n int) string {
			return strings.ReplaceAll(sharingAPlugin(n), "app-", "wombat")
		}},
	} {
		for _, n := range []int{1000, 10000} {
			b.Run(fmt.Sprint(shape.name, "/", n), func(b *testing.B) {
				input, before := shape.input(n), ""
				if shape.before != nil {
					before = shape.before(n)
				}
				for b.Loop() {
					var options dump.Options
					if shape.isAnonymous {
						options = withNames(redact.NewNames())
					}
					dumpOnce(b, input, before, options)
				}
			})
		}
	}
}

func dumpOnce(b *testing.B, input, before string, options dump.Options) {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	parse := func(manifests string) *pipeline.Pass {
		pass, err := read.Reader{Stdin: strings.NewReader(manifests)}.Read("-")
		must(err)
		pass.Settings.Now = time.Now()
		return pass
	}
	analysis, err := dump.Analyze(b.Context(), parse(input), options)
	must(err)
	var extras dump.Extras
	if before != "" {
		baseline, err := baseline.OfInput(parse(before))
		must(err)
		extras.Diff, err = analysis.Diff(baseline)
		must(err)
	}
	bundle, err := analysis.Bundle(b.Context(), extras)
	must(err)
	_, err = bundle.Archive(dump.Sealing{})
	must(err)
}
