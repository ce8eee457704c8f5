package redact

import (
	"maps"
	"regexp"
	"slices"

	"github.com/kicdump/kicdump/pipeline/kong"
)

var secretName = regexp.MustCompile(`(^|_)(secret|password|token|salt|key)$`)

// cleanSchemas replaces the defaults of secret fields, which Kong draws at random when it starts.
func (r *Redactor) cleanSchemas(schemas kong.Schemas) kong.Schemas {
	clean := decodedAgain(schemas)
	for _, all := range []map[string]*kong.Field{clean.Plugins, clean.Entities} {
		for _, name := range slices.Sorted(maps.Keys(all)) {
			if all[name] != nil {
				r.cleanDefaults("the schema of "+name, all[name])
			}
		}
	}
	return clean
}

func (r *Redactor) cleanDefaults(place string, f *kong.Field) {
	text, isText := f.Default.(string)
	if isText && (f.Encrypted || secretName.MatchString(f.Name) && f.OneOf == nil) {
		f.Default = site{Redactor: r, place: place, rule: ruleSecret}.hide(text)
	} else if isText {
		site{Redactor: r, place: place}.noteKeys(text)
	}
	for _, part := range partsOf(f) {
		r.cleanDefaults(place+"."+part.Name, part)
	}
}

// partsOf lists the fields just below one.
func partsOf(f *kong.Field) []*kong.Field {
	parts := slices.Concat(f.Fields, f.Shorthands, kong.Fields{f.Elements, f.Values})
	return slices.DeleteFunc(parts, func(part *kong.Field) bool { return part == nil })
}
