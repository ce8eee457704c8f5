package read

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"filippo.io/age"
	"filippo.io/age/armor"
	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/kicdump/kicdump/pipeline"
)

// A layout is the content of files, by path.
type layout map[string]string

var (
	manifestText = strings.ReplaceAll(application, "NUMBER", "0")
	// The five objects of manifests, and the same as JSON.
	documents = strings.Split(manifestText, "---\n")
	service   = jsonOf(documents[0])
	slice     = jsonOf(documents[1])
	ingress   = jsonOf(documents[2])
	secret    = jsonOf(documents[3])
	consumer  = jsonOf(documents[4])

	identity   = must(age.GenerateX25519Identity())
	identities = []age.Identity{identity}
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(errs ...error) {
	if err := errors.Join(errs...); err != nil {
		panic(err)
	}
}

func jsonOf(text string) string { return string(must(yaml.YAMLToJSON([]byte(text)))) }
func yamlOf(text string) string { return string(must(yaml.JSONToYAML([]byte(text)))) }

func indented(text string) string {
	return string(must(json.MarshalIndent(json.RawMessage(text), "", "    "))) + "\n"
}

func listOf(apiVersion, kind string, items ...string) string {
	return indented(`{"apiVersion":"` + apiVersion + `","items":[` + strings.Join(items, ",") +
		`],"kind":"` + kind + `List","metadata":{"resourceVersion":""}}`)
}

// bare is an object as the API server puts it in a typed list.
func bare(object string) string {
	return regexp.MustCompile(`"(apiVersion|kind)":"[^"]*",`).ReplaceAllString(object, "")
}

func (l layout) with(more layout) layout {
	all := maps.Clone(l)
	maps.Copy(all, more)
	return all
}

func (l layout) tarGz() string {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(l)) {
		check(archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(l[name])), Mode: 0o600}))
		must(io.WriteString(archive, l[name]))
	}
	check(archive.Close(), zipped.Close())
	return out.String()
}

func (l layout) zip() string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(l)) {
		must(io.WriteString(must(archive.Create(name)), l[name]))
	}
	check(archive.Close())
	return out.String()
}

func bundleManifest() string {
	return string(must(json.Marshal(struct {
		pipeline.Context
		Tool map[string]string `json:"tool"`
	}{pipeline.NewPass().Context(), map[string]string{"name": "kicdump"}})))
}

// podLog is the log of a Job that has printed its bundle, with prefix before each line.
func podLog(prefix string) string {
	out := bytes.NewBufferString("kicdump: read 5 objects\n")
	armored := armor.NewWriter(out)
	sealed := must(age.Encrypt(armored, identity.Recipient()))
	objects := listOf("v1", "", service, slice, ingress, secret, consumer)
	must(io.WriteString(sealed, layout{"manifest.json": bundleManifest(), "objects.json": objects}.tarGz()))
	check(sealed.Close(), armored.Close())
	return prefix + strings.ReplaceAll(out.String()+"kicdump: done", "\n", "\n"+prefix) + "\n"
}

// readLayout reads the file "in" if that is all there is, and otherwise the folder.
func readLayout(t *testing.T, files layout, identities ...age.Identity) (*pipeline.Pass, error) {
	t.Helper()
	root := writeLayout(t, files)
	if _, alone := files["in"]; alone {
		root = filepath.Join(root, "in")
	}
	return Reader{Identities: identities}.Read(root)
}

func objectsIn(t *testing.T, pass *pipeline.Pass, err error) (objects []string) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range pass.Findings() {
		t.Errorf("unexpected finding: %s: %s", f.Code, f.Message)
	}
	for _, o := range pass.Objects.All() {
		objects = append(objects, string(must(json.Marshal(o))))
	}
	return objects
}

func objectsOf(t *testing.T, files layout) []string {
	t.Helper()
	pass, err := readLayout(t, files, identity)
	return objectsIn(t, pass, err)
}

var (
	mixedFolder = layout{
		"base/a.yaml": documents[0] + "---\n" + documents[1],
		"base/b.yml":  documents[2],
		"c.json":      listOf("v1", "", secret, consumer),
		"base/kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n" +
			"resources: [a.yaml, b.yml]\n",
		"values.yaml":   "a: {{ b",
		"package.json":  `{"name": "shop"}`,
		"README.md":     "# kind: apiVersion",
		"logo.png":      "\x89PNG\x00",
		"empty.yaml":    "",
		"base/._a.yaml": "\x00apiVersion kind",
		"istio.yaml":    "apiVersion: networking.istio.io/v1\nkind: Gateway\nmetadata:\n  name: mesh\n",
	}
	troubleshoot = layout{
		"b/version.yaml": "apiVersion: troubleshoot.sh/v1beta2\nkind: SupportBundle\nspec:\n  versionNumber: 0.120.0\n",

		"b/cluster-resources/services/shop.json": listOf("v1", "Service", bare(service)),
		"b/cluster-resources/services/empty.json": `{"kind":"ServiceList","apiVersion":"v1",` +
			`"metadata":{},"items":null}`,
		"b/cluster-resources/services-errors.json":         "null",
		"b/cluster-resources/endpointslices/shop.json":     listOf("discovery.k8s.io/v1", "EndpointSlice", slice),
		"b/cluster-resources/ingress/shop.json":            indented("[" + bare(ingress) + "]"),
		"b/cluster-resources/pods/logs/shop/app-0/app.log": "kind: apiVersion: {\n",

		"b/secrets/shop/app-0.json": `{"namespace":"shop","name":"app-0",` +
			`"key":"","secretExists":true,"keyExists":false}`,
	}
	consumersFolder    = "b/cluster-resources/custom-resources/kongconsumers.configuration.konghq.com"
	troubleshootCustom = troubleshoot.with(layout{
		"b/cluster-resources/custom-resource-definitions.json": listOf(
			"apiextensions.k8s.io/v1", "CustomResourceDefinition"),
		consumersFolder + "/shop.json": indented("[" + consumer + "]"),
		consumersFolder + "/shop.yaml": yamlOf("[" + consumer + "]"),
	})
)

