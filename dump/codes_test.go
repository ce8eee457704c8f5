package dump_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
)

const (
	aService  = "---\n{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 80}]}}\n"
	anIngress = "---\n{apiVersion: networking.k8s.io/v1, kind: Ingress," +
		" metadata: {name: a, annotations: {konghq.com/plugins: p}}," +
		" spec: {ingressClassName: kong, defaultBackend: {service: {name: a, port: {number: 80}}}}}\n"
)

func routeWithPlugin(name, config string) string {
	return aService + anIngress + "---\n{apiVersion: configuration.konghq.com/v1, kind: KongPlugin," +
		" metadata: {name: p}, plugin: " + name + ", config: " + config + "}\n"
}

// The codes of the filters have their cases beside the rules, those of discovery in package live, and those of the
// running gateways in the end-to-end tests.
func TestEachCodeOfRedactionAndBundlesHasACase(t *testing.T) {
	t.Parallel()
	raised := anonymousCodes(t)
	maps.Copy(raised, repositoryCodes(t))
	for _, manifests := range []string{
		routeWithPlugin("rate-limiting", "{redis: {host: k3y-0f-ann, password: k3y-0f-ann}}"),
		// The real body takes the config over the limit, and its placeholder does not.
		routeWithPlugin("request-termination", "{body: "+strings.Repeat("x", 9<<20)+"}"),
	} {
		for _, finding := range diffAnalysis(t, diffInput(t, manifests)).Redacted.Findings() {
			raised[finding.Code] = true
		}
	}
	for _, finding := range findingsOfALeakingDiff(t) {
		raised[finding.Code] = true
	}
	maps.Copy(raised, changeCodes())
	for _, finding := range checkMove(t).Counted {
		raised[finding.Code] = true
	}
	others := slices.Concat(filters.Codes(), live.Codes())
	for _, code := range pipeline.Codes() {
		if !raised[code.Name] && !slices.Contains(others, code) && code.Traits&pipeline.AboutRunning == 0 {
			t.Errorf("no case raises %s", code.Name)
		}
	}
}

func findingsOfALeakingDiff(t *testing.T) []pipeline.Finding {
	t.Helper()
	const password = "k3y-0f-ann-and-bob"
	analysis := diffAnalysis(t, diffInput(t, routeWithPlugin("rate-limiting", "{redis: {password: "+password+"}}")))
	files := bundleText(t, analysis, dump.Extras{Diff: &dump.Diff{Changes: []dump.Change{{Name: password}}}})
	var document struct{ Findings []pipeline.Finding }
	if err := json.NewDecoder(strings.NewReader(files["findings.json"])).Decode(&document); err != nil {
		t.Fatal(err)
	}
	return document.Findings
}

// checkMove judges an Ingress that leaves ingress-nginx, and its rewrite with it.
func checkMove(t *testing.T) *dump.Checked {
	t.Helper()
	const ingress = aService + "---\n{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a, " +
		"annotations: {nginx.ingress.kubernetes.io/rewrite-target: /b}}, spec: {ingressClassName: CLASS, " +
		"rules: [{http: {paths: [{path: /a, pathType: Prefix, " +
		"backend: {service: {name: a, port: {number: 80}}}}]}}]}}\n"
	of := func(class string) string {
		return sample{"a.yaml": strings.Replace(ingress, "CLASS", class, 1)}.write(t)
	}
	job := dump.Job{Input: dump.Input{Paths: []string{of("kong")}, LastGood: of("nginx")}}
	checked, err := dump.Check(t.Context(), job, dump.Rules{})
	if err != nil {
		t.Fatal(err)
	}
	return checked
}
