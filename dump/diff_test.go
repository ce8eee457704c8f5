package dump_test

import (
	"bytes"
	"crypto/sha1" //nolint:gosec // It is how Kong stores passwords.
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
)

const diffManifests = `
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: cart, namespace: shop, annotations: {konghq.com/plugins: limit}}
spec:
  ingressClassName: kong
  rules:
  - host: shop.example.com
    http: {paths: [{path: /cart, pathType: Prefix, backend: {service: {name: cart, port: {number: 80}}}}]}
---
apiVersion: v1
kind: Service
metadata: {name: cart, namespace: shop}
spec: {ports: [{name: http, port: 80, targetPort: 8080}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: cart-1, namespace: shop, labels: {kubernetes.io/service-name: cart}}
addressType: IPv4
ports: [{name: http, port: 8080}]
endpoints: [{addresses: [10.0.1.11], conditions: {ready: true}}]
---
apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata: {name: limit, namespace: shop}
plugin: rate-limiting
config: {minute: 600, policy: redis, redis: {password: CANARY-redis}}
configPatches: [{path: /redis/host, valueFrom: {secretKeyRef: {name: redis, key: host}}}]
---
apiVersion: v1
kind: Secret
metadata: {name: redis, namespace: shop}
stringData: {host: '"CANARY-host.example"'}
---
apiVersion: configuration.konghq.com/v1
kind: KongConsumer
metadata: {name: app, namespace: shop, annotations: {kubernetes.io/ingress.class: kong}}
username: app
credentials: [key, login]
---
apiVersion: v1
kind: Secret
metadata: {name: key, namespace: shop, resourceVersion: "7", labels: {konghq.com/credential: key-auth}}
stringData: {key: CANARY-key}
---
apiVersion: v1
kind: Secret
metadata: {name: login, namespace: shop, labels: {konghq.com/credential: basic-auth}}
stringData: {username: CANARY-user, password: CANARY-password}
`

// diffConfig is what diffManifests give, as tersely as Kong takes it.
const diffConfig = `
_format_version: "3.0"
services:
- name: shop.cart.80
  url: http://cart.shop.80.svc/
  tags: [k8s-name:cart, k8s-namespace:shop, k8s-kind:Service, k8s-version:v1]
  routes:
  - name: shop.cart.cart.shop.example.com.80
    hosts: [shop.example.com]
    paths: [/cart/, ~/cart$]
    preserve_host: true
    strip_path: false
    tags: [k8s-name:cart, k8s-namespace:shop, k8s-kind:Ingress, k8s-group:networking.k8s.io, k8s-version:v1]
plugins:
- name: rate-limiting
  route: shop.cart.cart.shop.example.com.80
  config: {minute: 600, policy: redis, redis: {host: CANARY-host.example, password: CANARY-redis}}
  tags: [k8s-name:limit, k8s-namespace:shop, k8s-kind:KongPlugin, k8s-group:configuration.konghq.com, k8s-version:v1]
upstreams:
- name: cart.shop.80.svc
  targets: [{target: "10.0.1.11:8080"}]
  tags: [k8s-name:cart, k8s-namespace:shop, k8s-kind:Service, k8s-version:v1]
consumers:
- username: app
  id: 11111111-1111-4111-8111-111111111111
  tags: [k8s-name:app, k8s-namespace:shop, k8s-kind:KongConsumer, k8s-group:configuration.konghq.com, k8s-version:v1]
  keyauth_credentials:
  - {key: CANARY-key, tags: [k8s-name:key, k8s-namespace:shop, k8s-kind:Secret, k8s-version:v1]}
  basicauth_credentials:
  - username: CANARY-user
    password: CANARY-password
    tags: [k8s-name:login, k8s-namespace:shop, k8s-kind:Secret, k8s-version:v1]
`

const onCartRoute = " on route shop.cart.cart.shop.example.com.80"

// rewritten applies pairs of old and new text, each of which must apply.
func rewritten(t *testing.T, text string, pairs ...string) string {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(text, pairs[i]) {
			t.Fatalf("there is no %q to replace", pairs[i])
		}
		text = strings.Replace(text, pairs[i], pairs[i+1], 1)
	}
	return text
}

func diffInput(t *testing.T, manifests string) *pipeline.Pass {
	t.Helper()
	pass, err := read.Reader{Stdin: strings.NewReader(manifests)}.Read("-")
	if err != nil {
		t.Fatal(err)
	}
	if err := pass.Settings.Set("now", "2027-01-01T00:00:00Z", "flag"); err != nil {
		t.Fatal(err)
	}
	return pass
}

