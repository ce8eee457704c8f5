package live_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
)

const chartPods = "/api/v1/pods?labelSelector=app.kubernetes.io%2Fcomponent%3Dapp&limit=500"

// controllerPod has a container with more fields, in YAML's flow style.
func controllerPod(name, phase, version, more string) string {
	return fmt.Sprintf(`{metadata: {name: %s, namespace: kong}, status: {phase: %s, podIP: 127.0.0.1}, spec: {
		volumes: [{name: other, secret: {secretName: other}}, {name: token, secret: {secretName: token}}],
		containers: [{name: ingress-controller, image: "kong/kubernetes-ingress-controller:%s", %s}]}}`,
		name, phase, version, more)
}

func items(objects ...string) string { return "{items: [" + strings.Join(objects, ",") + "]}" }

// discover searches a cluster that serves these objects, given in YAML by path. Unless the search is in the cluster,
// it dials no pod.
func discover(t *testing.T, search live.Search, objects yamlByPath) (*live.Installation, *pipeline.Pass, error) {
	t.Helper()
	search.Cluster = clusterAt(t, apiServer(t, objects))
	pass := pipeline.NewPass()
	installation, err := live.Discover(t.Context(), search, pass)
	return installation, pass, err
}

type yamlByPath = map[string]string

func clusterAt(t *testing.T, handler http.Handler) *read.Cluster {
	t.Helper()
	cluster, err := read.NewCluster(&rest.Config{Host: serve(t, handler).URL, QPS: -1})
	if err != nil {
		t.Fatal(err)
	}
	return cluster
}

func apiServer(t *testing.T, objects yamlByPath) http.Handler {
	t.Helper()
	bodies := map[string]string{"/api/v1/pods": `{"items": []}`}
	for path, object := range objects {
		text, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(object, "\t", " ")))
		if err != nil {
			t.Fatal(err)
		}
		bodies[path] = string(text)
	}
	return replies(t, bodies)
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
		"/api/v1/namespaces/kong/configmaps/settings": `{data: {
			CLUSTER_DOMAIN: from.map, INGRESS_CLASS: loses, team: shop}}`,
		chartPods: items(
			controllerPod("unscheduled", "Pending", "3.5.1", `args: [--ingress-class=edge]`),
			controllerPod("evicted", "Failed", "3.5.1", ""),
			controllerPod("running", "Running", "3.4.7", `
				args: [--ingress-class, edge, "--watch-namespace=$(TEAM)", --watch-namespace=billing,
					--enable-drain-support],
				envFrom: [{prefix: CONTROLLER_, configMapRef: {name: settings}}],
				env: [
					{name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}},
					{name: TEAM, valueFrom: {configMapKeyRef: {name: settings, key: team}}},
					{name: CONTROLLER_PUBLISH_SERVICE, value: "$(POD_NAMESPACE)/proxy"},
					{name: CONTROLLER_KONG_WORKSPACE, value: team},
					{name: CONTROLLER_FEATURE_GATES,
						value: "GatewayAlpha=true,CombinedServicesFromDifferentHTTPRoutes=true"}]`)),
	})
	s := pass.Settings
	got := fmt.Sprintln(err, s.IngressClass, s.WatchNamespaces, s.DrainSupport, s.ClusterDomain,
		s.PublishService, s.Workspace, s.FeatureGates["GatewayAlpha"], s.CombinedServices)
	if want := "<nil> edge [shop billing] true from.map kong/proxy team true true\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
	if s.ControllerVersion != "3.4.7" {
		t.Errorf("the controller's version is %q, want that of its image", s.ControllerVersion)
	}
}

func TestSeveralControllersNeedAClass(t *testing.T) {
	objects := map[string]string{chartPods: items(
		controllerPod("a", "Running", "3.5", ""),
		controllerPod("b", "Running", "3.5", "args: [--ingress-class=edge, --cluster-domain=b]"))}
	_, _, err := discover(t, live.Search{}, objects)
	wantError(t, err, "edge (in namespace kong), kong (in namespace kong); pick one with --ingress-class")
	_, pass, err := discover(t, live.Search{IngressClass: "edge"}, objects)
	if err != nil || pass.Settings.ClusterDomain != "b" {
		t.Errorf("the settings are %+v, and the error %v", pass.Settings, err)
	}
}

