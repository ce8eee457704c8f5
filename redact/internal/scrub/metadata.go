package scrub

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact/internal/allow"
	"github.com/kicdump/kicdump/redact/internal/ledger"
)

const (
	kongPrefix          = "konghq.com/"
	headerPrefix        = kongPrefix + "headers."
	separatorAnnotation = kongPrefix + "headers-separator"
	credentialLabel     = kongPrefix + "credential"
	caLabel             = kongPrefix + "ca-cert"
)

// selectors holds, by kind and label, the values that some selector asks for.
type selectors map[[2]string][]string

func labelsInUse(objects *object.Store, settings pipeline.Settings) selectors {
	asked := selectors{}
	for _, kind := range []string{"Secret", "ConfigMap"} {
		for key, value := range settings.SelectorFor(kind) {
			asked[[2]string{kind, key}] = []string{value}
		}
	}
	ask := func(key string, values ...string) {
		asked[[2]string{"Namespace", key}] = append(asked[[2]string{"Namespace", key}], values...)
	}
	for _, gateway := range object.List[*gatewayv1.Gateway](objects) {
		for _, listener := range gateway.Spec.Listeners {
			namespaces := ptr.Deref(listener.AllowedRoutes, gatewayv1.AllowedRoutes{}).Namespaces
			selector := ptr.Deref(ptr.Deref(namespaces, gatewayv1.RouteNamespaces{}).Selector, metav1.LabelSelector{})
			for key, value := range selector.MatchLabels {
				ask(key, value)
			}
			for _, requirement := range selector.MatchExpressions {
				ask(requirement.Key, requirement.Values...)
			}
		}
	}
	return asked
}

func (c *copier) metadata(clean, real object.Object, asked selectors) {
	clean.SetName(c.identifier(allow.Name, real.GetName()))
	clean.SetNamespace(c.identifier(allow.Name, real.GetNamespace()))
	if c.HasValuePatterns {
		c.Name(ledger.NamespaceTag + ledger.NamespaceOf(c.ref))
	}
	clean.SetUID(real.GetUID())
	c.identifier(allow.Name, string(real.GetUID()))
	clean.SetGeneration(real.GetGeneration())
	clean.SetCreationTimestamp(real.GetCreationTimestamp())
	clean.SetDeletionTimestamp(real.GetDeletionTimestamp())

	clean.SetLabels(c.filter("labels", real.GetLabels(), func(key, value string) (string, bool) {
		values, isAsked := asked[[2]string{c.ref.Kind, key}]
		keep, _ := c.Asked("label", key)
		switch {
		case allow.Metadata()["labels"][key] != "" || slices.Contains(values, value):
			return c.identifier(allow.Name, value), true
		case keep:
			return c.siteAt("metadata.labels["+key+"]", allow.Keep).showWhole(value), true
		case isAsked:
			return c.siteAt("metadata.labels["+key+"]", allow.Text).hide(value), true
		}
		return "", false
	}))
	clean.SetAnnotations(c.filter("annotations", real.GetAnnotations(), func(key, value string) (string, bool) {
		return c.annotation(key, value, real.GetAnnotations())
	}))
}

// An entryRedactor says what the value of a label or an annotation becomes, if it stays at all.
type entryRedactor func(key, value string) (redacted string, stays bool)

// filter returns the real map if all of it stays as it is.
func (c *copier) filter(field string, real map[string]string, redact entryRedactor) map[string]string {
	kept, same := make([][2]string, 0, 8), true
	for _, key := range sortedKeys(real, make([]string, 0, 8)) {
		value, stays := redact(key, real[key])
		same = same && stays && value == real[key]
		if stays {
			kept = append(kept, [2]string{c.identifier(allow.Name, key), value})
		}
	}
	if len(kept) < len(real) {
		c.Replaced = append(c.Replaced,
			ledger.Replacement{Place: c.ref.String() + " metadata." + field, Rule: string(allow.Dropped)})
	}
	switch {
	case len(kept) == 0:
		return nil
	case same:
		return real
	}
	clean := make(map[string]string, len(kept))
	for _, pair := range kept {
		clean[pair[0]] = pair[1]
	}
	return clean
}

// sortedKeys appends to an empty buffer, which can stay on the caller's stack.
func sortedKeys[V any](m map[string]V, buffer []string) []string {
	for key := range m {
		buffer = append(buffer, key)
	}
	slices.Sort(buffer)
	return buffer
}

func (c *copier) annotation(key, value string, all map[string]string) (_ string, stays bool) {
	keep, redact := c.Asked("annotation", key)
	listed := allow.Metadata()["annotations"][key]
	// The Services behind one rule must agree in anything with this prefix.
	if !keep && listed == "" && !strings.HasPrefix(key, "konghq.com") {
		return c.foreign(key, value)
	}
	s := c.siteAt("metadata.annotations["+key+"]", allow.Unlisted).among("annotation " + key)
	switch header, isHeader := strings.CutPrefix(key, headerPrefix); {
	case redact:
		return s.as(allow.Requested).hide(value), true
	case key == separatorAnnotation:
		return c.listIfOther(key, value, separatorFor(value), allow.Misformed), true
	case keep:
		return s.showWhole(value), true
	case listsOf[listed] != "":
		return s.keepList(listsOf[listed], value), true
	case listed != "":
		return s.keepValid(listed, value), true
	case isHeader && value != "":
		separator, given := all[separatorAnnotation]
		if !given {
			separator = ","
		}
		values := strings.Split(value, separator)
		for i, one := range values {
			values[i] = s.numbered(i).as(allow.HeaderMatch).headerMatch(header, strings.TrimSpace(one), false)
		}
		return cmp.Or(strings.Join(values, separatorFor(separator)), " "), true
	case key == kongPrefix+"rewrite":
		return s.fit(isRewrite, value, s.as(allow.Path).path(value)), true
	default:
		return s.hide(value), true
	}
}

// foreign keeps of another controller's annotation that it is there, and whether it is on or off.
func (c *copier) foreign(key, value string) (_ string, stays bool) {
	if !allow.IsForeign(key) {
		return "", false
	}
	return c.listIfOther(key, value, allow.ForeignValue(value), allow.Unlisted), true
}

// listIfOther lists an annotation as replaced, if what is shown of it is not its value.
func (c *copier) listIfOther(key, value, shown string, why allow.Rule) string {
	if shown != value {
		place := c.ref.String() + " metadata.annotations[" + key + "]"
		c.Replaced = append(c.Replaced, ledger.Replacement{Place: place, Rule: string(why)})
	}
	return shown
}

// separatorFor replaces a separator that could turn up inside a placeholder.
func separatorFor(separator string) string {
	if separator == "" || len(separator) > 3 || strings.Trim(separator, ",;|:/ #&+!") != "" {
		return ";;"
	}
	return separator
}

var rewriteEscapes = regexp.MustCompile(`\\\$|\$\p{Nd}`)

func isRewrite(target any) bool {
	return !strings.ContainsAny(rewriteEscapes.ReplaceAllString(target.(string), ""), `$\`)
}
