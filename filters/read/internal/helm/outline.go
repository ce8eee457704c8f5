package helm

import (
	"embed"
	"strings"
)

//go:embed outlines
var outlines embed.FS

// IsKongs reports whether a chart is one of the two that install the controller.
func IsKongs(name, repository string) bool {
	return name == "kong" && !strings.Contains(repository, "bitnami") ||
		name == "ingress" && strings.Contains(repository, "kong")
}

// Outline gives a chart that makes only what the values of an absent one show for sure.
func Outline(name, repository string) Files {
	read := func(name string) []byte {
		text, _ := outlines.ReadFile("outlines/" + name + ".gotmpl") // It is embedded.
		return text
	}
	description := func(name string) []byte { return []byte("{apiVersion: v2, version: 0.0.0, name: " + name + "}") }
	switch {
	case !IsKongs(name, repository):
		return Files{"Chart.yaml": description("chart"), "templates/outline.yaml": read("other")}
	case name == "kong":
		return Files{"Chart.yaml": description(name), "templates/outline.yaml": read("kong")}
	}
	return Files{
		"Chart.yaml":                               description(name),
		"charts/controller/Chart.yaml":             description("controller"),
		"charts/controller/values.yaml":            []byte("deployment: {kong: {enabled: false}}"),
		"charts/controller/templates/outline.yaml": read("kong"),
		"charts/gateway/Chart.yaml":                description("gateway"),
		"charts/gateway/values.yaml":               []byte("ingressController: {enabled: false}"),
		"charts/gateway/templates/outline.yaml":    read("kong"),
	}
}
