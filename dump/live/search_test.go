package live_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/pipeline"
)

// deployedPod is a pod of one revision of a Deployment. Its cluster domain tells which.
func deployedPod(namespace, deployment string, revision int) string {
	return fmt.Sprintf(`{metadata: {
		name: %[2]s-r%[3]d-x, namespace: %[1]s, creationTimestamp: "2020-01-0%[3]dT00:00:00Z",
		labels: {pod-template-hash: r%[3]d},
		ownerReferences: [{kind: ReplicaSet, name: %[2]s-r%[3]d, controller: true}]},
		spec: {containers: [{
			name: ingress-controller, image: "kong/kubernetes-ingress-controller:3.5",
			args: [--cluster-domain=%[2]s.%[3]d]}]}}`, namespace, deployment, revision)
}

func TestControllersAreToldApartByOwner(t *testing.T) {
	objects := yamlByPath{chartPods: items(
		deployedPod("kong", "blue", 1), deployedPod("kong", "blue", 2), deployedPod("kong", "green", 3),
		deployedPod("apps", "watched", 4), deployedPod("edge", "near", 5),
	)}
	for _, test := range []struct {
		search live.Search
		want   string
	}{
		{
			live.Search{Namespace: "kong", IngressClass: "kong"},
			"2 controllers: kong (blue in namespace kong), kong (green in namespace kong); pick one",
		},
		{live.Search{Namespace: "default"}, "there are 4 controllers"},
		{live.Search{Controller: "blue"}, "took blue.2"},
		{live.Search{Controller: "red"}, "matches --controller; found: kong (blue in"},
		{live.Search{Namespace: "edge"}, "took near.5"},
		{live.Search{Namespace: "edge", Namespaces: []string{"apps", "edge"}, IngressClass: "kong"}, "took near.5"},
	} {
		_, pass, err := discover(t, test.search, objects)
		if got := fmt.Sprint("took ", pass.Settings.ClusterDomain, " ", err); !strings.Contains(got, test.want) {
			t.Errorf("%+v: %s, want %q", test.search, got, test.want)
		}
	}
}

// fromSecret is a cluster whose controller takes these variables from a Secret.
func fromSecret(variables map[string]string) yamlByPath {
	var data []string
	for name, value := range variables {
		data = append(data, name+": "+base64.StdEncoding.EncodeToString([]byte(value)))
	}
	pod := controllerPod("a", "Running", "3.5", "envFrom: [{prefix: CONTROLLER_, secretRef: {name: all}}]")
	return yamlByPath{
		chartPods:                             items(pod),
		"/api/v1/namespaces/kong/secrets/all": "{data: {" + strings.Join(data, ", ") + "}}",
	}
}

func TestTextFromASecretIsUsedButNotShown(t *testing.T) {
	kong := kongReplies("postgres", "0")
	kong["/CANARY/services?size=1000&tags=CANARY-tag"] = `{"data": [{"name": "a", "tags": ["CANARY-tag", "kept"]}]}`
	installation, pass, err := discover(t, live.Search{InCluster: true}, fromSecret(map[string]string{
		"KONG_ADMIN_URL":        strings.Replace(serve(t, replies(t, kong)).URL, "//", "//CANARY@", 1),
		"KONG_WORKSPACE":        "CANARY",
		"KONG_ADMIN_FILTER_TAG": "CANARY-tag",
		"CLUSTER_DOMAIN":        "CANARY",
		"INGRESS_CLASS":         "CANARY",
		"PUBLISH_SERVICE":       "kong/CANARY",
		"WATCH_NAMESPACE":       "CANARY",
	}))
	if err != nil {
		t.Fatal(err)
	}
	wantFinding(t, pass, "setting-unknown", "--kong-workspace is from a Secret")
	gateway, err := installation.Gateway()
	if err != nil {
		t.Fatal(err)
	}
	config, err := gateway.Config(t.Context(), pass.Settings)
	if err != nil || !strings.Contains(string(config), "kept") {
		t.Errorf("the config is %s, and the error %v", config, err)
	}
	shown, _ := json.Marshal([]any{pass.Settings, pass.Findings(), gateway.Name, string(config)})
	if strings.Contains(string(shown), "CANARY") {
		t.Errorf("a secret is in %s", shown)
	}
}

func TestTheNameOfAnObjectIsNoSecret(t *testing.T) {
	objects := fromSecret(map[string]string{"INGRESS_CLASS": "edge", "WATCH_NAMESPACE": "shop,CANARY"})
	objects["/apis/networking.k8s.io/v1/ingressclasses"] = items("{metadata: {name: edge}}")
	objects["/api/v1/namespaces"] = items("{metadata: {name: shop}}")
	_, pass, _ := discover(t, live.Search{}, objects)
	if s := pass.Settings; s.IngressClass != "edge" || s.WatchNamespaces != nil {
		t.Errorf("the class is %s, and the namespaces are %v", s.IngressClass, s.WatchNamespaces)
	}
}

func TestASettingThatTheUserGaveIsNotInDoubt(t *testing.T) {
	pass := pipeline.NewPass()
	if err := pass.Settings.Set("cluster-domain", "given", "a flag"); err != nil {
		t.Fatal(err)
	}
	cluster := clusterAt(t, apiServer(t, fromSecret(map[string]string{"CLUSTER_DOMAIN": "CANARY"})))
	_, err := live.Discover(t.Context(), live.Search{Cluster: cluster}, pass)
	if got := fmt.Sprint(pass.Findings()); err != nil || strings.Contains(got, "cluster-domain") {
		t.Errorf("the findings are %s, and the error %v", got, err)
	}
}
