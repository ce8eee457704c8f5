// Package report writes the page that a bundle opens with.
package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact"
)

// A Page is what the report shows. All of it must be redacted.
type Page struct {
	Pass     *pipeline.Pass
	Findings []pipeline.Finding
	// Diff is the bundle's diff.json, or nil.
	Diff     any
	Replaced []redact.Replacement
	Version  string
}

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// A flow is the way of one route: host, route, plugins, service, targets.
type flow struct {
	Object  object.Ref `json:"object"`
	Hosts   []string   `json:"hosts,omitempty"`
	Route   string     `json:"route"`
	Match   []string   `json:"match,omitempty"`
	Plugins []string   `json:"plugins,omitempty"`
	Service string     `json:"service"`
	Targets []string   `json:"targets,omitempty"`
	// Parts are the other objects on the way, whose findings mark the flow too.
	Parts []object.Ref `json:"parts,omitempty"`
}

type data struct {
	Version   string               `json:"version"`
	Settings  pipeline.Settings    `json:"settings"`
	Findings  []pipeline.Finding   `json:"findings"`
	Diff      any                  `json:"diff"`
	Flows     []flow               `json:"flows"`
	Consumers int                  `json:"consumers"`
	Replaced  []redact.Replacement `json:"replaced"`
	Gaps      []pipeline.Gap       `json:"gaps"`
}

// Write writes one file that needs no network. The data goes in as JSON, and the script shows it as text only.
func (p Page) Write(w io.Writer) error {
	head, tail, _ := strings.Cut(markup, "{{data}}")
	digest := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	fill := strings.NewReplacer("{{style}}", style, "{{script}}", script, "{{style-digest}}", digest(style), "{{script-digest}}", digest(script))
	if _, err := fill.WriteString(w, head); err != nil {
		return err
	}
	// The encoder escapes <, so no name can end the script element.
	err := json.NewEncoder(w).Encode(data{p.Version, p.Pass.Settings, p.Findings, p.Diff, flowsOf(p.Pass.Model), len(p.Pass.Model.Consumers), p.Replaced, p.Pass.Gaps})
	if err != nil {
		return err
	}
	_, err = fill.WriteString(w, tail)
	return err
}

// maxTargets keeps many routes to one large upstream from making the page quadratic.
const maxTargets = 5

func flowsOf(model *kong.Config) (flows []flow) {
	targets := map[string][]string{}
	for _, upstream := range model.Upstreams {
		for _, target := range upstream.Targets[:min(len(upstream.Targets), maxTargets)] {
			targets[upstream.Name] = append(targets[upstream.Name], target.Target)
		}
		if more := len(upstream.Targets) - maxTargets; more > 0 {
			targets[upstream.Name] = append(targets[upstream.Name], fmt.Sprintf("and %d more", more))
		}
	}
	index := model.IndexPlugins()
	for service, route := range model.Routes() {
		f := flow{Object: route.Origin.Owner().Object, Hosts: route.Hosts, Route: route.Name, Service: service.Name, Targets: targets[service.Host]}
		if f.Match = slices.Concat(route.Methods, route.Paths, route.SNIs); route.Expression != nil {
			f.Match = []string{*route.Expression}
		}
		for _, destination := range route.Destinations {
			f.Match = append(f.Match, fmt.Sprint("port ", destination.Port))
		}
		for _, backend := range service.Backends {
			f.Parts = append(f.Parts, backend.Target)
		}
		for _, effect := range index.On(service, route) {
			f.Plugins, f.Parts = append(f.Plugins, effect.Plugin.Name), append(f.Parts, effect.Plugin.Origin.Owner().Object)
		}
		flows = append(flows, f)
	}
	return flows
}
