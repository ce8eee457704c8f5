package kong

import (
	"maps"
	"reflect"
	"slices"
)

// Filling lists the ways in which earlier controllers fill a record otherwise than the newest does.
type Filling struct {
	// NullsAuto fills with null the fields that Kong would generate.
	NullsAuto bool
	// LosesJSON puts the default in the place of an object in a field of type json.
	LosesJSON bool
	// Unset, if it is not nil, remembers what becomes of each record that is not given, so that results share that.
	Unset map[*Field]map[string]any
}

// Fill fills a record's missing fields as the controller does before it posts a plugin.
// The result shares what it does not change with record and with the schema.
func (how Filling) Fill(f *Field, record map[string]any) map[string]any {
	return how.fill(f, record, nil)
}

// WithoutDefaults returns what was chosen in a record, which the defaults would crowd out. The field may be nil.
func (f *Field) WithoutDefaults(record map[string]any) map[string]any {
	chosen := map[string]any{}
	for name, value := range record {
		field := f.Child(name)
		inner, isRecord := value.(map[string]any)
		if isRecord {
			inner = field.WithoutDefaults(inner)
		}
		switch {
		case isRecord && len(inner) > 0:
			chosen[name] = inner
		case !isRecord && (field == nil || !reflect.DeepEqual(value, field.Default)):
			chosen[name] = value
		}
	}
	return chosen
}

// fill leaves alone the paths in covered: a shorthand is about to set those.
func (how Filling) fill(f *Field, record map[string]any, covered [][]string) map[string]any {
	filled := make(map[string]any, len(f.Fields))
	maps.Copy(filled, record)
	for _, shorthand := range f.Shorthands {
		if _, used := record[shorthand.Name]; used {
			covered = append(slices.Clip(covered), shorthand.replacements()...)
		}
	}
	recordDefault, _ := f.Default.(map[string]any)

	for _, member := range f.Fields {
		value, given := record[member.Name]
		below, isCovered := pathsBelow(covered, member.Name)
		if member.Name == "config" {
			// The controller takes a nested member of this name for the plugin's config itself.
			filled = how.fill(member, record, below)
			continue
		}
		if given && how.isFinal(member, value) {
			continue
		}
		if member.Type == "record" && (given || member.Required) {
			inner, _ := value.(map[string]any)
			inner = how.fillShared(member, inner, below)
			if len(inner) > 0 {
				filled[member.Name] = inner
			}
			continue
		}
		items, _ := value.([]any)
		switch {
		case isCovered, member.implied: // Kong fills that in, if it has to, and may refuse a null.
		case len(items) > 0:
			filled[member.Name] = how.fillEach(member.Elements, items, covered)
		case !member.Auto || how.NullsAuto:
			fallback, ok := recordDefault[member.Name]
			if !ok {
				fallback = member.Default
			}
			filled[member.Name] = fallback
		}
	}
	return filled
}

func (how Filling) fillShared(f *Field, record map[string]any, covered [][]string) map[string]any {
	if how.Unset == nil || len(record)+len(covered) > 0 {
		return how.fill(f, record, covered)
	}
	if how.Unset[f] == nil {
		how.Unset[f] = how.fill(f, nil, nil)
	}
	return how.Unset[f]
}

// isFinal reports whether the controller posts a given value as it is. An object or an empty
// list where the schema has neither is not final: it quietly gives way to the default.
func (how Filling) isFinal(f *Field, value any) bool {
	switch value.(type) {
	case map[string]any:
		return f.Unshown || f.Type == "json" && !how.LosesJSON || f.Keys != nil && f.Values != nil
	case []any:
		return f.Elements == nil || f.Elements.Type != "record"
	default:
		return true
	}
}

func (how Filling) fillEach(f *Field, items []any, covered [][]string) []any {
	filled := slices.Clone(items)
	for i, item := range items {
		if record, ok := item.(map[string]any); ok {
			filled[i] = how.fill(f, record, covered)
		}
	}
	return filled
}

func pathsBelow(paths [][]string, name string) (below [][]string, found bool) {
	for _, path := range paths {
		if len(path) > 0 && path[0] == name {
			below, found = append(below, path[1:]), true
		}
	}
	return below, found
}
