package allow

import (
	"slices"
	"strings"
)

// IsForeign reports whether an annotation is another controller's, or one of Kong's with a retired or misspelt prefix.
// That it is there is a finding, so its key stays.
func IsForeign(key string) bool {
	domain, _, _ := strings.Cut(key, "/")
	if strings.Contains(domain, "kong") || strings.Contains(key, "ingress.kubernetes.io/") {
		return true
	}
	for prefix := range Metadata()["foreign-annotations"] {
		if strings.HasPrefix(key, prefix) {
			return true
		}
	}
	return false
}

// ForeignValue keeps the few words that say whether a foreign annotation asks for anything.
// Nothing compares the other values, so they all get one stand-in.
func ForeignValue(value string) string {
	words := []string{
		"true", "false", "on", "off", "none", "disabled", "0",
		"web", "http", "http1", "h1", "round_robin", "roundrobin",
	}
	if slices.Contains(words, strings.ToLower(value)) {
		return value
	}
	return "redacted"
}
