package scrub

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"strings"
	"testing"

	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/redact/internal/allow"
	"github.com/kicdump/kicdump/redact/internal/placeholder"
	"github.com/kicdump/kicdump/redact/internal/rewrite"
)

func siteWith(r allow.Rule) site { return site{Scrubber: newScrubber(), place: "a place", rule: r} }

func TestForms(t *testing.T) {
	for _, c := range []struct {
		rule        allow.Rule
		value, want string // In want, * is a placeholder.
	}{
		{allow.URL, "https://ann:pw@logs.example:8443/a/b?k=v#f", "https://*@logs.example:8443/*?*#*"},
		{allow.URL, "https://logs.example/", "https://logs.example/"},
		{allow.URL, "https://ann:12/34@logs.example", "https://*/*"},
		{allow.URL, "ann:pw@logs.example", "redacted:*"},
		{allow.URL, "HTTP://ann:pw@logs.example/a", "HTTP://*@logs.example/*"},
		{allow.URL, "http://a?x=b@", "http://*@/*"},
		{allow.URL, "http://ann:pw@logs example/#a", "http://*@*#"},
		{allow.Host, "[2001:db8::1]:6379", "[2001:db8::1]:6379"},
		{allow.Host, "https://cache.example", "https://cache.example"},
		{allow.Host, "cache:hunter2", "*"},
		{allow.Name, "fn?abc", "*"},
		{allow.PlainPath, "/api/fn?code=abc", "/api/fn?*"},
		{allow.RoutePath, `~/hook\?token=abc&v=2$`, `~/hook\?token=*&v=*$`},
		{allow.RoutePath, `~/(?P<a>\w+)/(?P=a)(?=x)`, `~/(?P<a>\w+)/(?P=a)(?=x)`},
		{allow.Keep, "text/html; charset=utf-8", "text/html; charset=utf-8"},
		{allow.Keep, "ou=people,dc=example", "ou=people,dc=example"},
		{allow.Keep, "Server=db;Password=abc", "*"},
		{allow.HeaderMatch, `~*a\Z`, `~**\Z`},
		{allow.HeaderMatch, `~*(?P<id>\w+)`, `~*(?P<r>*)`},
		{allow.Lua, "local a\nlocal b\nif a = b then end", "\n\n*"},
		{allow.Lua, "if a then", `return ("*"`},
		{allow.Expression, `http.queries.expires == "abc"`, `http.queries.expires == "*"`},
		{allow.Expression, `http.path == "/hook?token=abc"`, `http.path == "/hook?token=*"`},
		{allow.Keep, "cache.internal", "cache.internal"},
		{allow.Keep, "redis://:pw@cache:6379", "redis://*@cache:6379"},
		{allow.Keep, "ann:pw@cache", "*"},
		{allow.Keep, "two\nlines", "*"},
		{allow.Header, "Authorization: Bearer abc", "Authorization:*"},
		{allow.Header, "Bearer abc", "*"},
		{allow.HeaderEntry, "X-Debug:true", "X-Debug:true"},
		{allow.HeaderEntry, "Content-Type:text/plain", "Content-Type:text/plain"},
		{allow.Entry, "content-type:abc", "content-type:*"},
		{allow.HeaderMatch, "~*^abc$", "~**"},
		{allow.HeaderMatch, "~*(abc", "~**("},
		{allow.Path, "/internal/abc/$1", "/*/$1"},
		{allow.Path, "/", "/"},
		{allow.Lua, `kong.log("abc")`, `return "*"`},
		{allow.Text, `{"private_key":"abc"}`, `{"redacted":"*"}`},
		{allow.Text, `["abc"]`, `["*"]`},
		{allow.Text, "", ""},
		{
			allow.Expression,
			`http.host == "a.example" && http.headers.x_key == "abc"`,
			`http.host == "a.example" && http.headers.x_key == "*"`,
		},
		{allow.Expression, `any(http.queries.k) ~ r#"a"b"#`, `any(http.queries.k) ~ "*"`},
	} {
		if got := siteWith(c.rule).apply(c.value, "X-Key"); placeholder.Pattern.ReplaceAllString(got, "*") != c.want {
			t.Errorf("%s of %q is %q, want %q", c.rule, c.value, got, c.want)
		}
	}
}

