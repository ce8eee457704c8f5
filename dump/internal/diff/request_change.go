package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/dump/internal/follow"
)

// A RequestChange is a sample request whose outcome changes. It stands for all that change in the same way
// between the same two routes.
type RequestChange struct {
	Method  string            `json:"method"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers,omitempty"`
	// Differs has status alone, or any of backend, path, plugins, access, limits and certificate.
	Differs []string       `json:"differs"`
	Before  follow.Outcome `json:"before"`
	After   follow.Outcome `json:"after"`
	// Configs is set if the same plugins run, with other configs.
	Configs []ConfigChange `json:"configs,omitempty"`
	// Gateway is as that of a [Change].
	Gateway string `json:"gateway,omitempty"`
	// IsOpened is set if it needed credentials before, and reaches a backend without any now.
	IsOpened bool `json:"opened,omitempty"`
	// Lost and Gained are the consumers that lose and gain access.
	Lost   *follow.Consumers `json:"lost,omitempty"`
	Gained *follow.Consumers `json:"gained,omitempty"`
	// Hints say how to get from Kong what ingress-nginx did.
	Hints []string `json:"hints,omitempty"`
	// Logged counts the requests of a log that change in this way. If only a log has shown the change, FirstLine is
	// where, and the change has no URL and no paths.
	Logged    int `json:"logged,omitempty"`
	FirstLine int `json:"firstLine,omitempty"`
}

// Request tells the request in one line.
func (c RequestChange) Request() string {
	if c.URL == "" {
		return fmt.Sprint("the request on line ", c.FirstLine, " of the log")
	}
	text := strings.TrimSpace(c.Method + " " + c.URL)
	for _, name := range slices.Sorted(maps.Keys(c.Headers)) {
		text += ", " + name + ": " + c.Headers[name]
	}
	if c.Gateway != "" {
		text += ", on the Gateway " + c.Gateway
	}
	return text
}

// Was tells in one line what happened before, as far as that differs.
func (c RequestChange) Was() string { return c.tell(c.Before, c.After, c.Lost, false) }

// Is tells in one line what happens now, as far as that differs.
func (c RequestChange) Is() string { return c.tell(c.After, c.Before, c.Gained, true) }

func (c RequestChange) tell(outcome, other follow.Outcome, only *follow.Consumers, isNow bool) string {
	var parts []string
	for _, aspect := range c.Differs {
		switch aspect {
		case "status":
			parts = append(parts, outcome.String())
		case "backend":
			parts = append(parts, "goes to "+outcome.Backend+" over "+outcome.Protocol)
			if outcome.Targets != nil {
				parts = append(parts, "at "+strings.Join(outcome.Targets, " and "))
			}
			if outcome.Host != other.Host {
				parts = append(parts, "with Host: "+cmp.Or(outcome.Host, "the target's address"))
			}
		case "path":
			path := strings.TrimSpace(outcome.NewMethod + " " + outcome.PathWithSteps())
			parts = append(parts, "the backend gets "+cmp.Or(path, "a path of its own"))
		case "access":
			text := "who gets in: " + outcome.Access
			if only != nil {
				text += ", including " + only.String()
			}
			parts = append(parts, text)
		case "limits":
			parts = append(parts, "has "+strings.Join(outcome.Limits, " and "))
		case "certificate":
			parts = append(parts, tellCertificate(outcome.Certificate))
		case "plugins":
			if c.Configs == nil {
				parts = append(parts, "runs "+outcome.PluginNames())
			}
			for _, config := range c.Configs {
				parts = append(parts, "runs "+config.tell(isNow))
			}
		}
	}
	text := strings.Join(parts, ", ")
	if outcome.By != "" {
		text = outcome.By + ": " + text
	}
	if len(outcome.Objects) > 0 {
		text += "  [" + outcome.Objects[0].String() + "]"
	}
	if len(outcome.Ties) > 0 {
		text += "; only IDs decide between it and " + outcome.Ties[0]
	}
	return text
}

func tellCertificate(secret string) string {
	if strings.Contains(secret, "/") {
		return "the host gets the certificate of " + secret
	}
	return "the host gets " + secret + " certificate"
}
