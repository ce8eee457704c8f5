package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"io"
	"net/url"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact/internal/guard"
	"github.com/kicdump/kicdump/redact/internal/placeholder"
	"github.com/kicdump/kicdump/redact/internal/rewrite"
)

func TestGuardFindsEncodedForms(t *testing.T) {
	const password = `s3<cr?t> "pass"&w/rd~~é`
	r, redacted := redactAll(t, Options{}, consumer("ann", "basic-auth", "username", "ann", "password", password)...)
	guard := r.Guard()
	if err := guard.Check("objects.json", []byte(textOf(t, redacted))); err != nil {
		t.Fatal(err)
	}
	forPages, _ := json.Marshal(password)
	forms := map[string]string{
		"plain":           password,
		"JSON":            string(rewrite.JSON(password)),
		"JSON for a page": string(forPages),
		"HTML":            html.EscapeString(password),
		"query":           url.QueryEscape(password),
		"path":            url.PathEscape(password),
		"hex":             hex.EncodeToString([]byte(password)),
	}
	for _, user := range []string{"", "a:", "an:", "ann:"} {
		forms["base64 after "+user] = base64.StdEncoding.EncodeToString([]byte(user + password))
		forms["base64url after "+user] = base64.RawURLEncoding.EncodeToString([]byte(user + password))
	}
	for name, form := range forms {
		for _, output := range []string{form, "before" + form, form + "after"} {
			err := guard.Check("out.json", []byte(output))
			if err == nil || !strings.Contains(err.Error(), "Secret/shop/ann data[password]") ||
				strings.Contains(err.Error(), "s3") {
				t.Errorf("%s: got %v, want the place and not the value", name, err)
			}
		}
	}
}

func TestGuardFindsASecretAcrossPieces(t *testing.T) {
	const key = "k3y-0f-ann-77"
	r, _ := redactAll(t, Options{}, consumer("ann", "key-auth", "key", key)...)
	guard, output := r.Guard(), []byte(strings.Repeat(" ", 100)+key+strings.Repeat(" ", 100))
	for size := 1; size <= len(output); size++ {
		if guard.Check("out.json", slices.Collect(slices.Chunk(output, size))...) == nil {
			t.Errorf("it misses the key in pieces of %d bytes", size)
		}
	}
}

func TestGuardFindsARealNameAcrossPieces(t *testing.T) {
	r, _ := redactAll(t, Options{Names: NewNames()}, &corev1.Namespace{ObjectMeta: named("wombat")})
	for output, isHit := range map[string]bool{
		`{"a":1,"b":"x-wombat","c":2}`:                true,
		`{"a":1,"b":"d29tYmF0","c":2}`:                true,
		`{"a":"2027-01-01T00:00:00Z","b":"wombat"}`:   true,
		`{"a":"2027-01-01T00:00:00Z","wombat":"abc"}`: false,
	} {
		for size := 1; size <= len(output); size++ {
			if err := r.Guard().CheckPieces("out.json", slices.Chunk([]byte(output), size)); (err != nil) != isHit {
				t.Errorf("for %s in pieces of %d bytes, the error is %v", output, size, err)
			}
		}
	}
}

func TestGuardFindsLongAndUnusedSecrets(t *testing.T) {
	long, key := strings.Repeat("0aZ", 400), issue(t, "leaf.example", nil, nil).key
	r, _ := redactAll(t, Options{}, secretOf("unused", "long", long, "key", key))
	for _, output := range []string{long, key, string(rewrite.JSON(key)),
		base64.StdEncoding.EncodeToString([]byte(key))} {
		if r.Guard().Check("out.json", []byte(output)) == nil {
			t.Errorf("it misses %s", output)
		}
	}
}

func TestGuardFindsARealNameInAFindingThatCameWithTheObjects(t *testing.T) {
	real := pipeline.NewPass(&corev1.Namespace{ObjectMeta: named("wombat")})
	real.Report(&pipeline.Code{Name: "absent", Severity: pipeline.Warning}, object.Place{}, "wombat is not there")
	r, err := New(Options{Names: NewNames()})
	if err != nil {
		t.Fatal(err)
	}
	r.Derive(func(w io.Writer, redacted *pipeline.Pass) error {
		return json.NewEncoder(w).Encode(redacted.Findings())
	})
	redacted, err := r.Pass(real)
	if err != nil {
		t.Fatal(err)
	}
	redacted.SetFindings(real.Findings()) // As if renaming had passed it by.
	guard.Watch(r.Guard(), redacted)
	if err := r.Guard().Check("findings.json", []byte("wombat is not there")); err == nil {
		t.Error("the name gets out")
	}
}

func TestAnEverydayPasswordIsNoHit(t *testing.T) {
	for _, word := range []string{"admin", "ImplementationSpecific", "managed-by-ingress-controller"} {
		objects := consumer("ann", "basic-auth", "username", "ann", "password", word)
		r, redacted := redactAll(t, Options{}, append(objects, &corev1.Namespace{ObjectMeta: named(word)})...)
		text := textOf(t, redacted)
		if err := r.Guard().Check("objects.json", []byte(text)); err != nil {
			t.Errorf("%s blocks the dump: %v", word, err)
		}
		if !strings.Contains(text, `"name":"`+word+`"`) || !placeholder.Is(dataOf(redacted, "ann", "password")) {
			t.Errorf("%s should stay as a name and go as a password:\n%s", word, text)
		}
	}
}

func TestACredentialInKeptTextIsReplacedThereToo(t *testing.T) {
	const key = "k3y-0f-ann-77"
	for _, exposed := range []object.Object{
		annotated(map[string]string{"konghq.com/tags": "key:" + key}),
		annotated(map[string]string{"konghq.com/tags": hex.EncodeToString([]byte(key))}),
		&corev1.Namespace{ObjectMeta: named(key)},
		plugin("acl", `{"allow":["`+key+`"]}`),
	} {
		r := must(New(Options{}))
		redacted := must(r.Pass(pipeline.NewPass(append(consumer("ann", "key-auth", "key", key), exposed)...)))
		text := textOf(t, redacted.Objects) + string(rewrite.JSON([]any{r.Replaced(), r.Kept()}))
		if err := r.Guard().Check("objects.json", []byte(text)); err != nil || strings.Contains(text, key) {
			t.Errorf("got %v for\n%s", err, text)
		}
		if findings := redacted.Findings(); len(findings) != 1 || findings[0].Code != "secret-exposed" {
			t.Errorf("the findings are %+v", findings)
		}
		if r.Guard().Check("out.json", []byte(key)) == nil {
			t.Error("the guard takes the key for kept text")
		}
	}
}

func TestAnIDInAnUnusedKeyIsNoHit(t *testing.T) {
	const id = "0b1e5f3c-7a10-4c55-9d1e-3f6a2b8c4d70"
	ca := secretOf("ca", "id", id)
	ca.Labels = map[string]string{"konghq.com/ca-cert": "true"}
	r, redacted := redactAll(t, Options{}, ca, secretOf("mtls", "ca_certificate", id+"/"))
	output := textOf(t, redacted) + id + "/" + base64.StdEncoding.EncodeToString([]byte(id+"/"))
	if err := r.Guard().Check("objects.json", []byte(output)); err != nil || dataOf(redacted, "ca", "id") != id {
		t.Errorf("got %v for\n%s", err, output)
	}
}
