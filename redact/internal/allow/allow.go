// Package allow holds the lists of what redaction keeps, the words that are no names, and the user's own patterns.
package allow

import (
	"embed"
	"strings"
	"sync"
)

//go:embed *.txt
var allowFiles embed.FS

// A Rule says what becomes of a string. The list files explain them.
type Rule string

const (
	Name        Rule = "name"
	Host        Rule = "host"
	Pair        Rule = "pair"
	PlainPath   Rule = "plain-path"
	RoutePath   Rule = "route-path"
	Keep        Rule = "keep"
	Names       Rule = "names"
	Hosts       Rule = "hosts"
	Pairs       Rule = "pairs"
	Tags        Rule = "tags"
	QueryMatch  Rule = "query-match"
	Structure   Rule = "structure"
	Header      Rule = "header"
	HeaderEntry Rule = "header-entry"
	HeaderValue Rule = "header-value"
	HeaderMatch Rule = "header-match"
	Entry       Rule = "entry"
	URL         Rule = "url"
	Path        Rule = "path"
	Lua         Rule = "lua"
	Expression  Rule = "expression"
	Text        Rule = "text"
	Secret      Rule = "secret"

	// These stand in no file.
	Unlisted   Rule = "unlisted"
	FromSecret Rule = "from-secret"
	Requested  Rule = "requested"
	Misformed  Rule = "misformed"
	KeyLike    Rule = "key-like"
	Dropped    Rule = "dropped"
)

// The steps into a map.
const (
	AnyKey   = "{key}"
	AnyValue = "{}"
)

// List maps a kind, plugin or entity type to the rules for its fields.
type List map[string]map[string]Rule

var (
	Objects  = sync.OnceValue(func() List { return loadAllowed("objects.txt") })
	Metadata = sync.OnceValue(func() List { return loadAllowed("metadata.txt") })
	Config   = sync.OnceValue(func() List { return loadAllowed("config.txt", "enterprise.txt") })
)

// Lines gives the lines of list files, but for comments and empty ones.
func Lines(files ...string) (lines []string) {
	for _, file := range files {
		text, err := allowFiles.ReadFile(file)
		if err != nil {
			panic(err)
		}
		for line := range strings.Lines(string(text)) {
			if line[0] != '#' && strings.TrimSpace(line) != "" {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

func loadAllowed(files ...string) List {
	all := List{}
	var subjects []string
	for _, line := range Lines(files...) {
		words := strings.Fields(line)
		switch {
		case line[0] != ' ':
			subjects = words
		default:
			for _, subject := range subjects {
				if all[subject] == nil {
					all[subject] = map[string]Rule{}
				}
				for _, field := range expand(words[1:]...) {
					all[subject][field] = Rule(words[0])
				}
			}
		}
	}
	return all
}

// expand spells out a.(b|c) as a.b and a.c.
func expand(patterns ...string) (fields []string) {
	for _, pattern := range patterns {
		before, rest, branches := strings.Cut(pattern, "(")
		if !branches {
			fields = append(fields, pattern)
			continue
		}
		choices, after, _ := strings.Cut(rest, ")")
		for choice := range strings.SplitSeq(choices, "|") {
			fields = append(fields, expand(before+choice+after)...)
		}
	}
	return fields
}
