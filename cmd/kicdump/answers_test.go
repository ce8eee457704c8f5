package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/rogpeppe/go-internal/txtar"
)

// A recordedRequest is a line of a file in testdata/answers.
type recordedRequest struct {
	Method  string            `json:"method,omitempty"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers,omitempty"`
	From    string            `json:"from"`
	Kong    *seenAnswer       `json:"kong,omitempty"`
}

// A seenAnswer is what a client and a backend can see of one. Of a stream, that is only which backend it reaches.
type seenAnswer struct {
	Status                                        int
	Backend, Path, Host, Consumer, Unknown        string
	AddedHeaders, RemovedHeaders, ResponseHeaders []string
}

func TestRouteAgreesWithARealKong(t *testing.T) {
	paths, _ := filepath.Glob("../../testdata/answers/*.txtar")
	if paths == nil {
		t.Fatal("there are no recordings")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			sections := map[string]string{}
			for _, file := range archive.Files {
				sections[file.Name] = strings.TrimSpace(string(file.Data))
			}
			requests, wanted := parseRecording(t, sections["requests"])
			unknown := 0
			for i, got := range askRoute(t, sections, requests) {
				if got.Unknown != "" {
					unknown++
					continue
				}
				got = got.asSeen(wanted[i], strings.Fields(sections["watched headers"]))
				if diff := cmp.Diff(wanted[i], got, cmpopts.EquateEmpty()); diff != "" {
					t.Errorf("request %d, %s (-Kong +kicdump):\n%s", i+1, requests[i].URL, diff)
				}
			}
			if unknown > len(requests)/4 {
				t.Errorf("%d of %d answers are not known", unknown, len(requests))
			}
		})
	}
}

func parseRecording(t *testing.T, lines string) (requests []recordedRequest, answers []seenAnswer) {
	t.Helper()
	for line := range strings.Lines(lines) {
		var request recordedRequest
		if err := json.Unmarshal([]byte(line), &request); err != nil {
			t.Fatal(err)
		}
		answers, request.Kong = append(answers, *request.Kong), nil
		requests = append(requests, request)
	}
	return requests, answers
}

func askRoute(t *testing.T, sections map[string]string, requests []recordedRequest) []seenAnswer {
	t.Helper()
	write := func(content []byte) string {
		path := filepath.Join(t.TempDir(), "in.yaml")
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	list, _ := json.Marshal(requests) // It has only strings.
	args := []string{
		"kicdump", "route", "--format=json", "--now", sections["time"],
		"-f", write([]byte(sections["manifests.yaml"])), "--requests", write(list),
	}
	var out, log bytes.Buffer
	if err := newCLI(&out, &log, args[1:]).execute(t.Context(), args); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(out.String()+log.String(), "CANARY") {
		t.Error("route prints a credential")
	}
	var result struct{ Requests []seenAnswer }
	if err := json.Unmarshal(out.Bytes(), &result); err != nil || len(result.Requests) != len(requests) {
		t.Fatalf("got %d answers to %d requests: %v", len(result.Requests), len(requests), err)
	}
	return result.Requests
}

// asSeen leaves out what was not recorded, and takes a mask for any text.
func (a seenAnswer) asSeen(recorded seenAnswer, watched []string) seenAnswer {
	isUnwatched := func(name string) bool { return !slices.Contains(watched, name) }
	switch {
	case len(watched) == 0 && a.Status != 0:
		return seenAnswer{}
	case len(watched) == 0:
		return seenAnswer{Backend: a.Backend}
	case a.Status != 0:
		return seenAnswer{Status: a.Status, ResponseHeaders: slices.DeleteFunc(a.ResponseHeaders, isUnwatched)}
	}
	// Once key-auth has hidden the only parameter, Kong keeps the question mark for some requests and not for others.
	pattern := strings.ReplaceAll(regexp.QuoteMeta(a.Path), `\[redacted\]`, ".*")
	if regexp.MustCompile("^" + pattern + `\??$`).MatchString(recorded.Path) {
		a.Path = recorded.Path
	}
	if a.Backend = ""; recorded.Host == "" {
		a.Host = ""
	}
	for _, names := range []*[]string{&a.AddedHeaders, &a.RemovedHeaders, &a.ResponseHeaders} {
		*names = slices.DeleteFunc(*names, isUnwatched)
	}
	return a
}
