package ledger

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"html"
	"iter"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/redact/internal/placeholder"
	"github.com/kicdump/kicdump/redact/internal/rewrite"
	"github.com/kicdump/kicdump/redact/internal/words"
)

// A Needle is a secret, or as much of it as is worth looking for.
type Needle struct {
	Text string
	*Secret
}

var (
	// Such values turn up by chance: in prose, IDs, numbers and the names that translation makes up.
	commonplace = regexp.MustCompile(`^([a-z_ -]{0,16}|[A-Z][a-z]{0,15}|[[:xdigit:]]{0,11}|[\d\W]{0,24})$`)
	likelyPlain = regexp.MustCompile(`^(.{0,11}|[\pL\W_]*|(\w+://)?[\w-]+(\.[\w-]+)+(:\d+)?/?)$`)
	AnyUUID     = regexp.MustCompile(`[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`)
)

// IsCredential tells a secret from a value that was only replaced to be safe, and that may well be kept elsewhere.
func (n *Needle) IsCredential() bool {
	if n.Certain {
		return true
	}
	isOnePiece := !strings.ContainsAny(n.Text, " .:") && !strings.HasPrefix(n.Text, "/")
	return isOnePiece && words.Keys(n.Text) != nil && !strings.Contains(n.Place, "ConfigMap/")
}

// needlesOf gives what to look for: a piece of a long value, and of PEM one line of each private key.
func needlesOf(s *Secret) []string {
	value := strings.TrimSpace(s.Value)
	if strings.Contains(value, "-----BEGIN ") {
		return keyLines([]byte(value))
	}
	if extra := len(value) - maxNeedle; extra > 0 {
		value = strings.ToValidUTF8(value[extra/2:][:maxNeedle], "")
	}
	if len(value) < MinNeedle || commonplace.MatchString(value) || !s.Certain && likelyPlain.MatchString(value) {
		return nil
	}
	return []string{value}
}

func keyLines(text []byte) (lines []string) {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		body := base64.StdEncoding.EncodeToString(block.Bytes)
		isStandIn := bytes.Contains(block.Bytes, []byte(placeholder.KeyMark))
		if strings.HasSuffix(block.Type, "PRIVATE KEY") && len(body) >= 64 && !isStandIn {
			line := min(len(body)/64-1, len(body)/400*8)
			lines = append(lines, body[line*64:][:64])
		}
	}
	return lines
}

// encodings gives a value as it is, in JSON, in HTML, in a URL, in hex, and at each of its three places in base64.
func encodings(value string) []string {
	all := []string{value}
	if escaped := url.QueryEscape(value); escaped != value { // What a URL leaves alone, so do the others.
		quoted := rewrite.JSON(value)
		quoted = quoted[1 : len(quoted)-1]
		var inPage bytes.Buffer
		json.HTMLEscape(&inPage, quoted)
		all = append(all, string(quoted), inPage.String(), html.EscapeString(value), escaped, url.PathEscape(value))
	}
	all = append(all, hex.EncodeToString([]byte(value)))
	for skip := range 3 {
		whole := []byte(value[skip:])
		whole = whole[:len(whole)/3*3]
		all = append(all, base64.StdEncoding.EncodeToString(whole), base64.URLEncoding.EncodeToString(whole))
	}
	// Cutting to whole groups of base64 loses bytes, and what is left of a short value could be anyone's.
	shortest := max(MinNeedle, min(len(value), 16))
	return slices.DeleteFunc(slices.Compact(all), func(encoded string) bool { return len(encoded) < shortest })
}

const (
	MinNeedle = 8
	maxNeedle = 96
	sieveBits = 21
)

// A Finder searches text for secrets, plain and encoded, in one pass however many there are.
type Finder struct {
	// count is the number of secrets that it was made from.
	count int
	// needles is by each of their encodings.
	needles map[string]*Needle
	// weak holds the credentials that are too short or too plain to look for within other text, by their values.
	weak map[string]*Secret
	// lengths holds the encodings' lengths by their last bytes, and sieve a bit for each of those endings.
	lengths map[uint64][]int
	sieve   sieve
	longest int
}

func newFinder(secrets []Secret) *Finder {
	f := &Finder{count: len(secrets), needles: map[string]*Needle{}, lengths: map[uint64][]int{}}
	f.weak = map[string]*Secret{}
	for i := range secrets {
		texts := needlesOf(&secrets[i])
		if value := strings.TrimSpace(secrets[i].Value); texts == nil && secrets[i].Certain && f.weak[value] == nil {
			f.weak[value] = &secrets[i]
		}
		for _, text := range texts {
			known := f.needles[text]
			if known != nil && known.Text == text && (known.Certain || !secrets[i].Certain) {
				continue
			}
			n := &Needle{text, &secrets[i]}
			for _, encoded := range encodings(text) {
				f.add(encoded, n)
			}
		}
	}
	return f
}

func (f *Finder) add(encoded string, n *Needle) {
	if known := f.needles[encoded]; known != nil && known.Certain {
		return
	}
	f.needles[encoded] = n
	f.longest = max(f.longest, len(encoded))
	ending := binary.LittleEndian.Uint64([]byte(encoded[len(encoded)-MinNeedle:]))
	word, bits := sift(ending)
	f.sieve[word] |= bits
	if !slices.Contains(f.lengths[ending], len(encoded)) {
		f.lengths[ending] = append(f.lengths[ending], len(encoded))
	}
}

// In yields each needle in a text, with the encoding that it has there.
func (f *Finder) In(text []byte) iter.Seq2[string, *Needle] {
	return func(yield func(string, *Needle) bool) {
		if len(f.needles) == 0 {
			return
		}
		for rest := f.sieve.skip(text); rest != nil; rest = f.sieve.skip(rest[1:]) {
			end := len(text) - len(rest) + MinNeedle
			for _, length := range f.lengths[binary.LittleEndian.Uint64(rest)] {
				candidate := text[max(0, end-length):end]
				if n := f.needles[string(candidate)]; n != nil && !yield(string(candidate), n) {
					return
				}
			}
		}
	}
}

// InPieces lists the needles in a text that comes in pieces.
func (f *Finder) InPieces(pieces iter.Seq[[]byte]) (found []*Needle) {
	var seam []byte // The end of what came before, where a secret may start.
	for piece := range pieces {
		seam = append(seam, piece[:min(len(piece), f.longest)]...)
		for _, text := range [][]byte{seam, piece} {
			for _, n := range f.In(text) {
				found = append(found, n)
			}
		}
		if len(piece) > f.longest {
			seam = append(seam[:0], piece[len(piece)-f.longest:]...)
		}
		seam = seam[max(0, len(seam)-f.longest):]
	}
	return found
}

// A sieve is a set of endings that may answer yes by mistake. It has two bits for each, in one word.
type sieve [1 << sieveBits / 64]uint64

func sift(ending uint64) (word, bits uint64) {
	hash := ending * 0x9e3779b97f4a7c15
	return hash >> (64 - sieveBits + 6), 1<<(hash>>(64-sieveBits)&63) | 1<<(hash>>(64-sieveBits-6)&63)
}

// skip drops the start of a text, up to where it begins with what may be an ending.
func (s *sieve) skip(text []byte) []byte {
	for i := 0; i+MinNeedle <= len(text); i++ {
		word, bits := sift(binary.LittleEndian.Uint64(text[i : i+MinNeedle]))
		if s[word]&bits == bits {
			return text[i:]
		}
	}
	return nil
}