func diffAnalysis(t *testing.T, pass *pipeline.Pass) *dump.Analysis {
	t.Helper()
	analysis, err := dump.Analyze(t.Context(), pass, dump.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return analysis
}

// baselineIn reads a last good config as the commands do. Manifests get the settings and schemas of like.
func baselineIn(t *testing.T, content string, like *pipeline.Pass) (*dump.Baseline, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "last-good")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	reader := read.Reader{Stdin: strings.NewReader("{apiVersion: v1, kind: Namespace, metadata: {name: any}}")}
	input, err := dump.Load(t.Context(), dump.Input{Paths: []string{"-"}, Reader: reader, LastGood: path}, dump.Hooks{})
	if err != nil {
		t.Fatal(err)
	}
	if like != nil {
		input.Pass.Settings, input.Pass.Schemas = like.Settings, like.Schemas
	}
	found, err := input.LastGood(t.Context())
	if err != nil {
		return nil, err
	}
	return found.Baseline, nil
}

// diffAgainst also holds the diff, and the bundle with it, to having no secret.
func diffAgainst(t *testing.T, pass *pipeline.Pass, lastGood string) *dump.Diff {
	t.Helper()
	baseline, err := baselineIn(t, lastGood, pass)
	if err != nil {
		t.Fatal(err)
	}
	analysis := diffAnalysis(t, pass)
	diff, err := analysis.Diff(baseline)
	if err != nil {
		t.Fatal(err)
	}
	bundle, err := analysis.Bundle(t.Context(), dump.Extras{Diff: diff})
	if err != nil {
		t.Fatal(err)
	}
	files, err := read.Reader{Stdin: strings.NewReader(archiveText(t, bundle))}.Unpack("-")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		if bytes.Contains(bytes.ToUpper(file.Data), []byte("CANARY")) {
			t.Errorf("%s has a secret:\n%s", file.Name, file.Data)
		}
	}
	return diff
}

func archiveText(t *testing.T, bundle *dump.Bundle) string {
	t.Helper()
	archive, err := bundle.Archive(dump.Sealing{})
	if err != nil {
		t.Fatal(err)
	}
	return string(archive)
}

func bundleOfManifests(t *testing.T, manifests string) *dump.Bundle {
	t.Helper()
	bundle, err := diffAnalysis(t, diffInput(t, manifests)).Bundle(t.Context(), dump.Extras{})
	if err != nil {
		t.Fatal(err)
	}
	return bundle
}

func asKongExport(config string) string {
	wrapped, _ := json.Marshal(map[string]string{"config": "_transform: false" + config})
	return string(wrapped)
}

func asControllerDump(t *testing.T, config string) string {
	t.Helper()
	text, err := yaml.YAMLToJSON([]byte(config))
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf(`{"hash": "\ufffd", "config": %s}`, text)
}

func withHashedPassword(t *testing.T, password string) string {
	t.Helper()
	sum := sha1.Sum([]byte(password + "11111111-1111-4111-8111-111111111111")) //nolint:gosec // As above.
	return asKongExport(rewritten(t, diffConfig, "CANARY-password", fmt.Sprintf("'%x'", sum)))
}

func changeLines(changes []dump.Change) (lines []string) {
	for _, change := range changes {
		line := fmt.Sprintf("%s: %s %s %s", change.Subject(), change.Action, change.Entity, change.Name)
		for _, op := range change.Patch {
			if op.Path != "" {
				line += fmt.Sprintf("; %s %s %s>%s", op.Op, op.Path, op.Old, op.Value)
			}
		}
		if change.Rejected {
			line = "! " + line
		}
		lines = append(lines, line)
	}
	return lines
}

func wantChanges(t *testing.T, changes []dump.Change, want ...string) {
	t.Helper()
	if difference := cmp.Diff(want, changeLines(changes)); difference != "" {
		t.Errorf("-want +got:\n%s", difference)
	}
}

func wantNote(t *testing.T, diff *dump.Diff, part string) {
	t.Helper()
	if !strings.Contains(strings.Join(diff.Baseline.Notes, "\n"), part) {
		t.Errorf("no note says %q: %q", part, diff.Baseline.Notes)
	}
}

