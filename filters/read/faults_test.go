package read

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"filippo.io/age"

	"github.com/kicdump/kicdump/filters/read/internal/limits"
)

// secretHead takes lines 1 to 4.
const secretHead = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: bad\n"

func TestLineInALongList(t *testing.T) {
	text := strings.Replace(string(applications(t, 250)["yaml-list"]), "username: app-200", "username: [a]", 1)
	before, _, _ := strings.Cut(text, "[a]")
	want := 1 + strings.Count(before, "\n")
	if findings := must(readLayout(t, layout{"in": text})).Findings(); len(findings) != 1 || findings[0].Line != want {
		t.Errorf("got %+v, want one at line %d", findings, want)
	}
}

// laughs is a small document whose aliases expand to 5*10^levels bytes.
func laughs(levels int) string {
	text := secretHead + "a0: &a0 ha\n"
	for i := range levels {
		text += fmt.Sprintf("a%d: &a%d [%s]\n", i+1, i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 10))
	}
	return text
}

func TestUnreadableInput(t *testing.T) {
	archive, log := layout{"a.yaml": manifestText}, podLog("")
	lines := strings.SplitAfter(log, "\n")
	var hugeEntry bytes.Buffer
	check(tar.NewWriter(&hugeEntry).WriteHeader(&tar.Header{Name: "a.bin", Size: limits.SkipBytes + 1}))
	var mebibyte bytes.Buffer
	zipped := gzip.NewWriter(&mebibyte)
	must(zipped.Write(make([]byte, 1<<20)))
	check(zipped.Close())
	const gzipHeader = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
	wrapped := manifestText
	for range limits.Wrapping + 1 { // As one stored block. No reader gets as far as the checksum.
		n := len(wrapped)
		wrapped = gzipHeader + string([]byte{1, byte(n), byte(n >> 8), ^byte(n), ^byte(n >> 8)}) + wrapped
	}
	for name, test := range map[string]struct{ text, says string }{
		"template":        {secretHead + "type: {{ .Values.CANARY }}\n", "in:5: this is a template"},
		"template action": {"{{- if .Values.CANARY }}\n" + secretHead + "{{- end }}\n", "in:1: this is a template"},
		"broken YAML":     {"---\n---\n" + secretHead + "type: a: CANARY\n", "in:7: not valid YAML"},
		"tab": {
			secretHead + "data:\n\ta: CANARY\n", "in:6: not valid YAML: this line is indented with a tab",
		},
		"no-break space": {
			secretHead + "type:\u00a0CANARY\ndata: {}\n", "in:5: not valid YAML: this line has a no-break space",
		},
		"Markdown fence":     {"```yaml\n" + secretHead + "```\n", "in:1: not valid YAML: this is a Markdown fence"},
		"outdented line":     {" kind: Secret\ntype: CANARY\n", "not valid YAML"},
		"empty":              {"\n", "in: it is empty"},
		"unknown anchor":     {secretHead + "type: *CANARY\n", "not valid YAML: unknown anchor"},
		"wrong tag":          {secretHead + "type: !!int CANARY\n", "in:5: not valid YAML"},
		"broken JSON":        {"{\"kind\":\n CANARY}", "in:2: not valid JSON"},
		"no objects":         {"CANARY: a\n", "in: it contains no Kubernetes object"},
		"truncated tar.gz":   {archive.tarGz()[:200], "cut short"},
		"truncated checksum": {archive.tarGz()[:len(archive.tarGz())-4], "cut short"},
		"truncated zip":      {archive.zip()[:200], "in: it is cut short"},
		"log without an end": {strings.Join(lines[:len(lines)-6], ""), "cut short"},
		"log without a head": {strings.Join(lines[4:], ""), "in: the start of the encrypted bundle"},

		"deep YAML": {
			"a: " + strings.Repeat("[", limits.Nesting+2) + strings.Repeat("]", limits.Nesting+2),
			"in:1: it is nested deeper",
		},
		"deep JSON": {
			strings.Repeat(`{"a":`, limits.Nesting+1) + "1" + strings.Repeat("}", limits.Nesting+1),
			"in:1: it is nested deeper",
		},
		"alias cycle":        {"a: &a [*a]\n", "nested deeper"},
		"alias bomb":         {laughs(12), "aliases expand too far"},
		"many alias bombs":   {strings.Repeat(laughs(5)+"---\n", 100), "aliases expand too far"},
		"too many documents": {strings.Repeat("---\n", limits.Documents+2), "larger than kicdump reads"},
		"too many values": {
			"a: [" + strings.Repeat("1,", limits.TreeValues) + "]", "in:1: it is larger than kicdump reads",
		},
		"gzip bomb": {
			strings.Repeat(mebibyte.String(), limits.PackedBytes>>20+1), "in: it is larger than kicdump reads",
		},
		"huge archive entry":  {hugeEntry.String(), "in: it is larger than kicdump reads"},
		"wrapped without end": {wrapped, "wrapped more than"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Reader{Stdin: strings.NewReader(test.text), Identities: []age.Identity{identity}}.Read("-")
			if err == nil || !strings.HasPrefix(err.Error(), "stdin") ||
				!strings.Contains(err.Error(), test.says) || strings.Contains(err.Error(), "CANARY") {
				t.Errorf("got %v, want %q", err, test.says)
			}
		})
	}
}

func TestWrongKey(t *testing.T) {
	for says, identities := range map[string][]age.Identity{
		"in: it is encrypted":                   nil,
		"in: it was not encrypted for this key": {must(age.GenerateX25519Identity())},
	} {
		_, err := readLayout(t, layout{"in": podLog("")}, identities...)
		if err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}
