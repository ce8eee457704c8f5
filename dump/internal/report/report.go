// Package report writes the page that a bundle opens with.
//
// Every conclusion on the page is drawn here, by the packages that the commands use too. The script only shows them.
package report

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"io"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/internal/history"
	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/redact"
)

// A Page is what the report shows. All of it must be redacted.
type Page struct {
	Pass    *pipeline.Pass
	Objects *Objects
	// Findings are those of the pass, without files and lines.
	Findings []pipeline.Finding
	Codes    []*pipeline.Code
	// Diff is nil if there is none, and NoDiff then says why, if one was wanted.
	Diff     *Diff
	NoDiff   string
	Events   []live.Event
	History  history.History
	Replaced []redact.Replacement
	Version  string
	// Traffic prepares to follow requests through the pass and what the gateways have. The last good config counts only
	// while Kong may have that in place of this one.
	Traffic func(withLastGood bool) (*follow.Traffic, error)
}

//go:embed page/*.html page/*.css page/*.js
var assets embed.FS

// scripts are joined in this order, in which each comes after what it needs to start.
var scripts = []string{
	"dom", "data", "address", "yaml", "list", "parts",
	"findings", "changes", "timeline", "request", "served", "way", "routes", "entities", "objects", "overview", "main",
}

func asset(name string) string {
	content, err := assets.ReadFile("page/" + name)
	if err != nil {
		panic(err) // Its name is misspelt.
	}
	return string(content)
}

// noSources is how the page's Content-Security-Policy starts.
const noSources = "default-src 'none'; base-uri 'none'; form-action 'none';"

// frame returns the page's own text, which comes before its objects, between those and its data, and after that.
func frame() (head, middle, tail string) {
	style := asset("page.css")
	script := `"use strict";` + "\n"
	for _, name := range scripts {
		script += asset(name + ".js")
	}
	policy := noSources + " style-src " + digest(style) + "; script-src " + digest(script)
	fill := strings.NewReplacer("{{policy}}", policy, "{{style}}", style, "{{script}}", script)
	head, rest, _ := strings.Cut(asset("page.html"), "{{objects}}")
	middle, tail, _ = strings.Cut(rest, "{{data}}")
	return fill.Replace(head), middle, fill.Replace(tail)
}

// digest names a style or a script in a Content-Security-Policy.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// WriteStart writes the larger part of a page, which can be done early.
func (objects *Objects) WriteStart(w io.Writer) error {
	head, middle, _ := frame()
	// A zero field, such as an empty status, is nothing that a person would write.
	return writeBetween(w, head, objects, middle, jsonv2.OmitZeroStructFields(true))
}

// WriteRest writes what follows [Objects.WriteStart]. The two make one file that needs no network.
func (p Page) WriteRest(w io.Writer) error {
	content, err := dataOf(p)
	if err != nil {
		return err
	}
	_, _, tail := frame()
	return writeBetween(w, "", content, tail)
}

func writeBetween(w io.Writer, before string, value any, after string, options ...jsonv2.Options) error {
	out := bufio.NewWriter(w)
	out.WriteString(before)
	// Those of version 1 sort maps, and escape <, so that no name can end the script element.
	options = append([]jsonv2.Options{jsonv1.DefaultOptionsV1(), jsonv2.FormatNilSliceAsNull(false)}, options...)
	if err := jsonv2.MarshalWrite(out, value, options...); err != nil {
		return err
	}
	out.WriteString(after)
	return out.Flush()
}

// Served returns a page that may ask its own server about a request.
func Served(page []byte) []byte {
	return bytes.Replace(page, []byte(noSources), []byte(noSources+" connect-src 'self';"), 1)
}
