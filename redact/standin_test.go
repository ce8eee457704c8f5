package redact

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/kicdump/kicdump/pipeline/kong"
)

func siteWith(t testing.TB, r rule) site {
	t.Helper()
	redactor, err := New(Options{})
	if err != nil {
		t.Fatal(err)
	}
	return site{Redactor: redactor, place: "a place", rule: r}
}

func TestForms(t *testing.T) {
	for _, c := range []struct {
		rule        rule
		value, want string // In want, * is a placeholder.
	}{
		{ruleURL, "https://ann:pw@logs.example:8443/a/b?k=v#f", "https://*@logs.example:8443/*?*#*"},
		{ruleURL, "https://logs.example/", "https://logs.example/"},
		{ruleURL, "https://ann:12/34@logs.example", "https://*/*"},
		{ruleURL, "ann:pw@logs.example", "redacted:*"},
		{ruleURL, "HTTP://ann:pw@logs.example/a", "HTTP://*@logs.example/*"},
		{ruleURL, "http://a?x=b@", "http://*@/*"},
		{ruleURL, "http://ann:pw@logs example/#a", "http://*@*#"},
		{ruleHost, "[2001:db8::1]:6379", "[2001:db8::1]:6379"},
		{ruleHost, "https://cache.example", "https://cache.example"},
		{ruleHost, "cache:hunter2", "*"},
		{ruleName, "fn?abc", "*"},
		{rulePlainPath, "/api/fn?code=abc", "/api/fn?*"},
		{ruleRoutePath, `~/hook\?token=abc&v=2$`, `~/hook\?token=*&v=*$`},
		{ruleRoutePath, `~/(?P<a>\w+)/(?P=a)(?=x)`, `~/(?P<a>\w+)/(?P=a)(?=x)`},
		{ruleKeep, "text/html; charset=utf-8", "text/html; charset=utf-8"},
		{ruleKeep, "ou=people,dc=example", "ou=people,dc=example"},
		{ruleKeep, "Server=db;Password=abc", "*"},
		{ruleHeaderMatch, `~*a\Z`, `~**\Z`},
		{ruleHeaderMatch, `~*(?P<id>\w+)`, `~*(?P<r>*)`},
		{ruleLua, "local a\nlocal b\nif a = b then end", "\n\n*"},
		{ruleLua, "if a then", `return ("*"`},
		{ruleExpression, `http.queries.expires == "abc"`, `http.queries.expires == "*"`},
		{ruleExpression, `http.path == "/hook?token=abc"`, `http.path == "/hook?token=*"`},
		{ruleKeep, "cache.internal", "cache.internal"},
		{ruleKeep, "redis://:pw@cache:6379", "redis://*@cache:6379"},
		{ruleKeep, "ann:pw@cache", "*"},
		{ruleKeep, "two\nlines", "*"},
		{ruleHeader, "Authorization: Bearer abc", "Authorization:*"},
		{ruleHeader, "Bearer abc", "*"},
		{ruleHeaderEntry, "X-Debug:true", "X-Debug:true"},
		{ruleHeaderEntry, "Content-Type:text/plain", "Content-Type:text/plain"},
		{ruleEntry, "content-type:abc", "content-type:*"},
		{ruleHeaderMatch, "~*^abc$", "~**"},
		{ruleHeaderMatch, "~*(abc", "~**("},
		{rulePath, "/internal/abc/$1", "/*/$1"},
		{rulePath, "/", "/"},
		{ruleLua, `kong.log("abc")`, `return "*"`},
		{ruleText, `{"private_key":"abc"}`, `{"redacted":"*"}`},
		{ruleText, `["abc"]`, `["*"]`},
		{ruleText, "", ""},
		{
			ruleExpression,
			`http.host == "a.example" && http.headers.x_key == "abc"`,
			`http.host == "a.example" && http.headers.x_key == "*"`,
		},
		{ruleExpression, `any(http.queries.k) ~ r#"a"b"#`, `any(http.queries.k) ~ "*"`},
	} {
		if got := siteWith(t, c.rule).apply(c.value, "X-Key"); placeholders.ReplaceAllString(got, "*") != c.want {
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
	s := siteWith(t, "")
	s.fromSecret = fromSecret
	rules := allowedConfig()["plugins/"+f.plugin]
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
		id := [2]string{string(allowedConfig()["plugins/"+field.plugin][field.path]), string(field.schema.Format)}
		if !seen[id] {
			seen[id], fields = true, append(fields, field)
		}
	}
	for i, value := range formSamples {
		f.Add(uint8(i), value[:len(value)/2], value[len(value)/2:])
	}
	f.Fuzz(func(t *testing.T, index uint8, before, after string) {
		// A config is JSON, and so is valid UTF-8.
		if json.Unmarshal(encode(before), &before) != nil || json.Unmarshal(encode(after), &after) != nil {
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
