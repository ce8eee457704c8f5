package kong

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var publishedMinors = []int{4, 10, 11, 12, 13, 14, 15}

func decoded(t *testing.T, text string) (record map[string]any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &record); err != nil {
		t.Fatal(err)
	}
	return record
}

func TestEachPublishedSchemaIsOfOneVersionAndTakesItsOwnDefaults(t *testing.T) {
	var walk func(path string, f *Field)
	walk = func(path string, f *Field) {
		if f == nil {
			return
		}
		names := slices.Concat(f.Fields, f.Shorthands).Names()
		if f.In != nil || len(slices.Compact(slices.Sorted(slices.Values(names)))) != len(names) {
			t.Errorf("%s has the lines of several versions", path)
		}
		if f.Type == "array" && f.Name != "" && f.Elements == nil || f.Type == "map" && f.Values == nil {
			t.Errorf("%s has lost its parts", path)
		}
		if f.Default != nil && f.Type != "record" && !f.Accepts(f.Default) {
			t.Errorf("%s refuses its default, %v", path, f.Default)
		}
		for _, part := range slices.Concat(f.Fields, Fields{f.Elements, f.Values}) {
			if part != nil {
				walk(path+"."+part.Name, part)
			}
		}
	}
	for _, minor := range publishedMinors {
		schemas := Schemas{}.Enterprise(3, minor)
		if n := len(schemas.Bundled()); n < 70 {
			t.Errorf("3.%d has only %d plugins", minor, n)
		}
		for _, name := range schemas.Bundled() {
			walk(fmt.Sprintf("3.%d %s", minor, name), schemas.Plugin(name))
		}
	}
}

func TestEnterpriseVerdicts(t *testing.T) {
	const limited = `"limit":[5],"window_size":[60]`
	for _, c := range []struct {
		minor          int
		plugin, config string
		// want is each problem's field, with a ! if it is certain.
		want string
	}{
		{15, "openid-connect", `{"issuer":"https://idp.example"}`, ""},
		{15, "openid-connect", `{}`, "config.issuer!"},
		{15, "openid-connect", `{"issuer":"https://idp.example","scopes":"openid"}`, "config.scopes!"},
		{15, "openid-connect", `{"issuer":"https://idp.example","auth_methods":["magic"]}`, "config.auth_methods[0]!"},
		{15, "openid-connect", `{"issuer":"https://idp.example","isuer":"x"}`, "config.isuer!"},
		{16, "openid-connect", `{"issuer":"https://idp.example","isuer":"x"}`, "config.isuer"},
		// Shorthands are not published, and are still taken.
		{15, "openid-connect", `{"issuer":"https://i.example","consumer_claim":["a"],"session_redis_host":"r"}`, ""},
		{15, "rate-limiting", `{"minute":5,"policy":"redis","redis_host":"r"}`, ""},
		{15, "rate-limiting-advanced", `{` + limited + `,"redis":{"timeout":5,"password":""}}`, ""},
		// A patch release may have been given a later version's field.
		{10, "rate-limiting-advanced", `{` + limited + `,"throttling":{}}`, "config.throttling"},
		{4, "rate-limiting-advanced", `{` + limited + `}`, ""},
		{4, "rate-limiting", `{"minute":5,"redis":{"host":"r"}}`, "config.redis"},
		{12, "rate-limiting-advanced", `{` + limited + `,"redis":{"port":"{vault://env/p}"}}`, "config.redis.port!"},
		{13, "rate-limiting-advanced", `{` + limited + `,"redis":{"port":"{vault://env/p}"}}`, ""},
		{13, "rate-limiting-advanced", `{` + limited + `,"redis":{"port":70000}}`, "config.redis.port!"},
		// Only open-source Kong's schema shows that it needs a limit.
		{15, "rate-limiting", `{}`, "."},
		{15, "rate-limiting", `{"minute":5,"limit_by":"consumer-group"}`, ""},
	} {
		schemas := Schemas{}.Enterprise(3, c.minor)
		config := Filling{}.Fill(schemas.Plugin(c.plugin).Child("config"), decoded(t, c.config))
		entity := &Entity{Type: "plugins", Value: &Plugin{Name: c.plugin, Config: config}}
		var got []string
		for _, problem := range (Gateway{Schemas: schemas}).Problems(entity) {
			field := problem.Field
			if field == "" {
				field = "."
			}
			if problem.Published {
				field += "!"
			}
			got = append(got, field)
		}
		if strings.Join(slices.Compact(got), " ") != c.want {
			t.Errorf("3.%d %s %s: got %q, want %q", c.minor, c.plugin, c.config, got, c.want)
		}
	}
}

func TestAScopeThatIsNotPublishedIsRefused(t *testing.T) {
	plugin := &Plugin{Name: "kafka-consume", Service: "s", Config: decoded(t,
		`{"bootstrap_servers":[{"host":"k","port":1}],"topics":[{"name":"t"}]}`)}
	for minor, want := range map[int]int{11: 0, 12: 1} {
		problems := Gateway{Schemas: Schemas{}.Enterprise(3, minor)}.Problems(&Entity{Type: "plugins", Value: plugin})
		if len(problems) != want {
			t.Errorf("3.%d has the problems %+v, want %d", minor, problems, want)
		}
	}
}

func TestDefaultsAreThoseOfTheVersion(t *testing.T) {
	for minor, want := range map[int]bool{4: false, 13: false, 14: true, 16: true} {
		config := Filling{}.Fill(Schemas{}.Enterprise(3, minor).Plugin("key-auth").Child("config"), nil)
		if config["hide_credentials"] != want {
			t.Errorf("3.%d fills hide_credentials with %v, want %v", minor, config["hide_credentials"], want)
		}
	}
}

func TestARecordThatMayBeRequiredLoadsTheSameEitherWay(t *testing.T) {
	schema := Schemas{}.Enterprise(3, 15).Plugin("rate-limiting-advanced").Child("config")
	ours := schema.AsLoaded(Filling{}.Fill(schema, nil))
	for _, posted := range []string{`{"redis":null}`, `{"redis":{"host":"127.0.0.1","port":6379}}`} {
		if diff := cmp.Diff(ours, schema.AsLoaded(decoded(t, posted))); diff != "" {
			t.Errorf("%s: %s", posted, diff)
		}
	}
}

func TestAGivenSchemaWinsOverThePublishedOne(t *testing.T) {
	var schemas Schemas
	own := &Field{Fields: Fields{{Name: "config", Type: "record"}}}
	schemas.AddPlugin("openid-connect", own)
	if schemas.Enterprise(3, 15).Plugin("openid-connect") != own {
		t.Error("the published schema wins")
	}
}
