package read

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
)

// A chunk is a piece of a file that can be parsed alone: a YAML document, an item of a long List, or a JSON value.
type chunk struct {
	file *File
	text []byte
	// line is the number of the line before its first.
	line   int
	isJSON bool
	// isItem is set if it is cut from a List, and so is a list of one.
	isItem bool
}

// splitYAML cuts a file into documents, so that they can be parsed in parallel.
func splitYAML(file *File) (chunks []chunk) {
	chunks = make([]chunk, 0, 1+min(maxDocuments, bytes.Count(file.Data, []byte("\n---"))))
	start, offset, firstLine, line := 0, 0, 0, 0
	for text := range bytes.Lines(file.Data) {
		if bytes.HasPrefix(text, []byte("---")) && (len(text) == 3 || text[3] <= ' ') && offset > start {
			if !bytes.HasPrefix(file.Data[start:], []byte("%")) { // A directive belongs to the document after it.
				chunks = append(chunks, chunk{file: file, text: file.Data[start:offset], line: firstLine})
			}
			if start, firstLine = offset, line; len(chunks) == maxDocuments {
				break // With the rest as one more, the caller sees too many.
			}
		}
		offset, line = offset+len(text), line+1
	}
	return append(chunks, chunk{file: file, text: file.Data[start:], line: firstLine})
}

var (
	plainList = regexp.MustCompile(`(?m)^kind: List\r?$`)
	anchor    = regexp.MustCompile(`(?m)(?::|-) &\w+(?:\r?$| )`)
)

// splitItems cuts up a long List as kubectl prints it. Parsed whole, it would take one core and fifty times its size in memory.
func (c chunk) splitItems() []chunk {
	if len(c.text) < 1<<18 || !plainList.Match(slices.Concat(c.text[:256], []byte("\n"), c.text[len(c.text)-256:])) ||
		bytes.Contains(c.text, []byte(" &")) && anchor.Match(c.text) {
		return []chunk{c}
	}
	var items []chunk
	offset, line, start, inItems := 0, c.line, 0, false
	for text := range bytes.Lines(c.text) {
		switch {
		case len(items) > maxDocuments:
			return items
		case inItems && text[0] == '-' && (len(text) == 1 || text[1] <= ' '):
			items, start = append(items, chunk{file: c.file, line: line, isItem: true}), offset
		case text[0] > ' ' && text[0] != '#':
			inItems = string(bytes.TrimSpace(text)) == "items:"
		}
		offset, line = offset+len(text), line+1
		if inItems && items != nil {
			items[len(items)-1].text = c.text[start:offset]
		}
	}
	if items == nil {
		return []chunk{c}
	}
	return items
}

// parseYAML parses one document. Unmarshal would drop in silence whatever follows a line that is indented less than the first.
func parseYAML(text []byte) (*yamlv3.Node, error) {
	var document, next yamlv3.Node
	decoder := yamlv3.NewDecoder(bytes.NewReader(text))
	err := decoder.Decode(&document)
	if err == nil && !bytes.Contains(text, []byte("\n%")) { // A directive belongs to the next chunk's document.
		if err = decoder.Decode(&next); err == nil {
			err = nodeError(&next, "its line ends are mixed")
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return &document, err
}

// slips are what makes a parser complain of something else, each with what to do about it.
var slips = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`(?m)^[^#"'\n]*\{\{`), "this is a template that has not been rendered; pipe in the output of helm template, with -f -"},
	{regexp.MustCompile("(?m)^```"), "not valid YAML: this is a Markdown fence; remove it"},
	{regexp.MustCompile(`(?m)^ *(?:[\w./-]+:|-)?\x{a0}`), "not valid YAML: this line has a no-break space; replace it with a plain one"},
	{regexp.MustCompile(`(?m)^\t+[^\s#]`), "not valid YAML: this line is indented with a tab; use spaces"},
}

var yamlProblem = regexp.MustCompile(`^yaml: (?:line (\d+): )?([^'"` + "`" + `]*)`)

// syntaxError words a parser's complaint without anything that it quotes.
func (c chunk) syntaxError(err error) error {
	if limit, ok := errors.AsType[pastLimit](err); ok {
		return fmt.Errorf("%s:%d: %w", c.file.Name, c.line+limit.line, limit)
	}
	for _, slip := range slips {
		if at := slip.pattern.FindIndex(c.text); at != nil {
			return fmt.Errorf("%s:%d: %s", c.file.Name, c.line+1+bytes.Count(c.text[:at[1]], []byte("\n")), slip.advice)
		}
	}
	line, problem := 1, "it does not parse"
	if m := yamlProblem.FindStringSubmatch(err.Error()); m != nil {
		line, _ = strconv.Atoi(cmp.Or(m[1], "1"))
		problem = strings.TrimSpace(m[2])
	}
	return fmt.Errorf("%s:%d: not valid YAML: %s; check the indentation and quoting near that line", c.file.Name, c.line+line, problem)
}

// lineOf follows a field's path from a node, as far as it leads.
func lineOf(node *yamlv3.Node, field string) int {
	line := node.Line
	for field = strings.TrimLeft(field, ".[]"); field != "" && node != nil; field = strings.TrimLeft(field, ".[]") {
		var next *yamlv3.Node
		step := ""
		if node = cmp.Or(node.Alias, node); node.Kind == yamlv3.SequenceNode {
			step, _, _ = strings.Cut(field, "]")
			if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(node.Content) {
				next, line = node.Content[i], node.Content[i].Line
			}
		}
		for i := 0; node.Kind == yamlv3.MappingNode && i < len(node.Content); i += 2 {
			// A key may have dots, so the longest that fits wins.
			key := strings.Replace(node.Content[i].Value, "stringData", "data", 1)
			if rest, fits := strings.CutPrefix(field, key); fits && len(key) > len(step) && (rest == "" || strings.ContainsAny(rest[:1], ".[]")) {
				step, next, line = key, node.Content[i+1], node.Content[i].Line
			}
		}
		node, field = next, field[len(step):]
	}
	return line
}
