package parse

import (
	"bytes"
	"sync"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/kicdump/kicdump/filters/read/internal/lines"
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
	source := object.Source{File: c.file.name, Line: c.line + 1}
	if len(c.text) < long {
		source.LineOf = func(field string) int { return c.line + lineOf(c.tree(), field) }
	} else {
		tree := sync.OnceValue(c.tree)
		source.LineOf = func(field string) int { return c.line + lineOf(tree(), field) }
	}
	return source
}

func (c Chunk) tree() *yamlv3.Node {
	var document yamlv3.Node
	if !fitsInTree(c.text) || yamlv3.Unmarshal(c.text, &document) != nil || len(document.Content) == 0 {
		return &yamlv3.Node{Line: 1}
	}
	return c.rootOf(&document)
}

func lineOf(node *yamlv3.Node, field string) int {
	line, _ := lines.Of(node, field)
	return line
}

// LineInPatch finds where a chunk that is a patch sets a field, or gives 0.
func (c Chunk) LineInPatch(field string) int {
	if line := lines.InPatch(c.tree(), field); line > 0 {
		return c.line + line
	}
	return 0
}
