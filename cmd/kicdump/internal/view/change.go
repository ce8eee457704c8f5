package view

import (
	"bytes"
	"encoding/json"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/pipeline/kong"
)

func printChange(p *terminal.Printer, change dump.Change) {
	if change.Gateway != "" {
		change.Name += ", on the Gateway " + change.Gateway
	}
	switch change.Action {
	case dump.Added:
		p.Line(terminal.Green, "+ %s %s", change.Entity, change.Name)
	case dump.Removed:
		p.Line(terminal.Red, "- %s %s", change.Entity, change.Name)
	default:
		p.Line(terminal.Plain, "  %s %s", change.Entity, change.Name)
	}
	for _, op := range change.Patch {
		field := op.Field()
		switch {
		case field == "":
			printOutline(p, change, op)
		case bytes.Equal(op.Old, op.Value):
			p.Line(terminal.Yellow, "~     %s: changed", field)
		default:
			if op.Old != nil {
				p.Line(terminal.Red, "-     %s: %s", field, compact(op.Old))
			}
			if op.Value != nil {
				p.Line(terminal.Green, "+     %s: %s", field, compact(op.Value))
			}
		}
	}
}

// compact is empty for what is no JSON.
func compact(value json.RawMessage) string {
	var text bytes.Buffer
	_ = json.Compact(&text, value)
	return text.String()
}

// outlineFields say what an entity is for.
var outlineFields = []string{
	"hosts", "paths", "methods", "headers", "snis", "destinations", "expression", "custom_id", "group", "config",
}

// printOutline shows an entity that added or removed as a whole.
func printOutline(p *terminal.Printer, change dump.Change, op dump.Operation) {
	style, sign, whole := terminal.Green, "+", op.Value
	if change.Action == dump.Removed {
		style, sign, whole = terminal.Red, "-", op.Old
	}
	fields := map[string]json.RawMessage{}
	_ = json.Unmarshal(whole, &fields) // With none, there is nothing to show.
	if change.Entity == "plugin" {
		fields["config"] = chosenConfig(whole)
	}
	for _, name := range outlineFields {
		if value := compact(fields[name]); value != "" {
			p.Line(style, "%s     %s: %s", sign, name, terminal.Shorten(value))
		}
	}
}

// chosenConfig gives a plugin's config without its defaults, which would crowd out the rest.
// It is nil if nothing else is left.
func chosenConfig(whole json.RawMessage) json.RawMessage {
	var plugin struct {
		Name   string
		Config any
	}
	_ = json.Unmarshal(whole, &plugin) // With none, there is nothing to show.
	if config, ok := plugin.Config.(map[string]any); ok {
		chosen := new(kong.Schemas).Plugin(plugin.Name).Child("config").WithoutDefaults(config)
		if len(chosen) == 0 {
			return nil
		}
		plugin.Config = chosen
	}
	if plugin.Config == nil {
		return nil
	}
	var text bytes.Buffer
	terminal.New(&text).JSON(plugin.Config)
	return text.Bytes()
}
