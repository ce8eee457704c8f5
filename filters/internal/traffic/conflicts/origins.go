package conflicts

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/traffic"
)

var (
	// globStar finds a * that repeats a slash or a hyphen, where it was meant for any text.
	globStar    = regexp.MustCompile(`[/:-]\*`)
	plainOrigin = regexp.MustCompile(`^[A-Za-z0-9.:/-]+$`)
	withPath    = regexp.MustCompile(`://[^/]*/`)
)

func checkOrigins(v *traffic.View) {
	for _, plugin := range v.Model.Plugins {
		origins, _ := plugin.Config["origins"].([]any)
		if plugin.Name != "cors" || !plugin.IsEnabled() || slices.Contains(origins, "*") {
			continue
		}
		for at, origin := range traffic.Written(plugin, "origins") {
			switch isPlain := plainOrigin.MatchString(origin); {
			case globStar.MatchString(origin):
				v.Report(codes.CORSOrigin, at, "Kong reads the origin %s as a regular expression, not as a glob, "+
					"so its * does not stand for any text", origin).
					Suggest("Write %s in its place.", strings.ReplaceAll(regexp.QuoteMeta(origin), `\*`, "[a-z0-9-]+"))
			case isPlain && !strings.Contains(origin, "://") && origin != "null":
				v.Report(codes.CORSOrigin, at, "the origin %s has no scheme, so it matches no browser's", origin)
			case isPlain && len(origins) == 1 && withPath.MatchString(origin):
				v.Report(codes.CORSOrigin, at,
					"Kong sends the origin %s as it is, and a browser's has no path and no final slash", origin)
			}
		}
	}
}
