// Package parse turns YAML and JSON text into JSON values that know their file and line. It reads YAML as kubectl does.
package parse

import (
	"bytes"
	"slices"
	"sync"
	"sync/atomic"
)

type file struct {
	name string
	data []byte
	// aliasBytes counts what aliases have added to all files of one input. If it is nil, each chunk counts alone.
	aliasBytes *atomic.Int64
	// lines remembers the line of each [fieldInChunk] that was asked for, since each translation asks again.
	lines sync.Map
}

// A Chunk is a piece of a file that can be parsed alone: a YAML document, an item of a long List, or a JSON value.
type Chunk struct {
	file *file
	text []byte
	// line is the number of the line before its first.
	line   int
	isJSON bool
	// isItem is set if it is cut from a List, and so is a list of one.
	isItem bool
}

// Split cuts a file into chunks, which can be parsed in parallel. The files of one input share aliasBytes, so that
// the limit on aliases applies to all of them together.
func Split(name string, data []byte, aliasBytes *atomic.Int64) ([]Chunk, error) {
	// YAML takes a bare CR for a line end too.
	if !bytes.Contains(data, []byte("\n")) && bytes.Contains(data, []byte("\r")) {
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	f := &file{name: name, data: data, aliasBytes: aliasBytes}
	if looksLikeJSON(data) {
		return splitJSON(f)
	}
	documents := splitYAML(f)
	chunks := make([]Chunk, 0, len(documents))
	for _, document := range documents {
		chunks = append(chunks, document.splitItems()...)
	}
	return chunks, nil
}

// Document returns the one document in a YAML or JSON file, as JSON. It is nil if the file has several, or none.
func Document(name string, data []byte) ([]byte, error) {
	f := &file{name: name, data: data}
	if looksLikeJSON(data) {
		chunks, err := splitJSON(f)
		if err != nil || len(chunks) != 1 {
			return nil, err
		}
		return chunks[0].text, nil
	}
	chunks := slices.DeleteFunc(splitYAML(f), func(c Chunk) bool { return onlyComments(c.text) })
	if len(chunks) != 1 {
		return nil, nil
	}
	if text, _, ok := blockToJSON(nil, string(chunks[0].text)); ok {
		return text, nil
	}
	whole, err := chunks[0].Whole()
	return whole.JSON, err
}

func onlyComments(text []byte) bool {
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		if len(line) > 0 && line[0] != '#' && string(line) != "---" {
			return false
		}
	}
	return true
}
