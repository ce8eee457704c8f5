// Package words takes text apart into words: runs of letters and digits.
package words

import (
	"iter"
	"strings"
	"unicode"
)

// In yields the words of a text, in lower case.
func In(text string) iter.Seq[string] {
	return func(yield func(string) bool) { eachWord(strings.ToLower(text), yield) }
}

// eachWord is [strings.FieldsFuncSeq] without its allocations, which the guard would make by the million.
func eachWord(text string, yield func(string) bool) {
	for text != "" {
		text = strings.TrimLeftFunc(text, isBreak)
		word := text[:len(text)-len(strings.TrimLeftFunc(text, isInWord))]
		if word != "" && !yield(word) {
			return
		}
		text = text[len(word):]
	}
}

func isInWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func isBreak(r rune) bool { return !isInWord(r) }

// A Set holds words in lower case.
type Set map[string]bool

// Add adds the words of a text.
func (s Set) Add(text string) {
	for word := range In(text) {
		s[word] = true
	}
}

// IsSmallNumber reports whether a word is a number such as a port, a status or an index.
func IsSmallNumber(word string) bool {
	return len(word) <= 5 && strings.Trim(word, "0123456789") == ""
}

// IsMadeOf reports whether a text has words, and each is a small number or is in one of the sets.
func IsMadeOf(text string, sets ...Set) bool {
	hasWords := false
	for word := range In(text) {
		isKnown := IsSmallNumber(word)
		for _, set := range sets {
			isKnown = isKnown || set[word]
		}
		if !isKnown {
			return false
		}
		hasWords = true
	}
	return hasWords
}
