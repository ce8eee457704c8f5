package main

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/server"
	"github.com/kicdump/kicdump/dump"
)

// A slot of testdata/planted.yaml, such as <key:path>, gets a secret of a sort. Slots of one name get the same.
var slot = regexp.MustCompile(`<(key|word|short):[a-z]+>`)

// A key looks like one wherever it stands. A word does not, so only its place or a Secret says what it is.
func drawSecret(random *rand.Rand, sort string) string {
	draw := func(alphabet string, length int) string {
		text := make([]byte, length)
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(text)
	}
	const digits, small, capitals = "0123456789", "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	switch sort {
	case "word":
		return "planted" + draw(digits, 7)
	case "short":
		return "pw" + draw(digits, 5)
	}
	alphabets := []string{digits + small + capitals, digits + small, digits + small[:6], digits + capitals}
	return draw(alphabets[random.IntN(len(alphabets))], 24+random.IntN(16))
}

// plant writes the folders new and old, in which about half of the secrets differ, and returns the secrets of each.
func plant(t *testing.T, folder string, random *rand.Rand) (now, before map[string]string) {
	t.Helper()
	template, err := os.ReadFile("testdata/planted.yaml")
	if err != nil {
		t.Fatal(err)
	}
	now, before = map[string]string{}, map[string]string{}
	for _, m := range slot.FindAllStringSubmatch(string(template), -1) {
		now[m[0]] = drawSecret(random, m[1])
		before[m[0]] = []string{now[m[0]], drawSecret(random, m[1])}[random.IntN(2)]
	}
	for name, secrets := range map[string]map[string]string{"new": now, "old": before} {
		text := slot.ReplaceAllStringFunc(string(template), func(s string) string { return secrets[s] })
		if name == "old" { // So that each route's requests change, and are shown.
			text = strings.ReplaceAll(text, "SERVICE", "earlier")
		}
		path := filepath.Join(folder, name, "in.yaml")
		text = strings.ReplaceAll(text, "SERVICE", "cart")
		err := errors.Join(os.Mkdir(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
		if err != nil {
			t.Fatal(err)
		}
	}
	return now, before
}

func plantedURLs(sides ...map[string]string) (urls []string) {
	for _, secrets := range sides {
		urls = append(urls,
			"http://shop.example.com/hook/"+secrets["<key:path>"], "http://shop.example.com/bot/"+secrets["<word:bot>"],
			"http://"+strings.ToLower(secrets["<key:host>"])+".example.com/")
	}
	for path := range strings.FieldsSeq("cart/7 backend/7 query/7 rewrite/7 moved hook bot h r x") {
		urls = append(urls, "https://shop.example.com/"+path)
	}
	return urls
}

func commandsOnPlanted(urls []string) (commands []string) {
	add := func(command string, formats ...string) {
		for _, format := range formats {
			commands = append(commands, command+" --format="+format)
		}
	}
	for _, baseline := range []string{"old", "old.json", "old.tar.gz"} {
		against := " -f new --last-good " + baseline
		add("check --all"+against, "text", "json", "sarif", "markdown", "github")
		add("diff"+against, "text", "json", "markdown")
		add("route "+strings.Join(urls, " ")+against, "text", "json")
		commands = append(commands, "dump --stages -o out/"+baseline+"/"+against)
	}
	add("route -f new", "text", "json")
	for _, stage := range []string{"objects", "state", "model", "config"} {
		add("translate -f new --to "+stage, "yaml", "json")
	}
	for _, part := range append(inspectParts(), "") {
		if !slices.Contains([]string{"events", "controller", "gateways", "history"}, part) { // Those take a cluster.
			commands = append(commands, "inspect out/old "+part)
		}
	}
	return append(commands,
		"translate -f new --trace", "translate -f new --for deck", "replay out/old",
		"diff -f old --overlay new", "check -f old --overlay new --format markdown", "diff -f out/old",
		"history -f out/old -f old.tar.gz "+urls[0],
		"explain -f new ingress/shop/*", "explain -f new httproute/shop/*", "explain -f new service/shop/*",
		"explain -f new kongconsumer/shop/*", "explain -f new kongplugin/shop/*", "explain -f new shop.example.com",
		"explain -f new "+urls[0], "dump -f new --last-good old --review",
		"dump -f new --last-good old -v --log-format json --metrics-file out/metrics -o out/logged/",
		"dump -f new --last-good old --anonymize --name-map out/names.json -o out/anonymous/",
	)
}

func TestNoCommandShowsAPlantedSecret(t *testing.T) {
	routers := []string{"traditional_compatible", "expressions", "traditional"}
	for seed := range 6 {
		if testing.Short() && seed > 0 {
			break
		}
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			folder := t.TempDir()
			now, before := plant(t, folder, rand.New(rand.NewPCG(22, uint64(seed))))
			t.Chdir(folder)
			check := func(what string, output []byte, sides ...map[string]string) {
				t.Helper()
				for _, leak := range leaksIn(output, sides) {
					t.Errorf("%s shows %s", what, leak)
				}
			}
			run := func(command string) []byte {
				args := append([]string{"kicdump"}, strings.Fields(command)...)
				if args[1] != "inspect" && args[1] != "replay" {
					args = append(args, "--router-flavor", routers[seed%len(routers)])
				}
				var out bytes.Buffer
				err := newCLI(&out, &out, args[1:]).execute(t.Context(), args)
				if err != nil && !errors.Is(err, errFound) {
					t.Errorf("%s gives no answer: %v", command, err)
				}
				return out.Bytes()
			}

			config := run("translate -f old --show-secrets --format json")
			if len(leaksIn(config, []map[string]string{before})) < len(before)*3/4 {
				t.Fatalf("the real config lacks too many of the secrets:\n%s", config)
			}
			_, config, _ = bytes.Cut(config, []byte("\n")) // The first line is a warning.
			if err := errors.Join(os.WriteFile("old.json", config, 0o600), os.Mkdir("out", 0o700)); err != nil {
				t.Fatal(err)
			}
			check("the first dump", run("dump -f old -o old.tar.gz"), before)

			for _, command := range commandsOnPlanted(plantedURLs(now)) {
				known := before
				if strings.Contains(command, "old.json") { // A config does not say what the unused Secrets held.
					known = withoutSlots(before, "<word:bot>")
				}
				check(command, run(command), now, known)
			}
			for _, path := range filesBelow(t, "out") {
				content, err := os.ReadFile(path)
				if err != nil {
					t.Fatal(err)
				}
				known := before
				if strings.Contains(path, "old.json") {
					known = withoutSlots(before, "<word:bot>")
				}
				check(path, content, now, known)
			}
			for path, page := range served(t, plantedURLs()) {
				check("serve "+path, page, now, before)
			}
		})
	}
}

