package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/kicdump/kicdump/cmd/kicdump/e2e/internal/rig"
)

// application has a Service with a target, a plugin with a secret, and an Ingress.
func application(i int, timeout, token string) string {
	return fmt.Sprintf(`---
{apiVersion: v1, kind: Service, metadata: {name: app-%[1]d, namespace: team}, spec: {ports: [{port: 80}]}}
---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4, ports: [{port: 80}],
 metadata: {name: app-%[1]d, namespace: team, labels: {kubernetes.io/service-name: app-%[1]d}},
 endpoints: [{addresses: [192.0.2.1]}]}
---
{apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: app-%[1]d, namespace: team},
 plugin: session, config: {idling_timeout: %[2]s, secret: %[3]s}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress,
 metadata: {name: app-%[1]d, namespace: team, annotations: {konghq.com/plugins: app-%[1]d}},
 spec: {ingressClassName: kong, rules: [{host: app-%[1]d.example.com, http: {paths: [
  {path: '/~/v\d+$', pathType: ImplementationSpecific, backend: {service: {name: app-%[1]d, port: {number: 80}}}}]}}]}}
`, i, timeout, token)
}

func applications(count int) string {
	var manifests strings.Builder
	for i := range count {
		manifests.WriteString(application(i, "1", "made-up-secret"))
	}
	return manifests.String()
}

// tempFile returns the path of a file that lasts as long as the test.
func tempFile(t *testing.T, content string) string {
	t.Helper()
	return writeFile(t, filepath.Join(t.TempDir(), "input.yaml"), content)
}

const lostRoute = `---
{apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass,
 metadata: {name: kong, annotations: {konghq.com/gatewayclass-unmanaged: "true"}},
 spec: {controllerName: konghq.com/kic-gateway-controller}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: public, namespace: kong},
 spec: {gatewayClassName: kong, listeners: [{name: http, port: 80, protocol: HTTP}]}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: lost, namespace: team},
 spec: {parentRefs: [{name: public, namespace: kong}], rules: [{backendRefs: [{name: app-0, port: 80}]}]}}
`

const shop = "testdata/report/shop.yaml"

// outage has a plugin that Kong refuses, a route that no Gateway takes, one that is new, and one that is gone.
func outage(t *testing.T) []string {
	t.Helper()
	before := applications(3) + application(7, "1", "made-up-secret")
	now := strings.Replace(applications(2), "192.0.2.1", "192.0.2.2", 1) +
		application(2, "true", "made-up-other") + application(3, "1", "made-up-secret") + lostRoute
	return []string{"-f", tempFile(t, now), "--last-good", tempFile(t, before)}
}

