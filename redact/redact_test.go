package redact

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	netv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact/internal/placeholder"
)

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "shop", Name: name} }

func plugin(name, config string) *crd.KongPlugin {
	return &crd.KongPlugin{
		Meta:       crd.Meta{ObjectMeta: named(name)},
		PluginSpec: crd.PluginSpec{Plugin: name, Config: json.RawMessage(config)},
	}
}

func secretOf(name string, pairs ...string) *corev1.Secret {
	s := &corev1.Secret{ObjectMeta: named(name), Data: map[string][]byte{}}
	for pair := range slices.Chunk(pairs, 2) {
		s.Data[pair[0]] = []byte(pair[1])
	}
	return s
}

// pluginFromSecret is a plugin, and the Secret that holds its config.
func pluginFromSecret(name, config string) []object.Object {
	p := plugin(name, "")
	p.ConfigFrom = &crd.ConfigSource{SecretKeyRef: crd.SecretKeyRef{Name: name, Key: "config"}}
	return []object.Object{p, secretOf(name, "config", config)}
}

// consumer is a KongConsumer, and the Secret of its one credential.
func consumer(name, credentialType string, pairs ...string) []object.Object {
	s := secretOf(name, pairs...)
	s.Labels = map[string]string{"konghq.com/credential": credentialType}
	c := &crd.KongConsumer{Meta: crd.Meta{ObjectMeta: named(name)}, Username: "user-" + name}
	c.Credentials = []string{name}
	return []object.Object{c, s}
}

func annotated(annotations map[string]string) *netv1.Ingress {
	ingress := &netv1.Ingress{ObjectMeta: named("web")}
	ingress.Annotations = annotations
	return ingress
}

func redactAll(t testing.TB, options Options, objects ...object.Object) (*Redactor, *object.Store) {
	t.Helper()
	r, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	redacted, err := r.Pass(pipeline.NewPass(objects...))
	if err != nil {
		t.Fatal(err)
	}
	return r, redacted.Objects
}

// textOf writes objects out, followed by the data of Secrets in clear.
func textOf(t testing.TB, objects *object.Store) string {
	t.Helper()
	var out bytes.Buffer
	if err := pipeline.WriteList(&out, objects); err != nil {
		t.Fatal(err)
	}
	for _, s := range object.List[*corev1.Secret](objects) {
		fmt.Fprintf(&out, "%s\n", s.Data)
	}
	return out.String()
}

func dataOf(objects *object.Store, name, key string) string {
	return string(object.Get[*corev1.Secret](objects, "shop", name).Data[key])
}

