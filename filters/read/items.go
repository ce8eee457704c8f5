package read

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tidwall/gjson"
	yamlv3 "go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kicdump/kicdump/pipeline/object"
)

// An item is a JSON value that may be an object, and where it stands.
type item struct {
	json   []byte
	source object.Source
	// implied is the kind that its list, or its file's name, says that it has.
	implied metav1.TypeMeta
}

var clusterInfoLogs = regexp.MustCompile(`(?ms)^==== START logs for .*?==== END logs for [^\n]*`)

// split cuts a file into chunks.
func split(file *File) ([]chunk, error) {
	if bytes.Contains(file.Data, []byte("\n==== START logs for ")) { // kubectl cluster-info dump
		file.Data = clusterInfoLogs.ReplaceAllFunc(file.Data, func(log []byte) []byte { return bytes.Repeat([]byte("\n"), bytes.Count(log, []byte("\n"))) })
	}
	if !bytes.Contains(file.Data, []byte("\n")) && bytes.Contains(file.Data, []byte("\r")) { // YAML takes these for line ends too.
		file.Data = bytes.ReplaceAll(file.Data, []byte("\r"), []byte("\n"))
	}
	if looksLikeJSON.Match(file.Data[:min(len(file.Data), 256)]) {
		return splitJSON(file)
	}
	documents := splitYAML(file)
	chunks := make([]chunk, 0, len(documents))
	for _, document := range documents {
		chunks = append(chunks, document.splitItems()...)
	}
	return chunks, nil
}

var looksLikeJSON = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"`)

func splitJSON(file *File) (chunks []chunk, err error) {
	decoder, lines := json.NewDecoder(bytes.NewReader(file.Data)), lineCounter{text: file.Data}
	if at := tooDeep(file.Data); at >= 0 {
		return nil, fmt.Errorf("%s:%d: it is nested deeper than %d; check the brackets there", file.Name, lines.at(at)+1, maxNesting)
	}
	if json.Valid(file.Data) { // One value, which the decoder would copy twice.
		start := bytes.IndexAny(file.Data, "[{")
		return []chunk{{file: file, text: bytes.TrimSpace(file.Data), line: lines.at(start), isJSON: true}}, nil
	}
	for len(chunks) <= maxDocuments {
		var value json.RawMessage
		switch err := decoder.Decode(&value); {
		case errors.Is(err, io.EOF):
			return chunks, nil
		case err != nil:
			end := len(file.Data)
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				end = max(lines.offset, min(end, int(syntax.Offset)))
			}
			if bytes.Contains(file.Data, []byte("\n---")) { // JSON documents, with YAML's separators.
				return splitYAML(file), nil
			}
			return nil, fmt.Errorf("%s:%d: not valid JSON; check the commas, brackets and quotes there, and that the file is whole", file.Name, lines.at(end)+1)
		}
		end := int(decoder.InputOffset())
		chunks = append(chunks, chunk{file: file, text: file.Data[end-len(value) : end], line: lines.at(end - len(value)), isJSON: true})
	}
	return chunks, nil
}

// A lineCounter gives the number of line ends before offsets that never go down.
type lineCounter struct {
	text         []byte
	offset, ends int
}

func (c *lineCounter) at(offset int) int {
	c.ends += bytes.Count(c.text[c.offset:offset], []byte("\n"))
	c.offset = offset
	return c.ends
}

// toJSON gives a chunk as JSON, which is nil if it is empty, and the root of its YAML.
func (c chunk) toJSON() (text []byte, root *yamlv3.Node, err error) {
	if c.isJSON {
		return c.text, nil, nil
	}
	if !fitsInTree(c.text) {
		return nil, nil, c.tooLarge()
	}
	document, err := parseYAML(c.text)
	if err == nil && len(document.Content) > 0 && document.Content[0].Tag != "!!null" {
		root = c.rootOf(document)
		text, err = toJSON(root, len(c.text), cmp.Or(c.file.aliasBytes, new(atomic.Int64)))
	}
	if err != nil {
		return nil, nil, c.syntaxError(err)
	}
	return text, root, nil
}

