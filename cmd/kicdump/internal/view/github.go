package view

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/pipeline"
)

// github prints workflow commands that annotate the findings which count. Every line is one, so no text can start one.
func (c Check) github(p *terminal.Printer) {
	for _, f := range listable(c.Counted, c.WithInfo) {
		level := "notice"
		switch {
		case f.Severity >= pipeline.Dropped:
			level = "error"
		case f.Severity == pipeline.Warning:
			level = "warning"
		}
		properties := "title=" + escapeProperty(fmt.Sprintf("%s[%s] %s", f.Severity, f.Code, subjectOf(f.Finding)))
		if file, line := f.Annotated(); file != "" {
			properties = fmt.Sprintf("file=%s,line=%d,%s", escapeProperty(inRepository(file)), line, properties)
		}
		p.Command("::%s %s::%s", level, properties, escapeData(f.Message+"\n"+f.Hint+inEnvironments(f)))
	}

	var verdicts strings.Builder
	c.printVerdicts(terminal.New(&verdicts))
	p.Command("::notice title=kicdump::%s", escapeData(strings.TrimSpace(verdicts.String())))
}

func inEnvironments(f verdict.Marked) string {
	if f.Environments == nil {
		return ""
	}
	return "\nIn " + terminal.Some(f.Environments, 6) + "."
}

func escapeData(text string) string {
	return strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace(text)
}

func escapeProperty(text string) string {
	return strings.NewReplacer(":", "%3A", ",", "%2C").Replace(escapeData(text))
}

// inRepository gives a file's path from the root of its Git repository, or else from the working folder.
func inRepository(file string) string {
	full, err := filepath.Abs(file)
	if _, statErr := os.Stat(file); err != nil || statErr != nil { // It is stdin, or in an archive.
		return filepath.ToSlash(file)
	}
	root, _ := os.Getwd() // Abs has found it.
	for folder := filepath.Dir(full); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
			root = folder
			break
		}
	}
	if within, err := filepath.Rel(root, full); err == nil && filepath.IsLocal(within) {
		file = within
	}
	return filepath.ToSlash(file)
}
