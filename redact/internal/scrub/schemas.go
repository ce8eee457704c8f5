package scrub

import (
	"maps"
	"regexp"
	"slices"

	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/redact/internal/allow"
	"github.com/kicdump/kicdump/redact/internal/rewrite"
)

var secretName = regexp.MustCompile(`(^|_)(secret|password|token|salt|key)$`)

// cleanSchemas replaces the defaults of secret fields, which Kong draws at random when it starts.
func (r *Scrubber) cleanSchemas(schemas kong.Schemas) kong.Schemas {
	clean := rewrite.Decoded(schemas)
	for _, all := range []map[string]*kong.Field{clean.Plugins, clean.Entities} {
		for _, name := range slices.Sorted(maps.Keys(all)) {
			if all[name] != nil {
				r.cleanDefaults("the schema of "+name, all[name])
			}
		}
	}
	return clean
}

func (r *Scrubber) cleanDefaults(place string, f *kong.Field) {
	text, isText := f.Default.(string)
	if isText && (f.Encrypted || secretName.MatchString(f.Name) && f.OneOf == nil) {
		f.Default = site{Scrubber: r, place: place, rule: allow.Secret}.hide(text)
	} else if isText {
		site{Scrubber: r, place: place}.noteKeys(text)
	}
	for _, part := range allow.PartsOf(f) {
		r.cleanDefaults(place+"."+part.Name, part)
	}
}
