package dump_test

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/load"
	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact"
)

func withNames(names *redact.Names) dump.Options {
	return dump.Options{Redaction: redact.Options{Names: names}, ForBundle: true}
}

func parseNames(t *testing.T, text string) *redact.Names {
	t.Helper()
	names, err := redact.ParseNames([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return names
}

// seededNames is an empty name map that always draws the same stand-ins.
func seededNames(t *testing.T, seed uint64) *redact.Names {
	t.Helper()
	key := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%020d", seed))
	return parseNames(t, `{"kicdumpNameMap": 1, "key": "`+key+`"}`)
}

func textOfNames(t *testing.T, names *redact.Names) string {
	t.Helper()
	text, err := json.Marshal(names)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

var certificateBlock = regexp.MustCompile(`-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----`)

// readable gives the files of a bundle in lower case, with their base64 and their certificates decoded.
func readable(t *testing.T, analysis *dump.Analysis, extras dump.Extras) map[string]string {
	t.Helper()
	files := bundleText(t, analysis, extras)
	for name, text := range files {
		parts := []string{text}
		for _, found := range certificateBlock.FindAllString(text, -1) {
			if block, _ := pem.Decode([]byte(strings.ReplaceAll(found, `\n`, "\n"))); block != nil {
				parts = append(parts, string(block.Bytes))
			}
		}
		files[name] = strings.ToLower(strings.Join(parts, ""))
	}
	return files
}

func codesOf(findings []pipeline.Finding) (codes []string) {
	for _, f := range findings {
		codes = append(codes, f.Code)
	}
	return codes
}

func diffWithObjects(t *testing.T, analysis *dump.Analysis, before *pipeline.Pass) *dump.Diff {
	t.Helper()
	baseline, err := baseline.OfInput(before)
	if err != nil {
		t.Fatal(err)
	}
	diff, err := analysis.Diff(baseline)
	if err != nil {
		t.Fatal(err)
	}
	return diff
}

func TestAPlantedNameNeverLeaves(t *testing.T) {
	t.Parallel()
	eachString(t, func(t *testing.T, field string, plant planting, random *rand.Rand) {
		// They are letters alone, so that nothing takes them for a credential.
		markers := []string{"now", "was"}
		for i := range 16 {
			markers[i%2] += string(rune('a' + random.IntN(26)))
		}
		analysis := analyze(t, plant(markers[0]), withNames(seededNames(t, random.Uint64())))
		extras := dump.Extras{Diff: diffWithObjects(t, analysis, plant(markers[1])), Stages: random.IntN(4) == 0}
		bundle, err := analysis.Bundle(t.Context(), extras)
		if err != nil {
			t.Fatalf("%s: %v", field, err)
		}
		for name, text := range untar(t, []byte(archiveText(t, bundle))) {
			for _, marker := range markers {
				if strings.Contains(text, marker) || strings.Contains(text, inBase64(marker[:9])) {
					t.Errorf("%s reaches %s", field, name)
				}
			}
		}
		codes := codesOf(analysis.Redacted.Findings())
		if slices.Contains(codes, "redaction-differs") || slices.Contains(codes, "part-left-out") {
			t.Errorf("%s: the findings are %v", field, codes)
		}
	})
}

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func bundleAndArchive(t *testing.T, analysis *dump.Analysis) (*dump.Bundle, string) {
	t.Helper()
	bundle, err := analysis.Bundle(t.Context(), dump.Extras{})
	if err != nil {
		t.Fatal(err)
	}
	return bundle, archiveText(t, bundle)
}

func wantSameFindings(t *testing.T, analysis *dump.Analysis, names *redact.Names) {
	t.Helper()
	for _, f := range analysis.Redacted.Findings() {
		if f.Code == "redaction-differs" {
			t.Errorf("%s: %s", f.Message, names.Reveal(fmt.Sprint(f.Objects)))
		}
	}
}

// Some rules go by a word, which allow/words.txt must then list.
func TestWarningsStayTheSameWithStandIns(t *testing.T) {
	t.Parallel()
	for _, c := range trafficCases() {
		t.Run(c.name, func(t *testing.T) {
			common := []string{edge, serviceOf("web", "", "{port: 80}"), serviceOf("api", "", "{port: 80}")}
			pass, names := diffInput(t, strings.Join(append(common, c.manifests...), "\n---\n")), seededNames(t, 1)
			wantSameFindings(t, analyze(t, pass, withNames(names)), names)
		})
	}
}

func TestRepositoriesStayTheSameWithStandIns(t *testing.T) {
	t.Parallel()
	for _, r := range repositories(t) {
		t.Run(r.name, func(t *testing.T) {
			root := r.write(t)
			environments, err := load.Each(t.Context(), dump.Input{Paths: []string{root}}, silent)
			if err != nil {
				t.Fatal(err)
			}
			names := seededNames(t, 1)
			for _, loaded := range environments {
				analysis := analyze(t, loaded.Pass, withNames(names))
				wantSameFindings(t, analysis, names)
				wantNowhere(t, readable(t, analysis, dump.Extras{}), "shop/", "/shop", "testrepositories")
			}
		})
	}
}

func TestRecordedCasesStayTheSameWithStandIns(t *testing.T) {
	t.Parallel()
	eachRecordedCase(t, func(t *testing.T, c recordedCase) {
		seed := uint64(len(c.files["cluster.json"]))
		router, names := recordedRouters[seed%2], seededNames(t, seed)
		analysis := analyze(t, c.input(t, "cluster.json", router), withNames(names))
		wantNowhere(t, readable(t, analysis, dump.Extras{}), "shop.", "/shop", "example.com")
		wantSameFindings(t, analysis, names)

		again := analyze(t, c.input(t, "cluster.json", router), withNames(parseNames(t, textOfNames(t, names))))
		bundle, archive := bundleAndArchive(t, analysis)
		if _, other := bundleAndArchive(t, again); other != archive {
			diff := cmp.Diff(untar(t, []byte(archive)), untar(t, []byte(other)))
			t.Errorf("the same map gives another bundle:\n%s", diff)
		}
		replay, err := analyze(t, readManifests(t, archive), dump.Options{}).Replay(bundle)
		if err != nil || !replay.Matches() {
			t.Errorf("the bundle does not replay: %+v, %v", replay, err)
		}
	})
}

// If any hash of a real name were in a bundle, a guess at that name could be held against it.
func TestABundleDependsOnNoRealName(t *testing.T) {
	t.Parallel()
	values := freshSlots(rand.New(rand.NewPCG(18, 0)))
	values["NAMESPACE"], values["TAG"] = "wombat", values["APIKEY"]
	inputs := []func(name string) string{
		func(name string) string {
			return strings.NewReplacer("web", name, ": ann", ": "+name).Replace(everyKind)
		},
		func(name string) string { return strings.ReplaceAll(values.manifests(), "wombat", name) },
	}
	for _, input := range inputs {
		dumpAs := func(name string, names *redact.Names) map[string]string {
			pass := readManifests(t, input(name))
			pass.Settings = everyKindWith(t, "", kong.Expressions).Settings
			for i, secret := range pass.Objects.OfKind("Secret") { // Only the order of these is kept.
				secret.SetUID(types.UID(fmt.Sprintf("00000000-0000-4000-8000-%012d", i)))
			}
			return bundleText(t, analyze(t, pass, withNames(names)), dump.Extras{Stages: true})
		}
		names := seededNames(t, 1)
		first := dumpAs("wombat", names)
		second := dumpAs("wombax", parseNames(t, strings.ReplaceAll(textOfNames(t, names), `"wombat"`, `"wombax"`)))
		if diff := cmp.Diff(first, second); diff != "" {
			t.Error(diff)
		}
	}
}

// The placeholders and keys of a plain bundle are hashes of its names.
func TestAPlainBundleHandsNoStandInOn(t *testing.T) {
	t.Parallel()
	manifests := everyKind + strings.ReplaceAll(withCertificates(1), "tls-0", "wombat")
	plain := analyze(t, readManifests(t, manifests), dump.Options{})
	bundle, archive := bundleAndArchive(t, plain)
	config, _ := bundle.Part("config", "")
	inherited := regexp.MustCompile(`redacted-\w{10}|[\w+/]{64}\\n[\w+/]{64}`).FindAllString(string(config), -1)
	if len(inherited) < 10 {
		t.Fatalf("the config has only %v", inherited)
	}

	analysis := analyze(t, readManifests(t, archive), withNames(seededNames(t, 1)))
	baseline, err := baseline.Parse("config.json", config)
	if err != nil {
		t.Fatal(err)
	}
	diff, err := analysis.Diff(baseline)
	if err != nil {
		t.Fatal(err)
	}
	wantNowhere(t, bundleText(t, analysis, dump.Extras{Diff: diff}), inherited...)
	wantSameFindings(t, analysis, seededNames(t, 1))
}

func TestNoNameLeavesFromBesideTheObjects(t *testing.T) {
	t.Parallel()
	pass := readManifests(t, routeWithPlugin("header-auth", "{realm: x}")+
		"---\n{apiVersion: v1, kind: Service, metadata: {name: b}, spec: {wombatfield: 1}}\n")
	for name, value := range map[string]string{
		"watch-namespace": "default,wombatwatched", "publish-service": "wombatedge/wombatproxy",
		"kong-workspace": "wombatspace", "kong-admin-filter-tag": "wombattag", "cluster-domain": "wombatcluster.local",
		"gateway-api-controller-name": "wombatcorp.io/kic", "secret-label-selector": "wombatlabel",
		"kong-version": "3.9.1-wombatbuild",
	} {
		if err := pass.Settings.Set(name, value, "pod wombatedge/wombatpod-7d9f"); err != nil {
			t.Fatal(err)
		}
	}
	pass.Settings.KongPlugins = []string{"header-auth", "wombatplugin"}
	pass.Gaps = []pipeline.Gap{{Kind: "Secret", Namespace: "wombatgap", Reason: "wombatreason"}}
	var schema kong.Field
	if err := json.Unmarshal([]byte(`{"fields": [{"config": {"type": "record", "fields": [{"realm": {"type": "string"}},
		{"wombatown": {"type": "string", "default": "wombatdefault", "one_of": ["wombatdefault"]}}]}}]}`,
	), &schema); err != nil {
		t.Fatal(err)
	}
	pass.Schemas.AddPlugin("header-auth", &schema) // Kong has both words, but no such plugin.

	options := withNames(seededNames(t, 1))
	options.Redaction.Keep = []string{"annotation:wombatcorp.io/*"}
	analysis := analyze(t, pass, options)
	baseline, err := baseline.Parse("wombatfile.yaml", []byte(`{"_format_version": "3.0",
		"services": [{"name": "wombatgone", "host": "ec2-203-0-113-77.wombathost.io", "tags": ["k8s-name:report"],
			"routes": [{"name": "wombatroute", "paths": ["/%E8%A2%8B%E7%86%8A/wombatpath"], "hosts": ["qv.com"]}]}],
		"consumers": [{"username": "Ann@WombatMail.org", "custom_id": "48213", "acls": [{"group": "wombatgroup"}]}],
		"upstreams": [{"name": "wombatgone",
			"targets": [{"target": "203.0.113.77:80"}, {"target": "[2001:db8::7]:80"}]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	diff, err := analysis.Diff(baseline)
	if err != nil {
		t.Fatal(err)
	}
	gone := object.Ref{Kind: "Ingress", Namespace: "wombatevent", Name: "sandbox"}
	files := readable(t, analysis, dump.Extras{
		Diff: diff, Stages: true,
		Events: []live.Event{{Object: gone, Message: "invalid host wombatmessage.io in wombatwatched"}},
		Controller: &live.ControllerReport{
			Source: "wombatedge/wombatpod", Fallback: &live.Fallback{Broken: []object.Ref{gone}},
			RawError: []byte(`{"message": "wombat", "flattened_errors": [{
				"entity_type": "route", "entity_name": "wombat",
				"entity_tags": ["k8s-name:wombattagged", "k8s-kind:Ingress"], "errors": [{"message": "wombat"}]}]}`),
		},
	})
	wantNowhere(t, files, "wombat", "203.0.113", "203-0-113", "2001:db8", "%e8%a2%8b", "qv.com", `"48213"`,
		"/sandbox", "name:report", "part-left-out\"")
	for _, name := range []string{"diff.json", "last-good.json", "events.json", "controller.json", "state.json"} {
		if files[name] == "" {
			t.Errorf("there is no %s", name)
		}
	}
}

// A word of some plugin's schema is a name like any other, and stays one if a later bundle has that plugin.
func TestANameThatIsAlsoAWordOfAPlugin(t *testing.T) {
	t.Parallel()
	names, named := seededNames(t, 1), ingressWithPaths("/redis/pages")
	first := readable(t, analyze(t, readManifests(t, named), withNames(names)), dump.Extras{})
	wantNowhere(t, first, "/redis", "/pages")

	withPlugin := named + routeWithPlugin("rate-limiting", "{minute: 1, policy: redis, redis: {host: cache}}")
	second := readable(t, analyze(t, readManifests(t, withPlugin), withNames(names)), dump.Extras{})
	wantNowhere(t, second, "/redis", "/pages", `"code": "redaction-differs"`)
	if !strings.Contains(second["config.json"], `"policy":"redis"`) {
		t.Errorf("the config is %s", second["config.json"])
	}
}

func TestTheGuardFindsARealName(t *testing.T) {
	t.Parallel()
	manifests := ingressWithPaths("/wombat") + "---\n{apiVersion: v1, kind: Service, metadata: {name: b}, " +
		"spec: {type: ExternalName, externalName: 203.0.113.7}}\n"
	for _, leak := range []string{"wombat", "x-Wombat", "203.0.113.7", inBase64("wombat")} {
		analysis := analyze(t, readManifests(t, manifests), withNames(seededNames(t, 1)))
		analysis.Redacted.Config.Services[0].Tags = []string{leak}
		_, err := analysis.Bundle(t.Context(), dump.Extras{})
		if err == nil || !strings.Contains(err.Error(), "config.json: it would reveal a real name") {
			t.Errorf("with %s, the error is %v", leak, err)
		}
	}
}

// A name may be any word that a bundle has anyway.
func TestANameThatEqualsAWordOfTheBundle(t *testing.T) {
	t.Parallel()
	dumpWith := func(tags string) map[string]string {
		values := freshSlots(rand.New(rand.NewPCG(18, 0)))
		before := values.pass(t, kong.Traditional)
		values["TAG"], values["PATH"], values["PASSWORD"] = tags, "moved", values["REDIS"]
		analysis := analyze(t, values.pass(t, kong.Traditional), withNames(seededNames(t, 1)))
		event := live.Event{Message: "invalid value: it must be unique"}
		extras := dump.Extras{Diff: diffWithObjects(t, analysis, before), Stages: true, Events: []live.Event{event}}
		return bundleText(t, analysis, extras)
	}
	var all []string
	for _, text := range dumpWith("none") {
		all = append(all, regexp.MustCompile(`[a-z]{2,}`).FindAllString(strings.ToLower(text), -1)...)
	}
	slices.Sort(all)
	for some := range slices.Chunk(slices.Compact(all), 200) {
		if files := dumpWith(strings.Join(some, ",")); strings.Contains(files["findings.json"], "part-left-out") {
			t.Errorf("with the tags %v: %s", some, files["findings.json"])
		}
	}
}

func ingressWithPaths(paths ...string) string {
	manifests := aService
	for i, path := range paths {
		manifests += fmt.Sprintf("---\n{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: i%d}, "+
			"spec: {ingressClassName: kong, rules: [{http: {paths: [{path: %q, pathType: ImplementationSpecific, "+
			"backend: {service: {name: a, port: {number: 80}}}}]}}]}}\n", i, path)
	}
	return manifests
}

func TestABundleWarnsOfRoutesThatMayMatchOtherwise(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		paths []string
		want  string
	}{
		{paths: []string{"/wombat", "/wombats/food", `/~/koala/v\d+/[a-zA-Z0-9]+$`, "/~/(emu|kiwi)$"}},
		{paths: []string{"/~/[a-m]+ing"}, want: "i0"},
		{paths: []string{"/~/koala/.+", "/~/koala/.*"}, want: "i0 i1"},
		{paths: []string{"/ser", "/service"}, want: "i0"},
	} {
		var warned []string
		analysis := analyze(t, readManifests(t, ingressWithPaths(c.paths...)), withNames(seededNames(t, 1)))
		for _, f := range analysis.Redacted.Findings() {
			if f.Code == "anonymous-inexact" {
				warned = append(warned, f.Subject().Name)
			}
		}
		if got := strings.Join(warned, " "); got != c.want {
			t.Errorf("of %q, it warns of %q, want %q", c.paths, got, c.want)
		}
	}
}

// The name map has no credential, so it cannot take a request to a path that had one.
func TestABundleWarnsOfARouteThatItsSampleMisses(t *testing.T) {
	t.Parallel()
	values := freshSlots(rand.New(rand.NewPCG(18, 0)))
	values["PATH"] = values["APIKEY"]
	analysis := analyze(t, values.pass(t, kong.Traditional), withNames(seededNames(t, 1)))
	if findings := fmt.Sprint(analysis.Redacted.Findings()); !strings.Contains(findings, "goes to another route") {
		t.Errorf("the findings are %s", findings)
	}
}

func anonymousCodes(t *testing.T) map[string]bool {
	t.Helper()
	raised := map[string]bool{}
	analysis := analyze(t, readManifests(t, ingressWithPaths("/~/[a-m]+ing")), withNames(redact.NewNames()))
	for _, code := range codesOf(analysis.Redacted.Findings()) {
		raised[code] = true
	}
	return raised
}
