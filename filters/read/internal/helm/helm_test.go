package helm

import (
	"errors"
	"strings"
	"testing"
)

func chartWith(template string) Files {
	return Files{"Chart.yaml": []byte("{apiVersion: v2, name: a, version: 1.0.0}"), "templates/a": []byte(template)}
}

func TestAChartGetsNothingFromOutside(t *testing.T) {
	for template, want := range map[string]string{
		`a{{ getHostByName "localhost" }}{{ len (lookup "v1" "Secret" "" "") }}`:       "a0",
		`{{ now.Unix }} {{ randInt 3 900 }} {{ randAlpha 2 }} {{ shuffle "abcdefg" }}`: "0 3 aa abcdefg",
		`{{ keys (dict "d" 1 "c" 1 "b" 1 "a" 1 "e" 1) }}`:                              "[a b c d e]",
	} {
		outputs, err := Render(chartWith(template), Release{})
		if err != nil || outputs[0].Text != want {
			t.Errorf("%s gives %+v, %v; want %s", template, outputs, err, want)
		}
	}
	if _, err := Render(chartWith(`{{ env "HOME" }}`), Release{}); AsFailure(err) == nil {
		t.Errorf("env gives %v", err)
	}
	if text, err := Expand(`{{ env "HOME" }}`, nil); err == nil {
		t.Errorf("env gives %s", text)
	}
}

func TestAFailureHasItsLineAndNoValue(t *testing.T) {
	for _, action := range []string{"fail .Values.key", "mustFromJson .Values.key", "tpl .Values.key .", "s3cret"} {
		_, err := Render(chartWith("\n{{ "+action+" }}"), Release{Values: Values{"key": "{{ s3cret"}})
		if failure := AsFailure(err); failure == nil || failure.Line != 2 || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s gives %#v", action, err)
		}
	}
}

func TestAChartThatAllocatesWithoutEndIsRefused(t *testing.T) {
	for _, template := range []string{
		`{{ repeat 100000 (repeat 100000 "a") }}`, `{{ until 9000000000 }}`, `{{ randAlpha 9000000000 }}`,
		`{{ untilStep 0 9000000000 1 }}`, `{{ indent 9000000000 "a" }}`,
	} {
		if _, err := Render(chartWith(template), Release{}); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%s gives %v", template, err)
		}
	}
}
