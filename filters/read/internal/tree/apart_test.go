package tree_test

import (
	"bytes"
	"fmt"
	"maps"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
)

func ingressTo(name, service string) string {
	return fmt.Sprintf("{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: %s}, "+
		"spec: {defaultBackend: {service: {name: %s, port: {number: 80}}}, tls: [{secretName: %[1]s-tls}]}}\n",
		name, service)
}

// longList gives a kustomization of n others, each with an Ingress.
func longList(n int) map[string]string {
	files := map[string]string{"kustomization.yaml": "resources:\n" + times(n, "- app#")}
	for i := range n {
		files[fmt.Sprint("app", i, "/in.yaml")] = ingressTo(fmt.Sprint("app", i), "web")
		files[fmt.Sprint("app", i, "/kustomization.yaml")] = "resources: [in.yaml]\n"
	}
	return files
}

func TestALongListBuildsAsInOneRun(t *testing.T) {
	const (
		web   = "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}\n"
		plain = "resources: [in.yaml]\n"
	)
	for name, changed := range map[string]map[string]string{
		"nothing in common":       {},
		"a prefix of its own":     {"app1/kustomization.yaml": plain + "namePrefix: x-"},
		"a Service with a prefix": {"app1/in.yaml": web, "app1/kustomization.yaml": plain + "namePrefix: x-"},
		"a name in between": {
			"app1/base/in.yaml": web, "app1/base/kustomization.yaml": plain + "namePrefix: x-",
			"app1/kustomization.yaml": "resources: [base, in.yaml]\nnameSuffix: -y",
			"app1/in.yaml":            ingressTo("app1", "other"), "app2/in.yaml": ingressTo("app2", "x-web"),
		},
		"a Secret of its own": {"app1/kustomization.yaml": plain + "secretGenerator: [{name: app1-tls}]"},
		"a Secret of another": {"app1/kustomization.yaml": plain + "secretGenerator: [{name: app2-tls}]"},
		"one object twice":    {"app1/in.yaml": ingressTo("app2", "other")},
	} {
		t.Run(name, func(t *testing.T) {
			built := func(more string) string {
				files := longList(64)
				maps.Copy(files, changed)
				files["kustomization.yaml"] += "namespace: shop\n" + more
				pass, err := read.Reader{}.Read(writeTree(t, files))
				if err != nil {
					t.Fatal(err)
				}
				var out bytes.Buffer
				if err := pipeline.WriteList(&out, pass.Objects); err != nil {
					t.Fatal(err)
				}
				return fmt.Sprint(out.String(), len(pass.Findings()))
			}
			const idlePatch = `patches: [{target: {kind: None}, patch: '[{"op": "remove", "path": "/a"}]'}]`
			if diff := cmp.Diff(built(idlePatch), built("")); diff != "" {
				t.Errorf("(-in one run +apart)\n%s", diff)
			}
		})
	}
}

func BenchmarkLongList(b *testing.B) {
	for _, n := range []int{100, 1000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			root := writeTree(b, longList(n))
			for b.Loop() {
				if _, err := (read.Reader{}).Read(root); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
