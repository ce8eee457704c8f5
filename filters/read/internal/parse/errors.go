package parse

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/kicdump/kicdump/filters/read/internal/limits"
)

// An Error is why a file does not parse. It quotes nothing of the file.
type Error struct {
	File    string
	Line    int
	Problem string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Problem) }

// IsTemplate reports whether the cause is a template that has not been rendered.
func (e *Error) IsTemplate() bool { return e.Problem == unrendered }

func (c Chunk) errorAt(line int, problem string) error {
	return &Error{c.file.name, c.line + line, problem}
}

func (c Chunk) tooLarge() error { return limits.Exceeded(fmt.Sprint(c.file.name, ":", c.line+1)) }

const unrendered = "this is a template that has not been rendered; pipe in the output of helm template, with -f -"

// slips are what makes a parser complain of something else, each with what to do about it.
var slips = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`(?m)^[^#"'\n]*\{\{`), unrendered},
	{regexp.MustCompile("(?m)^```"), "not valid YAML: this is a Markdown fence; remove it"},
	{
		regexp.MustCompile(`(?m)^ *(?:[\w./-]+:|-)?\x{a0}`),
		"not valid YAML: this line has a no-break space; replace it with a plain one",
	},
	{regexp.MustCompile(`(?m)^\t+[^\s#]`), "not valid YAML: this line is indented with a tab; use spaces"},
}

var yamlProblem = regexp.MustCompile(`^yaml: (?:line (\d+): )?([^'"` + "`" + `]*)('.'(?: or '.')?$)?`)

// syntaxError words a parser's complaint without anything that it quotes.
func (c Chunk) syntaxError(err error) error {
	if limit, ok := errors.AsType[pastLimit](err); ok {
		return c.errorAt(limit.line, limit.problem)
	}
	text := withoutBlocks(c.text)
	for _, slip := range slips {
		if at := slip.pattern.FindIndex(text); at != nil {
			return c.errorAt(1+bytes.Count(text[:at[1]], []byte("\n")), slip.advice)
		}
	}
	line, problem := 1, "it does not parse"
	if m := yamlProblem.FindStringSubmatch(err.Error()); m != nil {
		line, _ = strconv.Atoi(cmp.Or(m[1], "1"))
		problem = strings.TrimSpace(m[2])
		if strings.HasSuffix(problem, " expected") { // Then the parser quotes its own punctuation.
			problem = strings.TrimSpace(problem + " " + m[3])
		}
	}
	return c.errorAt(line, "not valid YAML: "+problem+"; check the indentation and quoting near that line")
}

var (
	blockStart = regexp.MustCompile(`(^|[:-] )[|>][+\d-]*\s*$`)
	directive  = regexp.MustCompile(`(?m)^[^#"'\n]*(\{%|%\{ )`)
)

// withoutBlocks empties the lines of block scalars, where Lua or a dashboard may have any braces.
func withoutBlocks(text []byte) (rest []byte) {
	outer := -1
	for line := range bytes.Lines(text) {
		indent := len(line) - len(bytes.TrimLeft(line, " "))
		if outer >= 0 && (indent > outer || len(bytes.TrimSpace(line)) == 0) {
			rest = append(rest, '\n')
			continue
		}
		if rest, outer = append(rest, line...), -1; blockStart.Match(line) {
			outer = indent
		}
	}
	return rest
}

// HasDirectives finds those of Jinja and of Terraform's templates.
func HasDirectives(text []byte) bool { return directive.Match(withoutBlocks(text)) }
