package allow

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/redact/internal/alias"
	"github.com/kicdump/kicdump/redact/internal/rewrite"
	"github.com/kicdump/kicdump/redact/internal/words"
)

// commonText is what any cluster's bundle may have: see words.txt.
var commonText = sync.OnceValue(func() string {
	var text strings.Builder
	text.WriteString(strings.Join(Lines("words.txt"), ""))
	writeListed(&text, false)
	for _, kind := range pipeline.Kinds() {
		fmt.Fprintln(&text, kind.Name, kind.GroupVersionKind().GroupVersion())
	}
	for _, credential := range kong.CredentialTypes() {
		fmt.Fprintln(&text, credential.Label, credential.Fields)
	}
	text.Write(rewrite.JSON(pipeline.DefaultSettings()))
	return text.String()
})

// FixedText adds what some clusters' do: see occasional.txt.
var FixedText = sync.OnceValue(func() string {
	var text strings.Builder
	text.WriteString(commonText() + strings.Join(Lines("occasional.txt"), ""))
	writeListed(&text, true)
	for _, name := range kong.BundledPlugins() {
		fmt.Fprintln(&text, name, string(rewrite.JSON(kong.Schemas{}.Plugin(name))))
	}
	return text.String()
})

// writeListed writes what the lists say either of plugins and foreign annotations, or of all else.
func writeListed(w io.Writer, occasional bool) {
	for _, list := range []List{Objects(), Metadata(), Config()} {
		for subject, rules := range list {
			if occasional != (strings.HasPrefix(subject, "plugins/") || subject == "foreign-annotations") {
				continue
			}
			fmt.Fprintln(w, subject, string(rewrite.JSON(kong.Schemas{}.Entity(subject))))
			for field, rule := range rules {
				fmt.Fprintln(w, field, rule)
			}
		}
	}
}

// CommonWords holds the words of [commonText].
var CommonWords = sync.OnceValue(func() words.Set {
	all := words.Set{}
	all.Add(commonText())
	return all
})

// Vocabulary holds the words of [FixedText].
var Vocabulary = sync.OnceValue(func() words.Set {
	all := words.Set{}
	all.Add(FixedText())
	return all
})

// SchemaWords holds the names, field names and enum values of the bundled plugins and the core entities.
var SchemaWords = sync.OnceValue(func() map[string]bool {
	known := map[string]bool{"cluster": true, "ws": true, "wss": true}
	var walk func(*kong.Field)
	walk = func(f *kong.Field) {
		known[f.Name] = true
		for _, choice := range f.OneOf {
			known[fmt.Sprint(choice)] = true
		}
		for _, part := range PartsOf(f) {
			walk(part)
		}
	}
	for _, name := range kong.BundledPlugins() {
		known[name] = true
		walk(kong.Schemas{}.Plugin(name))
	}
	for name := range Config() {
		known[name] = true
		if schema := (kong.Schemas{}).Entity(name); schema != nil {
			walk(schema)
		}
	}
	return known
})

// ProseWords holds the words of sentences that are made from real names.
var ProseWords = sync.OnceValue(func() words.Set {
	all := words.Set{}
	all.Add(strings.Join(Lines("messages.txt", "prose.txt"), "") + FixedText())
	delete(all, Acme)
	return all
})

// Acme is a plugin, but also the name of many a company.
const Acme = "acme"

// IsName reports whether a word in lower case could tell something about its owner.
func IsName(word string) bool { return !alias.IsTrivial(word) && (!Vocabulary()[word] || word == Acme) }

// IsKongsPlugin holds for a plugin that some edition of Kong comes with.
func IsKongsPlugin(name string) bool {
	return kong.FirstKnown(name, true) != 0 || kong.FirstKnown(name, false) != 0 ||
		Config()["plugins/"+name] != nil
}

// PartsOf lists the fields just below one.
func PartsOf(f *kong.Field) []*kong.Field {
	parts := slices.Concat(f.Fields, f.Shorthands, kong.Fields{f.Elements, f.Values})
	return slices.DeleteFunc(parts, func(part *kong.Field) bool { return part == nil })
}
