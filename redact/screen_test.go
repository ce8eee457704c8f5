package redact

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strings"
	"testing"
)

func TestAScreenHidesAllOfASecretAndLeavesTheRest(t *testing.T) {
	const password = `s3<cr?t> "pass"&w/rd`
	long, key := strings.Repeat("0aZ", 400), issue(t, "leaf.example", nil, nil).key
	objects := consumer("ann", "basic-auth", "username", "ann", "password", password)
	r, _ := redactAll(t, Options{}, append(objects, secretOf("unused", "long", long, "key", key))...)
	var screen Screen
	screen.Add(r.Guard())
	for _, secret := range []string{
		password, url.QueryEscape(password), base64.StdEncoding.EncodeToString([]byte("ann:" + password)),
		long, long[300:900], strings.TrimSpace(key),
	} {
		text := "before " + secret + " after"
		if got := string(screen.Hide([]byte(text))); got != "before [redacted] after" {
			t.Errorf("%.40s became %.80s", text, got)
		}
		inJSON, _ := json.Marshal(map[string]string{"text": text})
		if got := string(screen.Hide(inJSON)); got != `{"text":"before [redacted] after"}` {
			t.Errorf("%.40s became %.80s", inJSON, got)
		}
	}
}
