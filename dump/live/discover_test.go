package live_test

import (
	"fmt"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
)

const chartPods = "/api/v1/pods?labelSelector=app.kubernetes.io%2Fcomponent%3Dapp&limit=500"

// controllerPod has a container with more fields, in YAML's flow style.
func controllerPod(name, phase, version, more string) string {
	return fmt.Sprintf(`{metadata: {name: %s, namespace: kong}, status: {phase: %s, podIP: 127.0.0.1}, spec: {
		volumes: [{name: other, secret: {secretName: other}}, {name: token, secret: {secretName: token}}],
		containers: [{name: ingress-controller, image: "kong/kubernetes-ingress-controller:%s", %s}]}}`, name, phase, version, more)
}

func items(objects ...string) string { return "{items: [" + strings.Join(objects, ",") + "]}" }

// discover searches a cluster that serves these objects, given in YAML by path. Unless the search is in the cluster, it dials no pod.
func discover(t *testing.T, search live.Search, objects map[string]string) (*live.Installation, *pipeline.Pass, error) {
	t.Helper()
	bodies := map[string]string{"/api/v1/pods": "{}"}
	for path, object := range objects {
		text, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(object, "\t", " ")))
		if err != nil {
			t.Fatal(err)
		}
		bodies[path] = string(text)
	}
	var err error
	if search.Cluster, err = read.NewCluster(&rest.Config{Host: serve(t, replies(t, bodies)).URL, QPS: -1}); err != nil {
		t.Fatal(err)
	}
	pass := pipeline.NewPass()
	installation, err := live.Discover(t.Context(), search, pass)
	return installation, pass, err
}

func wantFinding(t *testing.T, pass *pipeline.Pass, code, part string) {
	t.Helper()
	for _, finding := range pass.Findings() {
		if finding.Code == code && strings.Contains(finding.Message, part) {
			return
		}
	}
	t.Errorf("no %s finding says %q: %+v", code, part, pass.Findings())
}

func portOf(server *httptest.Server) string {
	u, _ := url.Parse(server.URL)
	return u.Port()
}

func TestSettingsAreThoseThatTheControllerSees(t *testing.T) {
	_, pass, err := discover(t, live.Search{}, map[string]string{
		"/api/v1/namespaces/kong/configmaps/settings": `{data: {CLUSTER_DOMAIN: from.map, INGRESS_CLASS: loses, team: shop}}`,
		"/api/v1/namespaces/kong/secrets/workspace":   `{data: {name: dGVhbQ==}}`,
		chartPods: items(
			controllerPod("unscheduled", "Pending", "3.5.1", `args: [--ingress-class=edge]`),
			controllerPod("evicted", "Failed", "3.5.1", ""),
			controllerPod("running", "Running", "3.4.7", `
				args: [--ingress-class, edge, "--watch-namespace=$(TEAM)", --watch-namespace=billing, --enable-drain-support],
				envFrom: [{prefix: CONTROLLER_, configMapRef: {name: settings}}],
				env: [
					{name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}},
					{name: TEAM, valueFrom: {configMapKeyRef: {name: settings, key: team}}},
					{name: CONTROLLER_PUBLISH_SERVICE, value: "$(POD_NAMESPACE)/proxy"},
					{name: CONTROLLER_KONG_WORKSPACE, valueFrom: {secretKeyRef: {name: workspace, key: name}}},
					{name: CONTROLLER_FEATURE_GATES, value: "GatewayAlpha=true,CombinedServicesFromDifferentHTTPRoutes=true"}]`)),
	})
	s := pass.Settings
	got := fmt.Sprintln(err, s.IngressClass, s.WatchNamespaces, s.DrainSupport, s.ClusterDomain, s.PublishService, s.Workspace, s.FeatureGates["GatewayAlpha"], s.CombinedServices)
	if want := "<nil> edge [shop billing] true from.map kong/proxy team true true\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
	wantFinding(t, pass, "approximated", "3.4.7")
}

func TestSeveralControllersNeedAClass(t *testing.T) {
	objects := map[string]string{chartPods: items(
		controllerPod("a", "Running", "3.5", ""), controllerPod("b", "Running", "3.5", "args: [--ingress-class=edge, --cluster-domain=b]"))}
	_, _, err := discover(t, live.Search{}, objects)
	wantError(t, err, "edge (in namespace kong), kong (in namespace kong); pick one with --ingress-class")
	if _, pass, err := discover(t, live.Search{IngressClass: "edge"}, objects); err != nil || pass.Settings.ClusterDomain != "b" {
		t.Errorf("the settings are %+v, and the error %v", pass.Settings, err)
	}
}

