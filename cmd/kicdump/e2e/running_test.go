package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/kicdump/kicdump/pipeline"
)

// An install is the example's shop behind a controller and two gateways. The test plays the controller.
type install struct {
	*testing.T
	*cluster
	a, b *gateway
	// raised collects the codes that any check has printed.
	raised map[string]bool
}

const (
	lateURL = "shop.example.com/late"
	cartURL = "shop.example.com/cart"
	// runningController looks for changes often, so that kicdump need not wait long for it.
	runningController = chartController + `
    - {name: CONTROLLER_PROXY_SYNC_SECONDS, value: "0.1"}
    - {name: CONTROLLER_KONG_ADMIN_SVC, value: kong/gateway-admin}`
)

func newInstall(t *testing.T, raised map[string]bool, hasDatabase bool, gates string) install {
	in := install{t, startCluster(t), startGateway(t, hasDatabase), startGateway(t, false), raised}
	if hasDatabase {
		in.b = in.a
	}
	applyFromExample(t, in.cluster, "gateway", "shop", "billing")
	forwardingNode(t, in.cluster, map[string]net.Addr{"gateway-a:8444": in.a.address, "gateway-b:8444": in.b.address})
	_, gateways, _ := strings.Cut(splitLayout, `gateway-admin"}`)
	in.apply(t, tokenSecret+gateways+chartPod("controller",
		strings.Replace(runningController, ":3.5", ":3.5.13", 1)+
			"\n    - {name: CONTROLLER_FEATURE_GATES, value: '"+gates+"'}"))
	in.sync(in.a, in.b)
	return in
}

// sync gives gateways what the objects give. Flags may leave some out, as a fallback or a failed sync does.
func (in install) sync(gateways ...*gateway) { in.syncWith(nil, gateways...) }

func (in install) syncWith(flags []string, gateways ...*gateway) {
	config := in.kicdump(in.T, append([]string{"translate", "--show-secrets", "--format=json"}, flags...)...).stdout
	for _, g := range gateways {
		g.post(in.T, config)
	}
}

func (in install) addLate(plugin, config string) {
	annotations := ""
	if plugin != "" {
		annotations = ", annotations: {konghq.com/plugins: late}"
		in.apply(in.T, `{apiVersion: configuration.konghq.com/v1, kind: KongPlugin,
			metadata: {name: late, namespace: shop}, plugin: `+plugin+`, config: `+config+`}`)
	}
	in.apply(in.T, `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: late, namespace: shop`+
		annotations+`}, spec: {ingressClassName: kong, rules: [{host: shop.example.com, http: {paths: [
			{path: /late, pathType: Prefix, backend: {service: {name: cart, port: {number: 80}}}}]}}]}}`)
}

func (in install) crash(pod, container string) {
	in.kubectl(in.T, "-n", "kong", "patch", "pod/"+pod, "--subresource=status", "--type=merge", "-p", `{"status": {
		"phase": "Running", "conditions": [{"type": "Ready", "status": "False"}], "containerStatuses": [
		{"name": "`+container+`", "image": "i", "imageID": "", "ready": false, "restartCount": 9,
			"state": {"waiting": {"reason": "CrashLoopBackOff"}}}]}}`)
}

func (in install) refuse(message string) {
	in.apply(in.T, fmt.Sprintf(`{apiVersion: v1, kind: Event, metadata: {name: late.1, namespace: shop}, type: Warning,
		reason: KongConfigurationApplyFailed, message: %q, count: 3, lastTimestamp: %q,
		involvedObject: {kind: KongPlugin, namespace: shop, name: late}}`, message, time.Now().Format(time.RFC3339)))
}

// wantCheck holds a bundle to the same answer as the cluster, and returns its path.
func (in install) wantCheck(code int, parts ...string) (bundle string) {
	in.Helper()
	checked := in.kicdump(in.T, "check", "--all")
	for _, match := range regexp.MustCompile(`\w\[([a-z-]+)\]`).FindAllStringSubmatch(checked.stdout, -1) {
		in.raised[match[1]] = true
	}
	bundle = filepath.Join(in.TempDir(), "bundle.tar.gz")
	wantOutput(in.T, in.kicdump(in.T, "dump", "-o", bundle), 0)
	wantOutput(in.T, kicdump(in.T, "replay", bundle), 0)
	for _, r := range []result{checked, kicdump(in.T, "check", "--all", "-f", bundle)} {
		wantOutput(in.T, r, code, append([]string{}, parts...)...)
	}
	return bundle
}