func TestFormsGiveTheSameObjects(t *testing.T) {
	all := []string{service, slice, ingress, secret, consumer}
	lastApplied := `{"annotations":{"kubectl.kubernetes.io/last-applied-configuration":"{\"kind\":\"Service\"}\n"},` +
		`"managedFields":[{"fieldsV1":{"f:spec":{".":{}}}}],"name"`
	kubectl := listOf("v1", "", strings.Replace(service, `{"name"`, lastApplied, 1), slice, ingress, secret, consumer)
	padding := `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"` + strings.Repeat("p", 1<<18) + `"}}`
	long := yamlOf(listOf("v1", "", append([]string{padding}, all...)...))
	crlf := strings.ReplaceAll(manifestText, "\n", "\r\n")
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	want := objectsOf(t, layout{"in": manifestText})
	if len(want) != len(all) {
		t.Fatalf("the clean manifests give %v", want)
	}
	for name, files := range map[string]layout{
		"kubectl yaml":           {"in": yamlOf(kubectl)},
		"kubectl json":           {"in": kubectl},
		"long List":              {"in": long},
		"long List, bare dashes": {"in": strings.ReplaceAll(long, "\n- ", "\n-\n  ")},
		"long List, mixed":       {"in": strings.Replace(long, "\n- addressType", "\n-\n  addressType", 1)},
		"typed lists": {"in": listOf("v1", "Service", bare(service)) +
			listOf("discovery.k8s.io/v1", "EndpointSlice", bare(slice)) +
			listOf("networking.k8s.io/v1", "Ingress", bare(ingress)) + listOf("v1", "Secret", bare(secret)) + consumer},
		"JSON lines":     {"in": strings.Join(all, "\n")},
		"JSON documents": {"in": strings.Join(all, "\n---\n")},
		"JSON array":     {"in": "[" + strings.Join(all, ",") + "]"},
		"helm template": {"in": "---\n# Source: shop/templates/off.yaml\n---\n# Source: shop/templates/a.yaml\n" +
			strings.Join(documents, "---\n# Source: shop/templates/b.yaml\n")},
		"kustomize": {"in": yamlOf(secret) + "---\n" + yamlOf(service) + "---\n" +
			yamlOf(consumer) + "---\n" + yamlOf(slice) + "---\n" + yamlOf(ingress)},
		"mixed folder":   mixedFolder.with(layout{".git/x.yaml": "apiVersion: v1\nkind: ["}),
		"tar.gz":         {"in": mixedFolder.tarGz()},
		"zip":            {"in": mixedFolder.zip()},
		"PowerShell zip": {"in": layout{`shop\all.yaml`: manifestText}.zip()},
		"CRLF":           {"in": crlf},
		"CR":             {"in": strings.ReplaceAll(manifestText, "\n", "\r")},
		"BOM":            {"in": "\ufeff" + manifestText},
		"BOM and JSON":   {"all.json": "\ufeff" + kubectl},
		"UTF-16":         {"in": must(utf16.String(crlf))},
		"anchors and merge keys": {"in": "kind: List\nitems:\n" +
			"- {apiVersion: v1, kind: Secret, metadata: {<<: &meta {name: &name app-0, namespace: shop}, " +
			"labels: {konghq.com/credential: key-auth}}, data: {key: YS1rZXktb2Ytc29tZS1sZW5ndGg=}}\n" +
			"- <<: [{kind: KongConsumer}, {kind: Other, username: other}]\n" +
			"  apiVersion: configuration.konghq.com/v1\n  metadata: *meta\n" +
			"  username: *name\n  credentials: [*name]\n" +
			"---\n" + strings.Join(documents[:3], "---\n")},
		"empty documents": {
			"in": "---\n---\n" + strings.Join(documents, "...\n---\n\n# nothing\n---\nnull\n--- # next\n") + "---",
		},
		"repeated objects": {"in": manifestText + "---\n" + manifestText},
		"log":              {"in": podLog("")},
		"log --timestamps": {"in": podLog("2026-12-25T17:00:00.123456789Z ")},
		"log --prefix":     {"in": podLog("[pod/kicdump-x7k2p/kicdump] ")},
		"log with both, in CRLF": {
			"in": strings.ReplaceAll(podLog("[pod/kicdump-x7k2p/kicdump] 2026-12-25T18:00:00.1+01:00 "), "\n", "\r\n"),
		},
		"log in troubleshoot.sh": {"in": troubleshoot.with(layout{
			"b/cluster-resources/pods/logs/kong/kicdump-x7k2p/kicdump.log": podLog(""),
		}).tarGz()},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, objectsOf(t, files)); diff != "" {
				t.Error(diff)
			}
		})
	}
}