// JSON returns the one document in a YAML or JSON file, as JSON. It is nil if the file has several, or none.
func (f File) JSON() ([]byte, error) {
	if looksLikeJSON.Match(f.Data[:min(len(f.Data), 256)]) {
		chunks, err := splitJSON(&f)
		if err != nil || len(chunks) != 1 {
			return nil, err
		}
		return chunks[0].text, nil
	}
	chunks := slices.DeleteFunc(splitYAML(&f), func(c chunk) bool { return onlyComments(c.text) })
	if len(chunks) != 1 {
		return nil, nil
	}
	if text, _, ok := blockToJSON(nil, string(chunks[0].text)); ok {
		return text, nil
	}
	text, _, err := chunks[0].toJSON()
	return text, err
}

// items gives the values in a chunk: its own or, if it is a list, its members'. listed is the kind that a typed list is of.
func (c chunk) items() (items []item, listed string, err error) {
	source := c.source()
	if !c.isJSON {
		text, line, ok := blockToJSON(make([]byte, 0, len(c.text)+len(c.text)/6), string(c.text))
		if ok && c.isItem {
			text = text[1 : len(text)-1]
		}
		if ok {
			list, _, _ := listIn(text)
			ok = !list.IsArray() // The lines of its members take a tree.
		}
		if ok {
			source.Line = c.line + line
			return []item{{json: text, source: source}}, "", nil
		}
	}
	text, root, err := c.toJSON()
	if text == nil {
		return nil, "", err
	}
	list, path, implied := listIn(text)
	if !list.IsArray() {
		if !c.isJSON {
			source.Line = c.line + root.Line
		}
		return []item{{json: text, source: source}}, "", nil
	}

	lines := lineCounter{text: text}
	for i, member := range list.ForEach {
		if len(items) == maxDocuments {
			return nil, "", c.tooLarge()
		}
		one := item{text[member.Index : member.Index+len(member.Raw)], source, implied}
		if c.isJSON {
			one.source = chunk{file: c.file, text: one.json, line: c.line + lines.at(member.Index), isJSON: true}.source()
		} else {
			prefix := fmt.Sprintf("%s[%d].", path, i.Int())
			one.source.Line = c.line + lineOf(root, prefix)
			one.source.LineOf = func(field string) int { return source.LineOf(prefix + field) }
		}
		items = append(items, one)
	}
	return items, implied.Kind, nil
}

// listIn finds the list that a value is or has.
func listIn(text []byte) (list gjson.Result, path string, implied metav1.TypeMeta) {
	if text[0] == '[' {
		return gjson.ParseBytes(text), "", implied
	}
	kind, isList := strings.CutSuffix(gjson.GetBytes(text, "kind").Str, "List")
	if !isList && kind != "" {
		return list, "", implied
	}
	if kind != "" {
		implied = metav1.TypeMeta{Kind: kind, APIVersion: gjson.GetBytes(text, "apiVersion").Str}
	}
	if list = gjson.GetBytes(text, "items"); isList && list.Raw == "null" { // As Go writes an empty one.
		list = gjson.Parse("[]")
	}
	return list, "items", implied
}

// rootOf gives the value in a chunk's document.
func (c chunk) rootOf(document *yamlv3.Node) *yamlv3.Node {
	root := document.Content[0]
	if c.isItem && len(root.Content) == 1 {
		return root.Content[0]
	}
	return root
}

// source keeps no syntax tree. The few chunks that have findings are parsed again.
func (c chunk) source() object.Source {
	const long = 1 << 12 // Such a chunk may have findings by the thousand, so it is parsed just once more.
	source := object.Source{File: c.file.Name, Line: c.line + 1}
	if len(c.text) < long {
		source.LineOf = func(field string) int { return c.line + lineOf(c.tree(), field) }
	} else {
		tree := sync.OnceValue(c.tree)
		source.LineOf = func(field string) int { return c.line + lineOf(tree(), field) }
	}
	return source
}

func (c chunk) tree() *yamlv3.Node {
	var document yamlv3.Node
	if !fitsInTree(c.text) || yamlv3.Unmarshal(c.text, &document) != nil || len(document.Content) == 0 {
		return &yamlv3.Node{Line: 1}
	}
	return c.rootOf(&document)
}
