package scrub

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact/internal/allow"
	"github.com/kicdump/kicdump/redact/internal/rewrite"
)

// redactedUnder gives what becomes of each of a plugin's configs under a version of Kong.
func redactedUnder(t *testing.T, version, name string, configs ...string) (redacted []string) {
	t.Helper()
	pass := pipeline.NewPass()
	pass.Settings.KongVersion = version
	for i, config := range configs {
		k8sPlugin := pipeline.KindNamed("KongPlugin").New().(*crd.KongPlugin)
		k8sPlugin.Name, k8sPlugin.Namespace = fmt.Sprintf("p%04d", i), "shop"
		k8sPlugin.Plugin, k8sPlugin.Config = name, json.RawMessage(config)
		pass.Objects.Put(k8sPlugin)
	}
	clean, err := newScrubber().Pass(pass)
	if err != nil {
		t.Fatal(err)
	}
	for _, k8sPlugin := range object.List[*crd.KongPlugin](clean.Objects) {
		redacted = append(redacted, string(k8sPlugin.Config))
	}
	return redacted
}

func TestSupportCanReadAnOpenIDConnectConfig(t *testing.T) {
	got := redactedUnder(t, "3.15.0.0", "openid-connect", `{"issuer":"https://idp.example/CANARY","leeway":7,
		"auth_methods":["bearer"],"scopes":["email"],"ssl_verify":false,"client_id":["CANARY"],
		"client_secret":["CANARY"],"token_post_args_values":["CANARY"],
		"redis":{"host":"cache","password":"CANARY"}}`)[0]
	for _, kept := range []string{
		`"issuer":"https://idp.example/`, `"leeway":7`, `"auth_methods":["bearer"]`, `"scopes":["email"]`,
		`"ssl_verify":false`, `"client_secret":[`, `"host":"cache"`,
	} {
		if !strings.Contains(got, kept) {
			t.Errorf("%s is lost from %s", kept, got)
		}
	}
	if strings.Contains(got, "CANARY") {
		t.Errorf("a secret is kept in %s", got)
	}
}

func TestASecretInEachEnterprisePluginField(t *testing.T) {
	const planted = "planted"
	for version, minor := range map[string]int{"3.4.3.0": 4, "3.15.0.0": 15} {
		schemas := kong.Schemas{}.Enterprise(3, minor)
		for _, name := range schemas.Bundled() {
			fields := stringFields(schemas.Plugin(name).Child("config"), "", func(v any) any { return v })
			var configs []string
			for i, field := range fields {
				configs = append(configs, string(rewrite.JSON(field.wrap(fmt.Sprintf("%s%03d", planted, i)))))
			}
			for i, redacted := range redactedUnder(t, version, name, configs...) {
				rule := allow.Config()["plugins/"+name][fields[i].path]
				_, isKept := forms[rule]
				isListed := isKept || rule == allow.Header
				if isListed && fields[i].schema.Encrypted {
					t.Errorf("Kong encrypts %s %s, which has the rule %s", name, fields[i].path, rule)
				}
				if stays := strings.Contains(redacted, planted); stays != isListed {
					t.Errorf("%s %s has the rule %q, and that it keeps the secret is %v", name, configs[i], rule, stays)
				}
			}
		}
	}
}
