package rivals

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kicdump/kicdump/filters/internal/build"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline/object"
)

var parameter = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`/\{\w+\}|/:[a-zA-Z]\w*(/|$)|\*+$`)
})

func findPathParameters(v *traffic.View) {
	for _, o := range slices.Concat(v.State.OfKind("Ingress"), v.State.OfKind("HTTPRoute")) {
		for _, path := range traffic.LiteralPaths(o) {
			// One that looks like a regular expression has a finding of its own.
			if !strings.ContainsAny(path.Value, "{:*") || build.IsRegexLike(path.Value) {
				continue
			}
			if found := parameter().FindString(path.Value); found != "" {
				at := object.At(o, "spec").Item("rules", path.Rule).Item(path.List, path.Index).Dot("path")
				v.Report(codes.PathParameter, at, "Kong matches the %s in %s as plain text",
					strings.Trim(found, "/"), path.Value)
			}
		}
	}
}
