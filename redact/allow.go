package redact

import (
	"embed"
	"regexp"
	"strings"
	"sync"
)

//go:embed allow/*.txt
var allowFiles embed.FS

// A rule says what becomes of a string. The files in allow/ explain them.
type rule string

const (
	ruleName        rule = "name"
	ruleHost        rule = "host"
	rulePair        rule = "pair"
	rulePlainPath   rule = "plain-path"
	ruleRoutePath   rule = "route-path"
	ruleKeep        rule = "keep"
	ruleNames       rule = "names"
	ruleHosts       rule = "hosts"
	rulePairs       rule = "pairs"
	ruleTags        rule = "tags"
	ruleQueryMatch  rule = "query-match"
	ruleStructure   rule = "structure"
	ruleHeader      rule = "header"
	ruleHeaderEntry rule = "header-entry"
	ruleHeaderValue rule = "header-value"
	ruleHeaderMatch rule = "header-match"
	ruleEntry       rule = "entry"
	ruleURL         rule = "url"
	rulePath        rule = "path"
	ruleLua         rule = "lua"
	ruleExpression  rule = "expression"
	ruleText        rule = "text"
	ruleSecret      rule = "secret"

	// These stand in no file.
	ruleUnlisted   rule = "unlisted"
	ruleFromSecret rule = "from-secret"
	ruleRequested  rule = "requested"
	ruleMisformed  rule = "misformed"
	ruleKeyLike    rule = "key-like"
	ruleDropped    rule = "dropped"
)

// The steps into a map.
const (
	anyKey   = "{key}"
	anyValue = "{}"
)

// allowed maps a kind, plugin or entity type to the rules for its fields.
type allowed map[string]map[string]rule

var (
	allowedObjects  = sync.OnceValue(func() allowed { return loadAllowed("objects.txt") })
	allowedMetadata = sync.OnceValue(func() allowed { return loadAllowed("metadata.txt") })
	allowedConfig   = sync.OnceValue(func() allowed { return loadAllowed("config.txt", "enterprise.txt") })
)

// listLines gives the lines of files in allow/, but for comments and empty ones.
func listLines(files ...string) (lines []string) {
	for _, file := range files {
		text, err := allowFiles.ReadFile("allow/" + file)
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

func loadAllowed(files ...string) allowed {
	all := allowed{}
	var subjects []string
	for _, line := range listLines(files...) {
		words := strings.Fields(line)
		switch {
		case line[0] != ' ':
			subjects = words
		default:
			for _, subject := range subjects {
				if all[subject] == nil {
					all[subject] = map[string]rule{}
				}
				for _, field := range expand(words[1:]...) {
					all[subject][field] = rule(words[0])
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

var (
	harmlessHeader = regexp.MustCompile(`(?i)^(access[-_]control[-_].+|cache[-_]control|pragma|expires|vary|host|` +
		`accept([-_](encoding|language))?|content[-_](type|encoding|language)|` +
		`strict[-_]transport[-_]security|referrer[-_]policy|` +
		`x[-_](frame[-_]options|content[-_]type[-_]options|xss[-_]protection|forwarded[-_](proto|port|host)))$`)
	harmlessWord = regexp.MustCompile(`(?i)^(true|false|on|off|yes|no|0|1|always|never|enabled|disabled)$`)
)