func withoutSlots(secrets map[string]string, slots ...string) map[string]string {
	secrets = maps.Clone(secrets)
	maps.DeleteFunc(secrets, func(name, _ string) bool { return slices.Contains(slots, name) })
	return secrets
}

func leaksIn(output []byte, sides []map[string]string) (leaks []string) {
	lower := bytes.ToLower(output)
	for _, secrets := range sides {
		for name, secret := range secrets {
			encoded := base64.RawStdEncoding.EncodeToString([]byte(secret[:len(secret)/3*3]))
			if at := bytes.Index(lower, []byte(strings.ToLower(secret))); at >= 0 {
				leaks = append(leaks, fmt.Sprintf("%s: %q", name, output[max(0, at-60):at+len(secret)]))
			} else if bytes.Contains(output, []byte(encoded)) {
				leaks = append(leaks, name+" in base64")
			}
		}
	}
	return leaks
}

func filesBelow(t *testing.T, folder string) (paths []string) {
	t.Helper()
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

// served gives each page of serve, by its path.
func served(t *testing.T, urls []string) map[string][]byte {
	t.Helper()
	input := dump.Input{Paths: []string{"new"}, LastGood: "old"}
	result, err := dump.Run(t.Context(), dump.Job{Input: input, Stages: true})
	if err != nil {
		t.Fatal(err)
	}
	s, err := server.Start(t.Context(), server.Options{Address: "127.0.0.1:0"})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Stop()
	s.Ready(result, prometheus.NewRegistry())
	asked := "/route?" + url.Values{"url": urls}.Encode()
	paths := []string{"/", "/route", "/route?format=text", asked, asked + "&format=text"}
	for part := range strings.FieldsSeq("settings credentials objects model config findings diff redactions") {
		paths = append(paths, "/debug/vars/"+part)
	}
	pages := map[string][]byte{}
	for _, path := range paths {
		reply := httptest.NewRecorder()
		s.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, s.URL()+path, nil))
		if pages[path] = reply.Body.Bytes(); reply.Code != http.StatusOK {
			t.Errorf("%s answers %d", path, reply.Code)
		}
	}
	return pages
}
