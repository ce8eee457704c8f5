package foreign

import (
	"strings"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline/object"
)

func findRetired(v *traffic.View) {
	isRetired := func(key string) bool { return successorOf(key) != "" }
	eachAnnotated(v, isRetired, func(o object.Object, keys []string, _ []use) { reportRetired(v, o, keys) })
}

// successorOf gives today's key for one of Kong's retired annotations, or for one whose prefix is misspelt.
func successorOf(key string) string {
	domain, name, _ := strings.Cut(key, "/")
	switch {
	case !strings.Contains(domain, "kong"):
		return ""
	case key == "plugins.konghq.com", strings.HasSuffix(key, ".plugin.konghq.com"):
		return annotation.Plugins
	case key == "configuration.konghq.com":
		return annotation.Override
	case annotation.PlaceFor(annotation.Prefix+name) != "":
		return annotation.Prefix + name
	default:
		return ""
	}
}

func reportRetired(v *traffic.View, o object.Object, keys []string) {
	for _, key := range keys {
		successor := successorOf(key)
		if _, isGivenToo := o.GetAnnotations()[successor]; isGivenToo {
			continue
		}
		at := object.AtAnnotation(o, key)
		switch successor {
		case annotation.Plugins:
			v.Report(codes.AnnotationRetired, at,
				"the controller does not read %s, so none of its plugins runs, including any for authentication", key).
				Suggest("Name the plugins in %s.", successor)
		case annotation.Override:
			v.Report(codes.AnnotationRetired, at,
				"the controller does not read %s, so the KongIngress that it references is not applied", key).
				Suggest("%s", annotation.InPlaceOfKongIngress)
		default:
			v.Report(codes.AnnotationRetired, at, "the controller does not read %s", key).
				Suggest("Write %s, on %s.", successor, annotation.PlaceFor(successor))
		}
	}
}