func TestWithoutAController(t *testing.T) {
	installation, pass, _ := discover(t, live.Search{}, nil)
	wantFinding(t, pass, "not-discovered", "default settings are assumed")
	_, err := installation.Gateway()
	wantError(t, err, "no controller")
}

func TestForbiddenPodsAreAGap(t *testing.T) {
	for name, c := range map[string]struct {
		status     int
		namespaces []string
		want       []pipeline.Gap
	}{
		"forbidden everywhere": {
			http.StatusForbidden, []string{"shop"}, []pipeline.Gap{{Kind: "Pod", Reason: pipeline.Forbidden}},
		},
		"allowed in one namespace": {http.StatusForbidden, []string{"shop", "kong"}, nil},
		"another failure":          {http.StatusBadRequest, nil, nil},
	} {
		t.Run(name, func(t *testing.T) {
			mux := http.NewServeMux()
			mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(c.status) })
			const pods = "/api/v1/namespaces/kong/pods"
			mux.Handle(pods, replies(t, map[string]string{pods: `{"items": []}`}))
			pass := pipeline.NewPass()
			search := live.Search{Cluster: clusterAt(t, mux), Namespaces: c.namespaces}
			_, err := live.Discover(t.Context(), search, pass)
			if err != nil || !reflect.DeepEqual(pass.Gaps, c.want) {
				t.Fatalf("the gaps are %v, and the error %v", pass.Gaps, err)
			}
			wantFinding(t, pass, "not-discovered", "default settings are assumed")

			analysis, err := dump.Analyze(t.Context(), pass, dump.Options{})
			if err != nil {
				t.Fatal(err)
			}
			bundle, err := analysis.Bundle(t.Context(), dump.Extras{})
			if err != nil {
				t.Fatal(err)
			}
			if got := bundle.Manifest.Partial; got != (c.want != nil) {
				t.Errorf("that the bundle is partial is %t", got)
			}
		})
	}
}

func TestAGatewayGetsTheControllersClientCertificate(t *testing.T) {
	cert, key := selfSigned(t)
	strangersCert, strangersKey := selfSigned(t)
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	objects := map[string]string{
		"/api/v1/namespaces/kong/secrets/other": fmt.Sprintf("{data: {tls.crt: %s, tls.key: %s}}",
			encode(cert), encode(key)),
		chartPods: items(controllerPod("a", "Running", "3.5", `
			args: [--kong-admin-svc=kong/admin, --kong-admin-tls-skip-verify,
				--kong-admin-tls-client-cert-file=/tls/tls.crt, --kong-admin-tls-client-key-file=/tls/tls.key],
			volumeMounts: [{name: other, mountPath: /tls}]`)),
		"/apis/discovery.k8s.io/v1/namespaces/kong/endpointslices": items(
			"{ports: [{name: kong-admin-tls, port: " + portOf(serveOnlyTo(t, cert)) + "}]," +
				" endpoints: [{targetRef: {name: g}}]}"),
		"/api/v1/namespaces/kong/pods/g": "{metadata: {namespace: kong, name: g}, status: {podIP: 127.0.0.1}}",
	}
	installation, _, _ := discover(t, live.Search{InCluster: true}, objects)
	if _, err := installation.Gateway(); err != nil {
		t.Error(err)
	}
	// The user's own wins, even where it is the wrong one.
	strangers := live.Access{Cert: strangersCert, Key: strangersKey}
	installation, _, _ = discover(t, live.Search{InCluster: true, Access: strangers}, objects)
	_, err := installation.Gateway()
	wantError(t, err, "the connection failed")
}

func TestAnAddressInTheClusterIsNotDialledFromOutside(t *testing.T) {
	installation, _, _ := discover(t, live.Search{}, map[string]string{
		chartPods: items(controllerPod("a", "Running", "3.5", `args: ["--kong-admin-url=kong-admin"]`)),
	})
	_, err := installation.Gateway()
	wantError(t, err, "pass one that works here with --last-good")
}

