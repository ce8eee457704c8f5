package report

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/internal/diff"
	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A Diff is a bundle's, in the words that the commands use for it.
type Diff struct {
	Source string   `json:"source"`
	Trust  string   `json:"trust"`
	Notes  []string `json:"notes,omitempty"`
	// IsLive is set if the baseline is what Kong was serving.
	IsLive bool `json:"-"`

	Totals       string       `json:"totals"`
	Changes      []Change     `json:"changes"`
	Endpoints    []Change     `json:"endpoints"`
	SecretsMoved []object.Ref `json:"secretsMoved,omitempty"`
	// Findings are those that other versions bring.
	Findings []pipeline.Finding `json:"findings,omitempty"`

	TrafficTotals string  `json:"trafficTotals,omitempty"`
	Traffic       []Shift `json:"traffic"`
	// Compared and NotCompared say which requests were tried.
	Compared    string   `json:"compared,omitempty"`
	NotCompared []string `json:"notCompared,omitempty"`
}

// A Change has the content of an entity that added or removed, or the edits of one that stayed.
type Change struct {
	Action   string         `json:"action"`
	Entity   string         `json:"entity"`
	Name     string         `json:"name"`
	Objects  []object.Ref   `json:"objects"`
	Rejected bool           `json:"rejected,omitempty"`
	Content  map[string]any `json:"content,omitempty"`
	Edits    []Edit         `json:"edits,omitempty"`
}

// An Edit is of one field. Hidden is set if both its values are redacted.
type Edit struct {
	Field  string          `json:"field"`
	Old    json.RawMessage `json:"old,omitempty"`
	New    json.RawMessage `json:"new,omitempty"`
	Hidden bool            `json:"hidden,omitempty"`
}

// A Shift is a request whose outcome changes.
type Shift struct {
	Title string `json:"title"`
	// Request is nil if a part of it is not shown, since what is left would be another request.
	Request *request `json:"request,omitempty"`
	// Opened is set if it needed credentials before, and reaches a backend without any now.
	Opened bool     `json:"opened,omitempty"`
	Before Fate     `json:"before"`
	After  Fate     `json:"after"`
	Hints  []string `json:"hints,omitempty"`
}

// A Fate is what becomes of a request, with the objects of the route that takes it.
type Fate struct {
	Text    string       `json:"text"`
	Objects []object.Ref `json:"objects"`
	Unknown string       `json:"unknown,omitempty"`
}

func (d *Diff) changesByObject() map[object.Ref][]int {
	if d == nil {
		return nil
	}
	positions := map[object.Ref][]int{}
	for i, change := range d.Changes {
		for _, ref := range change.Objects {
			positions[ref] = append(positions[ref], i)
		}
	}
	return positions
}

// DiffOf gives a diff as the page shows it.
func DiffOf(d *diff.Diff, schemas kong.Schemas) *Diff {
	if d == nil {
		return nil
	}
	words := &Diff{
		Source:        d.Baseline.Source,
		Trust:         d.Baseline.Trust,
		Notes:         d.Baseline.Notes,
		IsLive:        d.Baseline.Kind == "kong",
		Totals:        d.Totals(),
		TrafficTotals: d.TrafficTotals(),
		SecretsMoved:  d.SecretsMoved,
		Findings:      d.Findings,
	}
	comparison := ptr.Deref(d.Comparison, diff.Comparison{})
	if comparison.Requests > 0 {
		words.Compared = comparison.String()
	}
	for _, what := range comparison.NotCompared {
		words.NotCompared = append(words.NotCompared, what.String())
	}
	for _, change := range d.Changes {
		words.Changes = append(words.Changes, changeOf(change, schemas))
	}
	for _, target := range d.Endpoints {
		target.Patch = nil // Its name says all.
		words.Endpoints = append(words.Endpoints, changeOf(target, schemas))
	}
	for _, shift := range d.Traffic {
		words.Traffic = append(words.Traffic, shiftOf(shift))
	}
	return words
}

func shiftOf(change diff.RequestChange) Shift {
	bare := change // Without its objects, it leaves those out of its words.
	bare.Before.Objects, bare.After.Objects = nil, nil
	shift := Shift{
		Title:  change.Request(),
		Opened: change.IsOpened,
		Before: fateOf(bare.Was(), change.Before),
		After:  fateOf(bare.Is(), change.After),
		Hints:  change.Hints,
	}
	if change.URL != "" && follow.IsWhole(shift.Title) {
		shift.Request = &request{Method: change.Method, URL: change.URL}
		for _, name := range slices.Sorted(maps.Keys(change.Headers)) {
			shift.Request.Headers = append(shift.Request.Headers, name+": "+change.Headers[name])
		}
	}
	return shift
}

func fateOf(text string, outcome follow.Outcome) Fate {
	fate := Fate{Text: text, Objects: outcome.Objects}
	if !strings.Contains(text, outcome.Unknown) {
		fate.Unknown = outcome.Unknown
	}
	return fate
}

func changeOf(c diff.Change, schemas kong.Schemas) Change {
	words := Change{Action: c.Action, Entity: c.Entity, Name: c.Name, Objects: c.Objects, Rejected: c.Rejected}
	for _, op := range c.Patch {
		switch {
		case op.Path == "" && c.Action == diff.Removed:
			words.Content = outline(c, op.Old, schemas)
		case op.Path == "":
			words.Content = outline(c, op.Value, schemas)
		case bytes.Equal(op.Old, op.Value):
			words.Edits = append(words.Edits, Edit{Field: op.Field(), Hidden: true})
		default:
			words.Edits = append(words.Edits, Edit{Field: op.Field(), Old: op.Old, New: op.Value})
		}
	}
	return words
}

// outline is an entity without what would crowd out the rest: its name, its tags and the defaults.
func outline(c diff.Change, whole json.RawMessage, schemas kong.Schemas) map[string]any {
	var fields map[string]any
	_ = json.Unmarshal(whole, &fields) // With none, there is nothing to show.
	schema := schemas.Entity(c.Entity + "s")
	if name, _ := fields["name"].(string); c.Entity == "plugin" {
		schema = schemas.Plugin(name)
	}
	maps.DeleteFunc(fields, func(field string, value any) bool {
		return value == nil || field == "name" || field == "tags"
	})
	return schema.WithoutDefaults(fields)
}