// wantLive asks a bundle and the cluster. want reads "gateway-a 404; gateway-b 10.0.1.11:8080".
func (in install) wantLive(bundle, url, want string) {
	in.Helper()
	for _, source := range [][]string{nil, {"-f", bundle}} {
		var answers struct {
			Requests []struct {
				Live []struct {
					Gateways, Targets []string
					Status            json.Number
				}
			}
		}
		args := append([]string{"route", "--format=json", "--consumer=mobile-app", url}, source...)
		if err := json.Unmarshal([]byte(in.kicdump(in.T, args...).ok(in.T)), &answers); err != nil {
			in.Fatal(err)
		}
		var got []string
		for _, live := range answers.Requests[0].Live {
			got = append(got, strings.Join(live.Gateways, " ")+" "+string(live.Status)+strings.Join(live.Targets, " "))
		}
		if got := strings.ReplaceAll(strings.Join(got, "; "), "kong/", ""); got != want {
			in.Errorf("route %s %s: got %q, want %q", url, source, got, want)
		}
	}
}

// openReport opens the page of the cluster's bundle, which must be the same under serve.
func (in install) openReport() tab {
	in.Helper()
	folder, browser := in.TempDir(), startBrowser(in.T)
	wantOutput(in.T, in.kicdump(in.T, "dump", "-o", folder+"/"), 0)
	wantSameUnderServe(browser, in.T, "file://"+folder+"/report.html")
	return openPage(browser, in.T, "file://"+folder+"/report.html")
}

// wantPage runs the command of a block in the walkthrough's part on a 404, and looks for the lines that it shows.
func (in install) wantPage(heading string, code int) {
	in.Helper()
	page := readFile(in.T, project+"/docs/walkthrough.md")
	pattern := regexp.MustCompile(`(?s)\*\*` + heading + ".*?```sh\n(.*?)\n```.*?```text\n(.*?)\n```")
	block := pattern.FindStringSubmatch(page)
	wantOutput(in.T, newReader(in.T).shell(in.cluster, block[1]), code, strings.Split(block[2], "\n")...)
}

