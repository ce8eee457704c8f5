package scrub

import (
	"strings"

	"github.com/kicdump/kicdump/pipeline/kong"
)

// applyToTemplate is apply for a value that may be a template of request-transformer.
// One that reads a name which Kong's sandbox lacks gets a stand-in that does so too.
func (n node) applyToTemplate(value string) string {
	if n.subject != "request-transformer" || n.fromSecret || n.masks != nil {
		return n.apply(value, n.header)
	}
	name, fails := kong.UnknownInTemplate(value)
	if name == "" {
		return n.apply(value, n.header)
	}
	if fails {
		name += ".field"
	}
	n.noteKeys(name)
	fault := n.Name("$( " + name + " )")
	rest := strings.TrimSuffix(value, fault) // It may be a stand-in already.
	standIn := n.apply(rest, n.header)
	if standIn == rest {
		return value
	}
	return standIn + fault
}