func TestWhatIsKept(t *testing.T) {
	const caID = "0b1e5f3c-7a10-4c55-9d1e-3f6a2b8c4d70"
	const otherID = "9c2d7e41-0b3a-4f68-8a55-6e1d0c9b7f23"
	ca := secretOf("ca", "id", caID)
	ca.Labels = map[string]string{"konghq.com/ca-cert": "true"}
	caMap := &corev1.ConfigMap{ObjectMeta: ca.ObjectMeta, Data: map[string]string{"id": caID}}
	mtls := plugin("mtls-auth", `{"ca_certificates":["`+caID+`","`+otherID+`"],"realm":"hidden"}`)
	transformer := `{"add":{"headers":["X-Tenant-Id:acme","X-Key:hidden","Cache-Control:no-store"],` +
		`"body":["token:hidden"]}}`
	one := func(o object.Object) []object.Object { return []object.Object{o} }

	for name, c := range map[string]struct {
		objects    []object.Object
		options    Options
		kept, gone []string
	}{
		"a CA's ID in a plugin with no schema": {
			objects: []object.Object{ca, mtls},
			kept:    []string{`"ca_certificates":["` + caID + `","redacted-`},
			gone:    []string{otherID, "realm"},
		},
		"a CA's ID from a ConfigMap": {
			objects: []object.Object{caMap, mtls},
			kept:    []string{`"ca_certificates":["` + caID},
		},
		"an ID that is no CA's": {objects: one(mtls), gone: []string{caID}},
		"header names and harmless values": {
			objects: one(plugin("request-transformer", transformer)),
			kept:    []string{"X-Key:redacted-", "Cache-Control:no-store"},
			gone:    []string{"acme"},
		},
		"numbers, choices and vault references": {
			objects: one(plugin("rate-limiting",
				`{"minute":5,"policy":"redis","redis":{"host":"cache","password":"{vault://env/redis}"}}`)),
			kept: []string{`"minute":5`, `"policy":"redis"`, `"host":"cache"`, "{vault://env/redis}"},
		},
		"nothing of an unknown plugin": {
			objects: one(plugin("own", `{"hidden":{"pin":482913}}`)),
			gone:    []string{"pin", "482913"},
		},
		"no safe field from a Secret": {
			objects: pluginFromSecret("rate-limiting", `{"policy":"redis","redis":{"host":"hidden"}}`),
			kept:    []string{`"policy":"redis"`},
		},
		"no Secret that nothing uses": {objects: one(secretOf("hidden", "key", "hidden"))},

		"keep a field": {
			objects: one(plugin("request-termination", `{"message":"closed","body":"hidden"}`)),
			options: Options{Keep: []string{"plugin:request-termination.message"}}, kept: []string{"closed"},
		},
		"keep all below a field": {
			objects: one(plugin("own", `{"limits":{"tier":"gold"},"limits2":"hidden"}`)),
			options: Options{Keep: []string{"plugin:own.limits"}}, kept: []string{`"limits":{"tier":"gold"}`},
		},
		"keep headers in any case": {
			objects: one(plugin("request-transformer", transformer)),
			options: Options{Keep: []string{"header:x-tenant-*"}},
			kept:    []string{"X-Tenant-Id:acme"},
		},
		"all headers are not the body": {
			objects: one(plugin("request-transformer", `{"add":{"headers":["X-Id:acme"],"body":["token:hidden"]}}`)),
			options: Options{Keep: []string{"header:*"}}, kept: []string{"X-Id:acme"},
		},
		"keep an annotation, and none that starts alike": {
			objects: one(annotated(map[string]string{
				"example.com/owner": "payments", "example.com/owner.token": "hidden",
			})),
			options: Options{Keep: []string{"annotation:example.com/owner"}}, kept: []string{"payments"},
		},
		"no pattern keeps what comes from a Secret": {
			objects: append(
				pluginFromSecret("request-transformer", `{"add":{"headers":["hidden:hidden"]}}`),
				pluginFromSecret("own", `{"hidden":"hidden"}`)...),
			options: Options{Keep: []string{"plugin:*", "header:*"}},
		},
		"redact a field": {
			objects: one(plugin("cors", `{"origins":["https://hidden.example"]}`)),
			options: Options{Redact: []string{"plugin:cors.origins"}},
		},
		"redact a harmless header": {
			objects: one(plugin("request-transformer", transformer)),
			options: Options{Redact: []string{"header:Cache-Control"}},
			gone:    []string{"no-store"},
		},
		"redact an annotation": {
			objects: one(annotated(map[string]string{"konghq.com/tags": "hidden"})),
			options: Options{Redact: []string{"annotation:konghq.com/tags"}},
			kept:    []string{`"konghq.com/tags":"redacted-`},
		},
		"redact usernames": {
			objects: consumer("ann", "acl", "group", "staff"),
			options: Options{Redact: []string{"consumer:username"}},
			kept:    []string{"staff"},
			gone:    []string{"user-ann"},
		},
		"redact wins": {
			objects: one(plugin("request-termination", `{"message":"closed","body":"hidden"}`)),
			options: Options{Keep: []string{"plugin:*"}, Redact: []string{"plugin:*.body"}}, kept: []string{"closed"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, redacted := redactAll(t, c.options, c.objects...)
			text := textOf(t, redacted)
			for _, want := range c.kept {
				if !strings.Contains(text, want) {
					t.Errorf("%s is missing from\n%s", want, text)
				}
			}
			for _, unwanted := range append(c.gone, "hidden") {
				if strings.Contains(text, unwanted) {
					t.Errorf("%s is in\n%s", unwanted, text)
				}
			}
		})
	}
}

func TestPluginPatternsLeaveCredentialsAlone(t *testing.T) {
	r, _ := redactAll(t, Options{Keep: []string{"plugin:*"}})
	for entityType, field := range map[string]string{
		"keyauth_credentials": "key", "certificates": "key", "licenses": "payload",
	} {
		if got := r.Entity(entityType, "an entity", map[string]any{field: "hidden"}, nil); got[field] == "hidden" {
			t.Errorf("the %s of %s is kept", field, entityType)
		}
	}
}

func TestBadPatternIsNotQuoted(t *testing.T) {
	for _, pattern := range []string{"hunter2", "consumer:hunter2", "header:X-Key: hunter2"} {
		_, err := New(Options{Redact: []string{"header:X-Fine", pattern}})
		if err == nil || !strings.HasPrefix(err.Error(), "pattern 2 ") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", pattern, err)
		}
	}
}

