package dump_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
)

// slotted has a slot in capitals for each of some kept fields, credentials and other replaced values.
const slotted = `
{apiVersion: v1, kind: Service, metadata: {name: "SERVICE", namespace: "NAMESPACE"}, spec: {ports: [{port: 80}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: "INGRESS", namespace: "NAMESPACE", annotations: {konghq.com/plugins: "h,r", konghq.com/tags: "TAG"}}
spec:
  ingressClassName: kong
  rules:
  - host: "HOST.example"
    http: {paths: [{path: "/api/PATH", pathType: Prefix, backend: {service: {name: "SERVICE", port: {number: 80}}}}]}
---
apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata: {name: h, namespace: "NAMESPACE"}
plugin: response-transformer
config: {add: {headers: ["X-Own:HEADER", "Cache-Control:HARMLESS"]}}
---
apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata: {name: r, namespace: "NAMESPACE"}
plugin: rate-limiting
config: {minute: 1, redis: {host: "CACHE", password: "REDIS"}}
---
apiVersion: configuration.konghq.com/v1
kind: KongConsumer
metadata: {name: c, namespace: "NAMESPACE", annotations: {kubernetes.io/ingress.class: kong}}
username: "USERNAME"
credentials: ["HOLDER", login, acl]
---
apiVersion: v1
kind: Secret
metadata: {name: "HOLDER", namespace: "NAMESPACE", labels: {konghq.com/credential: key-auth}}
stringData: {key: "APIKEY"}
---
apiVersion: v1
kind: Secret
metadata: {name: login, namespace: "NAMESPACE", labels: {konghq.com/credential: basic-auth}}
stringData: {username: ann, password: "PASSWORD"}
---
apiVersion: v1
kind: Secret
metadata: {name: acl, namespace: "NAMESPACE", labels: {konghq.com/credential: acl}}
stringData: {group: "GROUP"}
---
{apiVersion: v1, kind: Secret, metadata: {name: other, namespace: "NAMESPACE"}, stringData: {a: "UNUSED"}}
`

var (
	keptSlots = []string{
		"SERVICE", "NAMESPACE", "INGRESS", "TAG", "HOST", "PATH", "HARMLESS", "CACHE", "USERNAME", "HOLDER", "GROUP",
	}
	credentialSlots = []string{"REDIS", "APIKEY", "PASSWORD"}
	otherSlots      = []string{"HEADER", "UNUSED"}
)

type slots map[string]string

func freshSlots(random *rand.Rand) slots {
	values := slots{}
	for _, slot := range slices.Concat(keptSlots, credentialSlots, otherSlots) {
		values[slot] = fmt.Sprintf("%s-%d-zone", strings.ToLower(slot), 100_000+random.IntN(900_000))
	}
	return values
}

func (s slots) manifests() string {
	manifests := slotted
	for slot, value := range s {
		manifests = strings.ReplaceAll(manifests, slot, value)
	}
	return manifests
}

func (s slots) pass(t *testing.T, router string) *pipeline.Pass {
	t.Helper()
	pass := readManifests(t, s.manifests())
	pass.Settings.RouterFlavor = router
	return pass
}

func readManifests(t *testing.T, manifests string) *pipeline.Pass {
	t.Helper()
	pass, err := read.Reader{Stdin: strings.NewReader(manifests)}.Read("-")
	if err != nil {
		t.Fatal(err)
	}
	return pass
}

// baseline is the config of the slots as Kong would give it out, where no value says that it came from a Secret.
func (s slots) baseline(t *testing.T, router string) *dump.Baseline {
	t.Helper()
	config := string(runTo(t, pipeline.Config, s.pass(t, router)))
	config = strings.ReplaceAll(config, `"k8s-name:h"`, `"k8s-name:gone"`)
	baseline, err := baseline.Parse("old.json", []byte(config))
	if err != nil {
		t.Fatal(err)
	}
	return baseline
}

// bundleText makes a bundle, and returns its files by name with what is in base64 decoded.
func bundleText(t *testing.T, analysis *dump.Analysis, extras dump.Extras) map[string]string {
	t.Helper()
	bundle, err := analysis.Bundle(t.Context(), extras)
	if err != nil {
		t.Fatal(err)
	}
	archive, err := bundle.Archive(dump.Sealing{})
	if err != nil {
		t.Fatal(err)
	}
	texts := map[string]string{}
	for name, content := range untar(t, archive) {
		texts[name] = content
		for _, quoted := range base64String.FindAllString(content, -1) {
			decoded, _ := base64.StdEncoding.DecodeString(strings.Trim(quoted, `"`))
			texts[name] += "\n" + string(decoded)
		}
	}
	return texts
}

var base64String = regexp.MustCompile(`"[A-Za-z0-9+/]{8,}=*"`)

func analyze(t *testing.T, input *pipeline.Pass, options dump.Options) *dump.Analysis {
	t.Helper()
	analysis, err := dump.Analyze(t.Context(), input, options)
	if err != nil {
		t.Fatal(err)
	}
	return analysis
}

