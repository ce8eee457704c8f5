package nginx

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	netv1 "k8s.io/api/networking/v1"
)

const annotationPrefix = "nginx.ingress.kubernetes.io/"

// annotations are those of one Ingress, without their prefix, over the keys of the ConfigMap that they override.
type annotations struct {
	values map[string]string
	// isHidden is set if there are some, and their values are redacted.
	isHidden bool
	// doubt says what is not known of the ConfigMap.
	doubt string
}

var (
	// inherited are the keys of the ConfigMap that are the default of an annotation with the same name.
	inherited = strings.Fields(`ssl-redirect force-ssl-redirect proxy-body-size proxy-connect-timeout proxy-read-timeout
		proxy-send-timeout proxy-buffering proxy-request-buffering whitelist-source-range denylist-source-range
		server-snippet enable-modsecurity custom-http-errors load-balance limit-rate`)

	// global are those that no annotation overrides.
	global = strings.Fields(`global-auth-url http-redirect-code no-auth-locations no-tls-redirect-locations block-cidrs
		block-user-agents block-referers location-snippet http-snippet main-snippet proxy-set-headers add-headers
		hide-headers use-forwarded-headers use-proxy-protocol enable-real-ip`)

	// documented are the annotations that the controller has besides those of these lists.
	documented = strings.Fields(`auth-always-set-cookie auth-proxy-set-headers auth-request-redirect auth-snippet
		auth-response-headers auth-signin auth-signin-redirect-param configuration-snippet connection-proxy-header
		custom-headers default-backend disable-proxy-intercept-errors enable-owasp-core-rules fastcgi-index
		fastcgi-params-configmap http2-push-preload limit-allowlist limit-connections limit-rate-after limit-whitelist
		mirror-host mirror-request-body mirror-target modsecurity-snippet modsecurity-transaction-id proxy-cookie-domain
		proxy-cookie-path proxy-next-upstream proxy-next-upstream-timeout proxy-next-upstream-tries proxy-redirect-from
		proxy-redirect-to proxy-ssl-ciphers proxy-ssl-name proxy-ssl-protocols proxy-ssl-secret proxy-ssl-server-name
		proxy-ssl-verify proxy-ssl-verify-depth relative-redirects ssl-ciphers ssl-passthrough ssl-prefer-server-ciphers
		stream-snippet upstream-hash-by-subset upstream-hash-by-subset-size use-port-in-redirects x-forwarded-prefix
		server-alias canary-by-header`)

	// modelled are those whose effect the model has, or that have none on what is compared. A * stands for any ending.
	modelled = strings.Fields(`rewrite-target use-regex app-root ssl-redirect force-ssl-redirect preserve-trailing-slash
		permanent-redirect* temporal-redirect* from-to-www-redirect http-redirect-code server-alias upstream-vhost
		backend-protocol auth-type auth-secret* auth-realm auth-url auth-method no-auth-locations block-cidrs
		auth-cache-* auth-keepalive* auth-tls-* global-auth-url enable-global-auth satisfy whitelist-source-range
		allowlist-source-range denylist-source-range enable-cors cors-* proxy-connect-timeout proxy-read-timeout
		proxy-send-timeout proxy-body-size proxy-buffering proxy-request-buffering affinity* session-cookie-*
		upstream-hash-by canary canary-* limit-rps limit-rpm limit-burst-multiplier service-upstream proxy-buffer-size
		proxy-buffers-number proxy-busy-buffers-size proxy-max-temp-file-size client-body-buffer-size proxy-http-version
		enable-access-log enable-rewrite-log enable-opentelemetry opentelemetry-* no-tls-redirect-locations`)
)

// IsDocumented reports whether a name from [Location.Unmodelled] is the controller's own word, and not a user's.
func IsDocumented(name string) bool {
	return slices.Contains(documented, name) || slices.Contains(inherited, name) || slices.Contains(global, name)
}

func isAnnotation(name string) bool {
	return plainName.MatchString(name) && !slices.Contains(global, name)
}

func (c *Controller) annotationsOf(ingress *netv1.Ingress) annotations {
	config := c.configOf(classOf(ingress))
	a := annotations{values: map[string]string{}, doubt: config.doubt}
	for name, value := range config.values {
		if slices.Contains(inherited, name) || slices.Contains(global, name) {
			a.values[name] = value
		}
	}
	for key, value := range ingress.Annotations {
		if name, isOurs := strings.CutPrefix(key, annotationPrefix); isOurs && isAnnotation(name) {
			a.values[name] = value
		}
	}
	a.isHidden = c.isRedacted && len(a.values) > 0
	return a
}

// text is empty for a value that is hidden.
func (a annotations) text(name string) string {
	if a.isHidden {
		return ""
	}
	return strings.TrimSpace(a.values[name])
}

func (a annotations) isSet(name string) bool {
	return !slices.Contains([]string{"", "false", "off"}, strings.TrimSpace(a.values[name]))
}

// flag gives the fallback for what is no boolean, as the controller does.
func (a annotations) flag(name string, fallback bool) bool {
	if value, err := strconv.ParseBool(a.text(name)); err == nil {
		return value
	}
	return fallback
}

func (a annotations) isTrue(name string) bool { return a.flag(name, false) }

// number is 0 for what is none.
func (a annotations) number(name string) int {
	n, _ := strconv.Atoi(a.text(name))
	return n
}

func (a annotations) list(name string) []string {
	return strings.FieldsFunc(a.text(name), func(r rune) bool { return strings.ContainsRune(", \n\t", r) })
}

// exempts reports whether a list of the ConfigMap has the start of a path. By default it has that of ACME challenges.
func (a annotations) exempts(name, path string) bool {
	starts := []string{"/.well-known/acme-challenge"}
	if _, isGiven := a.values[name]; isGiven {
		starts = a.list(name)
	}
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(path, start) })
}

// onOff is nil if the annotation is neither.
func (a annotations) onOff(name string) *bool {
	if text := a.text(name); text == "on" || text == "off" {
		return new(text == "on")
	}
	return nil
}

// size reads bytes as nginx does: 8m, 512k. It is nil for what is no size.
func (a annotations) size(name string) *int64 {
	text := strings.ToLower(a.text(name))
	digits := strings.TrimRight(text, "kmg")
	n, err := strconv.ParseInt(digits, 10, 33)
	shift, isUnit := map[string]int{"": 0, "k": 10, "m": 20, "g": 30}[text[len(digits):]]
	if err != nil || !isUnit || n < 0 {
		return nil
	}
	return new(n << shift)
}

// unmodelled lists those whose effect is not known.
func (a annotations) unmodelled() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(a.values)), func(name string) bool {
		isOnByDefault := name == "proxy-next-upstream"
		return !a.isSet(name) && !isOnByDefault || slices.ContainsFunc(modelled, func(pattern string) bool {
			stem, isOpen := strings.CutSuffix(pattern, "*")
			return name == pattern || isOpen && strings.HasPrefix(name, stem)
		})
	})
}