func TestWithoutAController(t *testing.T) {
	installation, pass, _ := discover(t, live.Search{}, nil)
	wantFinding(t, pass, "not-discovered", "default settings are assumed")
	_, err := installation.Gateway()
	wantError(t, err, "no controller")

	_, pass, _ = discover(t, live.Search{}, map[string]string{"/apis/gateway-operator.konghq.com/v2beta1/controlplanes": items("{spec: {ingressClass: edge}}")})
	wantFinding(t, pass, "approximated", "Kong Operator")
	if s := pass.Settings; s.IngressClass != "edge" || !s.CombinedServices || s.GatewayControllerName != "konghq.com/gateway-operator" {
		t.Errorf("the settings are %+v", s)
	}
}

func TestAnAddressInTheClusterIsNotDialledFromOutside(t *testing.T) {
	installation, _, _ := discover(t, live.Search{}, map[string]string{
		chartPods: items(controllerPod("a", "Running", "3.5", `args: ["--kong-admin-url=kong-admin"]`)),
	})
	_, err := installation.Gateway()
	wantError(t, err, "pass one that works here with --last-good")
}

func TestTheConfigOfMostReplicasIsTaken(t *testing.T) {
	objects := map[string]string{
		"/api/v1/namespaces/kong/secrets/token": `{data: {value: c2VzYW1l}}`,
		chartPods: items(controllerPod("a", "Running", "3.5", `
			args: [--kong-admin-svc=kong/admin, --kong-admin-tls-skip-verify, --kong-admin-token-file=/etc/kong-token/value],
			volumeMounts: [{name: other, mountPath: /etc/kong}, {name: token, mountPath: /etc/kong-token}]`)),
	}
	var endpointSlices []string
	for i, hash := range []string{"0", "a", "b", "b"} {
		gateway := httptest.NewTLSServer(needsToken("sesame", replies(t, kongReplies("off", hash))))
		defer gateway.Close()
		name := fmt.Sprint("g", i)
		endpointSlices = append(endpointSlices, fmt.Sprintf("{ports: [{name: kong-admin-tls, port: %s}], endpoints: [{targetRef: {name: %s}}]}", portOf(gateway), name))
		objects["/api/v1/namespaces/kong/pods/"+name] = "{metadata: {namespace: kong, name: " + name + "}, status: {podIP: 127.0.0.1}}"
	}
	objects["/apis/discovery.k8s.io/v1/namespaces/kong/endpointslices"] = items(endpointSlices...)
	installation, pass, _ := discover(t, live.Search{InCluster: true}, objects)
	if gateway, err := installation.Gateway(); err != nil || gateway.Name != "pod kong/g2" {
		t.Fatalf("the gateway is %v: %v", gateway, err)
	}
	wantFinding(t, pass, "replicas-disagree", "pod kong/g0 (none); pod kong/g1; pod kong/g2, pod kong/g3")
}

func TestTheLeaderIsAsked(t *testing.T) {
	bodies := map[string]string{
		"/debug/config/raw-error": "", "/debug/config/successful": `{"config": {}}`,
		"/debug/config/fallback": `{"status": "triggered", "brokenObjects": [{"kind": "KongPlugin", "namespace": "shop", "name": "limit"}]}`,
	}
	args := "args: [--kong-admin-svc=kong/admin, --dump-config, --election-id=lead, --diagnostic-server-port=" + portOf(serve(t, replies(t, bodies))) + "]"
	installation, _, _ := discover(t, live.Search{InCluster: true}, map[string]string{
		chartPods: items(controllerPod("a", "Running", "3.5", args), controllerPod("b", "Running", "3.5", args), controllerPod("c", "Running", "3.5", args)),
		"/apis/coordination.k8s.io/v1/namespaces/kong/leases/lead": "{spec: {holderIdentity: b_1234}}",
	})
	report, err := installation.Controller(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if report.Source != "pod kong/b" || string(report.Successful) != bodies["/debug/config/successful"] || report.RawError != nil ||
		fmt.Sprint(report.Fallback.Broken) != "[KongPlugin/shop/limit]" {
		t.Errorf("the report is %+v", report)
	}
}
