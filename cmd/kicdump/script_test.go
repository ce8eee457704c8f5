package main

import (
	"bytes"
	"compress/gzip"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"filippo.io/age"
	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/crypto/ssh"
)

const (
	exampleFolder = "../../testdata/example"
	formatsFolder = "../../testdata/formats"
)

var updateScripts = flag.Bool("update-scripts", false, "rewrite the files that transcripts compare with")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"kicdump": main, "kubectl-kicdump": main})
}

// TestScripts runs the transcripts, each in a copy of the example. All of the example's secrets start with "made-up".
func TestScripts(t *testing.T) {
	testdata, err := filepath.Abs("testdata")
	if err != nil {
		t.Fatal(err)
	}
	all, _ := filepath.Glob("testdata/script/*.txtar") // The pattern is valid.
	var scripts []string
	for i, path := range all {
		if !testing.Short() || i%3 == 0 {
			scripts = append(scripts, path)
		}
	}
	testscript.Run(t, testscript.Params{
		Files: scripts, UpdateScripts: *updateScripts,
		Setup: func(env *testscript.Env) error {
			env.Setenv("TESTDATA", testdata)
			env.Setenv("FORMATS", filepath.Join(testdata, "..", formatsFolder))
			env.Setenv("NOW", "--now=2026-01-02T03:04:05Z")
			return os.CopyFS(env.WorkDir, os.DirFS(exampleFolder))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exitsWith, "keygen": generateKey, "mode": hasMode, "empty": isEmpty,
			"halve": halve, "join": join, "replace": replaceIn, "gzip": compress,
		},
	})
}

// exits CODE PROGRAM ARG... is exec, for one exact exit code.
func exitsWith(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(code) != args[0] {
		ts.Fatalf("it exited %d, want %s", code, args[0])
	}
}

// keygen age|ssh NAME writes the files NAME and NAME.pub, and sets $NAME_key and $NAME_pub.
func generateKey(ts *testscript.TestScript, _ bool, args []string) {
	identity, err := age.GenerateX25519Identity()
	ts.Check(err)
	private, public := identity.String(), identity.Recipient().String()
	if args[0] == "ssh" {
		_, key, err := ed25519.GenerateKey(nil)
		ts.Check(err)
		block, err := ssh.MarshalPrivateKey(key, "")
		ts.Check(err)
		sshPublic, err := ssh.NewPublicKey(key.Public())
		ts.Check(err)
		private = string(pem.EncodeToMemory(block))
		public = strings.TrimSpace(string(ssh.MarshalAuthorizedKey(sshPublic)))
	}
	writeIn(ts, args[1], private+"\n")
	writeIn(ts, args[1]+".pub", public+"\n")
	ts.Setenv(args[1]+"_key", private)
	ts.Setenv(args[1]+"_pub", public)
}

// mode OCTAL FILE checks a file's permissions, on systems that have them.
func hasMode(ts *testscript.TestScript, _ bool, args []string) {
	info, err := os.Stat(ts.MkAbs(args[1]))
	ts.Check(err)
	if got := fmt.Sprintf("%04o", info.Mode().Perm()); got != args[0] && runtime.GOOS != "windows" {
		ts.Fatalf("%s has mode %s, want %s", args[1], got, args[0])
	}
}

// empty FOLDER checks that a folder holds nothing.
func isEmpty(ts *testscript.TestScript, _ bool, args []string) {
	entries, err := os.ReadDir(ts.MkAbs(args[0]))
	if ts.Check(err); len(entries) > 0 {
		ts.Fatalf("%s holds %v", args[0], entries)
	}
}

// halve FILE cuts off the second half of a file.
func halve(ts *testscript.TestScript, _ bool, args []string) {
	content := ts.ReadFile(args[0])
	writeIn(ts, args[0], content[:len(content)/2])
}

// join TARGET FILE... concatenates files.
func join(ts *testscript.TestScript, _ bool, args []string) {
	var whole strings.Builder
	for _, name := range args[1:] {
		whole.WriteString(ts.ReadFile(name))
	}
	writeIn(ts, args[0], whole.String())
}

// replace FILE OLD NEW edits a file.
func replaceIn(ts *testscript.TestScript, _ bool, args []string) {
	content := ts.ReadFile(args[0])
	if !strings.Contains(content, args[1]) {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	writeIn(ts, args[0], strings.ReplaceAll(content, args[1], args[2]))
}

func writeIn(ts *testscript.TestScript, name, content string) {
	ts.Check(os.WriteFile(ts.MkAbs(name), []byte(content), 0o600))
}

// gzip FILE writes FILE.gz.
func compress(ts *testscript.TestScript, _ bool, args []string) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, ts.ReadFile(args[0]))
	ts.Check(errors.Join(err, w.Close()))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]+".gz"), packed.Bytes(), 0o600))
}
