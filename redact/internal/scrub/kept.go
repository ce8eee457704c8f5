package scrub

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/redact/internal/allow"
	"github.com/kicdump/kicdump/redact/internal/ledger"
	"github.com/kicdump/kicdump/redact/internal/placeholder"
	"github.com/kicdump/kicdump/redact/internal/words"
)

// A form is what the value of a kept field looks like. One that looks otherwise has had something pasted into it.
// Forms are wider than what Kong takes, so that a slip can still be seen.
type form struct {
	// signs are all that it may have besides letters and digits. Without them, it may have any.
	signs string
	// also matches what else it may be.
	also *regexp.Regexp
	// format is Kong's rule for it, which a stand-in must meet or break as the value does.
	format kong.Format
}

var (
	hostOrAddress = regexp.MustCompile(`^(\w{2,9}://)?([\w.*-]+|\[?[[:xdigit:]]*:[[:xdigit:]]*:[[:xdigit:]:.]*\]?)` +
		`(:\d{1,6})?(/\d{0,3})?$`)
	nameAndName = regexp.MustCompile(`^[\w.\[\]*-]*:+ ?[\w.\[\]*-]*$`)
)

// forms has a row for each rule that keeps a value.
var forms = map[allow.Rule]form{
	allow.Name:      {signs: "._-~/*+", format: "name"},
	allow.Host:      {signs: "._-*", also: hostOrAddress, format: "host-pattern"},
	allow.Pair:      {signs: "._-", also: nameAndName, format: "name"},
	allow.PlainPath: {signs: `._-~/%:@!$'()*+,\{}[]^| `, format: "path"},
	allow.RoutePath: {format: "route-path"},
	allow.Keep:      {format: "tag"},
}

// listsOf gives the rule for the items of a list in an annotation.
var listsOf = map[allow.Rule]allow.Rule{
	allow.Names: allow.Name, allow.Hosts: allow.Host, allow.Pairs: allow.Pair, allow.Tags: allow.Keep,
}

var (
	// pasted matches what no kept field should have, whatever its form.
	pasted = regexp.MustCompile(`(?i)[\r\n]|:.*@|@.*:\d+$|://.*(#|=|/.)|\?[\w.-]+=|\bbearer \S|\bbasic \S*[\d=]|` +
		`(pass(word|wd)?|pwd|secret|token|key|code|sig(nature)?|auth)\s*=\s*\S`)
	escapedQuery = regexp.MustCompile(`(?i)%3F.*%3D`)
	userInURL    = regexp.MustCompile(`://[^/]*@|[\r\n]`)
)

// hasForm reports whether a value may be kept by a rule.
func hasForm(r allow.Rule, value string) bool {
	f := forms[r]
	if !strings.ContainsAny(value, ":@=% \r\n") && len(value) <= 512 && f.allows(value) {
		return true // Nearly all are such, and this spares them the regular expressions.
	}
	if r == allow.RoutePath {
		return queryValuesIn(value) == nil && !userInURL.MatchString(value)
	}
	bare := strings.Trim(value, " \t\r\n\"'")
	return len(value) <= 512 && !pasted.MatchString(bare) && !escapedQuery.MatchString(bare) &&
		(f.allows(bare) || f.also != nil && f.also.MatchString(bare))
}

func (f form) allows(value string) bool {
	if f.signs == "" {
		return true
	}
	for _, c := range []byte(value) {
		isPlain := c >= 'a' && c <= 'z' || c >= '0' && c <= '9' || c >= 'A' && c <= 'Z' || c >= utf8.RuneSelf
		if !isPlain && strings.IndexByte(f.signs, c) < 0 {
			return false
		}
	}
	return true
}

// keepAs keeps a value while it has the rule's form. Of one that has not, it keeps what is still sure to be harmless.
func (s site) keepAs(r allow.Rule, value string) string {
	if s.fromSecret {
		return s.opaque(value)
	}
	if hasForm(r, value) {
		return s.show(value)
	}
	s = s.as(allow.Misformed)
	end := strings.IndexAny(value, "?#;=")
	if at := escapedQuery.FindStringIndex(value); at != nil && (end < 0 || at[0] < end) {
		end = at[0] + len("%3F") - 1
	}
	switch {
	case r == allow.RoutePath && !userInURL.MatchString(value):
		return s.withoutQueryValues(value)
	case r == allow.PlainPath && end > 0 && value[0] == '/' && hasForm(r, value[:end]):
		return s.show(value[:end+1]) + s.hide(value[end+1:])
	case urlParts.MatchString(value):
		return s.url(value)
	default:
		return s.opaque(value)
	}
}

// keepValid is keepAs for a field that has no schema to say what Kong takes.
func (s site) keepValid(r allow.Rule, value string) string {
	accepts := func(text any) bool { return forms[r].format.Check(text.(string)) == "" }
	return s.fit(accepts, value, s.keepAs(r, value))
}

// keepList keeps the items of a list that have the rule's form. Spaces or semicolons may stand for commas by mistake.
func (s site) keepList(r allow.Rule, list string) string {
	items := strings.Split(list, ",")
	for i, item := range items {
		isSound := !pasted.MatchString(strings.TrimSpace(item))
		for piece := range strings.FieldsSeq(strings.ReplaceAll(item, ";", " ")) {
			isSound = isSound && hasForm(r, piece)
		}
		namespace, name, isPair := strings.Cut(strings.TrimSpace(item), ":")
		switch {
		case isSound:
		case r == allow.Pair && isPair: // It still refers to another namespace.
			half := s.numbered(i).as(allow.Misformed)
			items[i] = half.at("#name").hide(namespace) + ":" + half.hide(name)
		default:
			items[i] = s.numbered(i).keepValid(r, strings.TrimSpace(item))
		}
	}
	return s.show(strings.Join(items, ","))
}

// identifier keeps a name or a host of an object. Other names are made from those, so one with more pasted into it
// is replaced wherever it stands, by one that is no more valid.
func (c *copier) identifier(r allow.Rule, value string) string {
	if keys := words.Keys(value); keys != nil {
		c.siteAt(c.field(), r).suspect(keys, false)
	}
	isReplaced := c.IsAnonymous || strings.HasPrefix(value, placeholder.Prefix)
	if len(value) < ledger.MinNeedle || isReplaced || hasForm(r, value) {
		return c.Name(value)
	}
	if strings.ContainsAny(value, ":@=?#&") || pasted.MatchString(value) {
		if c.Renames.StandIns[value] == "" {
			place := strings.ReplaceAll(c.Renames.Hide(c.ref.String()), value, "")
			c.Renames.Add(value, c.Draw(place, value)+faultsOf(value))
		}
		c.siteAt(c.field(), allow.Misformed).note(value)
	}
	return c.Name(value)
}

// faultsOf gives the signs that make a stand-in break the rules that a name does, for names and for tags.
func faultsOf(name string) string {
	if kong.Format("tag").Check(name) != "" {
		return "?/"
	}
	return "?"
}
