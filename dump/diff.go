package dump

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"
	"github.com/wI2L/jsondiff"

	"github.com/kicdump/kicdump/dump/internal/flat"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact"
)

// A Diff is what changes from a baseline to the config. It holds no secret.
type Diff struct {
	Baseline BaselineInfo `json:"baseline"`
	// Changes has those that belong to a rejected finding first, then the rest by object.
	Changes []Change `json:"changes"`
	// Endpoints are the targets that came and went, as pods do.
	Endpoints []Change `json:"endpoints"`
	// SecretsMoved names the Secrets whose version differs from the baseline's, where values could not be compared.
	SecretsMoved []object.Ref `json:"secretsMoved,omitempty"`

	// lastGood is the baseline, redacted, as a flat config.
	lastGood func() map[string]any
}

// A Change is one entity that was added, removed or changed.
type Change struct {
	Action string `json:"action"`
	Entity string `json:"entity"`
	Name   string `json:"name"`
	// Objects are those that are responsible, the likeliest first.
	Objects  []object.Ref `json:"objects"`
	Rejected bool         `json:"rejected,omitempty"`
	Patch    []Operation  `json:"patch"`
}

// The actions of a [Change].
const (
	Added   = "added"
	Removed = "removed"
	Changed = "changed"
)

// An Operation is one of RFC 6902, with the value that it replaces or removes.
type Operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
	Old   json.RawMessage `json:"old,omitempty"`
}

// Subject is the object that a change is listed under. It is zero if none is known.
func (c Change) Subject() object.Ref { return pipeline.Finding{Objects: c.Objects}.Subject() }

type differ struct {
	*Analysis
	baseline *Baseline
	diff     *Diff
	masker   redact.Masker
	// blind is set where one side is redacted, so that secrets cannot be compared.
	blind bool
	// blamed holds the objects of rejected findings, and uncertain those that refer to something unread.
	blamed, uncertain    map[object.Ref]bool
	keysExpire, unlisted bool
	skipped              int
}

// Diff compares the config with a baseline. It compares real values, and shows only what redaction keeps.
func (a *Analysis) Diff(baseline *Baseline) (*Diff, error) {
	if a.real.Model == nil {
		return nil, errors.New("a diff needs an analysis that has run to the end, and without NoDiff")
	}
	d := &differ{
		Analysis: a, baseline: baseline, diff: &Diff{Baseline: baseline.BaselineInfo, Changes: []Change{}, Endpoints: []Change{}},
		blind: baseline.redacted || a.real.Redacted, blamed: map[object.Ref]bool{}, uncertain: map[object.Ref]bool{},
	}
	current := a.real
	if baseline.redacted {
		current = a.Redacted // Stand-ins are best compared with stand-ins.
	}
	d.masker = a.redactor.Masker(!d.blind)
	for _, finding := range a.Redacted.Findings() {
		for _, ref := range finding.Objects {
			d.blamed[ref] = d.blamed[ref] || finding.Severity == pipeline.Rejected
			d.uncertain[ref] = d.uncertain[ref] || finding.Code == "reference-unknown"
		}
	}

	form := flat.Form{Schemas: current.Schemas, SelectTags: current.Settings.FilterTags}
	var before []*flat.Entity
	var loading sync.WaitGroup
	loading.Go(func() {
		if baseline.model != nil {
			before = form.FromModel(baseline.model)
		} else {
			before = form.FromJSON(baseline.config)
		}
	})
	after := form.FromModel(current.Model)
	loading.Wait()
	d.keysExpire = baseline.hashed && !baseline.listed && slices.ContainsFunc(after, func(e *flat.Entity) bool { return e.Fields["ttl"] != nil })

	pairs := flat.Match(before, after)
	for i, pair := range pairs {
		if err := d.compare(pair, i); err != nil {
			return nil, err
		}
	}
	d.diff.lastGood = func() map[string]any { return d.redactBaseline(pairs) }
	d.finish()
	return d.diff, nil
}

func (d *differ) compare(pair flat.Pair, position int) error {
	if d.isUnknowable(pair) {
		d.skipped++
		return nil
	}
	if pair.Before == nil && d.isOmitted(pair.After) {
		return nil
	}
	var before, after map[string]any
	if pair.After != nil {
		after = pair.After.Fields
	}
	if pair.Before != nil {
		before = pair.Before.Fields
	}
	if before != nil && after != nil {
		if before = d.forgive(pair); reflect.DeepEqual(before, after) {
			return nil
		}
	}

	entity, place, secretFields := pair.Either(), fmt.Sprint("entity ", position, " of the diff"), d.secretFields(pair)
	mask := func(fields map[string]any) map[string]any {
		if fields == nil {
			return nil
		}
		return d.masker.Entity(entity.Type, place, fields, secretFields)
	}
	before, after = mask(before), mask(after)
	change := Change{Action: Changed, Entity: kong.Singular(d.masker.Type(entity.Type)), Name: nameOf(entity, after, before)}
	switch {
	case before == nil:
		change.Action, change.Patch = Added, []Operation{{Op: "add", Value: shown(after)}}
	case after == nil:
		change.Action, change.Patch = Removed, []Operation{{Op: "remove", Old: shown(before)}}
	default:
		patch, err := jsondiff.CompareWithoutMarshal(before, after, jsondiff.LCS())
		if err != nil || len(patch) == 0 {
			return err
		}
		for _, op := range patch {
			change.Patch = append(change.Patch, Operation{op.Type, op.Path, shown(op.Value), shown(op.OldValue)})
		}
	}
	change.Objects = responsible(pair, change.Patch)
	if entity.Type == "targets" {
		// Those that came and those that went belong together, and a baseline knows only the Service.
		if upstream := entity.Parent(); upstream != nil && upstream.Tagged != (object.Ref{}) {
			change.Objects = object.Distinct(append([]object.Ref{upstream.Tagged}, change.Objects...), 1)
		}
		d.diff.Endpoints = append(d.diff.Endpoints, change)
		return nil
	}
	change.Rejected = d.blamed[change.Subject()]
	d.diff.Changes = append(d.diff.Changes, change)
	return nil
}

