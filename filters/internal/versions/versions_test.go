package versions

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kicdump/kicdump/pipeline"
)

func passOf(t *testing.T, version string) *pipeline.Pass {
	t.Helper()
	pass := pipeline.NewPass()
	if err := pass.Settings.Set("controller-version", version, "flag"); err != nil {
		t.Fatal(err)
	}
	return pass
}

func TestAVersionOutsideTheTableIsApproximatedAndSaysSo(t *testing.T) {
	for _, c := range []struct{ version, release, codes string }{
		{"3.4.18", "controller 3.4.18", ""},
		{"v3.5.2", "controller 3.5.2", ""},
		{"3.5.2-redhat", "controller 3.5.2", ""},
		{"3.4.7", "controller 3.4.7", "not-recorded"},
		{"3.4", "controller 3.4.20", "approximated"},
		{"3.4.99", "controller 3.4.20", "approximated"},
		{"3.3.1", "controller 3.4.0", "approximated"},
		{"2.12.8", "controller 3.4.0", "approximated"},
		{"3.10.0", "controller 3.5.13", "approximated"},
		{"unknown", "controller 3.5.13", "approximated"},
		{"operator", "Kong Operator 2.2.3", "not-recorded"},
		{"operator-2.1.3", "Kong Operator 2.1.3", "not-recorded"},
		{"operator-2.0", "Kong Operator 2.0.11", "approximated not-recorded"},
		{"operator-2.3.0", "Kong Operator 2.3.0", "not-recorded"},
		{"operator-2.4.0", "Kong Operator 2.3.0", "approximated not-recorded"},
	} {
		pass := passOf(t, c.version)
		if err := Filter.Run(pass); err != nil {
			t.Fatal(err)
		}
		var codes []string
		for _, finding := range pass.Findings() {
			codes = append(codes, finding.Code)
		}
		if got := Of(&pass.Settings).String(); got != c.release || strings.Join(codes, " ") != c.codes {
			t.Errorf("%s is %s with %v, want %s with %q", c.version, got, codes, c.release, c.codes)
		}
	}
}

func TestAKongThatWasNotRecordedSaysWhatStandsInForIt(t *testing.T) {
	for version, want := range map[string]string{
		"3.9.3":    "",
		"3.8.0":    "kong-approximated: Kong 3.8 is approximated by open-source Kong 3.9",
		"3.9.1.0":  "kong-approximated: Kong Enterprise 3.9 is approximated by open-source Kong 3.9",
		"3.16.0.0": "kong-approximated: Kong Enterprise 3.16 is approximated by Kong Enterprise 3.15",
		"4.15.0.0": "kong-approximated: Kong Enterprise 4.15 is approximated by Kong Enterprise 3.15",
		"3.4.3.9": "not-recorded: Kong Enterprise 3.4 is modelled on its published schemas and " +
			"breaking changes, and not tested against the real program",
	} {
		pass := passOf(t, Reference)
		if err := errors.Join(pass.Settings.Set("kong-version", version, "flag"), Filter.Run(pass)); err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, finding := range pass.Findings() {
			got += finding.Code + ": " + finding.Message
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", version, got, want)
		}
	}
}

func TestTheDefaultIsTheReferenceAndHasNoBehaviour(t *testing.T) {
	defaults := pipeline.DefaultSettings()
	if defaults.ControllerVersion != Reference {
		t.Errorf("the default is %s, and the reference %s", defaults.ControllerVersion, Reference)
	}
	for _, settings := range []*pipeline.Settings{&defaults, {}} {
		if r := Of(settings); !r.exact || slices.Contains(r.has[:], true) {
			t.Errorf("%q is %+v", settings.ControllerVersion, *r)
		}
	}
}

func TestEachWordOfTheTableNamesKnownReleases(t *testing.T) {
	known := map[string]bool{}
	for _, line := range Lines {
		known[line.String()] = true
		for last := range line.Newest + 1 {
			known[fmt.Sprintf("%s.%d", line, last)] = true
			for first := range last {
				known[fmt.Sprintf("%s.%d-%d", line, first, last)] = true
			}
		}
	}
	for i, row := range Table {
		if row.Name == "" || row.In == "" || row.Doc == "" {
			t.Errorf("row %d is not filled in", i)
		}
		for span := range strings.FieldsSeq(row.In) {
			if !known[span] {
				t.Errorf("%s: %q is no span of known releases", row.Name, span)
			}
		}
	}
}

func TestASpanIncludesItsEnds(t *testing.T) {
	for version, want := range map[string]bool{
		"3.4.1": false, "3.4.11": false, "3.4.12": true, "3.4.13": true, "3.4.14": false, "operator-2.0.11": true,
	} {
		if got := Of(&passOf(t, version).Settings).Has(ExpressionProtocols); got != want {
			t.Errorf("%s has it: %v, want %v", version, got, want)
		}
	}
}
