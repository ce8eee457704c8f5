package e2e

import (
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	chartController = `
  - name: ingress-controller
    image: kong/kubernetes-ingress-controller:3.5
    env:
    - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
    - {name: CONTROLLER_PUBLISH_SERVICE, value: kong/kong-proxy}
    - {name: CONTROLLER_KONG_ADMIN_TLS_SKIP_VERIFY, value: "true"}
    - {name: CONTROLLER_KONG_ADMIN_TOKEN, valueFrom: {secretKeyRef: {name: admin-token, key: token}}}`
	chartGateway = `
  - name: proxy
    image: kong:3.9
    env:
    - {name: KONG_ROUTER_FLAVOR, value: traditional}`
	tokenSecret = `
apiVersion: v1
kind: Secret
metadata: {name: admin-token, namespace: kong}
stringData: {token: ` + kongToken + `}`
)

func chartPod(name, containers string) string {
	return `
---
apiVersion: v1
kind: Pod
metadata: {name: ` + name + `, namespace: kong, labels: {app.kubernetes.io/component: app}}
spec:
  nodeName: stand-in
  containers:` + containers
}

var (
	sidecarLayout = tokenSecret + chartPod("kong", chartController+`
    - {name: CONTROLLER_KONG_ADMIN_URL, value: "https://localhost:8444"}`+chartGateway+`
    - {name: KONG_ADMIN_LISTEN, value: "127.0.0.1:8444 http2 ssl, [::1]:8444 http2 ssl"}`)

	splitLayout = tokenSecret + chartPod("controller", chartController+`
    - {name: CONTROLLER_DUMP_CONFIG, value: "true"}
    - {name: CONTROLLER_KONG_ADMIN_SVC, value: "$(POD_NAMESPACE)/gateway-admin"}`) +
		chartPod("gateway-a", chartGateway) + chartPod("gateway-b", chartGateway) + `
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: gateway-admin-1, namespace: kong, labels: {kubernetes.io/service-name: gateway-admin}}
addressType: IPv4
ports: [{name: kong-admin-tls, port: 8444}]
endpoints:
- {addresses: [192.0.2.1], targetRef: {kind: Pod, namespace: kong, name: gateway-a}}
- {addresses: [192.0.2.2], targetRef: {kind: Pod, namespace: kong, name: gateway-b}}`
)

// applyFromExample creates the objects in these files of the example until the test ends.
func applyFromExample(t *testing.T, c *cluster, names ...string) {
	t.Helper()
	c.namespaces(t, "kong", "shop", "billing")
	var documents []string
	for _, name := range names {
		text := readFile(t, filepath.Join(example, "manifests", name+".yaml"))
		documents = append(documents, strings.Split(text, "---\n")...)
	}
	isNamespace := func(document string) bool { return strings.Contains(document, "kind: Namespace\n") }
	c.apply(t, strings.Join(slices.DeleteFunc(documents, isNamespace), "---\n"))
}

// wantOutput checks the exit code and what was printed, which must have none of the example's secrets.
func wantOutput(t *testing.T, r result, code int, parts ...string) {
	t.Helper()
	output := r.stdout + r.stderr
	missing := slices.DeleteFunc(parts, func(part string) bool { return strings.Contains(output, part) })
	if r.code != code || len(missing) > 0 || strings.Contains(output, "made-up") {
		t.Errorf("want exit %d, no secret and %q; got exit %d:\n%s", code, missing, r.code, output)
	}
}

func TestPlainDiffNamesTheObject(t *testing.T) {
	c, lastGood := startCluster(t), readFile(t, filepath.Join(example, "last-good.yaml"))
	applyFromExample(t, c, "gateway", "shop", "billing")
	for _, layout := range []struct {
		name, pods, source string
		ports              map[string]net.Addr
		alsoSays, finding  string
		code               int
	}{
		{
			name: "sidecar", pods: sidecarLayout, source: "Kong at pod kong/kong",
			ports: map[string]net.Addr{"kong:8444": kongStandIn(t, lastGood)},
		},
		{
			name: "split, with an empty replica", pods: splitLayout,
			source: "Kong at pod kong/gateway-b", finding: "gateway-empty", code: 1,
			ports: map[string]net.Addr{
				"gateway-a:8444": kongStandIn(t, ""), "gateway-b:8444": kongStandIn(t, lastGood),
			},
		},
		{
			name: "split, with only the controller to ask", pods: splitLayout,
			source: "the controller in pod kong/controller",
			ports: map[string]net.Addr{
				"gateway-a:8444": kongStandIn(t, ""), "controller:10256": controllerStandIn(t, lastGood),
			},
			alsoSays: "Kong rejects a consumer of KongConsumer/billing/billing-app:",
		},
	} {
		t.Run(layout.name, func(t *testing.T) {
			forwardingNode(t, c, layout.ports)
			c.apply(t, layout.pods)
			wantOutput(t, c.kicdump(t, "diff"), layout.code, "--- "+layout.source, "No changes")

			applyFromExample(t, c, "new-consumer")
			culprit := []string{
				"--- " + layout.source,
				"now\n\n@@ KongConsumer/billing/billing-app @@\n! rejected: ",
				"2 added", layout.alsoSays,
			}
			wantOutput(t, c.kicdump(t, "diff"), 1, culprit...)

			bundle := filepath.Join(t.TempDir(), "bundle.tar.gz")
			wantOutput(t, c.kicdump(t, "dump", "-o", bundle), 0)
			wantOutput(t, kicdump(t, "diff", "-f", bundle), 1, culprit[:3]...)
			wantOutput(t, kicdump(t, "inspect", bundle, "findings"), 0, layout.finding)
			wantOutput(t, kicdump(t, "inspect", bundle, "settings"), 0,
				"3.9.3", `"traditional"`, "the controller's environment")
		})
	}
}

func TestAnUnreachableGatewayCostsOnlyTheDiff(t *testing.T) {
	c := startCluster(t)
	applyFromExample(t, c, "gateway", "shop")
	forwardingNode(t, c, nil)
	c.apply(t, sidecarLayout)
	wantOutput(t, c.kicdump(t, "diff"), 2, "there is no last good config", "pod kong/kong", "--dump-config")

	bundle := filepath.Join(t.TempDir(), "bundle.tar.gz")
	wantOutput(t, c.kicdump(t, "dump", "-o", bundle), 0, "the bundle has no diff")
	wantOutput(t, kicdump(t, "inspect", bundle, "settings"), 0, `"traditional"`, "the gateway's pod")
}

func TestAKongNamedByURLLendsItsRouter(t *testing.T) {
	url := "https://" + kongStandIn(t, readFile(t, filepath.Join(example, "last-good.yaml"))).String()
	bundle := filepath.Join(t.TempDir(), "bundle.tar.gz")
	tokenFile := writeFile(t, filepath.Join(t.TempDir(), "token"), kongToken+"\n")
	wantOutput(t, kicdump(t, "dump", "-f", filepath.Join(example, "manifests"), "-o", bundle, "--last-good", url,
		"--kong-admin-tls-skip-verify", "--kong-admin-token-file", tokenFile), 0, "2 added.")
	wantOutput(t, kicdump(t, "inspect", bundle, "settings"), 0, `"traditional"`, "Kong's Admin API")
}
