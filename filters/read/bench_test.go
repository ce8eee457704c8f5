package read

import (
	"bytes"
	_ "embed"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

//go:embed testdata/application.yaml
var application string

// applications writes five objects for each of n applications, in three forms.
func applications(tb testing.TB, n int) map[string][]byte {
	tb.Helper()
	var yamlItems, jsonItems []string
	for document := range strings.SplitSeq(application, "---\n") {
		encoded, err := yaml.YAMLToJSON([]byte(document))
		if err != nil {
			tb.Fatal(err)
		}
		jsonItems = append(jsonItems, string(encoded))
		yamlItems = append(yamlItems, "- "+strings.ReplaceAll(strings.TrimSpace(document), "\n", "\n  ")+"\n")
	}
	repeat := func(one, separator string) string {
		all := make([]string, n)
		for i := range all {
			all[i] = strings.ReplaceAll(one, "NUMBER", fmt.Sprint(i))
		}
		return strings.Join(all, separator)
	}
	return map[string][]byte{
		"manifests": []byte(repeat(application, "---\n")),
		"yaml-list": []byte("apiVersion: v1\nitems:\n" + repeat(strings.Join(yamlItems, ""), "") + "kind: List\n"),
		"json-list": []byte(`{"apiVersion": "v1", "items": [` +
			repeat(strings.Join(jsonItems, ",\n"), ",\n") + `], "kind": "List"}`),
	}
}

func BenchmarkRead(b *testing.B) {
	for form, text := range applications(b, 10_000) {
		b.Run(form, func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(int64(len(text)))
			before := liveBytes()
			var result any
			for b.Loop() {
				pass, err := Reader{Stdin: bytes.NewReader(text)}.Read("-")
				if result = pass; err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric((liveBytes()-before)/(1<<20), "live-MiB")
			runtime.KeepAlive(result)
		})
	}
}

func liveBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
