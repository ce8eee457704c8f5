package dump

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/kicdump/kicdump/dump/internal/flat"
	"github.com/kicdump/kicdump/dump/traffic"
	"github.com/kicdump/kicdump/pipeline"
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
	// Traffic has sample requests that fare differently. It is nil only in the diff of a bundle that predates it.
	Traffic []traffic.Change `json:"traffic"`
	// TrafficUnknown counts the routes for which some requests could not be compared.
	TrafficUnknown int `json:"trafficUnknown,omitempty"`
	// Findings are those that other versions or another router bring, where the baseline has its own.
	Findings []pipeline.Finding `json:"findings,omitempty"`
	// SecretsMoved names the Secrets whose version differs from the baseline's, where values could not be compared.
	SecretsMoved []object.Ref `json:"secretsMoved,omitempty"`

	// lastGood is the baseline, redacted, as a flat config.
	lastGood func() map[string]any
	// unrenamed is the diff with its real names, if this one has others.
	unrenamed *Diff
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
	untranslated := baseline
	baseline, err := baseline.translated(a.filters)
	if err != nil {
		return nil, err
	}
	if err := a.learnObjects(baseline); err != nil {
		return nil, err
	}
	d := a.newDiffer(baseline)
	before, after, err := d.flatten()
	if err != nil {
		return nil, err
	}
	hasTTL := func(e *flat.Entity) bool { return e.Fields["ttl"] != nil }
	d.keysExpire = baseline.hashed && !baseline.listed && slices.ContainsFunc(after, hasTTL)

	pairs := flat.Match(before, after)
	for i, pair := range pairs {
		if err := d.compare(pair, i); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(d.diff.Changes, compareChanges)
	slices.SortStableFunc(d.diff.Endpoints, compareChanges)
	d.diff.SecretsMoved = d.secretsMoved()
	d.diff.lastGood = sync.OnceValue(func() map[string]any { return d.redactBaseline(pairs) })
	d.compareTraffic(before)
	d.addNotes()
	if err := a.mend(context.Background()); err != nil {
		return nil, err
	}
	d.diff.Findings, err = a.newFindings(untranslated)
	return a.renameDiff(d.diff), err
}

func (a *Analysis) newDiffer(baseline *Baseline) *differ {
	d := &differ{
		Analysis:  a,
		baseline:  baseline,
		diff:      &Diff{Baseline: baseline.BaselineInfo, Changes: []Change{}, Endpoints: []Change{}},
		blind:     baseline.redacted || a.real.Redacted,
		blamed:    map[object.Ref]bool{},
		uncertain: map[object.Ref]bool{},
	}
	d.masker = a.redactor.Masker(!d.blind)
	for _, finding := range d.current().Findings() {
		for _, ref := range finding.Objects {
			d.blamed[ref] = d.blamed[ref] || finding.Severity == pipeline.Rejected
			d.uncertain[ref] = d.uncertain[ref] || finding.Code == "reference-unknown"
		}
	}
	return d
}

// current is the run that the baseline is compared with. Stand-ins are best compared with stand-ins.
func (d *differ) current() *pipeline.Pass {
	switch {
	case !d.baseline.redacted:
		return d.real
	case d.names == nil && d.real.Redacted: // Today's redaction may replace more than that of its writer did.
		return d.real
	case d.names != nil && d.baseline.nameMap == "":
		return d.real
	}
	return d.Redacted
}

// flatten brings the two sides to one form, side by side.
func (d *differ) flatten() (before, after []*flat.Entity, _ error) {
	current := d.current()
	form := formOf(current)
	config := d.baseline.config
	if current == d.Redacted { // The baseline's writer may have kept what is replaced today.
		config = redact.Hidden(d.redactor, config)
	}
	var sides errgroup.Group
	sides.Go(func() (err error) {
		defer pipeline.Recover(&err)
		form := flat.Form{Schemas: d.baseline.schemas(current), SelectTags: form.SelectTags}
		if d.baseline.model != nil {
			before = form.FromModel(d.baseline.model)
		} else {
			before = form.FromJSON(config)
		}
		return nil
	})
	after = form.FromModel(current.Model)
	err := sides.Wait()
	return before, after, err
}

func compareChanges(a, b Change) int {
	switch {
	case a.Rejected && !b.Rejected:
		return -1
	case b.Rejected && !a.Rejected:
		return 1
	}
	return cmp.Or(a.Subject().Compare(b.Subject()), cmp.Compare(a.Entity, b.Entity), cmp.Compare(a.Name, b.Name))
}

func (d *differ) addNotes() {
	note := func(applies bool, format string, args ...any) {
		if applies {
			d.diff.Baseline.Notes = append(d.diff.Baseline.Notes, fmt.Sprintf(format, args...))
		}
	}
	for _, text := range versionNotes(d.Redacted) {
		note(!slices.Contains(d.diff.Baseline.Notes, text), "%s", text)
	}
	gone := 0
	for _, change := range d.diff.Endpoints {
		if change.Action == Removed {
			gone++
		}
	}
	note(gone > 0 && d.baseline.Kind == "kong", "Kong still sends traffic to targets whose pods are gone: %d.", gone)
	note(d.baseline.Kind == "bundle" && d.baseline.nameMap != redact.NameMapOf(d.current().Findings()),
		"The two sides are not anonymous by the same name map, so all names differ.")
	now := d.real.Settings
	knowsMore := now.Enterprise() || now.ControllerVersion != pipeline.DefaultSettings().ControllerVersion
	note(d.baseline.versionless && now.KnowsVersions() && knowsMore,
		"That bundle is from a kicdump that did not know these versions, which alone can make a change.")
	note(d.blind, "One side is redacted, so secrets could not be compared.")
	note(d.keysExpire,
		"Kong's export leaves out some keys once one has a ttl, so keys that seem to be new are not listed.")
	note(d.unlisted,
		"Custom entities, licences and the members of consumer groups are not read from a Kong with a database.")
	note(d.skipped > 0, "Entities that depend on what could not be read were not compared: %d.", d.skipped)
}

func (d *differ) secretsMoved() (moved []object.Ref) {
	for ref, version := range d.secretVersions() {
		was := d.baseline.secretVersions[ref]
		if was != "" && was != version {
			moved = append(moved, ref)
		}
	}
	return object.Distinct(moved, 0)
}

// redactBaseline lays the baseline out in flat lists, linked by name.
func (d *differ) redactBaseline(pairs []flat.Pair) map[string]any {
	config := map[string]any{"_format_version": "3.0"}
	for _, pair := range pairs {
		e := pair.Before
		if e == nil {
			continue
		}
		entityType := d.masker.Type(e.Type)
		list, _ := config[entityType].([]any)
		place := fmt.Sprintf("%s %s[%d]", lastGoodFile, entityType, len(list))
		fields := d.redactor.Entity(e.Type, place, e.Fields, d.secretFields(pair))
		id := cmp.Or(pair.Either().ID, e.ID)
		if e.Type == "certificates" && uuid.Validate(id) == nil {
			fields["id"] = id
		}
		config[entityType] = append(list, fields)
	}
	return config
}
