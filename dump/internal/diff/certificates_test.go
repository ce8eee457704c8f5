package diff_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/diff"
	"github.com/kicdump/kicdump/dump/internal/difftest"
	"github.com/kicdump/kicdump/pipeline/kong"
)

func ingressWith(class, path, tls string) string {
	return `
---
{apiVersion: v1, kind: Service, metadata: {name: shop}, spec: {ports: [{port: 80}]}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress,
 metadata: {name: shop, annotations: {nginx.ingress.kubernetes.io/ssl-redirect: "false"}},
 spec: {ingressClassName: ` + class + `, tls: [` + tls + `], rules: [{host: a.test, http: {paths: [
  {path: ` + path + `, pathType: Prefix, backend: {service: {name: shop, port: {number: 80}}}}]}}]}}`
}

// againstRedacted takes the redacted config of some manifests as the baseline.
func againstRedacted(t *testing.T, was, is string) *diff.Diff {
	t.Helper()
	a, err := dump.Analyze(t.Context(), difftest.PassOf(t, was, kong.TraditionalCompatible), dump.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var config bytes.Buffer
	if err := a.Redacted.Config.WriteJSON(&config); err != nil {
		t.Fatal(err)
	}
	earlier, err := baseline.Parse("config.json", config.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	return difftest.DiffOf(t, earlier, difftest.PassOf(t, is, kong.TraditionalCompatible))
}

func TestACertificateCountsIfAClientCouldTell(t *testing.T) {
	t.Parallel()
	served := func(secret, host, issuer string, until int) string {
		return ingressWith("kong", "/", "{hosts: [a.test], secretName: "+secret+"}") +
			difftest.Certificate{Host: host, Issuer: issuer, Until: until}.In(t, secret)
	}
	signed, selfSigned := served("tls", "a.test", "R10", 2990), served("tls", "a.test", "", 2990)
	for name, c := range map[string]struct {
		was, is string
		differs bool
	}{
		"renewed":                    {signed, served("tls", "a.test", "R11", 2991), false},
		"copied":                     {selfSigned, served("copy", "a.test", "", 2990), false},
		"issued again":               {signed, served("other", "a.test", "R10", 2991), false},
		"for another host":           {signed, served("tls", "b.test", "R10", 2990), true},
		"expired":                    {signed, served("tls", "a.test", "R10", 2000), true},
		"of another issuer":          {signed, served("other", "a.test", "internal", 2990), true},
		"another that signed itself": {selfSigned, served("other", "a.test", "", 2991), true},
		"lost":                       {signed, ingressWith("kong", "/", ""), true},
	} {
		for form, d := range map[string]*diff.Diff{
			"manifests":         difftest.Compare(t, c.was, c.is, kong.TraditionalCompatible),
			"a redacted config": againstRedacted(t, c.was, c.is),
		} {
			if d.ChangesOutcome() != c.differs {
				t.Errorf("%s, against %s: an outcome changes: %t", name, form, d.ChangesOutcome())
			}
		}
	}
}

func TestNginxFindsACertificateByItsNames(t *testing.T) {
	t.Parallel()
	secret := difftest.Certificate{Host: "a.test", Until: 2990}.In(t, "tls")
	compare := func(secret, tls string) *diff.Diff {
		was, is := ingressWith("nginx", "/", "{secretName: tls}"), ingressWith("kong", "/", tls)
		return difftest.Compare(t, was+secret, is+secret, kong.TraditionalCompatible)
	}
	if !compare(secret, "{secretName: tls}").ChangesOutcome() {
		t.Error("Kong needs the host to be listed, and yet nothing changes")
	}
	if compare(secret, "{hosts: [a.test], secretName: tls}").ChangesOutcome() {
		t.Error("the host has its certificate, and yet something changes")
	}
	if got := uncompared(compare("", "{secretName: tls}")); !strings.Contains(got, "got its certificate") {
		t.Errorf("without the Secret, what is not compared is %s", got)
	}
}

func TestARedactedPathIsNeitherProvenNorChanged(t *testing.T) {
	t.Parallel()
	const one, other = "/hooks/3f2b8c1e-9d47-4a6b-b1c5-7e0a9d2f6c34", "/hooks/8a1d6e3b-2c59-4f70-9b84-d5c7e1a0f392"
	was := ingressWith("kong", one, "")
	renamed := strings.Replace(was, "name: shop, a", "name: b, a", 1)
	for _, is := range []string{ingressWith("kong", other, ""), renamed} {
		d := againstRedacted(t, was, is)
		if d.ChangesOutcome() || d.Comparison.Method != diff.Sampled || !strings.Contains(uncompared(d), "redacted") {
			t.Errorf("%s %s %v", d.Comparison, uncompared(d), d.Traffic)
		}
	}
	if !againstRedacted(t, was, ingressWith("kong", "/hooks/all", "")).ChangesOutcome() {
		t.Error("the redacted path is gone, and yet nothing changes")
	}
}

func uncompared(d *diff.Diff) (text string) {
	for _, u := range d.Comparison.NotCompared {
		text += u.String() + "; "
	}
	return text
}
