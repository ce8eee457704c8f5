package kong

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// enterpriseTable holds the facts that Kong publishes of each version's plugins; its first lines explain its format.
//
//go:embed enterprise.txt
var enterpriseTable string

// The minor versions of Kong Enterprise 3 that are known: one old release with long-term support, and a run of others.
const (
	oldLongTerm    = 4
	firstPublished = 10
	// NewestEnterprise is the last minor version whose schemas are built in.
	NewestEnterprise = 15
)

// An enterprise is a version of Kong Enterprise. The zero value stands for open-source Kong 3.9.
type enterprise struct {
	minor int
	// newer is set if it stands in for a later one.
	newer bool
}

// Enterprise returns the same schemas, on top of those that Kong publishes for a version of Kong Enterprise: 3.4, or
// 3.10 to 3.15. The newest stands in for later ones, and open-source Kong 3.9 for the rest.
func (s Schemas) Enterprise(major, minor int) Schemas {
	if published := PublishedFor(major, minor); published != 0 {
		s.enterprise = enterprise{minor: published, newer: major > 3 || minor > published}
	}
	return s
}

// IsEnterpriseField reports whether a plugin of the newest Kong Enterprise has a field, such as config.redis.host.
func IsEnterpriseField(plugin, path string) bool {
	return Schemas{}.Enterprise(3, NewestEnterprise).Plugin(plugin).at(path) != nil
}

var itemIndex = regexp.MustCompile(`\[\d+\]`)

// IsEnterpriseChoice reports whether a field of a plugin of the newest Kong Enterprise lists a value as a choice.
func IsEnterpriseChoice(plugin, path string, value any) bool {
	field := Schemas{}.Enterprise(3, NewestEnterprise).Plugin(plugin).at(itemIndex.ReplaceAllString(path, ".[]"))
	text, isText := value.(string)
	return field != nil && isText && slices.Contains(words(field.OneOf), text)
}

// PublishedFor gives the minor version of Kong Enterprise 3 whose schemas serve for a version, or 0 if none do.
func PublishedFor(major, minor int) int {
	switch {
	case major > 3, major == 3 && minor > NewestEnterprise:
		return NewestEnterprise
	case major == 3 && (minor == oldLongTerm || minor >= firstPublished):
		return minor
	}
	return 0
}

// Bundled lists the plugins whose schemas are built in for this Kong.
func (s Schemas) Bundled() []string {
	if s.enterprise.minor == 0 {
		return BundledPlugins()
	}
	var names []string
	for plugin := range enterpriseHeadings() {
		if s.enterprise.has(plugin) {
			names = append(names, plugin)
		}
	}
	slices.Sort(names)
	return names
}

// FirstKnown gives the first minor version of Kong 3 that is known to come with a plugin, or 0 if none is.
// For Kong Enterprise it is 4 or else from 9, since the versions between are not known.
func FirstKnown(plugin string, inEnterprise bool) int {
	if inEnterprise {
		if heading := enterpriseHeadings()[plugin]; heading != nil {
			return heading.In[0]
		}
		return 0
	}
	switch {
	case builtIns()["plugins/"+plugin] == nil:
		return 0
	case plugin == "redirect":
		return 9
	case plugin == "standard-webhooks":
		return 8
	case strings.HasPrefix(plugin, "ai-"):
		return 6
	}
	return oldLongTerm
}

var enterpriseParagraphs = sync.OnceValue(func() map[string]string { return byName(enterpriseTable) })

// enterpriseHeadings has the first line of each plugin.
var enterpriseHeadings = sync.OnceValue(func() map[string]*Field {
	headings := map[string]*Field{}
	for name, paragraph := range enterpriseParagraphs() {
		heading, _, _ := strings.Cut(paragraph, "\n")
		headings[strings.TrimPrefix(name, "plugins/")] = mustParse(heading)
	}
	return headings
})