func TestDiffSeesNoChangeIn(t *testing.T) {
	edited := func(pairs ...string) string { return rewritten(t, diffConfig, pairs...) }
	for name, lastGood := range map[string]string{
		"defaults left out": diffConfig,
		"defaults spelled out": edited("  url: http://cart.shop.80.svc/",
			"  host: cart.shop.80.svc\n  path: /\n  retries: 5\n  enabled: true",
			"minute: 600", "minute: 600, error_code: 429"),
		"nulls and empty lists": edited("    strip_path",
			"    methods: []\n    snis: null\n    headers: {}\n    strip_path",
			"minute: 600", "minute: 600, hour: null"),
		"order": edited("[/cart/, ~/cart$]", "[~/cart$, /cart/]",
			"k8s-name:cart, k8s-namespace:shop", "k8s-namespace:shop, k8s-name:cart"),
		"IDs and timestamps": edited("    hosts:",
			"    id: 22222222-2222-4222-8222-222222222222\n    created_at: 1798197037\n    hosts:",
			"route: shop.cart.cart.shop.example.com.80", "route: {id: 22222222-2222-4222-8222-222222222222}"),
		"UIDs and select tags": edited("k8s-name:app,", "k8s-name:app, k8s-uid:1234, managed-by-ingress-controller,"),
		"deprecated field twins": edited("minute: 600",
			"minute: 600, redis_host: CANARY-host.example, redis_port: 6379"),
		"a hashed password": withHashedPassword(t, "CANARY-password"),
		"a password as Kong 3.14 hashes it": asKongExport(edited("CANARY-password",
			fmt.Sprintf("'%x'", sha256.Sum256([]byte("CANARY-password11111111-1111-4111-8111-111111111111"))))),
		"the controller's placeholders": asControllerDump(t, edited("CANARY-password", "'{vault://redacted-value}'",
			"CANARY-key", fmt.Sprintf("'{vault://%.16x}'", sha256.Sum256([]byte("CANARY-key"))))),
		"the stub upstream": edited("upstreams:\n", "upstreams:\n- name: kong\n"),
	} {
		t.Run(name, func(t *testing.T) {
			diff := diffAgainst(t, diffInput(t, diffManifests), lastGood)
			wantChanges(t, append(diff.Changes, diff.Endpoints...))
		})
	}
}

func TestDiffNamesTheObjectBehind(t *testing.T) {
	const hidden = `"[redacted]">"[redacted]"`
	const limit = "changed plugin rate-limiting" + onCartRoute + "; replace /config/"
	const stripped = "Ingress/shop/cart: changed route shop.cart.cart.shop.example.com.80; " +
		"replace /strip_path false>true"
	strip := []string{"konghq.com/plugins: limit", `konghq.com/plugins: limit, konghq.com/strip-path: "true"`}
	for name, c := range map[string]struct{ edit, want []string }{
		"a number": {
			[]string{"minute: 600", "minute: 60"},
			[]string{"KongPlugin/shop/limit: " + limit + "minute 600>60"},
		},
		"an annotation": {strip, []string{stripped}},
		"a plugin taken off": {
			[]string{"konghq.com/plugins: limit", ""},
			[]string{"KongPlugin/shop/limit: removed plugin rate-limiting" + onCartRoute},
		},
		"a credential taken off": {
			[]string{"[key, login]", "[login]"},
			[]string{"Secret/shop/key: removed credential key-auth on consumer app"},
		},
		"a secret in a manifest": {
			[]string{"CANARY-redis", "CANARY-other"},
			[]string{"KongPlugin/shop/limit: " + limit + "redis/password " + hidden},
		},
		"a Secret in a safe field": {
			[]string{"CANARY-host", "CANARY-moved"},
			[]string{"Secret/shop/redis: " + limit + "redis/host " + hidden},
		},
		"a key": {
			[]string{"CANARY-key", "CANARY-rotated"},
			[]string{"Secret/shop/key: changed credential key-auth on consumer app; replace /key " + hidden},
		},
		"a password": {
			[]string{"CANARY-password", "CANARY-new"},
			[]string{"Secret/shop/login: changed credential basic-auth on consumer app; replace /password " + hidden},
		},
		"a rejection, which comes first": {
			append([]string{"minute: 600", "minute: -1"}, strip...),
			[]string{"! KongPlugin/shop/limit: " + limit + "minute 600>-1", stripped},
		},
	} {
		for kind, lastGood := range map[string]string{
			"config": diffConfig, "kong": withHashedPassword(t, "CANARY-password"), "manifests": diffManifests,
		} {
			t.Run(name+"/"+kind, func(t *testing.T) {
				diff := diffAgainst(t, diffInput(t, rewritten(t, diffManifests, c.edit...)), lastGood)
				wantChanges(t, diff.Changes, c.want...)
				if diff.Baseline.Kind != kind || diff.Baseline.Trust == "" {
					t.Errorf("the baseline is %+v", diff.Baseline)
				}
			})
		}
	}
}

