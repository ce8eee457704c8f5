package parse

import (
	"cmp"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/tidwall/gjson"
	yamlv3 "go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kicdump/kicdump/filters/read/internal/limits"
	"github.com/kicdump/kicdump/pipeline/object"
)

// An Item is a JSON value that may be an object, and where it stands.
type Item struct {
	JSON   []byte
	Source object.Source
	// Implied is the kind that its list, or its file's name, says that it has.
	Implied metav1.TypeMeta
}

// Whole gives a chunk as one item, even if it is a list. Its JSON is nil if the chunk is empty.
func (c Chunk) Whole() (Item, error) {
	whole, _, err := c.parse()
	return whole, err
}

// parse also gives the root of a YAML chunk.
func (c Chunk) parse() (whole Item, root *yamlv3.Node, err error) {
	whole.Source = c.source()
	if c.isJSON {
		whole.JSON = c.text
		return whole, nil, nil
	}
	if !fitsInTree(c.text) {
		return Item{}, nil, c.tooLarge()
	}
	document, err := parseYAML(c.text)
	if err == nil && len(document.Content) > 0 && document.Content[0].Tag != "!!null" {
		root = c.rootOf(document)
		whole.Source.Line = c.line + root.Line
		whole.JSON, err = toJSON(root, len(c.text), cmp.Or(c.file.aliasBytes, new(atomic.Int64)))
	}
	if err != nil {
		return Item{}, nil, c.syntaxError(err)
	}
	return whole, root, nil
}

// simpleItem takes the short cut, if the chunk is simple YAML and no list. The lines of a list's members take a tree.
func (c Chunk) simpleItem() (_ Item, ok bool) {
	if c.isJSON {
		return Item{}, false
	}
	text, line, ok := blockToJSON(make([]byte, 0, len(c.text)+len(c.text)/6), string(c.text))
	if !ok {
		return Item{}, false
	}
	if c.isItem {
		text = text[1 : len(text)-1]
	}
	list, _, _ := listIn(text)
	source := c.source()
	source.Line = c.line + line
	return Item{JSON: text, Source: source}, !list.IsArray()
}

// Items gives the values in a chunk: its own or, if it is a list, its members'. listed is the kind of that list.
func (c Chunk) Items() (items []Item, listed string, err error) {
	if only, ok := c.simpleItem(); ok {
		return []Item{only}, "", nil
	}
	whole, root, err := c.parse()
	text, source := whole.JSON, whole.Source
	if text == nil {
		return nil, "", err
	}
	list, path, implied := listIn(text)
	if !list.IsArray() {
		return []Item{whole}, "", nil
	}

	lines := lineCounter{text: text}
	for i, member := range list.ForEach {
		if len(items) == limits.Documents {
			return nil, "", c.tooLarge()
		}
		one := Item{text[member.Index : member.Index+len(member.Raw)], source, implied}
		if c.isJSON {
			line := c.line + lines.at(member.Index)
			one.Source = Chunk{file: c.file, text: one.JSON, line: line, isJSON: true}.source()
		} else {
			prefix := fmt.Sprintf("%s[%d].", path, i.Int())
			line, _ := lineOf(root, prefix)
			one.Source.Line = c.line + line
			one.Source.LineOf = func(field string) int { return source.LineOf(prefix + field) }
		}
		items = append(items, one)
	}
	if path == "" { // A bare array may be any data.
		return items, "", nil
	}
	return items, cmp.Or(implied.Kind, "List"), nil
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
	list = gjson.GetBytes(text, "items")
	if isList && list.Raw == "null" { // As Go writes an empty one.
		list = gjson.Parse("[]")
	}
	return list, "items", implied
}

// rootOf gives the value in a chunk's document.
func (c Chunk) rootOf(document *yamlv3.Node) *yamlv3.Node {
	root := document.Content[0]
	if c.isItem && len(root.Content) == 1 {
		return root.Content[0]
	}
	return root
}
