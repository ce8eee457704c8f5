package main

import (
	"cmp"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"
)

var packagedFiles = flag.String("packaged-files", "", "keep the man pages and completions in this folder")

// A release gets its man pages from here, so that the command does not carry a Markdown renderer.
func TestManPagesAndCompletions(t *testing.T) {
	folder := cmp.Or(*packagedFiles, t.TempDir())
	man, completions := filepath.Join(folder, "man"), filepath.Join(folder, "completions")
	root := newRoot(newCLI(io.Discard, io.Discard, nil), "kicdump")
	root.DisableAutoGenTag = true
	for _, cmd := range append(root.Commands(), root) {
		asMarkdown(cmd)
	}
	if err := errors.Join(
		os.RemoveAll(man), os.MkdirAll(man, 0o755), os.MkdirAll(completions, 0o755),
		doc.GenManTree(root, &doc.GenManHeader{Source: "kicdump", Manual: "kicdump manual"}, man),
		root.GenBashCompletionFileV2(filepath.Join(completions, "kicdump.bash"), true),
		root.GenFishCompletionFile(filepath.Join(completions, "kicdump.fish"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "kicdump.zsh")),
	); err != nil {
		t.Fatal(err)
	}

	page, err := os.ReadFile(filepath.Join(man, "kicdump-dump.1"))
	for _, want := range []string{".SH EXAMPLE", "--last-good", "--ingress-class", "KIND/NS/NAME"} {
		if !strings.Contains(string(page), want) {
			t.Errorf("the page of dump lacks %q: %v", want, err)
		}
	}
}

// asMarkdown keeps help from being read as markup.
func asMarkdown(cmd *cobra.Command) {
	escaped := strings.NewReplacer("*", `\*`, "_", `\_`, "<", `\<`)
	cmd.Long = escaped.Replace(cmd.Long)
	cmd.NonInheritedFlags().VisitAll(func(f *pflag.Flag) { f.Usage = escaped.Replace(f.Usage) })
}
