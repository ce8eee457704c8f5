package parse

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/kicdump/kicdump/pipeline/object"
)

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

// source keeps no syntax tree. The few chunks that have findings are parsed again.
func (c Chunk) source() object.Source {
	const long = 1 << 12 // Such a chunk may have findings by the thousand, so it is parsed just once more.
	var kept func() *yamlv3.Node
	if len(c.text) >= long {
		kept = sync.OnceValue(c.tree)
	}
	return object.Source{File: c.file.name, Line: c.line + 1, LineOf: func(field string) int {
		if kept == nil {
			return c.line + c.lineOf(field)
		}
		line, _ := lineOf(kept(), field)
		return c.line + line
	}}
}

type fieldInChunk struct{ chunk, field string }

func (c Chunk) lineOf(field string) int {
	key := fieldInChunk{fmt.Sprintf("%p", c.text), field}
	if known, ok := c.file.lines.Load(key); ok {
		return known.(int)
	}
	line, _ := lineOf(c.tree(), field)
	c.file.lines.Store(key, line)
	return line
}

func (c Chunk) tree() *yamlv3.Node {
	var document yamlv3.Node
	if !fitsInTree(c.text) || yamlv3.Unmarshal(c.text, &document) != nil || len(document.Content) == 0 {
		return &yamlv3.Node{Line: 1}
	}
	return c.rootOf(&document)
}

// LineInPatch finds where a chunk that is a patch sets a field, or gives 0.
func (c Chunk) LineInPatch(field string) int {
	if line := LineInPatch(c.tree(), field); line > 0 {
		return c.line + line
	}
	return 0
}

// lineOf follows a field's path from a node, as far as it leads. isWhole is set if that is to its end.
func lineOf(node *yamlv3.Node, field string) (line int, isWhole bool) {
	line = node.Line
	for {
		field = strings.TrimLeft(field, ".[]")
		step, key, value := firstStep(cmp.Or(node.Alias, node), field)
		if value == nil {
			return line, field == ""
		}
		node, line, field = value, key.Line, field[len(step):]
	}
}

// firstStep finds the member that a field's path starts with. In a list, a member is its own key.
func firstStep(node *yamlv3.Node, field string) (step string, key, value *yamlv3.Node) {
	if node.Kind == yamlv3.SequenceNode {
		step, _, _ = strings.Cut(field, "]")
		i, err := strconv.Atoi(step)
		if err != nil || i < 0 || i >= len(node.Content) {
			return "", nil, nil
		}
		return step, node.Content[i], node.Content[i]
	}
	for i := 0; node.Kind == yamlv3.MappingNode && i < len(node.Content); i += 2 {
		name := strings.Replace(node.Content[i].Value, "stringData", "data", 1)
		rest, fits := strings.CutPrefix(field, name)
		isWhole := rest == "" || strings.ContainsAny(rest[:1], ".[]")
		if fits && isWhole && len(name) > len(step) { // A key may have dots, so the longest that fits wins.
			step, key, value = name, node.Content[i], node.Content[i+1]
		}
	}
	return step, key, value
}

// LineInPatch finds where a merge patch or a list of JSON operations sets a field, or gives 0.
func LineInPatch(root *yamlv3.Node, field string) int {
	if root.Kind != yamlv3.SequenceNode {
		if line, isWhole := lineOf(root, field); isWhole {
			return line
		}
		return 0
	}
	for _, node := range slices.Backward(root.Content) {
		var operation struct{ Path string }
		if node.Decode(&operation) == nil && overlaps(operation.Path, field) {
			return node.Line
		}
	}
	return 0
}

// overlaps reports whether a JSON Pointer leads to a field, to a part of it, or to what it is a part of.
func overlaps(pointer, field string) bool {
	for _, step := range strings.Split(pointer, "/")[1:] {
		step = strings.NewReplacer("~1", "/", "~0", "~").Replace(step)
		field = strings.TrimLeft(field, ".[]")
		rest, fits := strings.CutPrefix(field, step)
		if field == "" {
			return true
		}
		if _, err := strconv.Atoi(step); !fits || err == nil && !strings.HasPrefix(rest, "]") {
			return false
		}
		field = rest
	}
	return true
}