func TestTheReportNeverMisleads(t *testing.T) {
	browser := startBrowser(t)

	t.Run("a sound config is green", func(t *testing.T) {
		b := openReport(browser, t, "-f", tempFile(t, applications(1)))
		b.shows("header.clean > *", "Nothing is rejected or dropped.", "Checked 1 route.")
	})

	t.Run("a plugin with no schema", func(t *testing.T) {
		manifests := strings.Replace(applications(1), "plugin: session", "plugin: our-own", 1)
		b := openReport(browser, t, "-f", tempFile(t, manifests))
		b.shows("header.unknown", "Not known")
		b.says("unverified", "KongPlugin/team/app-0")
	})

	t.Run("kinds that could not be read", func(t *testing.T) {
		b := openReport(browser, t, "-f", "../testdata/support-bundle")
		b.shows("header.clean")
		b.shows("header p", "Not read")
		b.follow("Not read")
		b.choose("kind", "Secret")
		b.shows(".list .row", "Secret not collected")
	})

	t.Run("a gateway that is down", func(t *testing.T) {
		gateway := httptest.NewServer(http.NotFoundHandler())
		gateway.Close()
		address := reportOf(t, "-f", shop, "--last-good", gateway.URL)
		const reason = "refused"
		b := openPage(browser, t, address)
		b.shows(`nav a[href="#changes"] span`)
		b.says("It is not known what changed", reason)
		manifest := filepath.Dir(strings.TrimPrefix(address, "file://")) + "/manifest.json"
		if content := readFile(t, manifest); !strings.Contains(content, reason) {
			t.Errorf("the manifest has no reason:\n%s", content)
		}
	})

	t.Run("a config that Kong refuses", func(t *testing.T) {
		b := openReport(browser, t, outage(t)...)
		b.follow("Routes")
		b.shows(".refusal > p", "Kong does not have this config")
		b.shows(".refusal .change .subject", "route team.app-7")
		b.shows(".route .standing",
			"differs in the last good config", "differs in the last good config", "as in the last good config",
			"not in the last good config")
		b.shows(".fruitless", "HTTPRoute/team/lost")
	})

	t.Run("weights", func(t *testing.T) {
		b := openReport(browser, t, "-f", shop)
		b.follow("Routes")
		b.search("canary")
		b.says("100% Service/shop/cart", "0% Service/shop/cart-next (weight 0)")
		b.search("split")
		b.says("100% Service/shop/cart", "0% Service/shop/down (no ready target)")
	})

	t.Run("a disabled key-auth", func(t *testing.T) {
		b := openReport(browser, t, "-f", shop)
		b.shows("header.clean")
		b.follow("Routes")
		b.search("Ingress/shop/admin")
		b.shows(".route dd .badge", "disabled", "open")
		b.search("Ingress/shop/orders")
		b.shows(".route dd .badge")
		b.says("key-auth")
	})

	t.Run("a host that no route names", func(t *testing.T) {
		b := openReport(browser, t, "-f", shop)
		b.follow("Routes")
		b.search("red.tenants.example")
		b.shows(".route .cover", "Its wildcard *.tenants.example covers red.tenants.example", "It matches any host")
	})

	for _, flavor := range []string{"traditional_compatible", "expressions"} {
		t.Run("a header match under "+flavor, func(t *testing.T) {
			b := openReport(browser, t, "-f", shop, "--router-flavor", flavor, "--keep", "header:X-Plan")
			b.follow("Routes")
			b.search("HTTPRoute/shop/plans")
			b.says("x-plan: gold", "x-plan: free", "x-token (value redacted)")
		})
	}

	t.Run("names stay text", func(t *testing.T) {
		const name = `</script><!--<img/src/onerror>`
		const class = name + "{{script}}"
		manifests := strings.NewReplacer(
			"ingressClassName: kong", "ingressClassName: '"+class+"'",
			"kind: KongPlugin, metadata: {name: app-0", "kind: KongPlugin, metadata: {name: '"+name+"'",
			"konghq.com/plugins: app-0", "",
		).Replace(application(0, "true", "made-up-secret"))
		b := openReport(browser, t, "-f", tempFile(t, manifests), "--ingress-class", class)
		b.says(class)
		b.shows(".finding.warning .subject", name)
		b.follow("KongPlugin/team/" + name)
		b.shows("h2", name)
		b.search("https://app-0.example.com/a'b")
		b.shows(".command", `'https://app-0.example.com/a'\''b'`)
		b.shows("img")
		b.shows("title", "kicdump report")
	})
}

