// Package report writes the page that a bundle opens with.
package report

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/redact"
)

// A Page is what the report shows. All of it must be redacted.
type Page struct {
	Pass     *pipeline.Pass
	Findings []pipeline.Finding
	// Diff is the bundle's diff.json, or nil.
	Diff     any
	Replaced []redact.Replacement
	Version  string
}

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// A summary is the page's data, but for its two longest lists.
type summary struct {
	Version   string             `json:"version"`
	Settings  pipeline.Settings  `json:"settings"`
	Findings  []pipeline.Finding `json:"findings"`
	Diff      any                `json:"diff"`
	Consumers int                `json:"consumers"`
	Gaps      []pipeline.Gap     `json:"gaps"`
}

// Write writes one file that needs no network. The data goes in as JSON, and the script shows it as text only.
func (p Page) Write(w io.Writer) error {
	head, tail, _ := strings.Cut(markup, "{{data}}")
	fill := strings.NewReplacer("{{style}}", style, "{{script}}", script, "{{style-digest}}", digest(style), "{{script-digest}}", digest(script))
	out := bufio.NewWriter(w)
	encoder := json.NewEncoder(out) // It escapes <, so no name can end the script element.

	out.WriteString(fill.Replace(head) + `{"summary":`)
	summaryErr := encoder.Encode(summary{p.Version, p.Pass.Settings, p.Findings, p.Diff, len(p.Pass.Model.Consumers), p.Pass.Gaps})
	out.WriteString(`,"flows":`)
	flowsErr := encodeList(out, encoder, flowsOf(p.Pass.Model))
	out.WriteString(`,"replaced":`)
	replacedErr := encodeList(out, encoder, slices.Values(p.Replaced))
	out.WriteString("}" + fill.Replace(tail))
	return cmp.Or(summaryErr, flowsErr, replacedErr, out.Flush())
}

// digest names a style or a script in the page's Content-Security-Policy.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// encodeList writes an item at a time, so that the list is never whole in memory.
func encodeList[T any](out *bufio.Writer, encoder *json.Encoder, items iter.Seq[T]) error {
	var item T
	separator := ""
	out.WriteString("[")
	for item = range items {
		out.WriteString(separator)
		if err := encoder.Encode(&item); err != nil {
			return err
		}
		separator = ","
	}
	return out.WriteByte(']')
}
