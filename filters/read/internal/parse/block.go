package parse

import (
	"bytes"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/kicdump/kicdump/filters/read/internal/limits"
)

// blockToJSON is a short cut for the YAML that kubectl and most people write: block mappings and lists of one-line
// scalars and literals, in ASCII. It builds no tree, which is most of a parser's cost. It declines all else, mistakes
// included, and what it takes comes out exactly as from [toJSON]. line is that of the first value.
func blockToJSON(out []byte, text string) (_ []byte, line int, ok bool) {
	if !isPrintableASCII(text) {
		return nil, 0, false
	}
	b := block{converter: converter{out: out}, rest: text}
	b.readLine()
	if b.text != "---" || b.indent > 0 {
		b.rest = text
	}
	b.advance()
	line = 1 + strings.Count(text[:max(0, len(text)-len(b.rest)-1)], "\n")
	ok = b.indent >= 0 && b.collection(0) && b.indent < 0
	return b.out, line, ok
}

func isPrintableASCII(text string) bool {
	for i := range len(text) {
		if c := text[i]; c > '~' || c < ' ' && c != '\n' && !strings.HasPrefix(text[i:], "\r\n") {
			return false
		}
	}
	return true
}

// A block reads YAML by line. Each of its methods reports whether the text was simple enough.
type block struct {
	converter
	// text is what is left of the current line, and indent its column, or -1 at the end.
	text, rest string
	indent     int
	scratch    yamlv3.Node
}

func (b *block) readLine() {
	var line string
	line, b.rest, _ = strings.Cut(b.rest, "\n")
	b.indent = spaces(line)
	b.text = strings.TrimSuffix(line[b.indent:], "\r")
}

func spaces(s string) (n int) {
	for n < len(s) && s[n] == ' ' {
		n++
	}
	return n
}

// advance goes to the next line that holds more than a comment.
func (b *block) advance() {
	for b.rest != "" {
		b.readLine()
		if b.text != "" && b.text[0] != '#' {
			b.text = strings.TrimRight(b.text, " ")
			return
		}
	}
	b.text, b.indent = "", -1
}

func (b *block) atItem() bool { return strings.HasPrefix(b.text, "- ") }

func (b *block) collection(depth int) bool {
	switch {
	case depth >= limits.Nesting:
		return false
	case b.atItem():
		return b.list(depth)
	default:
		return b.mapping(depth)
	}
}

func (b *block) list(depth int) bool {
	b.out = append(b.out, '[')
	for indent := b.indent; b.indent == indent && b.atItem(); {
		b.separate()
		dash := 1 + spaces(b.text[1:])
		b.text, b.indent = b.text[dash:], indent+dash
		if !b.member(indent, depth) {
			return false
		}
	}
	b.out = append(b.out, ']')
	return true
}

// member writes what follows a dash.
func (b *block) member(indent, depth int) bool {
	if _, _, isPair := cutKey(b.text); isPair {
		return b.collection(depth + 1)
	}
	return b.leaf(b.text, indent)
}

func (b *block) mapping(depth int) bool {
	b.out = append(b.out, '{')
	for indent := b.indent; b.indent == indent; {
		key, value, ok := cutKey(b.text)
		if ok && !isSurelyText(key) {
			key, ok = keyName(b.node(key))
		}
		if !ok {
			return false
		}
		b.separate()
		b.out = append(appendString(b.out, key), ':')
		if !b.afterKey(value, indent, depth) {
			return false
		}
	}
	b.out = append(b.out, '}')
	return true
}

// afterKey writes the value of a key, which is the rest of its line or else the lines below.
func (b *block) afterKey(rest string, indent, depth int) bool {
	if rest != "" {
		return b.leaf(rest, indent)
	}
	b.advance()
	if b.indent > indent || b.indent == indent && b.atItem() {
		return b.collection(depth + 1)
	}
	b.out = append(b.out, "null"...)
	return true
}

// startsPlain reports whether YAML sees nothing special in how s starts.
func startsPlain(s string) bool {
	return strings.IndexByte("-?:,[]{}#&*!|>'\"%@`<", s[0]) < 0 && !strings.HasPrefix(s, "...")
}

// colonIn finds the colon that ends a key, or gives -1.
func colonIn(s string) int {
	if i := strings.Index(s, ": "); i >= 0 || s[len(s)-1] != ':' {
		return i
	}
	return len(s) - 1
}

func cutKey(line string) (key, value string, ok bool) {
	const longestKey = 1000 // YAML looks no further for the colon.
	i := colonIn(line)
	if i < 1 || i > longestKey || !startsPlain(line) || line[i-1] == ' ' || strings.Contains(line[:i], " #") {
		return "", "", false
	}
	return line[:i], line[i+1+spaces(line[i+1:]):], true
}

// leaf writes a value that has no members. indent is that of its key or dash.
func (b *block) leaf(value string, indent int) bool {
	switch quote := value[0]; {
	case value == "|" || value == "|-":
		return b.literal(indent, value == "|")
	case value == "{}" || value == "[]":
		b.out = append(b.out, value...)
	case quote == '"' || quote == '\'':
		inner, after, closed := strings.Cut(value[1:], value[:1])
		if !closed || after != "" || quote == '"' && strings.Contains(inner, `\`) {
			return false
		}
		b.out = appendString(b.out, inner)
	case !startsPlain(value) || colonIn(value) >= 0 || strings.Contains(value, " #") || !b.plain(value):
		return false
	}
	b.advance()
	return true
}

// isSurelyText is a quick test that a plain scalar is no number, boolean or null.
func isSurelyText(s string) bool {
	if s[0] < 'A' {
		return strings.Count(s, ".") > 1
	}
	return len(s) > len("false") || s == "name" || s == "type" || strings.IndexByte("fFnNoOtTyY~", s[0]) < 0
}

// node resolves a plain scalar. The next call reuses the result.
func (b *block) node(value string) *yamlv3.Node {
	b.scratch = yamlv3.Node{Kind: yamlv3.ScalarNode, Value: value}
	b.scratch.Tag = b.scratch.ShortTag()
	return &b.scratch
}

func (b *block) plain(value string) bool {
	switch {
	case isSurelyText(value):
		b.out = appendString(b.out, value)
	case isDecimal(value):
		b.out = append(b.out, value...)
	default:
		return b.scalar(b.node(value)) == nil
	}
	return true
}

func (b *block) literal(parent int, endsLine bool) bool {
	indent := spaces(b.rest)
	var text []byte
	for b.rest != "" {
		before := b.rest
		b.readLine()
		isOddBlank := b.text == "" && (b.indent > 0 || text == nil)
		lacksLineEnd := b.rest == "" && !strings.HasSuffix(before, "\n")
		if indent <= parent || isOddBlank || lacksLineEnd {
			return false
		}
		if b.text != "" && b.indent < indent {
			b.rest = before
			break
		}
		text = append(text, strings.Repeat(" ", max(0, b.indent-indent))+b.text+"\n"...)
	}
	text = bytes.TrimRight(text, "\n")
	if endsLine && text != nil {
		text = append(text, '\n')
	}
	b.out = appendString(b.out, string(text))
	b.advance()
	return true
}
