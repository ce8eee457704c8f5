package e2e

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// gates has a route for each of some sets of plugins, many of which admit no one.
func gates() string {
	manifests := `{apiVersion: v1, kind: Service, metadata: {name: cart, namespace: shop}, spec: {ports: [{port: 80}]}}
---
{apiVersion: configuration.konghq.com/v1, kind: KongConsumer, username: mobile, credentials: [mobile-key, mobile-group],
 metadata: {name: mobile, namespace: shop, annotations: {kubernetes.io/ingress.class: kong}}}
---
{apiVersion: v1, kind: Secret, stringData: {key: made-up-key},
 metadata: {name: mobile-key, namespace: shop, labels: {konghq.com/credential: key-auth}}}
---
{apiVersion: v1, kind: Secret, stringData: {group: größe},
 metadata: {name: mobile-group, namespace: shop, labels: {konghq.com/credential: acl}}}
`
	for name, plugin := range map[string]string{
		"key": "key-auth", "jwt": "jwt", "acl": "acl, config: {allow: [staff]}", "end": "request-termination",
		"allow": "ip-restriction, config: {allow: [192.0.2.0/24]}", "own": "our-own",
	} {
		manifests += fmt.Sprintf(`---
{apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: %s, namespace: shop}, plugin: %s}
`, name, plugin)
	}
	for _, plugins := range []string{"allow,end", "end", "key,end", "key", "key,acl", "jwt", "allow", "own"} {
		manifests += fmt.Sprintf(`---
{apiVersion: networking.k8s.io/v1, kind: Ingress,
 metadata: {name: %[1]s, namespace: shop, annotations: {konghq.com/plugins: %[2]q}},
 spec: {ingressClassName: kong, rules: [{host: gates.example, http: {paths: [
  {path: /%[1]s, pathType: Exact, backend: {service: {name: cart, port: {number: 80}}}}]}}]}}
`, strings.ReplaceAll(plugins, ",", "-"), plugins)
	}
	return manifests
}

// openRoutes opens the routes of a recorded case that a search finds.
func openRoutes(browser context.Context, t *testing.T, name, words string) tab {
	t.Helper()
	b := openReport(browser, t, recordedCase(t, name)...)
	b.follow("Routes")
	b.search(words)
	return b
}

func TestTheReportMarksOnlyTheRouteAtFault(t *testing.T) {
	browser := startBrowser(t)

	t.Run("one path of three", func(t *testing.T) {
		b := openRoutes(browser, t, "ingress-real-migration", "Ingress/staging/travel")
		b.shows(".route .mark", "dropped service-missing")
		b.shows(".route.dropped", "/api/reviews")
	})

	t.Run("the winner of a conflict", func(t *testing.T) {
		b := openRoutes(browser, t, "ingress-default-backend-age", "Ingress/")
		b.shows(".route .aside", "a-landing", "a-web", "z-errors")
		b.shows(".route .mark")
		b.follow("Objects")
		b.search("Ingress/shop/z")
		b.shows(".row:has(.mark)", "zz-errors")
	})

	t.Run("one host of a tls entry", func(t *testing.T) {
		b := openRoutes(browser, t, "l4-tcpingress-tls", "TCPIngress/shop/mqtt")
		b.shows(".route:has(.mark) .subject", "shop.mqtt.1")
	})

	t.Run("each route to a missing Service", func(t *testing.T) {
		b := openReport(browser, t, "-f", shop, "--strict", "--without=service/shop/cart")
		b.visit("#routes?q=Ingress/shop/orders")
		b.shows(".route .mark", "service-missing")
	})

	t.Run("one rule of seven", func(t *testing.T) {
		b := openRoutes(browser, t, "httproute-weights", "HTTPRoute/shop/split")
		b.shows(".route .mark", "rejected invalid", "warning backend-absent")
		b.shows(".route:has(.mark) .subject", "split.6.", "split.5.")
	})
}