func shown(masked any) json.RawMessage {
	if masked == nil {
		return nil
	}
	return redact.Unmask(compact(masked))
}

// nameOf names an entity from its masked fields.
func nameOf(entity *flat.Entity, after, before map[string]any) string {
	fields := after
	if fields == nil {
		fields = before
	}
	text := func(field string) string {
		value, _ := fields[field].(string)
		return string(redact.Unmask([]byte(value)))
	}
	var scopes []string
	for _, field := range []string{"service", "route", "consumer", "consumer_group", "upstream"} {
		if text(field) != "" && (field != "service" || entity.Type != "routes") {
			scopes = append(scopes, strings.ReplaceAll(field, "_", " ")+" "+text(field))
		}
	}
	name := cmp.Or(text("prefix"), text("name"), text("target"), text("username"), text("custom_id"), entity.Tagged.Name, text("id"))
	if i := slices.IndexFunc(kong.CredentialTypes(), func(t kong.CredentialType) bool { return t.Entity == entity.Type }); i >= 0 {
		name = kong.CredentialTypes()[i].Label
	}
	if scopes != nil {
		name += " on " + strings.Join(scopes, " and ")
	}
	return strings.TrimSpace(name)
}

// responsible lists the objects behind a change. One that supplied a field that changed comes first.
func responsible(pair flat.Pair, patch []Operation) []object.Ref {
	refs := []object.Ref{}
	for _, side := range []*flat.Entity{pair.After, pair.Before} {
		for ; side != nil; side = side.Parent() {
			if side.Model != nil {
				for _, op := range patch {
					if place, _, ok := side.Model.Origin.Supplier(strings.ReplaceAll(strings.TrimPrefix(op.Path, "/"), "/", ".")); ok {
						refs = append(refs, place.Object)
					}
				}
				refs = append(refs, side.Model.Origin.Objects()...)
			}
			if side.Tagged != (object.Ref{}) {
				refs = append(refs, side.Tagged)
			}
			if len(refs) > 0 {
				break
			}
		}
	}
	return object.Distinct(refs, min(1, len(refs)))
}

func (d *differ) finish() {
	for _, changes := range [][]Change{d.diff.Changes, d.diff.Endpoints} {
		slices.SortStableFunc(changes, func(a, b Change) int {
			rank := func(c Change) int { return slices.Index([]bool{true, false}, c.Rejected) }
			return cmp.Or(rank(a)-rank(b), a.Subject().Compare(b.Subject()), cmp.Compare(a.Entity, b.Entity), cmp.Compare(a.Name, b.Name))
		})
	}
	note := func(applies bool, text string) {
		if applies {
			d.diff.Baseline.Notes = append(d.diff.Baseline.Notes, text)
		}
	}
	gone := len(slices.DeleteFunc(slices.Clone(d.diff.Endpoints), func(c Change) bool { return c.Action != Removed }))
	note(gone > 0 && d.baseline.Kind == "kong", fmt.Sprintf("Kong still sends traffic to targets whose pods are gone: %d.", gone))
	note(d.blind, "One side is redacted, so secrets could not be compared.")
	note(d.keysExpire, "Kong's export leaves out some keys once one has a ttl, so keys that seem to be new are not listed.")
	note(d.unlisted, "Custom entities, licences and the members of consumer groups are not read from a Kong with a database.")
	note(d.skipped > 0, fmt.Sprintf("Entities that depend on what could not be read were not compared: %d.", d.skipped))

	for ref, version := range d.secretVersions() {
		if was := d.baseline.secretVersions[ref]; was != "" && was != version {
			d.diff.SecretsMoved = append(d.diff.SecretsMoved, ref)
		}
	}
	d.diff.SecretsMoved = object.Distinct(d.diff.SecretsMoved, 0)
}

// redactBaseline lays the baseline out in flat lists, linked by name.
func (d *differ) redactBaseline(pairs []flat.Pair) map[string]any {
	config := map[string]any{"_format_version": "3.0"}
	for _, pair := range pairs {
		if e := pair.Before; e != nil {
			entityType := d.masker.Type(e.Type)
			list, _ := config[entityType].([]any)
			fields := d.redactor.Entity(e.Type, fmt.Sprintf("%s %s[%d]", lastGoodFile, entityType, len(list)), e.Fields, d.secretFields(pair))
			if id := cmp.Or(pair.Either().ID, e.ID); e.Type == "certificates" && uuid.Validate(id) == nil {
				fields["id"] = id
			}
			config[entityType] = append(list, fields)
		}
	}
	return config
}
