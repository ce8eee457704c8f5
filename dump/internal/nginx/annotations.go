package nginx

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	netv1 "k8s.io/api/networking/v1"

	"github.com/kicdump/kicdump/pipeline/object"
)

const annotationPrefix = "nginx.ingress.kubernetes.io/"

// annotations are those of one Ingress, without their prefix, over the keys of the ConfigMap that they override.
type annotations struct {
	values map[string]string
	// isHidden is set if there are some, and their values are redacted.
	isHidden bool
}

var (
	// inherited are the keys of the ConfigMap that are the default of an annotation with the same name.
	inherited = strings.Fields(`ssl-redirect force-ssl-redirect proxy-body-size proxy-connect-timeout proxy-read-timeout
		proxy-send-timeout proxy-buffering proxy-request-buffering whitelist-source-range denylist-source-range
		global-auth-url http-redirect-code location-snippet server-snippet enable-modsecurity custom-http-errors`)

	// modelled are those whose effect the model has, or that have none on what is compared. A * stands for any ending.
	modelled = strings.Fields(`rewrite-target use-regex app-root ssl-redirect force-ssl-redirect preserve-trailing-slash
		permanent-redirect* temporal-redirect* from-to-www-redirect http-redirect-code server-alias upstream-vhost
		backend-protocol auth-type auth-secret* auth-realm auth-url auth-signin* auth-method auth-response-headers
		auth-cache-* auth-keepalive* auth-tls-* global-auth-url enable-global-auth satisfy whitelist-source-range
		allowlist-source-range denylist-source-range enable-cors cors-* proxy-connect-timeout proxy-read-timeout
		proxy-send-timeout proxy-body-size proxy-buffering proxy-request-buffering affinity* session-cookie-*
		upstream-hash-by canary canary-* limit-rps limit-rpm limit-burst-multiplier service-upstream proxy-buffer-size
		proxy-buffers-number proxy-busy-buffers-size proxy-max-temp-file-size client-body-buffer-size proxy-http-version
		enable-access-log enable-rewrite-log enable-opentelemetry opentelemetry-*`)
)

// defaultsIn finds the controller's ConfigMap by the names that its chart and its manifests give it.
func defaultsIn(objects *object.Store) map[string]string {
	for _, configMap := range object.List[*corev1.ConfigMap](objects) {
		if strings.HasSuffix(configMap.Name, "ingress-nginx-controller") || configMap.Name == "nginx-configuration" {
			return configMap.Data
		}
	}
	return nil
}

func (c *Controller) annotationsOf(ingress *netv1.Ingress) annotations {
	a := annotations{values: map[string]string{}}
	for _, name := range inherited {
		if value, isGiven := c.defaults[name]; isGiven {
			a.values[name] = value
		}
	}
	for key, value := range ingress.Annotations {
		if name, isOurs := strings.CutPrefix(key, annotationPrefix); isOurs {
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
		return !a.isSet(name) || slices.ContainsFunc(modelled, func(pattern string) bool {
			stem, isOpen := strings.CutSuffix(pattern, "*")
			return name == pattern || isOpen && strings.HasPrefix(name, stem)
		})
	})
}