func TestTheReportSaysWhatKongAnswers(t *testing.T) {
	browser := startBrowser(t)
	withPlugin := func(plugin string) string {
		const session = "session, config: {idling_timeout: 1, secret: made-up-secret}"
		return strings.Replace(applications(1), session, plugin, 1)
	}
	for name, c := range map[string]struct {
		args                 []string
		search, says, stopAt string
	}{
		"a redirect":    {recordedCase(t, "httproute-redirect"), "", "Kong answers30", "redirect"},
		"all weights 0": {recordedCase(t, "httproute-weights"), "split.5", "503: each backend has weight 0", "targets"},
		"a rule with no backend": {
			recordedCase(t, "httproute-missing-backends"), "request-termination", "500: ", "request-termination",
		},
		"request-termination": {
			[]string{"-f", tempFile(t, withPlugin("request-termination, config: {status_code: 410}"))},
			"", "410: request-termination", "request-termination",
		},
		"an allow list": {
			[]string{"-f", tempFile(t, withPlugin("ip-restriction, config: {allow: [192.0.2.0/24]}"))},
			"", "only from allowed addresses", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := openReport(browser, t, c.args...)
			b.visit("#routes?q=" + c.search)
			card := b.texts(".route")[0]
			b.move(`document.querySelector(".route .subject a").click()`)
			view := b.texts("main")[0]
			if !strings.Contains(card, c.says) || strings.Contains(card, "open") || strings.Contains(view, "anyone") {
				t.Errorf("want %q and no claim that it is open:\n%s\n%s", c.says, card, view)
			}
			if c.stopAt == "" {
				b.says("only from 192.0.2.0/24", "Cannot know")
			} else {
				b.shows(".way .stop", c.stopAt)
			}
		})
	}

	t.Run("credentials", func(t *testing.T) {
		b := openReport(browser, t, "-f", shop)
		b.follow("Routes")
		b.follow("shop.orders.")
		b.shows(".way .step-label", "listener", "route", "plugin", "service", "targets")
		b.shows(".way .gate", "without credentials 401: key-auth")
		b.shows(".outcome", "Kong answers 401", "The backend gets /orders")
	})

	t.Run("credentials that do not help", func(t *testing.T) {
		b := openReport(browser, t, "-f", tempFile(t, gates()))
		b.visit("#route?name=shop.key-acl.cart.gates.example.80")
		b.shows(".outcome", "Kong answers 401", "Kong answers 403: acl: consumer mobile is not in the group")
		b.shows(".way .stop", "acl")
		b.visit("#route?name=shop.jwt.cart.gates.example.80")
		b.shows(".outcome", "Kong answers 401")
		b.says("No consumer in this bundle has credentials")
	})

	t.Run("a pod that moves while the config is rejected", func(t *testing.T) {
		b := openReport(browser, t, outage(t)...)
		b.visit("#routes?q=Ingress/team/app-0")
		b.shows(".standing", "differs in the last good config")
		b.shows(".route .live", "at 192.0.2.1:80")
		b.follow("team.app-0.")
		b.shows(".way .live", "in the last good config:192.0.2.1:80")
		b.follow("Services")
		b.says("still has 192.0.2.1:80", "lacks 192.0.2.2:80")
		b.search("https://app-7.example.com/v1")
		b.shows(".leftover", "in the last good config")
		b.shows(".candidates", "Kong may be serving another config")
	})
}

