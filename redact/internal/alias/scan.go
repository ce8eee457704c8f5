package alias

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

func atStart(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)`) })
}

// The ways to spell the signs of an address.
const (
	anyDot   = `\\{0,2}\.|\[\\?\.\]|\(\\?\.\)|%2[eE]`
	anyColon = `[-_]|\[:\]|\\:|%3[aA]`
)

var (
	// fixed is what stays: the stand-ins of redaction, the names that ACME goes by, and escapes.
	fixed = atStart(`redacted-[a-z2-7]{10}|4edac7ed-[0-9a-f-]{27}|` +
		`@example\.invalid|acme-challenge|cm-acme-http-solver|` +
		`\\u[0-9a-f]{4}|\\[[:alpha:]\\]|%[0-7][[:xdigit:]]|\x1b\[[\d;]*m`)
	// addressLike is an address or a range, valid or not, and also as a regular expression or a name spells it.
	addressLike = atStart(`(?:\d{1,4}(?:(?:` + anyDot + `)\d{1,4}){3}|\d{1,3}(?:(?:\\?-|\[-\])\d{1,3}){3}|` +
		`\d{1,3}(?:_\d{1,3}){3}|[[:xdigit:]]{0,4}(?::[[:xdigit:]]{0,4}){2,7}(?:(?:\.\d{1,3}){3})?)(?:/\d{1,3}\b)?`)
	// respeltIPv6 is a public or a private IPv6 address with other signs for its colons.
	respeltIPv6 = atStart(`(?i:[23][[:xdigit:]]{3}|f[cd][[:xdigit:]]{2}|fe80)` +
		`(?:(?:` + anyColon + `)[[:xdigit:]]{0,4}){2,7}`)
	uuid = atStart(`[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`)
	// escapedWord has letters that a path spells in percent signs.
	escapedWord = atStart(`(?:[\pL\pM\pN]*%[89a-fA-F][[:xdigit:]])+[\pL\pM\pN]*`)
)

// A Piece is a word or an address of a text.
type Piece struct {
	Text      string
	IsAddress bool
	// After is the rest of the text.
	After string
}

// Substitute returns a text with each word and address changed.
func Substitute(text string, change func(Piece) string) string {
	return substitute(text, change, func(string) bool { return true })
}

// substitute takes an address that touches a word out of it only if isWanted holds for that address.
func substitute(text string, change func(Piece) string, isWanted func(address string) bool) string {
	var out strings.Builder
	for text != "" {
		changed, size := substituteFirst(text, change, isWanted)
		out.WriteString(changed)
		text = text[size:]
	}
	return out.String()
}

// substituteFirst gives what the start of a text becomes, and how many bytes that stands for.
func substituteFirst(text string, change func(Piece) string, isWanted func(string) bool) (changed string, size int) {
	word := text[:len(text)-len(strings.TrimLeftFunc(text, isInWord))]
	after := text[len(word):]
	// The sign after a word tells which patterns are worth a try.
	isBefore := func(signs string) bool { return startsWithOneOf(after, signs) }
	if isBefore("-@\\%\x1b") {
		if stays := fixed().FindString(text); stays != "" {
			return stays, len(stays)
		}
	}
	if isBefore(`.:-\_[(%`) {
		start, address := addressIn(text, word)
		rest := text[start+len(address):]
		next, _ := utf8.DecodeRuneInString(rest)
		if address != "" && (start == 0 && !isInWord(next) || isWanted(address)) {
			if start > 0 {
				changed = change(Piece{Text: word[:start], After: text[start:]})
			}
			return changed + change(Piece{address, true, rest}), start + len(address)
		}
	}
	if len(word) == 8 && isBefore("-") {
		if id := uuid().FindString(text); id != "" {
			return change(Piece{Text: id, After: text[len(id):]}), len(id)
		}
	}
	if isBefore("%") {
		if escaped := escapedWord().FindString(text); escaped != "" {
			return substituteEscaped(escaped, change), len(escaped)
		}
	}
	if word == "" {
		_, size = utf8.DecodeRuneInString(text)
		return text[:size], size
	}
	return change(Piece{Text: word, After: after}), len(word)
}

func startsWithOneOf(text, signs string) bool {
	return text != "" && strings.IndexByte(signs, text[0]) >= 0
}

func substituteEscaped(word string, change func(Piece) string) string {
	format := "%%%02X"
	_, escapes, _ := strings.Cut(word, "%")
	if strings.ContainsAny(escapes[:2], hexLetters) {
		format = "%%%02x" // That is a fault in a route's path, which must stay one.
	}
	plain, _ := url.PathUnescape(word) // Each percent sign has its two digits.
	var out strings.Builder
	for _, c := range []byte(Substitute(plain, change)) {
		if c < utf8.RuneSelf {
			out.WriteByte(c)
		} else {
			fmt.Fprintf(&out, format, c)
		}
	}
	return out.String()
}

// addressIn finds the address that starts with the first word of a text, or with the digits that end that word.
func addressIn(text, word string) (start int, address string) {
	if len(word) <= 4 {
		if address = addressAt(text); address != "" {
			return 0, address
		}
	}
	start = len(strings.TrimRight(word, digits))
	isVersion := strings.EqualFold(word[:start], "v") && len(word) <= len("v10")
	if start == 0 || start == len(word) || isVersion {
		return 0, ""
	}
	// In node1-198-51-100-77, the first number belongs to the word.
	if later := strings.TrimLeftFunc(text[len(word):], isNoDigit); len(text)-len(later) <= len(word)+len(`[\.]`) {
		if addressAt(later) != "" {
			return 0, ""
		}
	}
	return start, addressAt(text[start:])
}

func isNoDigit(r rune) bool { return r < '0' || r > '9' }

// addressAt tells the address that a text starts with from what only starts like one, such as a time of day.
func addressAt(text string) string {
	if !mayStartAddress(text) {
		return ""
	}
	for _, address := range []string{respeltIPv6().FindString(text), addressLike().FindString(text)} {
		if address == "" {
			continue
		}
		next, _ := utf8.DecodeRuneInString(text[len(address):])
		host, _, _ := strings.Cut(address, "/")
		_, isIPv6 := parseIPv6(host)
		isIPv4 := !strings.Contains(host, ":") && addressLike().FindString(address) == address
		if isIPv6 && !isInWord(next) || isIPv4 && !unicode.IsNumber(next) {
			return address
		}
	}
	return ""
}

// mayStartAddress spares most words the regular expressions. In each spelling of an address, up to four digits come
// before a sign, and no letter past f follows that.
func mayStartAddress(text string) bool {
	rest := strings.TrimLeft(text, "0123456789abcdefABCDEF")
	next := strings.TrimLeft(rest, ".-_")
	return len(text)-len(rest) <= 4 && startsWithOneOf(rest, `.:-\_[(%`) &&
		(len(rest)-len(next) != 1 || next == "" || next[0] <= 'f' || next[0] > 'z')
}

func isInWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r) }

// trivial matches a single letter, numbers with their units, and versions.
var trivial = atStart(`([a-z]\d{0,3}|\d{1,5}[a-z]{0,2}|\d{1,7}000|(\d{1,5}(h|m|s|ms))+|v\d(alpha|beta)\d)$`)

// IsTrivial reports whether a word, in lower case, is one that always stays.
func IsTrivial(word string) bool {
	return (len(word) == 1 || strings.ContainsAny(word, digits)) && trivial().MatchString(word)
}

// inCaseOf gives a word capitals where another has them.
func inCaseOf(model, word string) string {
	if model == strings.ToLower(model) {
		return word
	}
	letters, models := []rune(word), []rune(model)
	for i := range min(len(letters), len(models)) {
		if unicode.IsUpper(models[i]) {
			letters[i] = unicode.ToUpper(letters[i])
		}
	}
	return string(letters)
}
