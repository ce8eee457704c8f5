// Package terminal writes for people. It is the one way out for text: no secret that a guard knows gets through it, and
// text from the input cannot steer a terminal or a CI runner.
package terminal

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/kicdump/kicdump/redact"
)

// A Style is the parameters of an ANSI colour sequence.
type Style string

// The styles.
const (
	Plain       Style = ""
	Bold        Style = "1"
	Faint       Style = "2"
	Red         Style = "31"
	Green       Style = "32"
	Yellow      Style = "33"
	BoldRed     Style = "1;31"
	BoldYellow  Style = "1;33"
	BoldMagenta Style = "1;35"
)

// A Printer writes to one stream, and keeps its first failure.
type Printer struct {
	w          io.Writer
	screen     *redact.Screen
	isTerminal bool
	colour     bool
	hasStatus  bool
	err        error
}

// New returns a printer that knows no secret, for text that a guarded one is to print.
func New(w io.Writer) *Printer { return Guarded(w, &redact.Screen{}) }

// Guarded returns a printer that hides what a screen does. It uses colour if it writes to a terminal that wants it.
func Guarded(w io.Writer, screen *redact.Screen) *Printer {
	file, isFile := w.(*os.File)
	isTerminal := isFile && term.IsTerminal(int(file.Fd()))
	wantsColour := os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return &Printer{w: w, screen: screen, isTerminal: isTerminal, colour: isTerminal && wantsColour}
}

// IsTerminal reports whether a person sees the output as it is written.
func (p *Printer) IsTerminal() bool { return p.isTerminal }

// Err is the first failure to write.
func (p *Printer) Err() error { return p.err }

// HideKeys hides what looks like a key in an error or a warning.
func (p *Printer) HideKeys(message string) string { return p.screen.HideKeys(message) }

// Write prints text that has its own line breaks.
func (p *Printer) Write(text []byte) (int, error) {
	p.Text(string(text))
	return len(text), p.err
}

// Text is Write for a caller that leaves a failure to [Printer.Err].
func (p *Printer) Text(text string) { p.emit([]byte(Harmless(p.hide(text), "\n\t"))) }

// Sealed returns a writer for a bundle, whose files have passed the guard, or for an encrypted name map.
func (p *Printer) Sealed() io.Writer { return sealed{p} }

type sealed struct{ *Printer }

func (s sealed) Write(data []byte) (int, error) {
	s.emit(data)
	return len(data), s.err
}

func (p *Printer) hide(text string) string { return string(p.screen.Hide([]byte(text))) }

func (p *Printer) emit(data []byte) {
	p.ClearStatus()
	if p.err != nil {
		return
	}
	if _, err := p.w.Write(data); err != nil {
		p.err = fmt.Errorf("cannot write the output: %w", cmp.Or(errors.Unwrap(err), err))
	}
}

// Status shows a line on a terminal, until the next thing is printed.
func (p *Printer) Status(format string, args ...any) {
	if p.isTerminal {
		p.emit([]byte(Harmless(p.hide(fmt.Sprintf(format, args...)), "")))
		p.hasStatus = true
	}
}

// ClearStatus takes away what [Printer.Status] shows.
func (p *Printer) ClearStatus() {
	if p.hasStatus {
		p.hasStatus = false
		p.emit([]byte("\r\x1b[K"))
	}
}

// Line prints one line, whatever its arguments hold.
func (p *Printer) Line(style Style, format string, args ...any) {
	text := withoutCommand(Harmless(p.hide(fmt.Sprintf(format, args...)), ""))
	if p.colour && style != Plain && text != "" {
		text = "\x1b[" + string(style) + "m" + text + "\x1b[0m"
	}
	p.emit([]byte(text + "\n"))
}

// Command prints a line that is meant for a CI runner.
func (p *Printer) Command(format string, args ...any) {
	p.emit([]byte(Harmless(p.hide(fmt.Sprintf(format, args...)), "") + "\n"))
}

// Blank prints an empty line.
func (p *Printer) Blank() { p.emit([]byte("\n")) }

// Block prints text that may have several lines, all indented, the first behind a label.
func (p *Printer) Block(style Style, label, text string) {
	indent := strings.Repeat(" ", len(label)+2)
	for line := range strings.SplitSeq(p.hide(text), "\n") {
		p.Line(style, "%s%s", label, line)
		label = indent
	}
}

// Data prints YAML or the user's own text. Only a terminal gets escapes, which could change what that means.
func (p *Printer) Data(content []byte) { p.emitData(p.screen.Hide(content)) }

func (p *Printer) emitData(content []byte) {
	if p.isTerminal {
		content = []byte(Harmless(string(content), "\n\t"))
	}
	p.emit(content)
}

// JSON prints a value as indented JSON.
func (p *Printer) JSON(value any) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		p.err = cmp.Or(p.err, err)
	}
	p.Text(out.String())
}