func TestValuesCopiedBetweenSecretAndKeptFields(t *testing.T) {
	t.Parallel()
	all := slices.Concat(keptSlots, credentialSlots, otherSlots)
	for seed := range uint64(80) {
		if leftOutOfSample(t, fmt.Sprint(seed)) {
			continue
		}
		random := rand.New(rand.NewPCG(13, seed))
		pick := func(from []string) string { return from[random.IntN(len(from))] }
		router, now := pick(recordedRouters), freshSlots(random)
		before := maps.Clone(now)
		for _, slot := range []string{pick(all), pick(all), pick(credentialSlots)} {
			before[slot] = freshSlots(random)[slot]
		}
		for range 1 + random.IntN(3) {
			from, to := []slots{now, before}[random.IntN(2)], []slots{now, before}[random.IntN(2)]
			to[pick(keptSlots)] = from[pick(slices.Concat(credentialSlots, otherSlots))]
		}

		analysis := analyze(t, now.pass(t, router), dump.Options{})
		guard, read, extras := analysis.Guard(), []slots{now}, dump.Extras{Stages: seed%5 == 0}
		if seed%2 == 0 {
			var err error
			if extras.Diff, err = analysis.Diff(before.baseline(t, router)); err != nil {
				t.Fatal(err)
			}
			printed, _ := json.Marshal([]any{extras.Diff, analysis.Redacted.Findings()})
			if err := guard.Check("the output", printed); err != nil {
				t.Errorf("seed %d: %v", seed, err)
			}
			read = append(read, before)
		}
		for name, text := range bundleText(t, analysis, extras) {
			if strings.Contains(text, `"code": "redaction-differs"`) ||
				strings.Contains(text, `"code": "part-left-out"`) {
				t.Errorf("seed %d: %s", seed, text)
			}
			for _, side := range read {
				for _, slot := range credentialSlots {
					if strings.Contains(text, side[slot]) {
						t.Errorf("seed %d: %s holds %s", seed, name, side[slot])
					}
				}
			}
		}
	}
}

// Each string of a bundle is made from kept text, so it is no hit where a secret happens to equal it.
func TestASecretThatEqualsTextOfTheBundle(t *testing.T) {
	t.Parallel()
	quoted := regexp.MustCompile(`"([\w./:~$ =;,*-]{8,80})"`)
	for _, router := range recordedRouters {
		random := rand.New(rand.NewPCG(13, 0))
		values := freshSlots(random)
		var texts []string
		analysis := analyze(t, values.pass(t, router), dump.Options{})
		for _, text := range bundleText(t, analysis, dump.Extras{Stages: true}) {
			for _, m := range quoted.FindAllStringSubmatch(text, -1) {
				texts = append(texts, m[1])
			}
		}
		slices.Sort(texts)
		texts = slices.Compact(texts)
		random.Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
		for some := range slices.Chunk(texts, 5) {
			if leftOutOfSample(t, some[0]) {
				continue
			}
			for i, text := range some {
				values[slices.Concat(credentialSlots, otherSlots)[i]] = text
			}
			analysis := analyze(t, values.pass(t, router), dump.Options{})
			if _, err := analysis.Bundle(t.Context(), dump.Extras{}); err != nil {
				t.Errorf("with %q: %v", some, err)
			}
		}
	}
}

func TestAnInjectedLeakIsCaught(t *testing.T) {
	t.Parallel()
	values := freshSlots(rand.New(rand.NewPCG(13, 0)))
	for _, slot := range slices.Concat(credentialSlots, otherSlots) {
		analysis := analyze(t, values.pass(t, kong.Traditional), dump.Options{})
		diff := &dump.Diff{Changes: []dump.Change{{Name: values[slot]}}}
		texts := bundleText(t, analysis, dump.Extras{Diff: diff})
		if texts["diff.json"] != "" || strings.Contains(texts["report.html"], values[slot]) ||
			!strings.Contains(texts["findings.json"], "diff.json would reveal a secret") {
			t.Errorf("%s: the diff should be left out, and the findings say so: %s", slot, texts["findings.json"])
		}

		analysis.Redacted.Config.Services[0].Path = "/" + values[slot]
		_, err := analysis.Bundle(t.Context(), dump.Extras{})
		if err == nil || !strings.Contains(err.Error(), "config.json") || strings.Contains(err.Error(), values[slot]) {
			t.Errorf("%s: got %v, want the file and not the value", slot, err)
		}
	}
}

func TestALeakInTheReportOrInAReasonCostsNoBundle(t *testing.T) {
	t.Parallel()
	values := freshSlots(rand.New(rand.NewPCG(13, 0)))
	analysis := analyze(t, values.pass(t, kong.Traditional), dump.Options{})
	analysis.Redacted.Model.Services[0].Backends[0].Target.Name = values["APIKEY"] // Only the report shows this.
	texts := bundleText(t, analysis, dump.Extras{NoDiff: "Kong says " + values["APIKEY"]})
	if texts["report.html"] != "" || !strings.Contains(texts["findings.json"], "report.html would reveal a secret") {
		t.Errorf("the report should be left out, and the findings say so: %s", texts["findings.json"])
	}
	if !strings.Contains(texts["manifest.json"], "to say why would reveal a secret") {
		t.Errorf("the reason should be left out: %s", texts["manifest.json"])
	}
}

func TestAGuardKnowsTheSecretsOfALaterDiff(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(13, 0))
	now, before := freshSlots(random), freshSlots(random)
	analysis := analyze(t, now.pass(t, kong.Traditional), dump.Options{})
	guard := analysis.Guard()
	if err := guard.Check("the output", []byte(before["APIKEY"])); err != nil {
		t.Fatal(err)
	}
	if _, err := analysis.Diff(before.baseline(t, kong.Traditional)); err != nil {
		t.Fatal(err)
	}
	if guard.Check("the output", []byte(before["APIKEY"])) == nil {
		t.Error("it misses the baseline's key")
	}
}