func TestTheReportSaysWhatIsUnknown(t *testing.T) {
	browser := startBrowser(t)

	t.Run("endpoints and Secrets", func(t *testing.T) {
		b := openReport(browser, t, "-f", withGaps(t, "Secret", "EndpointSlice"))
		b.visit("#service?name=shop.cart.80")
		b.says("targetsUnknown")
		b.shows(".ending")
		b.follow("Consumers")
		b.says("credentialsUnknown, since Secret/shop/mobile-key was not read")
		b.follow("Secret/shop/mobile-key")
		b.says("Unknown: it was not read")
	})

	t.Run("global plugins", func(t *testing.T) {
		b := openReport(browser, t, "-f", withGaps(t, "KongClusterPlugin"))
		b.visit("#routes?q=canary")
		b.says("access unknown")
		b.shows(".route dd .badge")
	})

	t.Run("consumers and routes", func(t *testing.T) {
		b := openReport(browser, t, "-f", withGaps(t, "KongConsumer", "Ingress"))
		b.follow("Consumers")
		b.shows(".list", "Unknown: this bundle lacks KongConsumer")
		b.shows(`[aria-current] span`, "?")
		b.search("https://shop.example/orders")
		b.shows(".candidates", "Unknown")
		b.follow("Routes")
		b.shows(".lacking", "this bundle lacks Ingress")
	})

	for flag, want := range map[string]string{"--only": "3 HTTPRoutes", "--without": "1 Ingress"} {
		t.Run(flag, func(t *testing.T) {
			b := openReport(browser, t, "-f", shop, flag, "ingress/shop/admin")
			b.shows("header p", "Left out on request: ")
			b.follow("Not read")
			b.says(want + " left out with " + flag)
		})
	}

	t.Run("what was left out is not said to be absent", func(t *testing.T) {
		const why = " may have been left out with --without"
		b := openReport(browser, t, "-f", shop, "--strict",
			"--without=kongplugin/shop/keys", "--without=secret/*/*", "--without=service/shop/cart")
		b.visit("#routes?q=Ingress/shop/orders")
		b.says("access unknown", "KongPlugin/shop/keys"+why, "Service/shop/cart"+why)
		b.follow("shop.orders.")
		b.says("targetsUnknown", "Left out, and may change the answer")
		b.follow("Consumers")
		b.says("credentialsUnknown, since Secret/shop/mobile-key" + why)
	})

	t.Run("a replaced annotation", func(t *testing.T) {
		b := openReport(browser, t, recordedCase(t, "ingress-real-migration")...)
		b.visit("#object?name=Ingress/production/cms-kong")
		b.says("metadata.annotations[nginx.ingress.kubernetes.io/rewrite-target] It is not known to be safe.")
	})
}

func TestTheReportsSearch(t *testing.T) {
	browser := startBrowser(t)

	t.Run("requests as people write them", func(t *testing.T) {
		b := openReport(browser, t, "-f", shop)
		for _, typed := range []string{
			"shop.example/orders", "shop.example:443/orders/7", "POST http://shop.example/orders",
			`"https://shop.example/orders"`,
		} {
			b.search(typed)
			b.shows(".candidates .aside", "Ingress/shop/orders")
		}
		b.search("cart.example:443")
		b.shows(".candidates .aside", "HTTPRoute/shop/canary", "Ingress/shop/wide")
	})

	t.Run("names as people write them", func(t *testing.T) {
		b := openReport(browser, t, "-f", shop)
		for _, typed := range []string{
			"/orders/items", "ingress/orders", "ing/shop/orders", "konghq.com/plugins: keys",
		} {
			b.search(typed)
			b.says("Ingress/shop/orders")
			b.shows("h2", "Search")
		}
		b.search("konghq.com/methods")
		b.says("Nothing matches")
	})

	t.Run("what is typed stays out of the address", func(t *testing.T) {
		b := openReport(browser, t, "-f", shop)
		b.follow("Routes")
		for _, typed := range []string{
			"zq7x", "https://u:zq7x@shop.example/orders?apikey=zq7x", "shop.example/zq7x", "orders zq7x",
			"curl.exe -H 'apikey: zq7x' shop.example", "X=1 curl -u a:zq7x shop.example",
			`192.0.2.9 - - [01/Jan/2027:00:00:00 +0000] "GET /?key=zq7x HTTP/1.1" 200 1 "-" "curl/8"`,
		} {
			b.search(typed)
			kept := evaluate[string](b, `[history.state, ...[location, ...document.links].map((a) => a.hash)].join()`)
			if strings.Contains(kept, "zq7x") {
				t.Errorf("%s is kept in %s", typed, kept)
			}
		}
		b.search("curl -H 'Origin: https://cart.example' shop.example")
		b.shows(".candidates")
		b.shows(".command", `BUNDLE 'curl -H '\''Origin: https://cart.example'\'' shop.example'`)
		b.follow("Overview")
		b.move("history.back()")
		b.shows(".command", "Origin")
	})

	t.Run("odd text stays as it is", func(t *testing.T) {
		b := openReport(browser, t, "-f", tempFile(t, gates()))
		b.visit("#object?name=Secret/shop/mobile-group")
		b.says("größe")
		b.visit("#findings?code=constructor")
		if view := b.texts("main")[0]; strings.Contains(view, "native code") {
			t.Error(view)
		}
	})

	t.Run("the exact name comes first", func(t *testing.T) {
		b := openReport(browser, t, "-f", tempFile(t, applications(30)+application(100, "7789", "made-up-secret")))
		b.search("app-1")
		for _, first := range b.texts("section > .some > :first-child") {
			if !regexp.MustCompile(`app-1(\D|$)`).MatchString(first) {
				t.Errorf("a first result is %q", first)
			}
		}
		b.search("idling_timeout: 7789")
		b.shows(".plugin .aside", "KongPlugin/team/app-100")
	})

	t.Run("an object with no route counts", func(t *testing.T) {
		b := openReport(browser, t, outage(t)...)
		b.follow("Routes")
		b.search("lost")
		b.shows(".matches", "1 of 5 match")
		b.shows(`[aria-current] span`, "1")
	})
}