var outages = []struct {
	name        string
	hasDatabase bool
	gates       string
	run         func(install)
}{
	{name: "two healthy replicas, and an old Event", run: func(in install) {
		in.addLate("cors", "{}")
		in.refuse("invalid config.origins: expected an array")
		in.sync(in.a, in.b)
		bundle := in.wantCheck(0, "gateway-a serves what", "gateway-b serves what", "No findings")
		in.wantLive(bundle, lateURL, "gateway-a gateway-b 10.0.1.11:8080")
		wantOutput(in.T, in.kicdump(in.T, "diff"), 0, "No changes.")
	}},
	{name: "a sync that is under way", run: func(in install) {
		in.addLate("", "")
		config := in.kicdump(in.T, "translate", "--show-secrets", "--format=json").stdout
		in.a.post(in.T, config)
		in.b.afterExport = func() { in.b.post(in.T, config) }
		wantOutput(in.T, in.kicdump(in.T, "check"), 0, "gateway-b serves what")
	}},
	{name: "a replica missed a push", run: func(in install) {
		in.addLate("", "")
		in.sync(in.a)
		in.wantLive(in.wantCheck(1, "dropped[gateway-stale] Pod/kong/gateway-b"), lateURL,
			"gateway-a 10.0.1.11:8080; gateway-b 404")
		in.wantPage("A stale replica", 1)
		b := in.openReport()
		b.shows(".replica .badge", "healthy", "in sync", "not in sync")
		b.follow("Routes")
		b.shows(".route .live", "kong/gateway-a: the same", "kong/gateway-b: 404: no route matches")
		b.follow("shop.late.")
		b.shows(".caveats", "kong/gateway-b: 404")
		tests := writeFile(in.T, filepath.Join(in.TempDir(), "r.yaml"),
			"[{url: "+lateURL+", expect: {backend: shop/cart}}]")
		wantOutput(in.T, in.kicdump(in.T, "route", "--requests", tests), 1,
			"on kong/gateway-b, backend: want shop/cart")

		folder := in.TempDir()
		names, bundle := filepath.Join(folder, "names.json"), filepath.Join(folder, "bundle")+"/"
		wantOutput(in.T, in.kicdump(in.T, "dump", "--anonymize", "--name-map", names, "-o", bundle), 0)
		wantOutput(in.T, kicdump(in.T, "check", "-f", bundle), 1, "dropped[gateway-stale]", "the gateway lacks 1 route")
		for _, name := range []string{"manifest", "gateways", "history"} {
			text := readFile(in.T, bundle+name+".json")
			if found := regexp.MustCompile("shop|cart|billing").FindString(text); found != "" {
				in.Errorf("%s.json has %q", name, found)
			}
		}
	}},
	{name: "the controller is crash-looping", run: func(in install) {
		in.crash("controller", "ingress-controller")
		in.addLate("", "")
		in.wantLive(in.wantCheck(1, "dropped[controller-down] Pod/kong/controller"), lateURL, "gateway-a gateway-b 404")
		in.wantPage("Ask the gateways", 0)
		in.wantPage("A dead controller", 1)
		in.a.restart()
		in.b.restart()
		in.wantLive(in.wantCheck(1, "dropped[gateway-empty] Pod/kong/gateway-a"), cartURL, "gateway-a gateway-b 404")
	}},
	{name: "the controller is scaled to zero", run: func(in install) {
		in.kubectl(in.T, "-n", "kong", "delete", "pod/controller", "--force", "--grace-period=0")
		const labels = "{app.kubernetes.io/component: app}"
		in.apply(in.T, `
apiVersion: apps/v1
kind: Deployment
metadata: {name: kic, namespace: kong, labels: `+labels+`}
spec:
  replicas: 0
  selector: {matchLabels: `+labels+`}
  template:
    metadata: {labels: `+labels+`}
    spec:
      containers:`+strings.ReplaceAll(runningController, "\n", "\n    "))
		in.addLate("", "")
		in.wantLive(in.wantCheck(1, "dropped[controller-down] Deployment/kong/kic"), lateURL, "gateway-a gateway-b 404")
	}},
	{name: "one gateway crashes, and the other does not answer", run: func(in install) {
		in.crash("gateway-a", "proxy")
		in.b.isSilent = true
		in.wantCheck(0, "warning[gateway-down] Pod/kong/gateway-a", "Not known: what the gateways serve")
	}},
	{name: "only Kong knows why it refuses", run: func(in install) {
		in.addLate("proxy-cache", "{strategy: memory, memory: {dictionary_name: kong_locks}}")
		in.refuse(`invalid plugin:proxy-cache: missing shared dict 'kong_locks' for made-up-shop-key`)
		in.wantCheck(1, "rejected[sync-failing] KongPlugin/shop/late",
			"missing shared dict 'kong_locks' for [redacted]")
	}},
	{name: "a pod is replaced during a rejection", run: func(in install) {
		in.addLate("", "")
		in.sync(in.a)
		in.kubectl(in.T, "-n", "shop", "patch", "kongplugin/rate-limit", "--field-manager=ada", "--type=merge",
			"-p", `{"config": {"minute": "lots"}}`)
		in.kubectl(in.T, "-n", "shop", "patch", "endpointslice/cart-1", "--type=merge",
			"-p", `{"endpoints": [{"addresses": ["10.0.1.44"]}]}`)
		bundle := in.wantCheck(1, "warning[targets-stale] Service/shop/cart", "warning[replicas-disagree]")
		in.wantLive(bundle, cartURL, "gateway-a gateway-b 10.0.1.11:8080")
		wantOutput(in.T, in.kicdump(in.T, "explain", "10.0.1.11"), 0, "is no endpoint now", "Service/shop/cart")
		wantOutput(in.T, kicdump(in.T, "history", "-f", bundle, cartURL), 0,
			"KongPlugin/shop/rate-limit changed by ada")
		in.wantPage("A bad change", 0)

		b := in.openReport()
		b.shows(".sign", "Controller: 1 of 1 healthy", "Gateways: 0 of 2 in sync")
		b.shows(".replica", "kong/controller", "kong/gateway-aIt differs", "kong/gateway-bIt differs")
		b.follow("Timeline")
		b.says("KongPlugin/shop/rate-limit changed by ada")
		b.visit("#route?name=shop.late.cart.shop.example.com.80")
		b.shows(".sample .live", "kong/gateway-a: shop/cart:80 gets /late/, with no plugins, at 10.0.1.11:8080",
			"kong/gateway-b: 404")
		b.shows(".way .live", "kong/gateway-a:10.0.1.11:8080")
	}},
	{name: "the fallback is live", gates: "FallbackConfiguration=true", run: func(in install) {
		in.addLate("rate-limiting", "{minute: lots}")
		in.syncWith([]string{"--without=ingress/shop/late"}, in.a, in.b)
		bundle := in.wantCheck(1, "falls back", "what depends on it: Ingress/shop/late")
		in.wantLive(bundle, lateURL, "gateway-a gateway-b 404")
		in.wantLive(bundle, cartURL, "gateway-a gateway-b 10.0.1.11:8080")
	}},
	{name: "a database has a route without its authentication", hasDatabase: true, run: func(in install) {
		in.addLate("key-auth", "{key_names: apikey}")
		in.syncWith([]string{"--without=kongplugin/shop/late"}, in.a)
		in.wantCheck(1, "partly live", "warning[half-applied] Ingress/shop/late")
		wantOutput(in.T, in.kicdump(in.T, "route", lateURL), 0, "live         shop/cart:80 gets /late, with no plugins")
	}},
	{name: "a database takes more", hasDatabase: true, run: func(in install) {
		in.addLate("rate-limiting", "{minute: 5, policy: cluster}")
		in.sync(in.a)
		in.wantCheck(0, "No findings")
		applyFromExample(in.T, in.cluster, "new-consumer")
		wantOutput(in.T, in.kicdump(in.T, "check"), 1, "dropped[duplicate]", "holds just one consumer")
	}},
	{name: "a database has entities that were made by hand", hasDatabase: true, run: func(in install) {
		service := entity{"name": "hotfix", "host": "192.0.2.9", "port": 80, "protocol": "http"}
		in.a.add("services", service)
		in.a.add("routes", entity{
			"name": "hotfix", "hosts": []any{"shop.example.com"}, "paths": []any{"/cart/v2"},
			"service": entity{"id": service["id"]},
		})
		in.wantLive(in.wantCheck(0, "warning[entity-foreign] Ingress/shop/cart", "the route hotfix"), cartURL+"/v2",
			"gateway-a gateway-b 192.0.2.9:80")
		wantOutput(in.T, in.kicdump(in.T, "diff"), 1, "the route hotfix")

		in.a.add("plugins", entity{"name": "request-termination", "config": entity{"body": "made-up-body"}})
		in.a.add("consumers", entity{"username": "till"})
		in.apply(in.T, `{apiVersion: configuration.konghq.com/v1, kind: KongConsumer, username: till,
			metadata: {name: till, namespace: shop, annotations: {kubernetes.io/ingress.class: kong}}}`)
		bundle := in.wantCheck(1, "rejected[entity-clash] KongConsumer/shop/till", "acts on every route")
		in.wantLive(bundle, cartURL, "gateway-a gateway-b 503")
	}},
}

func TestOutages(t *testing.T) {
	raised, ran := map[string]bool{}, 0
	for _, outage := range outages {
		t.Run(outage.name, func(t *testing.T) {
			ran++
			outage.run(newInstall(t, raised, outage.hasDatabase, outage.gates))
		})
	}
	for _, code := range pipeline.Codes() {
		if code.Traits&pipeline.AboutRunning != 0 && !raised[code.Name] && ran == len(outages) {
			t.Errorf("no outage raises %s", code.Name)
		}
	}
}
