package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/pipeline"
)

// A printer writes for people. Text from the input cannot steer the terminal through it.
type printer struct {
	w                  io.Writer
	isTerminal, colour bool
	// err is the first failure to write.
	err error
}

func newPrinter(file *os.File) *printer {
	isTerminal := term.IsTerminal(int(file.Fd())) //nolint:gosec // A descriptor fits.
	return &printer{w: file, isTerminal: isTerminal, colour: isTerminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// A style is the parameters of an ANSI colour sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
)

var severityStyles = map[pipeline.Severity]style{pipeline.Rejected: "1;31", pipeline.Dropped: "1;35", pipeline.Warning: "1;33", pipeline.Info: bold}

func (p *printer) write(data []byte) {
	if p.err == nil {
		if _, err := p.w.Write(data); err != nil {
			p.err = fmt.Errorf("cannot write the output: %w", cmp.Or(errors.Unwrap(err), err))
		}
	}
}

// line prints one line, whatever its arguments hold.
func (p *printer) line(s style, format string, args ...any) {
	text := harmless(fmt.Sprintf(format, args...), "")
	if p.colour && s != plain && text != "" {
		text = "\x1b[" + string(s) + "m" + text + "\x1b[0m"
	}
	p.write([]byte(text + "\n"))
}

// block prints text that may have several lines, all indented, the first behind a label.
func (p *printer) block(s style, label, text string) {
	indent := strings.Repeat(" ", len(label)+2)
	for line := range strings.SplitSeq(text, "\n") {
		p.line(s, "%s%s", label, line)
		label = indent
	}
}

// data prints JSON or YAML, in which an escape means the same as the character.
func (p *printer) data(content []byte) {
	if p.isTerminal {
		content = []byte(harmless(string(content), "\n\t"))
	}
	p.write(content)
}

// buffered returns a printer like this one, and the text that it has printed.
func (p *printer) buffered() (*printer, *bytes.Buffer) {
	var text bytes.Buffer
	return &printer{w: &text, isTerminal: p.isTerminal, colour: p.colour}, &text
}

// harmless escapes control characters, and those that reorder text.
func harmless(text, allowed string) string {
	isHarmful := func(r rune) bool {
		return (unicode.IsControl(r) || r > unicode.MaxASCII && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)) && !strings.ContainsRune(allowed, r)
	}
	if text = strings.ToValidUTF8(text, "\ufffd"); !strings.ContainsFunc(text, isHarmful) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if isHarmful(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

func (p *printer) json(value any) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	p.err = cmp.Or(p.err, encoder.Encode(value))
	p.data(out.Bytes())
}

// guarded prints what render does, unless the guard finds a secret in it. With no analysis there is no guard.
func (p *printer) guarded(analysis *dump.Analysis, render func(*printer)) error {
	buffer, text := p.buffered()
	render(buffer)
	if analysis != nil {
		if err := analysis.Guard().Check("the output", text.Bytes()); err != nil {
			return err
		}
	}
	p.write(text.Bytes())
	return buffer.err
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// some joins the first few of a list, and counts the rest.
func some[T any](items []T, most int) string {
	var texts []string
	for _, item := range items[:min(len(items), most)] {
		texts = append(texts, fmt.Sprint(item))
	}
	if len(items) > most {
		texts = append(texts, fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(texts, ", ")
}
