package redact

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"html"
	"iter"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// A secret is a value that was replaced or dropped.
type secret struct {
	value, place string
	// certain is set for a credential. The rest are replaced as a precaution.
	certain bool
}

// A Guard searches output for the secrets that were read, plain and encoded, in one pass however many there are.
// It is a second line of defence, and safe for concurrent use.
type Guard struct {
	needles map[string]*secret
	// lengths holds the needles' lengths by their last bytes, and sieve a bit for each of those endings.
	lengths map[uint64][]int
	sieve   *sieve
	longest int
	// keptAt says where else the value of a credential stands, in text that is kept.
	keptAt map[*secret]string
}

const (
	minNeedle = 8
	maxNeedle = 96
	sieveBits = 21
)

// Guard returns a guard for all that the redactor has seen so far.
func (r *Redactor) Guard() *Guard {
	plain := newGuard(len(r.secrets))
	for i := range r.secrets {
		s := &r.secrets[i]
		for _, needle := range needlesOf(s) {
			if known := plain.needles[needle]; known == nil || s.certain && !known.certain {
				plain.add(needle, s)
			}
		}
	}
	// A value that is also a name, or that was only replaced to be safe and is kept elsewhere, is no secret.
	g := newGuard(5 * len(plain.needles))
	for _, page := range r.names {
		for needle := range plain.search(page) {
			delete(plain.needles, needle)
		}
	}
	for _, text := range r.kept {
		for needle, s := range plain.search([]byte(text.Value)) {
			if g.keptAt[s] = text.Place; !s.certain {
				delete(plain.needles, needle)
			}
		}
	}
	for _, needle := range slices.Sorted(maps.Keys(plain.needles)) {
		for _, form := range encodings(needle) {
			g.add(form, plain.needles[needle])
		}
	}
	return g
}

func newGuard(size int) *Guard {
	return &Guard{needles: make(map[string]*secret, size), lengths: make(map[uint64][]int, size), sieve: &sieve{}, keptAt: map[*secret]string{}}
}

var (
	// Such values turn up by chance: in prose, IDs, numbers and the names that translation makes up.
	commonplace = regexp.MustCompile(`^([a-z_ -]{0,16}|[A-Z][a-z]{0,15}|[[:xdigit:]]{0,11}|[\d\W]{0,24})$`)
	likelyPlain = regexp.MustCompile(`^(.{0,11}|[\pL\W_]*|(\w+://)?[\w-]+(\.[\w-]+)+(:\d+)?/?)$`)
)

// needlesOf gives what to look for: a piece of a long value, and of PEM one line of each private key.
func needlesOf(s *secret) (needles []string) {
	value := strings.TrimSpace(s.value)
	if strings.Contains(value, "-----BEGIN ") {
		for block, rest := pem.Decode([]byte(value)); block != nil; block, rest = pem.Decode(rest) {
			if body := base64.StdEncoding.EncodeToString(block.Bytes); strings.HasSuffix(block.Type, "PRIVATE KEY") && len(body) >= 64 &&
				!bytes.Contains(block.Bytes, []byte(keyMark)) {
				line := min(len(body)/64-1, len(body)/400*8)
				needles = append(needles, body[line*64:][:64])
			}
		}
		return needles
	}
	if extra := len(value) - maxNeedle; extra > 0 {
		value = strings.ToValidUTF8(value[extra/2:][:maxNeedle], "")
	}
	if len(value) < minNeedle || commonplace.MatchString(value) || !s.certain && likelyPlain.MatchString(value) {
		return nil
	}
	return []string{value}
}

// encodings gives a value as it is, in JSON, in HTML, in a URL, in hex, and at each of its three places in base64.
func encodings(value string) []string {
	forms := []string{value}
	if escaped := url.QueryEscape(value); escaped != value { // What a URL leaves alone, so do the others.
		quoted := encode(value)
		quoted = quoted[1 : len(quoted)-1]
		var inPage bytes.Buffer
		json.HTMLEscape(&inPage, quoted)
		forms = append(forms, string(quoted), inPage.String(), html.EscapeString(value), escaped, url.PathEscape(value))
	}
	forms = append(forms, hex.EncodeToString([]byte(value)))
	for skip := range 3 {
		whole := []byte(value[skip:])
		whole = whole[:len(whole)/3*3]
		forms = append(forms, base64.StdEncoding.EncodeToString(whole), base64.URLEncoding.EncodeToString(whole))
	}
	// Cutting to whole groups of base64 loses bytes, and what is left of a short value could be anyone's.
	return slices.DeleteFunc(slices.Compact(forms), func(form string) bool { return len(form) < max(minNeedle, min(len(value), 16)) })
}

// A sieve is a set of endings that may answer yes by mistake. It has two bits for each, in one word.
type sieve [1 << sieveBits / 64]uint64

func sift(ending uint64) (word, bits uint64) {
	hash := ending * 0x9e3779b97f4a7c15
	return hash >> (64 - sieveBits + 6), 1<<(hash>>(64-sieveBits)&63) | 1<<(hash>>(64-sieveBits-6)&63)
}

// skip drops the start of a text, up to where it begins with what may be an ending.
func (s *sieve) skip(text []byte) []byte {
	for i := 0; i+minNeedle <= len(text); i++ {
		if word, bits := sift(binary.LittleEndian.Uint64(text[i : i+minNeedle])); s[word]&bits == bits {
			return text[i:]
		}
	}
	return nil
}

func (g *Guard) add(needle string, s *secret) {
	ending := binary.LittleEndian.Uint64([]byte(needle[len(needle)-minNeedle:]))
	g.needles[needle], g.longest = s, max(g.longest, len(needle))
	word, bits := sift(ending)
	g.sieve[word] |= bits
	if !slices.Contains(g.lengths[ending], len(needle)) {
		g.lengths[ending] = append(g.lengths[ending], len(needle))
	}
}

func (g *Guard) search(text []byte) iter.Seq2[string, *secret] {
	return func(yield func(string, *secret) bool) {
		if len(g.needles) == 0 {
			return
		}
		for rest := g.sieve.skip(text); rest != nil; rest = g.sieve.skip(rest[1:]) {
			end := len(text) - len(rest) + minNeedle
			for _, length := range g.lengths[binary.LittleEndian.Uint64(rest)] {
				candidate := text[max(0, end-length):end]
				if s := g.needles[string(candidate)]; s != nil && !yield(string(candidate), s) {
					return
				}
			}
		}
	}
}

// Check returns an error, which names the place but not the value, if output has a secret in it. It may come in pieces.
func (g *Guard) Check(name string, output ...[]byte) error {
	var seam []byte // The end of what came before, where a secret may start.
	for _, piece := range output {
		seam = append(seam, piece[:min(len(piece), g.longest)]...)
		if err := cmp.Or(g.check(name, seam), g.check(name, piece)); err != nil {
			return err
		}
		if len(piece) > g.longest {
			seam = append(seam[:0], piece[len(piece)-g.longest:]...)
		}
		seam = seam[max(0, len(seam)-g.longest):]
	}
	return nil
}

func (g *Guard) check(name string, output []byte) error {
	for _, s := range g.search(output) {
		place, _, _ := strings.Cut(s.place, "#")
		if keptAt := g.keptAt[s]; keptAt != "" {
			return fmt.Errorf("refusing to write %s: the secret at %s also stands at %s, which redaction keeps; "+
				"remove it there, or cover that with --redact or --without", name, place, keptAt)
		}
		return fmt.Errorf("refusing to write %s: it would reveal the value at %s; leave that object out with --without, and please report this", name, place)
	}
	return nil
}
