package e2e

import (
	"path/filepath"
	"strings"
	"testing"
)

// userWith returns the cluster as someone sees it who has these rules in the namespace shop, and no others.
func userWith(t *testing.T, c *cluster, rules string) *cluster {
	t.Helper()
	c.apply(t, `---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: developer, namespace: shop}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: developer, namespace: shop}, rules: `+rules+`}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: developer, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: developer}
subjects: [{kind: ServiceAccount, name: developer, namespace: shop}]
`)
	return c.asServiceAccount(t, "shop", "developer")
}

func TestARoleInOneNamespace(t *testing.T) {
	c := exampleCluster(t)
	c.apply(t, `
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: broken, namespace: shop}
spec: {ingressClassName: kong, rules: [{http: {paths: [
  {path: /broken, pathType: Prefix, backend: {service: {name: absent, port: {number: 80}}}}]}}]}
`)
	developer := userWith(t, c, `[{apiGroups: ["*"], resources: ["*"], verbs: [list]}]`)

	wantOutput(t, developer.kicdump(t, "check", "-n", "shop"), 1, "Ingress/shop/broken", "outside shop (forbidden)")
	wantOutput(t, developer.kicdump(t, "explain", "-n", "shop", "ingress", "shop/cart"), 0,
		"The controller has accepted it.")
	wantOutput(t, developer.kicdump(t, "explain", "-n", "shop", "ingress", "shop/absent"), 2, "no object that affects")
	wantOutput(t, developer.kicdump(t, "explain", "-n", "shop", "kongconsumer", "billing/billing-app"), 2,
		"KongConsumer/billing/billing-app is unknown", "(forbidden)")

	for _, command := range []string{"check", "translate", "diff"} {
		wantOutput(t, developer.kicdump(t, command), 2, "every list is forbidden", "-n")
	}
	folder := t.TempDir()
	wantOutput(t, developer.kicdump(t, "dump", "-n", "billing", "-o", folder+"/"), 2, "every list is forbidden")
	wantEqual(t, "what was written", bundleIn(t, folder), unpacked{})
}

func TestASettingFromASecretStaysOutOfTheBundle(t *testing.T) {
	c := exampleCluster(t)
	forwardingNode(t, c, nil)
	c.apply(t, tokenSecret+chartPod("kong", chartController+`
    - {name: CONTROLLER_KONG_WORKSPACE, valueFrom: {secretKeyRef: {name: admin-token, key: token}}}
    - {name: CONTROLLER_CLUSTER_DOMAIN, value: "$(CONTROLLER_KONG_ADMIN_TOKEN).local"}`))
	folder := filepath.Join(t.TempDir(), "bundle") + "/"
	wantOutput(t, c.kicdump(t, "dump", "-o", folder), 0)
	wantOutput(t, c.kicdump(t, "check"), 1, "setting-unknown", "--kong-workspace is from a Secret")
	for name, content := range bundleIn(t, folder) {
		if strings.Contains(content, kongToken) {
			t.Errorf("%s has the Secret's text", name)
		}
	}
	given := c.kicdump(t, "check", "--kong-workspace=team", "--cluster-domain=local").stdout
	wantEqual(t, "whether settings that were given are in doubt", strings.Contains(given, "setting-unknown"), false)
}