var formSamples = []string{
	"", " ", "word", "two words", "X-Key:abc", "X Key:abc", "a:b:c", "X-Key:$(headers.a)", "X-Key:$(1 +)", ":abc",
	"/a/b", "a//b", "/a b", "https://ann:pw@logs.example/a?b#c", "ftp://logs.example", "http://", "192.0.2.0/24",
	"return 1", "return (", "^a+$", "(a", "200-204", "ann@example.com", `{"a":1}`, "[1]",
	"{vault://env/a}", "{vault://env/a?prefix=b}", "a\nb", "é", "0b1e5f3c-7a10-4c55-9d1e-3f6a2b8c4d70",
	"-----BEGIN PUBLIC KEY-----\nAAAA\n-----END PUBLIC KEY-----\n", strings.Repeat("long", 200),
}

type pluginField struct {
	plugin string
	stringField
}

func allPluginFields() (all []pluginField) {
	for _, name := range kong.BundledPlugins() {
		for _, field := range configFields(name) {
			all = append(all, pluginField{name, field})
		}
	}
	return all
}

func (f pluginField) redact(t testing.TB, value string, fromSecret bool) string {
	t.Helper()
	s := siteWith("")
	s.fromSecret = fromSecret
	rules := allow.Config()["plugins/"+f.plugin]
	return node{site: s, schema: f.schema, rules: rules, path: f.path, header: "X-Key"}.text(value)
}

// check holds a field to what all forms promise: Kong's verdict stays, and a second redaction changes nothing.
func (f pluginField) check(t *testing.T, value string, fromSecret bool) {
	t.Helper()
	once := f.redact(t, value, fromSecret)
	if f.schema.Accepts(once) != f.schema.Accepts(value) {
		t.Errorf("%s %s: that Kong takes %q is %v, but not so for %q",
			f.plugin, f.path, value, f.schema.Accepts(value), once)
	}
	if twice := f.redact(t, once, fromSecret); twice != once {
		t.Errorf("%s %s: %q becomes %q, and then %q", f.plugin, f.path, value, once, twice)
	}
}

func TestFormsKeepKongsVerdict(t *testing.T) {
	for _, field := range allPluginFields() {
		for _, value := range formSamples {
			field.check(t, value, false)
			field.check(t, value, true)
		}
	}
}

func FuzzForms(f *testing.F) {
	// One field of each rule and format is enough, and lets the fuzzer get further.
	var fields []pluginField
	seen := map[[2]string]bool{}
	for _, field := range allPluginFields() {
		id := [2]string{string(allow.Config()["plugins/"+field.plugin][field.path]), string(field.schema.Format)}
		if !seen[id] {
			seen[id], fields = true, append(fields, field)
		}
	}
	for i, value := range formSamples {
		f.Add(uint8(i), value[:len(value)/2], value[len(value)/2:])
	}
	f.Fuzz(func(t *testing.T, index uint8, before, after string) {
		// A config is JSON, and so is valid UTF-8.
		if json.Unmarshal(rewrite.JSON(before), &before) != nil || json.Unmarshal(rewrite.JSON(after), &after) != nil {
			t.Fatal("a string does not survive JSON")
		}
		field := fields[int(index)%len(fields)]
		field.check(t, before+after, false)
		field.check(t, before+after, true)

		const planted = "planted"
		value := before + planted + after
		if got := field.redact(t, value, true); strings.Contains(got, planted) && !vaultReference.MatchString(value) {
			t.Errorf("%s %s: %q from a Secret becomes %q", field.plugin, field.path, value, got)
		}
	})
}

func TestPublicKeysStayPublicKeys(t *testing.T) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	der, err := x509.MarshalPKIXPublicKey(key.Public())
	if err != nil {
		t.Fatal(err)
	}
	public := string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}))
	for _, value := range []string{public, strings.Replace(placeholder.JWK(), "%s", "hidden", 1)} {
		got := siteWith(allow.Text).opaque(value)
		problem := kong.PublicKey.Check(got)
		if problem != "" || strings.Contains(got, "hidden") || strings.Contains(got, strings.Split(public, "\n")[1]) {
			t.Errorf("%s becomes %s %s", value, got, problem)
		}
	}
}
