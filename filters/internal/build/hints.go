package build

import (
	"fmt"
	"strings"

	"github.com/kicdump/kicdump/pipeline/kong"
)

// PathHint says how to mend a path that [IsRegexLike]. asPrefix and asRegex say how its object writes each form,
// with %s for the path. A regular expression outranks every prefix, and one that Kong refuses stops all updates,
// so that form is the last resort.
func PathHint(path, asPrefix, asRegex string) string {
	path = strings.Replace(strings.TrimPrefix(path, "^"), "/^/", "/", 1)
	for _, catchAll := range []string{"(/|$)(.*)", "(/.*)?", "/?(.*)", "(.*)", "(.+)", ".*", ".+", "**", "*"} {
		stem, found := strings.CutSuffix(strings.TrimSuffix(path, "$"), catchAll)
		if found && strings.HasPrefix(stem+"/", "/") && !strings.ContainsAny(stem, `\^|$*+?()[]{}~`) {
			prefix := "/" + strings.Trim(stem, "/")
			return fmt.Sprintf("Write "+asPrefix+", which matches every path below it.", prefix)
		}
	}
	source := strings.TrimPrefix(path, "/~")
	if kong.PCRE.Check(source) != "" || kong.RustRegex.Check(source) != "" {
		return "Rewrite it as a prefix. As a regular expression, it could make Kong reject the whole config."
	}
	return fmt.Sprintf("If it is meant as one, write "+asRegex+". Kong then tries it before any prefix on its host, "+
		"and strip-path removes all that it matches; kicdump diff --overlay shows which requests would move.", source)
}