func TestDiffListsEndpointsApart(t *testing.T) {
	diff := diffAgainst(
		t,
		diffInput(t, rewritten(t, diffManifests, "10.0.1.11", "10.0.1.12")),
		withHashedPassword(t, "CANARY-password"),
	)
	wantChanges(t, diff.Changes)
	wantChanges(t, diff.Endpoints,
		"Service/shop/cart: removed target 10.0.1.11:8080 on upstream cart.shop.80.svc",
		"Service/shop/cart: added target 10.0.1.12:8080 on upstream cart.shop.80.svc")
	wantNote(t, diff, "pods are gone: 1")
}

func TestDiffAgainstABundleNamesTheSecretsThatMoved(t *testing.T) {
	now := rewritten(t, diffManifests, "CANARY-key", "CANARY-rotated", `"7"`, `"8"`, "minute: 600", "minute: 60")
	diff := diffAgainst(t, diffInput(t, now), archiveText(t, bundleOfManifests(t, diffManifests)))
	wantChanges(
		t,
		diff.Changes,
		"KongPlugin/shop/limit: changed plugin rate-limiting"+onCartRoute+"; replace /config/minute 600>60",
	)
	wantNote(t, diff, "secrets could not be compared")
	if got := fmt.Sprintf("%s %s", diff.Baseline.Kind, diff.SecretsMoved); got != "bundle [Secret/shop/key]" {
		t.Errorf("got %s", got)
	}
}

func TestDiffDoesNotTakeUnreadForRemoved(t *testing.T) {
	_, withoutIngress, _ := strings.Cut(diffManifests, "---")
	pass := diffInput(t, withoutIngress)
	pass.Gaps = []pipeline.Gap{{Kind: "Ingress", Reason: pipeline.Forbidden}}
	diff := diffAgainst(t, pass, diffConfig)
	wantChanges(t, append(diff.Changes, diff.Endpoints...))
	wantNote(t, diff, "were not compared: 5")
}

func TestDiffAgainstADatabaseLeavesOutWhatIsNotListed(t *testing.T) {
	listed := rewritten(t, withHashedPassword(t, "CANARY-password"), "_transform: false", "")
	diff := diffAgainst(
		t,
		diffInput(t, rewritten(t, diffManifests, "username: app", "username: app\nconsumerGroups: [gold]")+`---
apiVersion: configuration.konghq.com/v1beta1
kind: KongConsumerGroup
metadata: {name: gold, namespace: shop, annotations: {kubernetes.io/ingress.class: kong}}
`),
		listed,
	)
	wantChanges(t, diff.Changes, "! KongConsumerGroup/shop/gold: added consumer group gold")
	wantNote(t, diff, "members of consumer groups")
}

func TestDiffSaysThatABaselineIsEmpty(t *testing.T) {
	wantNote(
		t,
		diffAgainst(
			t,
			diffInput(t, diffManifests),
			"{apiVersion: apps/v1, kind: Deployment, metadata: {name: cart}}\n",
		),
		"contains no objects",
	)
}

func TestWhatIsNoBaselineIsAnError(t *testing.T) {
	for name, content := range map[string]string{
		"an error saved from Kong": `{"message": "CANARY"}`,
		"a config cut short":       `{"_format_version": "3.0", "consumers": [{"username": "CANARY`,
		"an export cut short":      `{"config": "_format_version: '3.0'\nconsumers: [{username: 'CANARY"}`,
	} {
		if _, err := baselineIn(
			t,
			content,
			diffInput(t, diffManifests),
		); err == nil ||
			strings.Contains(err.Error(), "CANARY") {
			t.Errorf("%s: the error is %v", name, err)
		}
	}
}

func TestRecordedClustersDoNotDifferFromTheirOwnConfig(t *testing.T) {
	eachRecordedCase(t, func(t *testing.T, c recordedCase) {
		translated := c.input(t, "cluster.json", recordedRouters[0])
		posted, deck := runTo(t, pipeline.Config, translated), bytes.Buffer{}
		if err := dump.WriteDeck(&deck, translated); err != nil {
			t.Fatal(err)
		}
		analysis := diffAnalysis(t, c.input(t, "cluster.json", recordedRouters[0]))
		for form, config := range map[string][]byte{"as posted": posted, "for decK": deck.Bytes()} {
			baseline, err := baseline.Parse(form, config)
			if err != nil {
				t.Fatal(err)
			}
			diff, err := analysis.Diff(baseline)
			if err != nil {
				t.Fatal(err)
			}
			if lines := changeLines(append(diff.Changes, diff.Endpoints...)); lines != nil {
				t.Errorf("%s: %q", form, lines)
			}
		}
	})
}
