package report

import (
	"fmt"

	"github.com/kicdump/kicdump/dump/internal/follow"
)

// Wording returns the words that a page has only with more than a pass, so that the guard knows them.
func Wording() string {
	return fmt.Sprintln(isBehind, isPartly, hasUnknown, hasLastGood, mayHaveLastGood,
		routeIsNew, routeDiffers, routeIsSame, follow.LiveWording, onlyNewest,
		unlisted, reasons)
}

// What Kong has while it refuses the config.
const (
	refused     = "Kong does not have this config, because it rejects it. "
	hasFallback = "The controller gives it one without the broken objects and their dependents."
	isBehind    = "The gateways may not have this config. Each route says what they do with a sample request."
	isPartly    = "Kong may have only a part of this config, because the controller's sync with its database fails."
	hasUnknown  = "Kong serves the last config that it accepted, or nothing if it has restarted. " +
		"This bundle does not contain that config."
	hasLastGood     = "Kong serves the last good config instead. Each route says how that one differs."
	mayHaveLastGood = "Kong serves the last config that it accepted, which may be %s. Each route says how that " +
		"one differs."
)

// What Kong has of a route then.
const (
	routeUnknown = "may not be in Kong"
	routeIsNew   = "not in the last good config"
	routeDiffers = "differs in the last good config"
	routeIsSame  = "as in the last good config"
)

const onlyNewest = "These are the newest %d of %d changes. kicdump history lists all."

const (
	unlisted    = "It is not known to be safe."
	headerValue = "A header's value can be a token."
	outOfForm   = "It does not have the form that its field should, so something else may have been pasted in."
)

// reasons words the rules of redaction.
var reasons = map[string]string{
	"secret":       "It is a secret.",
	"from-secret":  "It comes from a Secret.",
	"key-like":     "It looks like a key or a token.",
	"requested":    "Whoever made the bundle asked for that.",
	"dropped":      "Some of this is left out, since Kong never gets it.",
	"misformed":    outOfForm,
	"text":         "Free text can hold anything.",
	"lua":          "Code can hold anything.",
	"url":          "A URL can hold credentials, so only its scheme, host and port are kept.",
	"path":         "A path can hold a token.",
	"entry":        "The value after the name can be a token.",
	"header":       headerValue,
	"header-entry": headerValue,
	"header-value": headerValue,
	"header-match": headerValue,
	"query-match":  "A query's value can be a token.",
	"expression":   "The header and query values in it can be tokens.",
}
