package terminal

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// Harmless escapes control characters, but for the allowed ones, and those that reorder text.
func Harmless(text, allowed string) string {
	mustEscape := func(r rune) bool { return isHarmful(r) && !strings.ContainsRune(allowed, r) }
	text = strings.ToValidUTF8(text, "\ufffd")
	if !strings.ContainsFunc(text, mustEscape) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if mustEscape(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

func isHarmful(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxASCII && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// runnerCommand is what GitHub Actions and Azure Pipelines would act on in a log.
var runnerCommand = regexp.MustCompile(`^\s*::[a-zA-Z-]+(\s.*)?::|##(vso)?\[`)

// withoutCommand escapes the first sign of a command to a CI runner, which a file's name could put in a line.
func withoutCommand(line string) string {
	if !strings.Contains(line, "::") && !strings.Contains(line, "##") {
		return line
	}
	return runnerCommand.ReplaceAllStringFunc(line, func(command string) string {
		at := strings.IndexAny(command, ":#")
		return fmt.Sprintf(`%s\u%04x%s`, command[:at], command[at], command[at+1:])
	})
}

// First returns the first few of a list.
func First[T any](items []T, most int) []T { return items[:min(len(items), most)] }

// Some joins the first few of a list, and counts the rest.
func Some[T any](items []T, most int) string {
	var texts []string
	for _, item := range First(items, most) {
		texts = append(texts, fmt.Sprint(item))
	}
	if len(items) > most {
		texts = append(texts, fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(texts, ", ")
}

// Shorten cuts a value that would not fit on a line.
func Shorten(text string) string {
	const most = 100
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return text
}
