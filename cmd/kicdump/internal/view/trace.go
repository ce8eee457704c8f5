package view

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A Trace is what each filter has done, from what is there before and after it.
type Trace struct {
	input []object.Ref
	lines []traceLine

	stage    pipeline.Stage
	objects  map[object.Ref][]byte
	entities map[any]tracedEntity
	findings []pipeline.Finding
}

type traceLine struct {
	// about is zero for a line that is about no one object.
	about       object.Ref
	style       terminal.Style
	label, text string
}

type tracedEntity struct {
	name   string
	fields map[string]any
}

// Start begins the trace with its input.
func (t *Trace) Start(input *pipeline.Pass) {
	t.stage = input.Stage()
	t.objects = snapshot(input.Objects)
	t.input = slices.Collect(maps.Keys(t.objects))
	t.reportFindings(input)
}

// Narrow forgets the objects that have since been taken out of the input.
func (t *Trace) Narrow(input *pipeline.Pass) {
	isGone := func(ref object.Ref) bool {
		_, wasRead := input.Sources[ref] // One that did not decode is known only from there.
		return ref != object.Ref{} && !wasRead && input.Objects.Find(ref) == nil
	}
	t.input = slices.DeleteFunc(t.input, isGone)
	t.lines = slices.DeleteFunc(t.lines, func(line traceLine) bool { return isGone(line.about) })
}

// Print prints the trace.
func (t *Trace) Print(p *terminal.Printer) {
	p.Line(terminal.Bold, "input: %s", verdict.Count(len(t.input), "object"))
	for _, line := range t.lines {
		if line.label == "" {
			p.Line(line.style, "%s", line.text)
		} else {
			p.Block(line.style, line.label, line.text)
		}
	}
}

func (t *Trace) add(about object.Ref, style terminal.Style, format string, args ...any) {
	t.lines = append(t.lines, traceLine{about: about, style: style, text: fmt.Sprintf(format, args...)})
}

func snapshot(store *object.Store) map[object.Ref][]byte {
	encoded := map[object.Ref][]byte{}
	for _, o := range store.All() {
		encoded[object.RefOf(o)], _ = json.Marshal(o) // It was decoded from JSON.
	}
	return encoded
}

// After notes what a filter has done.
func (t *Trace) After(filter *pipeline.Filter, pass *pipeline.Pass) {
	t.add(object.Ref{}, terminal.Bold, "%s (%s): %s", filter.Name, filter.Stage, filter.Doc)
	if filter.Stage == pipeline.State && t.stage < pipeline.State {
		t.objects = snapshot(pass.Objects) // They have been redacted in between.
	}
	t.stage = filter.Stage
	switch filter.Stage {
	case pipeline.Objects:
		t.compareObjects(pass.Objects)
	case pipeline.State:
		t.compareObjects(pass.State)
	case pipeline.Model:
		t.compareEntities(pass.Model)
	case pipeline.Config:
	}
	t.reportFindings(pass)
}

// compareObjects shows names only: the objects stage comes before redaction.
func (t *Trace) compareObjects(store *object.Store) {
	now := snapshot(store)
	for _, ref := range object.Distinct(keysOfBoth(now, t.objects), 0) {
		switch {
		case t.objects[ref] == nil:
			t.add(ref, terminal.Green, "  + %s", ref)
		case now[ref] == nil:
			t.add(ref, terminal.Red, "  - %s", ref)
		case !bytes.Equal(now[ref], t.objects[ref]):
			t.add(ref, terminal.Yellow, "  ~ %s", ref)
		}
	}
	t.objects = now
}

func keysOfBoth[K comparable, V any](a, b map[K]V) []K {
	return slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
}

func (t *Trace) compareEntities(model *kong.Config) {
	now := map[any]tracedEntity{}
	for _, entity := range model.Entities() {
		fields := entity.Fields()
		now[entity.Value] = tracedEntity{entity.String(), fields}
		before, wasThere := t.entities[entity.Value]
		if !wasThere {
			t.add(object.Ref{}, terminal.Green, "  + %s, from %s", entity, terminal.Some(entity.Origin.Objects(), 3))
		} else if changes := changedFields(before.fields, fields); changes != "" {
			t.add(object.Ref{}, terminal.Yellow, "  ~ %s: %s", entity, changes)
		}
	}

	var gone []string
	for value, entity := range t.entities {
		if _, isThere := now[value]; !isThere {
			gone = append(gone, entity.name)
		}
	}
	slices.Sort(gone)
	for _, name := range gone {
		t.add(object.Ref{}, terminal.Red, "  - %s", name)
	}
	t.entities = now
}

func changedFields(before, after map[string]any) string {
	names := keysOfBoth(before, after)
	slices.Sort(names)
	var changes []string
	for _, name := range slices.Compact(names) {
		if !reflect.DeepEqual(before[name], after[name]) {
			value, _ := json.Marshal(after[name]) // It was decoded from JSON.
			changes = append(changes, name+"="+terminal.Shorten(string(value)))
		}
	}
	return strings.Join(changes, " ")
}

func (t *Trace) reportFindings(pass *pipeline.Pass) {
	now := pass.Findings()
	for _, f := range verdict.With(verdict.New, verdict.Compare(t.findings, now)) {
		text := fmt.Sprintf("%s[%s] %s: %s", f.Severity, f.Code, subjectOf(f), f.Message)
		t.lines = append(t.lines, traceLine{f.Subject(), severityStyles[f.Severity], "  ! ", text})
	}
	t.findings = now
}
