// Package diff compares a config with the last good one. It compares real values, and shows only redacted ones.
package diff

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/flat"
	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact"
)

// A Diff is what changes from a baseline to the config. It holds no secret.
type Diff struct {
	Baseline baseline.Info `json:"baseline"`
	// Changes has those that belong to a rejected finding first, then the rest by object.
	Changes []Change `json:"changes"`
	// Endpoints are the targets that came and went, as pods do.
	Endpoints []Change `json:"endpoints"`
	// Traffic has sample requests whose outcome changes. It is nil only in the diff of a bundle that predates it.
	Traffic []RequestChange `json:"traffic"`
	// TrafficUnknown counts the routes for which some requests could not be compared.
	TrafficUnknown int `json:"trafficUnknown,omitempty"`
	// Comparison says which requests were compared. It is nil only in the diff of a bundle that predates it.
	Comparison *Comparison `json:"comparison,omitempty"`
	// Logged says how many requests of a log change, if one was given.
	Logged *Logged `json:"logged,omitempty"`
	// Findings are those that other versions or another router bring, where the baseline has its own.
	// They also say what a change has that the diff cannot show.
	// Against the gateways, they are those on the controller and the gateways.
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
	// Gateway is set where several of Kong Operator's were compared, each with a Kong of its own.
	Gateway string `json:"gateway,omitempty"`
	// AffectsRequests is set if it changes what Kong does in a way that the diff's traffic does not show.
	AffectsRequests bool        `json:"affectsRequests,omitempty"`
	Patch           []Operation `json:"patch"`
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
	*analysis.Analysis
	baseline *baseline.Opened
	diff     *Diff
	masker   redact.Masker
	// blind is set where one side is redacted, so that secrets cannot be compared.
	blind bool
	// blamed holds the objects of rejected findings, and uncertain those that refer to something unread.
	blamed, uncertain    map[object.Ref]bool
	keysExpire, unlisted bool
	skipped              int
	// touched holds the entities that may differ, with their real names.
	touched map[entityName]bool
	// patterns has the paths that requests were made from. A regular expression starts with ~.
	patterns []string
	// partners gives each entity that is on both sides as it is on the other.
	partners map[*flat.Entity]*flat.Entity
	// pluginsBefore holds the names of the baseline's plugins.
	pluginsBefore map[string]bool
}

type entityName struct{ entityType, name string }

// Compare finds what changes from a baseline to the config of an analysis.
func Compare(a *analysis.Analysis, lastGood *baseline.Baseline) (*Diff, error) {
	return CompareWith(a, lastGood, nil)
}

// CompareWith also counts the requests of a log that change. The log may be nil.
func CompareWith(a *analysis.Analysis, lastGood *baseline.Baseline, log *follow.Log) (*Diff, error) {
	if a.Real.Model == nil {
		return nil, errors.New("a diff needs an analysis that has run to the end, and without NoDiff")
	}
	opened, err := baseline.Open(a, lastGood)
	if err != nil {
		return nil, err
	}
	d := newDiffer(a, opened)
	before, after, err := d.flatten()
	if err != nil {
		return nil, err
	}
	hasTTL := func(e *flat.Entity) bool { return e.Fields["ttl"] != nil }
	d.keysExpire = opened.Hashed && !opened.Listed && slices.ContainsFunc(after, hasTTL)

	pairs := flat.Match(before, after)
	d.notePairs(pairs)
	for i, pair := range pairs {
		if err := d.compare(pair, i); err != nil {
			return nil, err
		}
	}
	if err := d.compareBackends(before); err != nil {
		return nil, err
	}
	d.compareGateways()
	slices.SortStableFunc(d.diff.Changes, compareChanges)
	slices.SortStableFunc(d.diff.Endpoints, compareChanges)
	d.diff.SecretsMoved = d.secretsMoved()
	d.diff.lastGood = sync.OnceValue(func() map[string]any { return d.redactBaseline(pairs) })
	if err := d.compareTraffic(before, after, log); err != nil {
		return nil, err
	}
	d.addNotes()
	if err := a.Mend(context.Background()); err != nil {
		return nil, err
	}
	d.hidePatternSecrets()
	d.diff.Findings, err = d.newFindings()
	d.diff.Findings = union(d.diff.Findings, d.blindSpots())
	d.addUncompared()
	if log != nil {
		d.diff.addUncounted(log)
	}
	return Renamed(a, d.diff), err
}