// EnterprisePriority gives a plugin's priority in the Kong Enterprise for which atLeast holds, or in the nearest one.
func EnterprisePriority(plugin string, atLeast func(major, minor int) bool) (priority int, known bool) {
	heading := enterpriseHeadings()[plugin]
	if heading == nil {
		return 0, false
	}
	since := heading.In[0]
	for changed := range heading.Priorities {
		if since < changed && atLeast(3, changed) {
			since = changed
		}
	}
	return heading.Priorities[since], true
}

func (e enterprise) has(plugin string) bool {
	heading := enterpriseHeadings()[plugin]
	return heading != nil && heading.In[0] <= e.minor && e.minor <= heading.In[1]
}

type versioned struct {
	name  string
	minor int
}

// enterpriseSchemas holds each schema that has been asked for, as most runs need a handful of one version.
var enterpriseSchemas sync.Map

// schema takes a name such as plugins/cors or entities/routes.
func (e enterprise) schema(name string) *Field {
	if e.minor == 0 {
		return builtIn(name)
	}
	key := versioned{name, e.minor}
	known, ok := enterpriseSchemas.Load(key)
	if !ok {
		schema := e.build(name)
		if schema == nil {
			return nil // Any name can be asked for, and would fill the map.
		}
		known, _ = enterpriseSchemas.LoadOrStore(key, schema)
	}
	return known.(*Field)
}

func (e enterprise) build(name string) *Field {
	plugin, isPlugin := strings.CutPrefix(name, "plugins/")
	if !isPlugin {
		return e.entity(name)
	}
	if !e.has(plugin) {
		return nil
	}
	schema := mustParse(enterpriseParagraphs()[name])
	e.narrow(schema)
	e.complete(plugin, schema)
	addFormats(name, schema)
	return schema
}

// narrow leaves of a field of the table what one version has.
func (e enterprise) narrow(f *Field) {
	f.In = nil
	for _, part := range []*Field{f.Elements, f.Values} {
		if part != nil {
			e.narrow(part)
		}
	}
	lines := f.Fields
	f.Fields = nil
	for _, name := range slices.Compact(lines.Names()) {
		e.narrowMember(f, lines.allNamed(name))
	}
	// Later schemas show no shorthands, but Kong takes them until its next major version.
	f.Shorthands = slices.DeleteFunc(f.Shorthands, func(s *Field) bool { return s.In != nil && s.In[0] > e.minor })
	for _, shorthand := range f.Shorthands {
		e.narrowAsOf(shorthand)
	}
}

// narrowMember gives a field what the lines of one name say: a member, an element, a map's value or a shorthand.
func (e enterprise) narrowMember(f *Field, lines Fields) {
	name := lines[0].Name
	var current, past *Field
	for _, line := range lines {
		switch {
		case line.In == nil, line.In[0] <= e.minor && e.minor <= line.In[1]:
			current = line
		case line.In[1] < e.minor && (past == nil || past.In[1] < line.In[1]):
			past = line
		}
	}
	switch {
	case current != nil:
		current.inherit(lines)
		e.narrow(current)
		current.Name = ""
		f.adopt(name, current)
	case past != nil && past.Type != "foreign" && f.Shorthands.Named(name) == nil:
		past.inherit(lines)
		past.Required = false
		f.Shorthands = append(f.Shorthands, past)
	case past == nil:
		f.later = append(f.later, name)
	}
}

// narrowAsOf narrows a shorthand to the last version that shows it.
func (e enterprise) narrowAsOf(shorthand *Field) {
	if shorthand.In != nil {
		e.minor = min(e.minor, shorthand.In[1])
	}
	e.narrow(shorthand)
}

// inherit takes the members that stand below the last line of a field, and the mark of a secret,
// which old schemas lack.
func (f *Field) inherit(lines Fields) {
	last := f
	for _, line := range lines {
		if line.Type == f.Type {
			last = line
			f.Encrypted = f.Encrypted || line.Encrypted
		}
	}
	f.Fields, f.Shorthands = last.Fields, last.Shorthands
	f.Elements, f.Values = last.Elements, last.Values
}

func (fs Fields) allNamed(name string) Fields {
	return slices.DeleteFunc(slices.Clone(fs), func(f *Field) bool { return f.Name != name })
}
