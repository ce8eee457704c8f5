package main

import (
	"bytes"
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

// A tracer prints what each filter has done, from what is there before and after it.
type tracer struct {
	out      *printer
	objects  map[object.Ref][]byte
	entities map[any]map[string]any
	names    map[any]string
	findings []pipeline.Finding
	stage    pipeline.Stage
}

func newTracer(out *printer, input *pipeline.Pass) *tracer {
	t := &tracer{out: out, stage: input.Stage()}
	t.objects = snapshot(input.Objects)
	out.line(bold, "input: %s", count(len(t.objects), "object"))
	t.reportFindings(input)
	return t
}

func snapshot(store *object.Store) map[object.Ref][]byte {
	encoded := map[object.Ref][]byte{}
	for _, o := range store.All() {
		encoded[object.RefOf(o)], _ = json.Marshal(o) // It was decoded from JSON.
	}
	return encoded
}

func (t *tracer) after(filter *pipeline.Filter, pass *pipeline.Pass) {
	t.out.line(bold, "%s (%s): %s", filter.Name, filter.Stage, filter.Doc)
	if filter.Stage == pipeline.State && t.stage < pipeline.State {
		t.objects = snapshot(pass.Objects) // They have been redacted in between.
	}
	switch t.stage = filter.Stage; filter.Stage {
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
func (t *tracer) compareObjects(store *object.Store) {
	now := snapshot(store)
	for _, ref := range object.Distinct(slices.AppendSeq(slices.Collect(maps.Keys(now)), maps.Keys(t.objects)), 0) {
		switch {
		case t.objects[ref] == nil:
			t.out.line(green, "  + %s", ref)
		case now[ref] == nil:
			t.out.line(red, "  - %s", ref)
		case !bytes.Equal(now[ref], t.objects[ref]):
			t.out.line(yellow, "  ~ %s", ref)
		}
	}
	t.objects = now
}

func (t *tracer) compareEntities(model *kong.Config) {
	entities, names := map[any]map[string]any{}, map[any]string{}
	for _, entity := range model.Entities() {
		fields, before := entity.Fields(), t.entities[entity.Value]
		entities[entity.Value], names[entity.Value] = fields, entity.String()
		if before == nil {
			t.out.line(green, "  + %s, from %s", entity, some(entity.Origin.Objects(), 3))
			continue
		}
		var changes []string
		for _, field := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(fields)), maps.Keys(before))))) {
			if value, _ := json.Marshal(fields[field]); !reflect.DeepEqual(fields[field], before[field]) {
				changes = append(changes, fmt.Sprintf("%s=%s", field, shorten(string(value))))
			}
		}
		if changes != nil {
			t.out.line(yellow, "  ~ %s: %s", entity, strings.Join(changes, " "))
		}
	}
	maps.DeleteFunc(t.names, func(value any, _ string) bool { return entities[value] != nil })
	for _, name := range slices.Sorted(maps.Values(t.names)) {
		t.out.line(red, "  - %s", name)
	}
	t.entities, t.names = entities, names
}

func shorten(text string) string {
	const most = 100
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return text
}

func (t *tracer) reportFindings(pass *pipeline.Pass) {
	now := pass.Findings()
	added, _, _ := dump.CompareFindings(t.findings, now)
	for _, f := range added {
		t.out.block(severityStyles[f.Severity], "  ! ", fmt.Sprintf("%s[%s] %s: %s", f.Severity, f.Code, subjectOf(f), f.Message))
	}
	t.findings = now
}
