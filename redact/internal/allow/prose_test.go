package allow

import (
	"flag"
	"go/scanner"
	gotoken "go/token"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite prose.txt")

// speakers are the files whose sentences are made from the real input, and so have their names replaced afterwards.
var speakers = strings.Fields(`
	dump/run.go dump/internal/baseline/*.go dump/internal/diff/*.go dump/internal/load/*.go
	dump/internal/history/history.go dump/internal/follow/outcome.go
	dump/internal/operator/*.go dump/internal/running/*.go dump/live/*.go
	filters/internal/admit/*.go filters/internal/codes/*.go filters/internal/lookup/*.go
	filters/internal/versions/basis.go
	filters/read/*.go filters/read/internal/*/*.go pipeline/*.go pipeline/router/*.go
	pipeline/internal/condition/*.go redact/internal/ledger/mend.go`)

// likelyNames stand in those sentences only as examples.
var likelyNames = strings.Fields("acme example shop cart dev development prod production qa uat staging sandbox")

var (
	lowerWord  = regexp.MustCompile(`[a-z]{2,}`)
	formatVerb = regexp.MustCompile(`%[-+#.\d\[\]]*[a-zA-Z]`)
)

// A word that the list lacks would read as a stand-in in an anonymous bundle.
func TestProseHasTheWordsOfTheSentences(t *testing.T) {
	words := map[string]bool{}
	for _, pattern := range speakers {
		paths, _ := filepath.Glob("../../../" + pattern)
		if paths == nil {
			t.Errorf("no file matches %s", pattern)
		}
		for _, path := range slices.DeleteFunc(paths, isTest) {
			for _, word := range wordsOfSentences(t, path) {
				words[word] = true
			}
		}
	}
	others := slices.Concat(Lines("words.txt"), Lines("messages.txt"), Lines("occasional.txt"), likelyNames)
	for _, word := range lowerWord.FindAllString(strings.ToLower(strings.Join(others, " ")), -1) {
		delete(words, word)
	}

	const path = "prose.txt"
	got, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	heading, _, _ := strings.Cut(string(got), "\n\n")
	want := heading + "\n\n" + linesByInitial(slices.Sorted(maps.Keys(words)))
	switch {
	case *update:
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	case string(got) != want:
		t.Errorf("%s is out of date; run make docs, and see that no new word is likely to be a name", path)
	}
}

func isTest(path string) bool { return strings.HasSuffix(path, "_test.go") }

func wordsOfSentences(t *testing.T, path string) (words []string) {
	t.Helper()
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var s scanner.Scanner
	s.Init(gotoken.NewFileSet().AddFile(path, -1, len(source)), source, nil, 0)
	for {
		_, kind, literal := s.Scan()
		if kind == gotoken.EOF {
			return words
		}
		if kind == gotoken.STRING && literal[0] == '"' && strings.Contains(literal, " ") {
			sentence, _ := strconv.Unquote(literal)
			sentence = strings.ToLower(formatVerb.ReplaceAllString(sentence, " "))
			words = append(words, lowerWord.FindAllString(sentence, -1)...)
		}
	}
}

// linesByInitial starts a line with each letter, so that a new word moves few others.
func linesByInitial(words []string) string {
	var text, line string
	for _, word := range words {
		if line != "" && (word[0] != line[0] || len(line)+len(word) >= 120) {
			text += line + "\n"
			line = ""
		}
		line = strings.TrimSpace(line + " " + word)
	}
	return text + line + "\n"
}
