package flags

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
)

// A choice is a flag that takes one of a few words.
type choice struct {
	value *string
	words []string
}

// OneOf returns a flag's value that takes one of some words. Its default is what it holds now.
func OneOf(value *string, words ...string) pflag.Value { return choice{value, words} }

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.words, "|") }

func (c choice) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return errors.New("it takes " + strings.Join(c.words, ", "))
	}
	*c.value = word
	return nil
}

// Choice declares a flag that takes one of some words, and completes them.
func Choice(cmd *cobra.Command, value *string, name, fallback, doc string, words ...string) {
	*value = fallback
	cmd.Flags().Var(OneOf(value, words...), name, doc)
	Complete(cmd, name, words...)
}

// Format declares --format. The first word is its default.
func Format(cmd *cobra.Command, value *string, words ...string) {
	Choice(cmd, value, "format", words[0], "the output format", words...)
}

// Complete has the shell offer some words for a flag.
func Complete(cmd *cobra.Command, flag string, words ...string) {
	offer := cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
	if err := cmd.RegisterFlagCompletionFunc(flag, offer); err != nil {
		panic(err) // The flag's name is misspelt.
	}
}

// CodeNames lists the codes of findings.
func CodeNames() []string {
	var names []string
	for _, code := range pipeline.Codes() {
		names = append(names, code.Name)
	}
	return names
}

// Patterns parses the values of a flag that takes KIND/NS/NAME.
func Patterns(flag string, texts []string) ([]pipeline.Pattern, error) {
	var patterns []pipeline.Pattern
	for _, text := range texts {
		pattern, err := pipeline.ParsePattern(text)
		if err != nil {
			return nil, fmt.Errorf("--%s: %w", flag, err)
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

// secretFrom reads a secret from a file or else from the environment.
// The path is never repeated: it may be the secret itself.
func secretFrom(flag, path, variable string) (string, error) {
	if path == "" {
		return strings.TrimSpace(os.Getenv(variable)), nil
	}
	text, err := read.Text(path)
	text = strings.TrimSpace(text)
	if err != nil || text == "" {
		return "", fmt.Errorf("--%s takes the path of a file that holds the value, "+
			"and that cannot be read or is empty; or set $%s", flag, variable)
	}
	return text, nil
}

// WithFiles replaces each @FILE by its lines.
func WithFiles(values []string) ([]string, error) {
	var all []string
	for _, value := range values {
		path, isFile := strings.CutPrefix(value, "@")
		if !isFile {
			all = append(all, value)
			continue
		}
		text, err := read.Text(path)
		if err != nil {
			return nil, err
		}
		all = append(all, significantLines(text)...)
	}
	return all, nil
}

// significantLines leaves out those that are blank, and comments.
func significantLines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines
}

// filesAmong returns the path of each @FILE.
func filesAmong(values []string) []string {
	var paths []string
	for _, value := range values {
		if path, isFile := strings.CutPrefix(value, "@"); isFile {
			paths = append(paths, path)
		}
	}
	return paths
}