func TestTheReportsForm(t *testing.T) {
	browser := startBrowser(t)
	const lost = "hostnames: [lost.example], parentRefs: [{name: public"
	manifests := tempFile(t, readFile(t, shop)+strings.Replace(lostRoute, "parentRefs: [{name: public", lost, 1))
	b := openPage(browser, t, serve(t, "-f", manifests))
	ask := func(want string, fields ...string) {
		t.Helper()
		for field := range slices.Chunk(fields, 2) {
			evaluate[string](b, fmt.Sprintf("document.forms[0].elements[%q].value = %q", field[0], field[1]))
		}
		b.do(chromedp.Click(chromedp.CSS("form button")))
		waitFor(t, want, func() string { return b.texts(".answer")[0] })
	}

	b.follow("Follow a request")
	ask("401: key-auth", "url", "shop.example/orders")
	b.shows(".answer .stop", "key-auth")
	ask("PUT /orders", "method", "put", "consumer", "mobile", "from", "203.0.113.7")
	ask(`the tab "Consumers" lists them`, "consumer", "nobody")
	ask(`a name under "Consumer"`, "consumer", "", "header", "apikey: made-up")
	ask("the client address", "from", "nowhere")
	ask("with x-a, x-b", "from", "", "header", "X-A: 1\nX-B: 2")
	ask("DELETE /admin/7", "method", "", "url", "curl -X DELETE \\\n -H 'apikey: made-up' https://shop.example/admin/7")

	ask("no listener accepts it", "url", "http://lost.example/")
	if text := b.texts(".answer")[0]; strings.Contains(text, `\u000a`) || strings.Contains(text, manifests) {
		t.Errorf("the answer has an escape or a path: %s", text)
	}
	b.isAccessible()
	b.follow("HTTPRoute/team/lost")
	b.shows("h2", "HTTPRoute/team/lost")
	b.move("history.back()")
	b.says("no listener accepts it")
	b.follow("Routes")
	b.move("history.back()")
	b.says("no listener accepts it")

	t.Log("a sample's link has its headers")
	b.visit("#route?name=httproute.shop.plans.0.0")
	b.move(`document.querySelector(".sample a").click()`)
	waitFor(t, ", with x-plan", func() string { return b.texts(".answer")[0] })

	t.Log("a command of several lines can be pasted into the search")
	const pasted = "curl 'https://shop.example/admin/7' \\\n  -X 'DELETE' \\\n  -H 'accept: */*'"
	evaluate[bool](b, fmt.Sprintf(`searchBox.select(); document.execCommand("insertText", false, %q)`,
		strings.ReplaceAll(pasted, "\n", " "))) // As a browser pastes it.
	waitFor(t, "DELETE /admin/7", func() string { return b.texts(".answer")[0] })
}