func TestTheReportAnswersWithoutATerminal(t *testing.T) {
	browser := startBrowser(t)

	t.Run("from the top to the field at fault, and back", func(t *testing.T) {
		b := openReport(browser, t, outage(t)...)
		b.shows("header.rejected > *", "Kong rejects this config", "1 rejected, 1 dropped")
		b.shows(".finding.rejected > .title .subject", "KongPlugin/team/app-2")
		b.shows(".finding.rejected .change pre span",
			"- config.idling_timeout: 1", "+ config.idling_timeout: true", "~ config.secret: changed")
		b.shows(".shift .subject", "app-3.example.com", "app-7.example.com")

		b.follow("KongPlugin/team/app-2")
		b.shows("mark", "idling_timeout: true  # ← rejected: invalid")
		b.says("It is referenced by", "Ingress/team/app-2", "config.secret It is a secret.")
		b.follow("Ingress/team/app-2")
		b.says("must be a number", "strip_path", "Service/team/app-2")
		b.move("history.back()")
		b.shows("h2", "KongPlugin/team/app-2")
	})

	t.Run("an added entity has content", func(t *testing.T) {
		b := openReport(browser, t, outage(t)...)
		b.follow("Changes")
		b.search("added plugin")
		b.shows(".list .change .yaml", "idling_timeout: 1")
	})

	t.Run("every kind of entity has a view", func(t *testing.T) {
		b := openReport(browser, t, "-f", shop)
		b.follow("Consumers")
		b.follow("mobile")
		b.says("key-auth, from Secret/shop/mobile-key", "minute: 5")
		b.follow("Routes")
		b.follow("shop.orders.")
		b.says("consumersmobile", "Kong's default")
		b.follow("key-auth")
		b.shows("h2", "Plugin key-auth on route shop.orders.")
		b.follow("Services")
		b.follow("shop.cart.80")
		b.says("192.0.2.1:80", "connect 60s")
	})

	t.Run("filters are in the address", func(t *testing.T) {
		address := reportOf(t, outage(t)...)
		b := openPage(browser, t, address)
		b.follow("Findings")
		b.choose("severity", "dropped")
		b.choose("kind", "KongPlugin")
		b.shows(".finding")
		b.move("history.back()")

		other := openPage(browser, t, address)
		other.visit(evaluate[string](b, "location.hash"))
		other.shows(".finding .subject", "HTTPRoute/team/lost")
		other.shows("option:checked", "dropped", "any", "any", "any")
	})

	t.Run("a pasted URL", func(t *testing.T) {
		b := openReport(browser, t, "-f", shop)
		b.search("https://shop.example/orders/7")
		b.shows(".candidates .route .aside", "Ingress/shop/orders")
		b.shows(".command", "kicdump route -f BUNDLE 'https://shop.example/orders/7'")
		b.shows(".answer")
	})

	t.Run("a pasted URL under serve", func(t *testing.T) {
		b := openPage(browser, t, serve(t, "-f", shop))
		b.search("https://shop.example/orders/7")
		waitFor(t, "from Ingress/shop/orders", func() string { return b.texts(".answer")[0] })
	})

	t.Run("the rest of a list opens, by keyboard", func(t *testing.T) {
		b := openReport(browser, t, "-f", tempFile(t, applications(62)))
		b.follow("Routes")
		b.shows(".route", slices.Repeat([]string{"Ingress/"}, 50)...)
		b.shows(".list > .some > .rest", "and 12 more")
		b.do(chromedp.SendKeys(chromedp.CSS(".list > .some > .rest"), kb.Enter))
		b.shows(".route", slices.Repeat([]string{"Ingress/"}, 62)...)
		b.shows(".route:nth-child(51) :focus", "team.app-")
	})

	t.Run("the rest of a list in a message opens", func(t *testing.T) {
		const foreign = "nginx.ingress.kubernetes.io/"
		annotations := "annotations: {" + foreign + "enable-cors: 'true', " + foreign + "cors-max-age: '5', "
		manifests := strings.Replace(applications(1), "annotations: {", annotations, 1)
		b := openReport(browser, t, "-f", tempFile(t, manifests))
		b.follow("Findings")
		b.says(foreign + "cors-max-age and 1 more")
		b.do(chromedp.Click(chromedp.CSS(".finding summary")))
		b.shows(".finding details[open] code", foreign+"enable-cors")
	})

	t.Run("a word explains itself, on paper too", func(t *testing.T) {
		b := openReport(browser, t, outage(t)...)
		const isShown = `document.getElementById("word-dropped").checkVisibility()`
		onScreen := evaluate[bool](b, isShown)
		b.do(chromedp.Click(chromedp.CSS(".finding.rejected .word")))
		b.shows(":popover-open", "Kong rejects the whole configuration")
		b.emulate("print", "light", 800)
		if onPaper := evaluate[bool](b, isShown); onScreen || !onPaper {
			t.Errorf("another word is explained on screen: %t, and on paper: %t", onScreen, onPaper)
		}
	})
}

// serve runs that command until the test ends, and returns its URL once it is ready.
func serve(t *testing.T, args ...string) string {
	t.Helper()
	addresses, err := rig.FreeAddresses(1)
	if err != nil {
		t.Fatal(err)
	}
	server, err := rig.Start(t.TempDir(), binary, append([]string{"serve", "--listen", addresses[0]}, args...)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	url := "http://" + addresses[0] + "/"
	eventually(t, func() error {
		reply, err := http.Get(url + "readyz")
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		if reply.StatusCode != http.StatusOK {
			return errors.New(reply.Status)
		}
		return nil
	})
	return url
}

func waitFor(t *testing.T, want string, text func() string) {
	t.Helper()
	eventually(t, func() error {
		if got := text(); !strings.Contains(got, want) {
			return errors.New(got)
		}
		return nil
	})
}

func TestTheReportIsAccessible(t *testing.T) {
	b := openReport(startBrowser(t), t, append(outage(t), "-f", shop)...)
	views := []string{
		"#findings", "#changes", "#routes", "#services", "#plugins", "#consumers", "#objects", "#redacted", "#unread",
		"#object?name=KongPlugin/team/app-2", "#object?name=Ingress/shop/admin", "#search?q=https://shop.example/",
		"#requests", "#finding?name=1", "#route?name=shop.orders.cart.shop.example.80",
		"#route?name=team.app-3.app-3.app-3.example.com.80", "#overview",
	}
	const phone = 360
	for _, scheme := range []string{"light", "dark"} {
		b.emulate("screen", scheme, phone)
		for _, view := range views {
			b.visit(view)
			b.isAccessible()
			if header := evaluate[float64](b, "view.offsetTop"); header >= 640/2 {
				t.Errorf("%s has a header of %g on a phone", view, header)
			}
			if width := evaluate[int](b, "document.documentElement.scrollWidth"); width > phone {
				t.Errorf("%s is %d wide on a phone", view, width)
			}
		}
	}
}
