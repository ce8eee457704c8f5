package redact

import (
	"crypto/tls"
	"crypto/x509"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	netv1 "k8s.io/api/networking/v1"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact/internal/rewrite"
)

func TestAnAnonymousCertificateStillCoversItsHost(t *testing.T) {
	real, objects := chain(t, "ca", nil)
	names, pass := NewNames(), pipeline.NewPass(objects...)
	pass.Settings.Now = issuedAt.Add(1000*time.Hour + time.Second)
	redacted := must(must(New(Options{Names: names})).Pass(pass)).Objects
	data := func(name string) map[string][]byte {
		return object.Get[*corev1.Secret](redacted, names.aliases.Replace("shop"), name).Data
	}
	standIn := must(tls.X509KeyPair(data("server")["tls.crt"], data("server")["tls.key"]))
	options := x509.VerifyOptions{
		DNSName: names.aliases.Replace("shop.example"), CurrentTime: pass.Settings.Now,
		Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool(),
	}
	options.Roots.AppendCertsFromPEM(data("ca")["cert"])
	options.Intermediates.AppendCertsFromPEM(data("server")["tls.crt"])
	got := standIn.Leaf
	if _, err := got.Verify(options); err != nil {
		t.Error(err)
	}
	for _, name := range []string{"shop", "intermediate", string(real.parsed.IPAddresses[0])} {
		if strings.Contains(string(got.Raw), name) {
			t.Errorf("it has %q", name)
		}
	}
	if moved := got.NotAfter.Sub(real.parsed.NotAfter).Abs(); moved == 0 || moved > 12*time.Hour {
		t.Errorf("its end has moved by %s", moved)
	}
}

func withRoute(host string, paths ...string) *netv1.Ingress {
	ingress := annotated(map[string]string{"konghq.com/tags": "ann@wombat.org,admin", "konghq.com/strip-path": "true"})
	rule := netv1.IngressRule{Host: host}
	rule.HTTP = &netv1.HTTPIngressRuleValue{}
	for _, path := range paths {
		rule.HTTP.Paths = append(rule.HTTP.Paths, netv1.HTTPIngressPath{Path: path})
	}
	ingress.Spec.Rules = []netv1.IngressRule{rule}
	return ingress
}

func reviewed() []object.Object {
	return []object.Object{
		withRoute("pay.wombat.org", "/hooks/koala", "/hooks/48213", `/~/emu/\d+`, "/"),
		plugin("ip-restriction", `{"allow":["203.0.113.7","198.51.100.0/24"]}`),
		plugin("cors", `{"headers":["X-Kiwi"],"origins":["https://app.numbat.org"]}`),
	}
}

func TestAllThatIsReviewedCanBeTakenOut(t *testing.T) {
	r, _ := redactAll(t, Options{}, reviewed()...)
	if len(r.Kept()) < 9 {
		t.Fatalf("it lists only %v", r.Kept())
	}
	for _, text := range r.Kept() {
		after, objects := redactAll(t, Options{Redact: []string{"text:" + text.Value}}, reviewed()...)
		isLeft := slices.Contains(after.Kept(), text) ||
			strings.Contains(textOf(t, objects), string(rewrite.JSON(text.Value)))
		if isLeft && text.Value != "/" {
			t.Errorf("%s is still there", text.Value)
		}
	}
}

func TestPatternsForValues(t *testing.T) {
	for _, c := range []struct{ pattern, gone, kept string }{
		{"path:/hooks/*", "koala 48213", "emu"},
		{"path:/emu/*", "emu", `/\\d+ koala`},
		{"host:*.wombat.org", "pay wombat", "numbat"},
		{"namespace:shop", "shop", "wombat"},
		{"address:203.0.113.0/24", "203.0.113.7", "198.51.100.0/24"},
		{"text:*", "koala 48213 emu ann@ Kiwi numbat 198.51.100", `"true"`},
	} {
		_, objects := redactAll(t, Options{Redact: []string{c.pattern}}, reviewed()...)
		text := textOf(t, objects)
		for word := range strings.FieldsSeq(c.gone + " " + c.kept) {
			if strings.Contains(text, word) != strings.Contains(c.kept, word) {
				t.Errorf("with %s, %s fares wrongly in %s", c.pattern, word, text)
			}
		}
	}
}