func TestAReplicaWithAConfigIsTheOneToAsk(t *testing.T) {
	objects := map[string]string{
		"/api/v1/namespaces/kong/secrets/token": `{data: {value: c2VzYW1l}}`,
		chartPods: items(controllerPod("a", "Running", "3.5", `
			args: [--kong-admin-svc=kong/admin, --kong-admin-tls-skip-verify,
				--kong-admin-token-file=/etc/kong-token/value],
			volumeMounts: [{name: other, mountPath: /etc/kong}, {name: token, mountPath: /etc/kong-token}]`)),
	}
	var endpointSlices []string
	for i, hash := range []string{"0", "a", "b", "b"} {
		gateway := httptest.NewTLSServer(needsToken("sesame", replies(t, kongReplies("off", hash))))
		defer gateway.Close()
		name := fmt.Sprint("g", i)
		endpointSlices = append(endpointSlices, fmt.Sprintf(
			"{ports: [{name: kong-admin-tls, port: %s}], endpoints: [{targetRef: {name: %s}}]}", portOf(gateway), name))
		objects["/api/v1/namespaces/kong/pods/"+name] = fmt.Sprintf(
			"{metadata: {namespace: kong, name: %s}, status: {podIP: 127.0.0.1}}", name)
	}
	objects["/apis/discovery.k8s.io/v1/namespaces/kong/endpointslices"] = items(endpointSlices...)
	installation, _, _ := discover(t, live.Search{InCluster: true}, objects)
	if gateway, err := installation.Gateway(); err != nil || gateway.Name != "pod kong/g1" {
		t.Fatalf("the gateway is %v: %v", gateway, err)
	}
}

func TestAControllerIsDownIfNoPodLeads(t *testing.T) {
	const lease = "/apis/coordination.k8s.io/v1/namespaces/kong/leases/5b374a9e.konghq.com"
	for age, want := range map[time.Duration]string{
		time.Second: "", time.Hour: "runs, but does not renew the leader's lease",
	} {
		renewed := time.Now().Add(-age).UTC().Format("2006-01-02T15:04:05.000000Z")
		installation, pass, _ := discover(t, live.Search{}, yamlByPath{
			chartPods: items(controllerPod("a", "Running", "3.5", "args: [--kong-admin-svc=kong/admin]")),
			lease:     `{spec: {holderIdentity: a_1, renewTime: "` + renewed + `"}}`,
		})
		if got := installation.ControllerHealth(t.Context(), pass.Settings).Down; got != want {
			t.Errorf("with a lease of %s ago: got %q, want %q", age, got, want)
		}
	}
}

func TestTheLeaderIsAsked(t *testing.T) {
	bodies := map[string]string{
		"/debug/config/raw-error": "", "/debug/config/successful": `{"config": {}}`,
		"/debug/config/fallback": `{"status": "triggered",
			"brokenObjects": [{"kind": "KongPlugin", "namespace": "shop", "name": "limit"}]}`,
	}
	port := portOf(serve(t, replies(t, bodies)))
	args := "args: [--kong-admin-svc=kong/admin, --dump-config, --election-id=lead, " +
		"--diagnostic-server-port=" + port + "]"
	installation, _, _ := discover(t, live.Search{InCluster: true}, map[string]string{
		chartPods: items(
			controllerPod("a", "Running", "3.5", args),
			controllerPod("b", "Running", "3.5", args),
			controllerPod("c", "Running", "3.5", args)),
		"/apis/coordination.k8s.io/v1/namespaces/kong/leases/lead": "{spec: {holderIdentity: b_1234}}",
	})
	report, err := installation.Controller(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if report.Source != "pod kong/b" || string(report.Successful) != bodies["/debug/config/successful"] ||
		report.RawError != nil || fmt.Sprint(report.Fallback.Broken) != "[KongPlugin/shop/limit]" {
		t.Errorf("the report is %+v", report)
	}
}
