package decode_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/filters/read/internal/limits"
	"github.com/kicdump/kicdump/pipeline"
)

// secretHead takes lines 1 to 4.
const secretHead = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: bad\n"

func TestBadObjectIsAFindingAndCostsNoOthers(t *testing.T) {
	application, err := os.ReadFile("../../testdata/application.yaml")
	if err != nil {
		t.Fatal(err)
	}
	others := strings.ReplaceAll(string(application), "NUMBER", "0")
	for name, test := range map[string]struct {
		text string
		code *pipeline.Code
		line int
		says string
	}{
		"removed API version": {
			"kind: Ingress\napiVersion: extensions/v1beta1\nmetadata:\n  name: bad\n",
			codes.ObjectUnreadable, 2, "networking.k8s.io/v1",
		},
		"misspelt field": {secretHead + "stringdata:\n  a: CANARY\n", codes.FieldUnknown, 5, "stringData"},
		"misspelt kind": {
			"apiVersion: v1\nkind: Servce\nmetadata:\n  name: bad\n",
			codes.ObjectUnreadable, 2, "Service",
		},
		"secret as a field": {secretHead + "CANARY:\n", codes.FieldUnknown, 1, "unknown"},
		"field given twice": {secretHead + "type: CANARY\ntype: b\n", codes.FieldUnknown, 5, "twice"},
		"wrong type":        {secretHead + "immutable: CANARY\n", codes.ObjectUnreadable, 5, "true or false"},
		"unquoted boolean":  {secretHead + "  annotations:\n    a: yes\n", codes.ObjectUnreadable, 5, "quotes"},
		"not base64":        {secretHead + "data:\n  a: CANARY!\n", codes.ObjectUnreadable, 5, "base64"},
		"bad time":          {secretHead + "  creationTimestamp: CANARY\n", codes.ObjectUnreadable, 1, "time"},
		"two of one name":   {secretHead + "type: CANARY\n---\n" + secretHead, codes.ObjectRepeated, 7, "in:1"},
		"template in a name": {
			"apiVersion: v1\nkind: Secret\nmetadata:\n  name: a-{{ .Release.Name }}\n",
			codes.ObjectUnreadable, 3, "helm template",
		},
		"huge object": {
			secretHead + "type: " + strings.Repeat("a", limits.ObjectBytes) + "\n",
			codes.ObjectUnreadable, 1, "larger",
		},
		"in a List": {
			"kind: List\nitems:\n- apiVersion: v1\n  kind: Secret\n  metadata: {name: bad}\n  type: [CANARY]\n",
			codes.ObjectUnreadable, 6, "a string",
		},
		"in JSON": {
			"{\"apiVersion\": \"v1\", \"kind\": \"Secret\",\n" +
				" \"metadata\": {\"name\": \"bad\"},\n \"type\": [\"CANARY\"]}\n",
			codes.ObjectUnreadable, 3, "a string",
		},
	} {
		t.Run(name, func(t *testing.T) {
			in := filepath.Join(t.TempDir(), "in")
			if err := os.WriteFile(in, []byte(test.text+"---\n"+others), 0o600); err != nil {
				t.Fatal(err)
			}
			pass, err := read.Reader{}.Read(in)
			if err != nil {
				t.Fatal(err)
			}
			findings := pass.Findings()
			if len(findings) != 1 || len(pass.Objects.All()) < 1+strings.Count(others, "---\n") {
				t.Fatalf("got %v, and %d objects", findings, len(pass.Objects.All()))
			}
			f := findings[0]
			if f.Code != test.code.Name || filepath.Base(f.File) != "in" || f.Line != test.line ||
				!strings.Contains(f.Message+f.Hint, test.says) || strings.Contains(fmt.Sprint(f), "CANARY") {
				t.Errorf("got %+v, want %s at line %d, with %q", f, test.code.Name, test.line, test.says)
			}
		})
	}
}
