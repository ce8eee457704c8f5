package words

import (
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"
)

// This file is the one rule for what looks like a key: an API key, a token or a generated password.

// MinKey is the length below which a key cannot be told from a name.
const MinKey = 8

// Keys lists what looks drawn at random in a name, a host, a path or a line of text.
// The suffixes that Kubernetes and release tools generate are no keys, and neither is what [IDs] lists.
func Keys(text string) []string {
	isUID := len(text) == 36 && uuid.Validate(text) == nil
	if isUID || keysIn(text) == nil { // This spares nearly all text the regular expressions.
		return nil
	}
	return keysIn(idShape.ReplaceAllString(noKey.ReplaceAllString(text, " "), " "))
}

// IDs lists the UUIDs, commit hashes and long numbers of a text. Only its place tells such a one from a key.
func IDs(text string) (ids []string) {
	if len(text) < 16 {
		return nil
	}
	for _, m := range idShape.FindAllStringSubmatch(noKey.ReplaceAllString(text, " "), -1) {
		ids = append(ids, m[1]+m[2]+m[3])
	}
	return ids
}

// MayBeKey is the rule with the burden of proof turned round, for a value that redaction replaces anyway.
// It is false only for what is plainly a name.
func MayBeKey(text string) bool {
	const longName, longMixedName = 24, 12
	isLower := strings.Trim(text, "abcdefghijklmnopqrstuvwxyz-_.") == ""
	isOdd := func(word string) bool { return oddness(word) >= 3 }
	return strings.Contains(text, "=") || len(text) >= longName ||
		len(text) >= longMixedName && !isLower || len(Keys(text)) > 0 ||
		slices.ContainsFunc(strings.FieldsFunc(noKey.ReplaceAllString(text, " "), isBreak), isOdd)
}

var (
	// noKey matches the placeholders of redaction, escapes, and the classes and group names of a regular expression.
	noKey = regexp.MustCompile(`redacted[-_][a-z2-7]{10}|4edac7ed-[0-9a-f-]{27}|%[[:xdigit:]]{2}|` +
		`\\[[:alpha:]]|\[[^\]\[]*(\w-\w|0123456789)[^\]\[]*\][*+?{]|\[\^?(\w-\w|[_.-])+\]|\(\?P?<\w+>`)
	idShape = regexp.MustCompile(
		`([[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12})|[-:]([0-9a-f]{40})\b|\b(\d{16,})\b`)
	// generatedSuffix is that of a pod, a ReplicaSet, a kustomize generator, or a short commit hash.
	generatedSuffix = regexp.MustCompile(`^([a-z0-9]{1,10}|[0-9a-f]{1,12})$`)
)

func keysIn(text string) (keys []string) {
	for run := range strings.FieldsFuncSeq(text, isBetweenRuns) {
		if len(run) >= MinKey {
			keys = append(keys, keysOfRun(run)...)
		}
	}
	return keys
}

// A run is ASCII letters and digits, with the signs that keys have in them.
func isBetweenRuns(r rune) bool { return classOf(r) == other && !isJoiner(r) }

func isJoiner(r rune) bool { return r == '-' || r == '_' || r == '+' }

func hasCapital(text string) bool { return strings.ToLower(text) != text }

func keysOfRun(run string) (keys []string) {
	isFirst := true
	for word := range strings.FieldsFuncSeq(run, isJoiner) {
		if isKey(word) && (isFirst || !generatedSuffix.MatchString(word)) {
			keys = append(keys, word)
		}
		isFirst = false
	}
	// A key with capitals may have signs in it.
	if hasCapital(run) && (keys != nil || oddness(run) > 6 && isKey(run)) {
		return []string{withoutPlainEnds(run)}
	}
	return keys
}

// withoutPlainEnds leaves out the words that only say what a key is for, such as sk_live_.
func withoutPlainEnds(run string) string {
	start, end := len(run), 0
	offset := 0
	for word := range strings.FieldsFuncSeq(run, isJoiner) {
		offset += strings.Index(run[offset:], word)
		if hasCapital(word) || oddness(word) > 0 || isKey(word) {
			start, end = min(start, offset), offset+len(word)
		}
		offset += len(word)
	}
	return run[start:end]
}

