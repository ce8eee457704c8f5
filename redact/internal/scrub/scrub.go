// Package scrub rebuilds objects and entities from what the lists keep, with placeholders for the rest.
package scrub

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact/internal/allow"
	"github.com/kicdump/kicdump/redact/internal/ledger"
	"github.com/kicdump/kicdump/redact/internal/rewrite"
)

// A Scrubber redacts by the lists, and writes down in a ledger what it keeps and what it replaces.
type Scrubber struct {
	*ledger.Ledger
	// Schemas are those of the last pass.
	Schemas kong.Schemas
	// IsAnonymous is set if the names of the input are aliases, which may look like anything.
	IsAnonymous bool

	now time.Time
	// isRenaming is set once it is known what is renamed, and how.
	isRenaming bool
	// masks is set in a scrubber that makes masks instead of placeholders.
	masks *masks
	// alike holds the placeholders of values that must stay equal where they were.
	alike map[likeness]string
	keys  keyring
	// authorityIDs holds the IDs of the input's CAs. They are kept, so what refers to one gives nothing away.
	authorityIDs map[string]bool
}

// New returns a scrubber that writes to a ledger.
func New(l *ledger.Ledger) *Scrubber {
	return &Scrubber{Ledger: l, alike: map[likeness]string{}, authorityIDs: map[string]bool{}}
}

// StartOver forgets the placeholders so far. They derive from places, whose names the ledger now has others for.
func (r *Scrubber) StartOver() {
	r.isRenaming, r.alike, r.keys = true, map[likeness]string{}, keyring{}
}

// EachMatch visits each value that a route matches on, in order, with the name of its header and its placeholder.
func (r *Scrubber) EachMatch(visit func(name, value, word string)) {
	byValue := func(a, b likeness) int { return cmp.Compare(a.value, b.value) }
	for _, match := range slices.SortedFunc(maps.Keys(r.alike), byValue) {
		if name, isMatch := strings.CutPrefix(match.class, matchClass); isMatch {
			visit(name, match.value, r.alike[match])
		}
	}
}

const matchClass = "match "

// Pass keeps of a pass what the lists and the options name.
func (r *Scrubber) Pass(real *pipeline.Pass) (_ *pipeline.Pass, err error) {
	redacted := real.Fork()
	redacted.Redacted, redacted.Kept, redacted.Others = true, r.Keep, nil
	if real.Redacted && len(real.Kept) > 0 {
		redacted.Kept = slices.Compact(slices.Sorted(slices.Values(slices.Concat(real.Kept, r.Keep))))
		if r.Patterns, err = allow.NewPatterns(redacted.Kept, r.Redact); err != nil {
			return nil, fmt.Errorf("the input says what it kept, but %w", err)
		}
	}
	r.noteContext(real)
	redacted.Schemas = r.cleanSchemas(real.Schemas)
	r.Schemas, r.now = real.Settings.KongSchemas(redacted.Schemas), real.Settings.Now
	r.Name(string(rewrite.JSON(redacted.Context()))) // The settings, schemas, gaps and findings so far.

	if redacted.State == nil {
		redacted.Objects = r.Objects(redacted.Objects, real.Settings)
	} else {
		redacted.State = r.Objects(redacted.State, real.Settings)
		redacted.Objects = redacted.State.Clone()
	}
	redacted.Sources = sourcesOf(redacted.Objects, real.Sources)
	if real.Model != nil {
		redacted.Model, err = r.model(real.Model, real.Redacted)
	}
	return redacted, err
}

// sourcesOf leaves out the Secrets and ConfigMaps that redaction has dropped.
func sourcesOf(redacted *object.Store, real map[object.Ref]object.Source) map[object.Ref]object.Source {
	isDropped := func(ref object.Ref, _ object.Source) bool { return holdsData(ref) && redacted.Find(ref) == nil }
	for ref, source := range real {
		if isDropped(ref, source) {
			sources := maps.Clone(real)
			maps.DeleteFunc(sources, isDropped)
			return sources
		}
	}
	return real
}

// Learn reads the objects of a baseline for their secrets alone.
func (r *Scrubber) Learn(baseline *pipeline.Pass, isAnonymous bool) {
	own := New(ledger.New(r.Patterns, nil, nil))
	own.Schemas, own.now, own.IsAnonymous = r.Schemas, r.now, isAnonymous
	own.Objects(cmp.Or(baseline.State, baseline.Objects), baseline.Settings)
	r.Absorb(own.Ledger, "the baseline's ")
}