func newDiffer(a *analysis.Analysis, opened *baseline.Opened) *differ {
	d := &differ{
		Analysis:  a,
		baseline:  opened,
		diff:      &Diff{Baseline: opened.Info, Changes: []Change{}, Endpoints: []Change{}},
		blind:     opened.Redacted || a.Real.Redacted,
		blamed:    map[object.Ref]bool{},
		uncertain: map[object.Ref]bool{},
		touched:   map[entityName]bool{},
	}
	d.masker = a.Redactor.Masker(!d.blind)
	for _, finding := range d.current().Findings() {
		for _, ref := range finding.Objects {
			d.blamed[ref] = d.blamed[ref] || finding.Severity == pipeline.Rejected
			d.uncertain[ref] = d.uncertain[ref] || finding.Has(pipeline.Uncertain)
		}
	}
	return d
}

// current is the run that the baseline is compared with. Stand-ins are best compared with stand-ins.
func (d *differ) current() *pipeline.Pass {
	switch {
	case !d.baseline.Redacted:
		return d.Real
	case d.Names == nil && d.Real.Redacted: // Today's redaction may replace more than that of its writer did.
		return d.Real
	case d.Names != nil && d.baseline.NameMap == "":
		return d.Real
	}
	return d.Redacted
}

// flatten brings the two sides to one form, side by side.
func (d *differ) flatten() (before, after []*flat.Entity, _ error) {
	current := d.current()
	earlier := *d.baseline
	if current == d.Redacted { // The baseline's writer may have kept what is replaced today.
		earlier.Config = redact.Hidden(d.Redactor, earlier.Config)
	}
	var sides errgroup.Group
	sides.Go(analysis.Safely(func() error {
		before = earlier.Entities(current)
		return nil
	}))
	form := flat.Form{Schemas: current.Settings.KongSchemas(current.Schemas), SelectTags: current.Settings.FilterTags}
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
	for _, text := range analysis.VersionNotes(d.Redacted) {
		note(!slices.Contains(d.diff.Baseline.Notes, text), "%s", text)
	}
	gone := 0
	for _, change := range d.diff.Endpoints {
		if change.Action == Removed {
			gone++
		}
	}
	note(gone > 0 && d.baseline.Kind == "kong", "Kong still sends traffic to targets whose pods are gone: %d.", gone)
	note(d.baseline.Kind == "bundle" && d.baseline.NameMap != redact.NameMapOf(d.current().Findings()),
		"The two sides are not anonymous by the same name map, so all names differ.")
	now := d.Real.Settings
	knowsMore := now.Enterprise() || now.ControllerVersion != pipeline.DefaultSettings().ControllerVersion
	note(d.baseline.Versionless && now.KnowsVersions() && knowsMore,
		"That bundle is from a kicdump that did not know these versions, which alone can make a change.")
	note(d.blind, "One side is redacted, so secrets could not be compared.")
	note(d.lacksSelectors(), "The baseline has no selectors, so it is not known whether a Service gets other pods.")
	note(d.keysExpire,
		"Kong's export leaves out some keys once one has a ttl, so keys that seem to be new are not listed.")
	note(d.unlisted,
		"Custom entities, licenses and the members of consumer groups are not read from a Kong with a database.")
	note(d.skipped > 0, "Entities that depend on what could not be read were not compared: %d.", d.skipped)
}

func (d *differ) secretsMoved() (moved []object.Ref) {
	for ref, version := range d.SecretVersions() {
		was := d.baseline.SecretVersions[ref]
		if was != "" && was != version {
			moved = append(moved, ref)
		}
	}
	return object.Distinct(moved, 0)
}
