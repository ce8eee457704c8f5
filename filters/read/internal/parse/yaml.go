package parse

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/kicdump/kicdump/filters/read/internal/limits"
)

// splitYAML cuts a file into documents, so that they can be parsed in parallel.
func splitYAML(file *file) (chunks []Chunk) {
	chunks = make([]Chunk, 0, 1+min(limits.Documents, bytes.Count(file.data, []byte("\n---"))))
	start, offset, firstLine, line := 0, 0, 0, 0
	for text := range bytes.Lines(file.data) {
		if bytes.HasPrefix(text, []byte("---")) && (len(text) == 3 || text[3] <= ' ') && offset > start {
			if !bytes.HasPrefix(file.data[start:], []byte("%")) { // A directive belongs to the document after it.
				chunks = append(chunks, Chunk{file: file, text: file.data[start:offset], line: firstLine})
			}
			start, firstLine = offset, line
			if len(chunks) == limits.Documents {
				break // With the rest as one more, the caller sees too many.
			}
		}
		offset, line = offset+len(text), line+1
	}
	return append(chunks, Chunk{file: file, text: file.data[start:], line: firstLine})
}

var (
	plainList = regexp.MustCompile(`(?m)^kind: List\r?$`)
	anchor    = regexp.MustCompile(`(?m)(?::|-) &\w+(?:\r?$| )`)
)

func (c Chunk) isLongList() bool {
	if len(c.text) < 1<<18 {
		return false
	}
	ends := slices.Concat(c.text[:256], []byte("\n"), c.text[len(c.text)-256:])
	return plainList.Match(ends)
}

func (c Chunk) hasAnchors() bool { return bytes.Contains(c.text, []byte(" &")) && anchor.Match(c.text) }

// splitItems cuts up a long List as kubectl prints it. Parsed whole, it would take one core and fifty times its size
// in memory.
func (c Chunk) splitItems() []Chunk {
	if !c.isLongList() || c.hasAnchors() {
		return []Chunk{c}
	}
	var items []Chunk
	offset, line, start, inItems := 0, c.line, 0, false
	for text := range bytes.Lines(c.text) {
		switch {
		case len(items) > limits.Documents:
			return items
		case inItems && text[0] == '-' && (len(text) == 1 || text[1] <= ' '):
			items, start = append(items, Chunk{file: c.file, line: line, isItem: true}), offset
		case text[0] > ' ' && text[0] != '#':
			inItems = string(bytes.TrimSpace(text)) == "items:"
		}
		offset, line = offset+len(text), line+1
		if inItems && items != nil {
			items[len(items)-1].text = c.text[start:offset]
		}
	}
	if items == nil {
		return []Chunk{c}
	}
	return items
}

// parseYAML parses one document. Unmarshal would drop in silence whatever follows a line that is indented less than
// the first.
func parseYAML(text []byte) (*yamlv3.Node, error) {
	var document, next yamlv3.Node
	decoder := yamlv3.NewDecoder(bytes.NewReader(text))
	err := decoder.Decode(&document)
	if err == nil && !bytes.Contains(text, []byte("\n%")) { // A directive belongs to the next chunk's document.
		err = decoder.Decode(&next)
		if err == nil {
			err = nodeError(&next, "its line ends are mixed")
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return &document, err
}

// fitsInTree estimates the values in a YAML document. The parser takes some 200 bytes for each.
func fitsInTree(text []byte) bool {
	if len(text) <= limits.TreeValues {
		return true
	}
	values := 0
	for _, start := range []string{"\n", "\r", ",", "[", "{", "- ", "? "} {
		values += bytes.Count(text, []byte(start))
	}
	return values <= limits.TreeValues
}
