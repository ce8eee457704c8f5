package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const releaseFolder = "../../testdata/release"

var releaseBinary = flag.String("record-release", "", "record what the release's binary, at this absolute path, gives")

// An outcome is what a script can rely on from a command line.
type outcome struct {
	Line string `json:"line"`
	Exit int    `json:"exit"`
	// Output is the JSON that it printed or, for help and completion, a list of words.
	Output any `json:"output,omitempty"`
}

func TestCommandLinesOfTheReleaseKeepWorking(t *testing.T) {
	results := filepath.Join(releaseFolder, "results.jsonl")
	if *releaseBinary != "" {
		var lines bytes.Buffer
		for _, o := range runReleaseCommands(t, *releaseBinary) {
			must(t, json.NewEncoder(&lines).Encode(o))
		}
		must(t, os.WriteFile(results, lines.Bytes(), 0o644))
	}

	now := runReleaseCommands(t, "kicdump")
	recorded, err := os.ReadFile(results)
	must(t, err)
	then := slices.Collect(bytes.Lines(recorded))
	if len(then) != len(now) {
		t.Fatalf("%d command lines are recorded, of %d; record them with -record-release", len(then), len(now))
	}
	for i, got := range now {
		var want outcome
		must(t, json.Unmarshal(then[i], &want))
		if got.Line != want.Line || got.Exit != want.Exit {
			t.Errorf("%s: exit %d; in the release, %s: exit %d", got.Line, got.Exit, want.Line, want.Exit)
		}
		for _, loss := range losses("", want.Output, got.Output) {
			t.Errorf("%s: %s", got.Line, loss)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func runReleaseCommands(t *testing.T, program string) (outcomes []outcome) {
	folder := t.TempDir()
	must(t, os.CopyFS(folder, os.DirFS(exampleFolder)))
	must(t, os.CopyFS(folder, os.DirFS(releaseFolder)))
	commands, err := os.ReadFile(filepath.Join(folder, "commands.txt"))
	must(t, err)
	for line := range strings.Lines(string(commands)) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			outcomes = append(outcomes, runLine(t, program, folder, line))
		}
	}
	return outcomes
}

func runLine(t *testing.T, program, folder, line string) outcome {
	line, upgrade, needsUpgrade := strings.Cut(line, " # now with ")
	words, saveAs, _ := strings.Cut(line, " > ")
	args := strings.Split(strings.ReplaceAll(words, `""`, ""), " ")
	if needsUpgrade && program != *releaseBinary {
		args = append(args, upgrade)
	}
	cmd := exec.Command(program, args...)
	cmd.Dir = folder
	cmd.Env = []string{"HOME=" + folder}
	stdout, err := cmd.Output()
	if !errors.As(err, new(*exec.ExitError)) {
		must(t, err)
	}
	if saveAs != "" {
		must(t, os.WriteFile(filepath.Join(folder, saveAs), stdout, 0o600))
	}

	result := outcome{Line: line, Exit: cmd.ProcessState.ExitCode()}
	switch {
	case strings.Contains(line, "help"):
		result.Output = matches(`(?m)^ +((?:-\w, )?--[\w-]+)`, stdout)
	case args[0] == "__complete":
		result.Output = matches(`(?m)^([a-z-]+)`, stdout)
	default:
		_ = json.Unmarshal(stdout, &result.Output) // Other text is for people, and may change.
	}
	return result
}

func matches(pattern string, text []byte) (words []any) {
	for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
		words = append(words, string(match[1]))
	}
	return words
}

// mayChange matches the places whose values are wording, or depend on the build. Their types stay.
var mayChange = regexp.MustCompile(`\.(message|hint|text|markdown|trust)$|\.(tool|driver)\.version$|^\.files\.`)

// losses lists what a value had, and a later one lacks or has otherwise. More fields and more items are no loss.
func losses(place string, then, now any) (lost []string) {
	if then == nil {
		return nil
	}
	if reflect.TypeOf(then) != reflect.TypeOf(now) {
		return []string{fmt.Sprintf("%s was of type %T, and is %T", place, then, now)}
	}
	switch then := then.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(then)) {
			lost = append(lost, losses(place+"."+key, then[key], now.(map[string]any)[key])...)
		}
	case []any:
		for i, item := range then {
			lost = append(lost, leastLosses(fmt.Sprintf("%s[%d]", place, i), item, now.([]any))...)
		}
	default:
		if then != now && !mayChange.MatchString(place) {
			return []string{fmt.Sprintf("%s was %v, and is %v", place, then, now)}
		}
	}
	return lost
}

// leastLosses compares an item with the one in a list that is most like it.
func leastLosses(place string, then any, list []any) []string {
	least := []string{fmt.Sprintf("%s was %v, and is gone", place, then)}
	for i, now := range list {
		if lost := losses(place, then, now); i == 0 || len(lost) < len(least) {
			least = lost
		}
	}
	return least
}

func TestOnlyAdditionsAreNoLoss(t *testing.T) {
	const then = `{"findings": [{"code": "a", "line": 1, "message": "old"}]}`
	for now, want := range map[string]int{
		`{"more": 1, "findings": [{"code": "b"}, {"code": "a", "line": 1, "message": "new", "more": 1}]}`: 0,

		`{"findings": []}`:                           1,
		`{"findings": null}`:                         1,
		`{"findings": [{"code": "b", "line": "1"}]}`: 3,
	} {
		var before, after any
		must(t, errors.Join(json.Unmarshal([]byte(then), &before), json.Unmarshal([]byte(now), &after)))
		if lost := losses("", before, after); len(lost) != want {
			t.Errorf("%s has the losses %q, want %d", now, lost, want)
		}
	}
}
