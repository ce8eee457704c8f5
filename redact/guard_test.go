package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
		"plain": password, "JSON": string(encode(password)), "JSON for a page": string(forPages), "HTML": html.EscapeString(password),
		"query": url.QueryEscape(password), "path": url.PathEscape(password), "hex": hex.EncodeToString([]byte(password)),
	}
	for _, user := range []string{"", "a:", "an:", "ann:"} {
		forms["base64 after "+user] = base64.StdEncoding.EncodeToString([]byte(user + password))
		forms["base64url after "+user] = base64.RawURLEncoding.EncodeToString([]byte(user + password))
	}
	for name, form := range forms {
		for _, output := range []string{form, "before" + form, form + "after"} {
			err := guard.Check("out.json", []byte(output))
			if err == nil || !strings.Contains(err.Error(), "Secret/shop/ann data[password]") || strings.Contains(err.Error(), "s3") {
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

func TestGuardFindsLongAndUnusedSecrets(t *testing.T) {
	long, key := strings.Repeat("0aZ", 400), issue(t, "leaf.example", nil, nil).key
	r, _ := redactAll(t, Options{}, secretOf("unused", "long", long, "key", key))
	for _, output := range []string{long, key, string(encode(key)), base64.StdEncoding.EncodeToString([]byte(key))} {
		if r.Guard().Check("out.json", []byte(output)) == nil {
			t.Errorf("it misses %s", output)
		}
	}
}

func TestAPasswordThatIsAlsoAName(t *testing.T) {
	for _, name := range []string{"admin", "payments-prod-2"} {
		objects := append(consumer("ann", "basic-auth", "username", "ann", "password", name), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
		r, redacted := redactAll(t, Options{}, objects...)
		text := textOf(t, redacted)
		if err := r.Guard().Check("objects.json", []byte(text)); err != nil {
			t.Errorf("%s blocks the dump: %v", name, err)
		}
		if !strings.Contains(text, `"name":"`+name+`"`) || !isPlaceholder(dataOf(redacted, "ann", "password")) {
			t.Errorf("%s should stay as a name and go as a password:\n%s", name, text)
		}
	}
}

func TestGuardStopsACredentialInKeptText(t *testing.T) {
	const key = "k3y-0f-ann-77"
	r, redacted := redactAll(t, Options{}, append(consumer("ann", "key-auth", "key", key), annotated(map[string]string{"konghq.com/tags": "key:" + key}))...)
	err := r.Guard().Check("objects.json", []byte(textOf(t, redacted)))
	if err == nil || !strings.Contains(err.Error(), "also stands at Ingress/shop/web metadata.annotations[konghq.com/tags]") {
		t.Errorf("got %v", err)
	}
}
