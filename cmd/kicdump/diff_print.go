package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// diff prints the first few changes under their objects, each culprit with the reason.
func (p *printer) diff(diff *dump.Diff, rejected []pipeline.Finding, most int) {
	p.line(bold, "--- %s", diff.Baseline.Source)
	p.line(faint, "    %s", diff.Baseline.Trust)
	p.line(bold, "+++ the config as it is now")
	reasons, listed := reasonsByObject(rejected), map[object.Ref]bool{}
	for _, change := range diff.Changes[:min(most, len(diff.Changes))] {
		if !listed[change.Subject()] {
			listed[change.Subject()] = true
			p.line(plain, "")
			p.line(bold, "@@ %s @@", objectOf(change))
			for _, reason := range reasons[change.Subject()] {
				p.line(severityStyles[pipeline.Rejected], "! rejected: %s", reason)
			}
		}
		p.change(change)
	}
	p.line(plain, "")
	for _, change := range diff.Endpoints[:min(most, 10, len(diff.Endpoints))] {
		p.line(faint, "  target %s: %s", change.Action, change.Name)
	}
	// The baseline may have the same fault, or the fault may lie in a secret that could not be compared.
	unlisted := slices.DeleteFunc(slices.Clone(rejected), func(f pipeline.Finding) bool {
		return slices.ContainsFunc(f.Objects, func(ref object.Ref) bool { return listed[ref] })
	})
	for _, f := range unlisted[:min(most, len(unlisted))] {
		p.line(severityStyles[pipeline.Rejected], "! rejected: %s: %s", subjectOf(f), f.Message)
	}
	for _, note := range notesOn(diff) {
		p.line(yellow, "note: %s", note)
	}
	p.line(bold, "%s", diffTotals(diff))
}

func reasonsByObject(rejected []pipeline.Finding) map[object.Ref][]string {
	reasons := map[object.Ref][]string{}
	for _, f := range rejected {
		for _, ref := range f.Objects {
			reasons[ref] = append(reasons[ref], f.Message)
		}
	}
	return reasons
}

func objectOf(change dump.Change) string {
	if len(change.Objects) == 0 {
		return "no known object"
	}
	return change.Subject().String()
}

func notesOn(diff *dump.Diff) []string {
	if len(diff.SecretsMoved) == 0 {
		return diff.Baseline.Notes
	}
	return append(slices.Clone(diff.Baseline.Notes), "These Secrets have a new version: "+some(diff.SecretsMoved, 20)+".")
}

func diffTotals(diff *dump.Diff) string {
	var parts []string
	for _, action := range []string{dump.Added, dump.Removed, dump.Changed} {
		if n := len(slices.DeleteFunc(slices.Clone(diff.Changes), func(c dump.Change) bool { return c.Action != action })); n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", action))
		}
	}
	total := cmp.Or(strings.Join(parts, ", "), "No changes")
	if len(diff.Endpoints) > 0 {
		total += "; " + count(len(diff.Endpoints), "target") + " came or went"
	}
	return total + "."
}

func (p *printer) change(change dump.Change) {
	switch change.Action {
	case dump.Added:
		p.line(green, "+ %s %s", change.Entity, change.Name)
	case dump.Removed:
		p.line(red, "- %s %s", change.Entity, change.Name)
	default:
		p.line(plain, "  %s %s", change.Entity, change.Name)
	}
	for _, op := range change.Patch {
		field := strings.NewReplacer("/", ".", "~1", "/", "~0", "~").Replace(strings.TrimPrefix(op.Path, "/"))
		switch {
		case field == "":
			p.outline(change, op)
		case bytes.Equal(op.Old, op.Value):
			p.line(yellow, "~     %s: changed", field)
		default:
			if op.Old != nil {
				p.line(red, "-     %s: %s", field, op.Old)
			}
			if op.Value != nil {
				p.line(green, "+     %s: %s", field, op.Value)
			}
		}
	}
}

// outline shows of a whole entity the fields that say what it is for.
func (p *printer) outline(change dump.Change, op dump.Operation) {
	tone, sign, whole := green, "+", op.Value
	if change.Action == dump.Removed {
		tone, sign, whole = red, "-", op.Old
	}
	fields := map[string]json.RawMessage{}
	_ = json.Unmarshal(whole, &fields) // With none, there is nothing to show.
	if change.Entity == "plugin" {
		fields["config"] = chosenConfig(whole)
	}
	for _, name := range []string{"hosts", "paths", "methods", "headers", "snis", "destinations", "expression", "custom_id", "group", "config"} {
		var value bytes.Buffer
		if json.Compact(&value, fields[name]) == nil {
			p.line(tone, "%s     %s: %s", sign, name, shorten(value.String()))
		}
	}
}

// chosenConfig gives a plugin's config without its defaults, which would crowd out the rest. It is nil if nothing else is left.
func chosenConfig(whole json.RawMessage) json.RawMessage {
	var plugin struct {
		Name   string
		Config any
	}
	_ = json.Unmarshal(whole, &plugin) // With none, there is nothing to show.
	if config, ok := plugin.Config.(map[string]any); ok {
		dropDefaults(config, new(kong.Schemas).Plugin(plugin.Name).Child("config"))
		if len(config) == 0 {
			return nil
		}
	}
	if plugin.Config == nil {
		return nil
	}
	var text bytes.Buffer
	(&printer{w: &text}).json(plugin.Config)
	return text.Bytes()
}

func dropDefaults(record map[string]any, schema *kong.Field) {
	maps.DeleteFunc(record, func(name string, value any) bool {
		field := schema.Child(name)
		if inner, ok := value.(map[string]any); ok {
			dropDefaults(inner, field)
			return len(inner) == 0
		}
		return field != nil && reflect.DeepEqual(value, field.Default)
	})
}

// diffAsMarkdown puts all that comes from the input inside a fence that it cannot close.
func (p *printer) diffAsMarkdown(diff *dump.Diff, rejected []pipeline.Finding) {
	const room = 60_000 // A comment holds 65,536 characters.
	var body bytes.Buffer
	most := 200
	for ; ; most /= 2 {
		body.Reset()
		if (&printer{w: &body}).diff(diff, rejected, most); body.Len() <= room || most == 0 {
			break
		}
	}
	fence := "```"
	for bytes.Contains(body.Bytes(), []byte(fence)) {
		fence += "`"
	}
	p.line(plain, "### Kong config: %s", diffTotals(diff))
	if len(rejected) > 0 {
		p.line(plain, "")
		p.line(plain, "**Kong would refuse this config** (%s).", totals(rejected))
	}
	if len(diff.Changes) > most {
		p.line(plain, "")
		p.line(plain, "The first %d changes are shown.", most)
	}
	p.write(fmt.Appendf(nil, "\n%sdiff\n%s%s\n", fence, body.Bytes(), fence))
}