// isKey lets a name be odder the longer it is. Two numbers inside a long word are enough, since no name has those.
func isKey(word string) bool {
	if len(word) < MinKey {
		return false
	}
	odd := measure(word)
	isHex := strings.Trim(strings.ToLower(word), "0123456789abcdef") == ""
	least := max(5, len(word)/4)
	if strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") == "" {
		least = max(7, len(word)/3) // Few keys are of lower-case letters alone, and many names are not English.
	}
	return odd.total() >= least || len(word) >= 12 && odd.innerNumbers >= 2 ||
		len(word) >= 16 && isHex
}

// An oddity counts what names seldom have, and random text has often.
type oddity struct {
	// innerNumbers have letters on both sides. scraps are of one or two letters, and oddPairs are rare in English.
	innerNumbers, scraps, oddPairs int
}

func (o oddity) total() int { return 2*o.innerNumbers + o.scraps + o.oddPairs }

func oddness(text string) int { return measure(text).total() }

func measure(text string) (odd oddity) {
	for word := range strings.FieldsFuncSeq(strings.ReplaceAll(text, "IPv", "IpV"), isJoiner) {
		for rest, before := word, ""; rest != ""; {
			part := firstPart(rest)
			rest = rest[len(part):]
			switch lower := strings.ToLower(part); {
			case classOf(rune(part[0])) == digit:
				if before != "" && rest != "" && !isInName(before, part, rest) {
					odd.innerNumbers++
				}
			case len(part) <= 2 && len(part) < len(word) && !slices.Contains(shortWords, lower):
				odd.scraps++
				odd.oddPairs += oddPairs(lower)
			case len(part) > 5 || part != strings.ToUpper(part): // A short one in capitals is an acronym.
				odd.oddPairs += oddPairs(lower)
			}
			before = strings.ToLower(part)
		}
	}
	return odd
}

// isInName holds for the number of a version, of a term such as base64, and for the "to" of zigbee2mqtt.
func isInName(before, number, rest string) bool {
	isTo := number == "2" && len(before) >= 3 && len(firstPart(rest)) >= 3
	return isTo || before == "v" || slices.Contains(numberedTerms, before+number)
}

var (
	shortWords    = strings.Fields("v id to of by in on up is at as or if no my go db ip ui io os ca")
	numberedTerms = strings.Fields("alpha1 alpha2 beta1 beta2 auth2 oauth2 base64 sha1 sha256 http2 k8 i18 s3 ec2 x509")
)

// followers has, for each letter, those that follow it in over 99% of the pairs in the words of technical English.
var followers = strings.Fields(`bcdfgiklmnprstuvwxyz acdeijloprstuy aceghiklmoprstuy acdefgijlmnorstuvy
	abcdefghijlmnopqrstuvwxy aefilorstuy aceghilmnorstu aeimnorstuy abcdefgklmnopqrstvxz aeosu aegilnsu acdefiklopstuvy
	abdeilmopstuy abcdefghijklmnopqrstuvwy abcdefgiklmnoprstuvwxy acdeghikloprstuy u abcdefgiklmnoprstuvwy
	acdefhiklmnopqrstuwy acdefhilmnoprstuwxy abcdefgilmnoprst aceio aehilnors aceiptxy ceimnopstwz aei`)

func oddPairs(letters string) (count int) {
	for i := 1; i < len(letters); i++ {
		first := letters[i-1]
		if classOf(rune(first)) == small && strings.IndexByte(followers[first-'a'], letters[i]) < 0 {
			count++
		}
	}
	return count
}

// firstPart gives the number or the word that a text starts with: HTTP of HTTPServer, and get of getUser.
func firstPart(text string) string {
	class, end := classOf(rune(text[0])), 1
	is := func(i int, c charClass) bool { return i < len(text) && classOf(rune(text[i])) == c }
	if class == capital && is(1, small) {
		class = small
	}
	for is(end, class) && !(class == capital && is(end+1, small)) {
		end++
	}
	return text[:end]
}

type charClass int

const (
	other charClass = iota
	digit
	small
	capital
)

func classOf(r rune) charClass {
	switch {
	case r >= 'a' && r <= 'z':
		return small
	case r >= '0' && r <= '9':
		return digit
	case r >= 'A' && r <= 'Z':
		return capital
	}
	return other
}
