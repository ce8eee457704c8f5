package parse

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/kicdump/kicdump/filters/read/internal/limits"
)

var jsonStart = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"`)

func looksLikeJSON(text []byte) bool { return jsonStart.Match(text[:min(len(text), 256)]) }

func splitJSON(file *file) (chunks []Chunk, err error) {
	decoder, lines := json.NewDecoder(bytes.NewReader(file.data)), lineCounter{text: file.data}
	if at := tooDeep(file.data); at >= 0 {
		problem := fmt.Sprintf("it is nested deeper than %d; check the brackets there", limits.Nesting)
		return nil, &Error{file.name, lines.at(at) + 1, problem}
	}
	if json.Valid(file.data) { // One value, which the decoder would copy twice.
		start := bytes.IndexAny(file.data, "[{")
		return []Chunk{{file: file, text: bytes.TrimSpace(file.data), line: lines.at(start), isJSON: true}}, nil
	}
	for len(chunks) <= limits.Documents {
		var value json.RawMessage
		switch err := decoder.Decode(&value); {
		case errors.Is(err, io.EOF):
			return chunks, nil
		case err != nil:
			end := len(file.data)
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				end = max(lines.offset, min(end, int(syntax.Offset)))
			}
			if bytes.Contains(file.data, []byte("\n---")) { // JSON documents, with YAML's separators.
				return splitYAML(file), nil
			}
			const problem = "not valid JSON; check the commas, brackets and quotes there, and that the file is whole"
			return nil, &Error{file.name, lines.at(end) + 1, problem}
		}
		end := int(decoder.InputOffset())
		start := end - len(value)
		chunks = append(chunks, Chunk{file: file, text: file.data[start:end], line: lines.at(start), isJSON: true})
	}
	return chunks, nil
}

// tooDeep gives the offset at which JSON is nested too deeply, or -1.
func tooDeep(text []byte) int {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\':
			i++
		case quoted:
		case c == ']' || c == '}':
			depth--
		case c == '[' || c == '{':
			depth++
			if depth > limits.Nesting {
				return i
			}
		}
	}
	return -1
}
