package decode_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kicdump/kicdump/filters/read"
)

func TestAStrayFieldIsNamedUnlessItCouldBeASecret(t *testing.T) {
	const plugin = "apiVersion: configuration.konghq.com/v1\nkind: KongPlugin\n" +
		"metadata: {name: p}\nplugin: rate-limiting\n"
	for field, want := range map[string]string{
		"consumer":                  "there is no field consumer A plugin does not say where it runs",
		"minute":                    "there is no field minute It belongs under config",
		"enabled":                   "there is no field enabled A plugin runs unless",
		"strip_path":                "there is no field strip_path Check its spelling",
		"serviceName":               "there is no field serviceName Check its spelling",
		"confg":                     "there is no field confg Did you mean config?",
		"canary":                    "its name is withheld",
		"password-canary":           "its name is withheld",
		"config[canary]":            "its name is withheld",
		"confg.canary":              "its name is withheld",
		"key-path-host-port-secret": "its name is withheld",
	} {
		pass, err := read.Reader{Stdin: strings.NewReader(plugin + field + ": 1\n")}.Read("-")
		if err != nil {
			t.Fatal(err)
		}
		got := pass.Findings()
		isSaid := len(got) == 1 && strings.Contains(got[0].Message+" "+got[0].Hint, want)
		if !isSaid || strings.Contains(fmt.Sprint(got), "canary") {
			t.Errorf("%s: got %v, want %q", field, got, want)
		}
	}
}