func TestTheReportIsEasyToMoveIn(t *testing.T) {
	browser := startBrowser(t)
	const count = 70
	broken := strings.ReplaceAll(applications(count), "idling_timeout: 1", "idling_timeout: true")
	b := openReport(browser, t, "-f", tempFile(t, broken))
	b.emulate("screen", "light", 1000)

	t.Log("the overview has each rejected object, and each finding has its own address")
	b.shows(".culprits a[href*=KongPlugin]", slices.Repeat([]string{"KongPlugin/team/app-"}, count)...)
	b.follow("invalid")
	b.shows("h2", "Finding 1 of ")
	b.shows("mark", "idling_timeout: true")

	t.Log("Back returns to the row that was opened, even past the first 50")
	b.follow("Routes")
	b.do(chromedp.Click(chromedp.CSS(".list > .some > .rest")))
	const row = `document.querySelector(".route:nth-child(60) .subject a")`
	const place = row + ".getBoundingClientRect().top"
	before := evaluate[float64](b, row+".scrollIntoView({block: 'center'}); "+place)
	b.move(row + ".click()")
	b.move("history.back()")
	if after := evaluate[float64](b, place); after != before || !evaluate[bool](b, "document.activeElement === "+row) {
		t.Errorf("the row was at %g and is at %g, or lacks the focus", before, after)
	}

	t.Log("the focus is never under the bar")
	const isHidden = `document.activeElement.getBoundingClientRect().top < bar.getBoundingClientRect().bottom`
	for range 40 {
		b.do(chromedp.KeyEvent(kb.Tab, chromedp.KeyModifiers(chromedp.ModifierShift)))
		if evaluate[bool](b, isHidden) {
			t.Fatalf("%q is under the bar", b.texts(":focus"))
		}
	}

	t.Log("a search starts at its best result")
	evaluate[bool](b, "scrollTo(0, 2000); true")
	b.search("app")
	if top := evaluate[float64](b, "scrollY"); top != 0 {
		t.Errorf("the results are scrolled by %g", top)
	}
}

func TestThePhoneShowsAllThatIsUnknown(t *testing.T) {
	b := openReport(startBrowser(t), t, "-f", shop, "--only=ingress/shop/admin")
	b.emulate("screen", "light", 360)
	const isCut = `((p) => p.scrollHeight > p.clientHeight)(document.querySelector("header p"))`
	wasCut := evaluate[bool](b, isCut)
	b.do(chromedp.Click(chromedp.CSS("header button")))
	if !wasCut || evaluate[bool](b, isCut) {
		t.Errorf("it was cut short: %t, and the button does not show the rest", wasCut)
	}
}

func TestTheReportShowsTheFindingsOfConsumers(t *testing.T) {
	b := openReport(startBrowser(t), t, "-f", example+"/manifests")
	b.follow("Consumers")
	b.shows(".consumer .mark", "rejected duplicate", "rejected duplicate")
}

func TestTheReportShowsWhatAMigrationChanges(t *testing.T) {
	after := strings.NewReplacer(
		"konghq.com/plugins: app-0", "nginx.ingress.kubernetes.io/auth-url: 'https://auth.example/'",
		`'/~/v\d+$', pathType: ImplementationSpecific`, "/v, pathType: Prefix",
	).Replace(applications(1))
	before := strings.ReplaceAll(after, "ingressClassName: kong", "ingressClassName: nginx")
	b := openReport(startBrowser(t), t, "-f", tempFile(t, after), "--last-good", tempFile(t, before))
	b.follow("Changed requests")
	b.says("app-0.example.com/v", "no longer needs credentials", "Not compared: ")
}