func TestPlaceholders(t *testing.T) {
	keysOf := func(redactionKey string, keys ...string) (words []string) {
		var objects []object.Object
		for i, key := range keys {
			objects = append(objects, consumer(fmt.Sprint("c", i), "key-auth", "key", key)...)
		}
		var options Options
		if redactionKey != "" {
			options.Key = []byte(redactionKey)
		}
		_, redacted := redactAll(t, options, objects...)
		for i := range keys {
			words = append(words, dataOf(redacted, fmt.Sprint("c", i), "key"))
		}
		return words
	}
	for _, key := range []string{"", "a key of sixteen bytes"} {
		if got := keysOf(key, "one", "two", "one"); !placeholder.Is(got[0]) || got[0] == got[1] || got[0] != got[2] {
			t.Errorf("with the key %q, the first and the last alone should be equal: %v", key, got)
		}
	}
	before, after := keysOf("", "one", "two"), keysOf("", "rotated", "two", "new")
	if !slices.Equal(before, after[:2]) {
		t.Errorf("with no key, placeholders moved from %v to %v", before, after)
	}
	before = keysOf("a key of sixteen bytes", "one", "two")
	if after := keysOf("a key of sixteen bytes", "rotated", "two"); before[0] == after[0] || before[1] != after[1] {
		t.Errorf("with a key, a rotation of the first alone should show: %v, then %v", before, after)
	}
	if other := keysOf("another key, as long", "one"); other[0] == before[0] {
		t.Error("two keys give one placeholder")
	}
}

func TestRedactionLeavesTheRealObjectsAlone(t *testing.T) {
	route := &gatewayv1.HTTPRoute{ObjectMeta: named("web"), Spec: gatewayv1.HTTPRouteSpec{
		Hostnames: []gatewayv1.Hostname{"shop.example"},
		Rules: []gatewayv1.HTTPRouteRule{{Matches: []gatewayv1.HTTPRouteMatch{{
			Headers: []gatewayv1.HTTPHeaderMatch{{Name: "X-Key", Value: "hidden"}},
		}}}},
	}}
	patched := plugin("own", "{}")
	patched.ConfigPatches = []crd.ConfigPatch{{
		ValueFrom: crd.ConfigSource{SecretKeyRef: crd.SecretKeyRef{Name: "own", Key: "k"}},
		Path:      "/hidden",
	}}
	real := pipeline.NewPass(route, patched, secretOf("own", "k", `"hidden"`),
		annotated(map[string]string{"konghq.com/tags": "a", "note": "hidden"})).Objects
	before := textOf(t, real)

	_, redacted := redactAll(t, Options{}, real.All()...)
	if after := textOf(t, real); after != before {
		t.Errorf("the real objects went from\n%s\nto\n%s", before, after)
	}
	if text := textOf(t, redacted); strings.Contains(text, "hidden") {
		t.Errorf("a secret is in\n%s", text)
	}
}

func TestReview(t *testing.T) {
	r, _ := redactAll(t, Options{}, plugin("request-termination", `{"content_type":"text/plain","message":"hidden"}`))
	const place = "KongPlugin/shop/request-termination config."
	if got, want := r.Replaced(), []Replacement{{Place: place + "message", Rule: "text"}}; !slices.Equal(got, want) {
		t.Errorf("replaced %v, want %v", got, want)
	}
	if got, want := r.Kept(), []KeptText{{Place: place + "content_type", Value: "text/plain"}}; !slices.Equal(got,
		want) {
		t.Errorf("kept %v, want %v", got, want)
	}
}

func TestText(t *testing.T) {
	r, _ := redactAll(t, Options{}, annotated(nil))
	got := r.Text()(`invalid value "open sesame" for Ingress shop/web: status 400, key 482913`)
	if want := `invalid value "[redacted]" for Ingress shop/web: status 400, key [redacted]`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func BenchmarkRedaction(b *testing.B) {
	var objects []object.Object
	for i := range 1000 {
		name := fmt.Sprint("app-", i)
		limit := plugin("rate-limiting", `{"minute":1,"redis":{"password":"pass-`+name+`"}}`)
		ingress := annotated(map[string]string{"konghq.com/plugins": name})
		limit.Name, ingress.Name = name, name
		ingress.Spec.Rules = []netv1.IngressRule{{Host: name + ".example.com"}}
		service := &corev1.Service{
			ObjectMeta: named(name),
			Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Name: "http", Port: 80}}},
		}
		objects = append(append(objects, limit, ingress, service), consumer(name, "key-auth", "key", "key-of-"+name)...)
	}
	r, redacted := redactAll(b, Options{}, objects...)
	guard, output := r.Guard(), []byte(textOf(b, redacted))
	b.Run("Pass", func(b *testing.B) {
		for b.Loop() {
			redactAll(b, Options{}, objects...)
		}
	})
	b.Run("Guard", func(b *testing.B) {
		for b.Loop() {
			r.Guard()
		}
	})
	b.Run("Check", func(b *testing.B) {
		b.SetBytes(int64(len(output)))
		for b.Loop() {
			if err := guard.Check("objects", output); err != nil {
				b.Fatal(err)
			}
		}
	})
}
