// Package redact replaces secrets by placeholders that tell nothing, yet that Kong gives the same verdict on.
//
// It keeps only what the lists in allow/ name. [Redactor.Pass] redacts objects before they are translated,
// so that every later stage is clean by construction, and a [Guard] checks what is about to leave.
package redact

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact/internal/words"
)

// Options adjust redaction. The zero value is the default.
type Options struct {
	// Key, unless it is empty, makes each placeholder an HMAC of its value, so that a rotation shows between two
	// bundles. It takes 16 bytes or more.
	Key []byte
	// Keep and Redact add to and take from what is kept; Redact wins, and nothing keeps what comes from a Secret.
	// In a pattern, * stands for any text:
	//
	//	plugin:rate-limiting.error_message
	//	header:X-Tenant-*
	//	annotation:example.com/owner
	//	label:team
	//	consumer:username
	//
	// Keep also takes text:WORD, for a name that only looks like a key.
	//
	// Redact also takes patterns for a kept value, whose words are then replaced wherever they stand:
	//
	//	path:/hooks/*
	//	host:*.corp.example
	//	namespace:payments
	//	address:10.0.0.0/8
	//	text:*@example.com
	Keep, Redact []string
	// Names, if set, makes a pass anonymous. It gives the stand-ins of all names, and is extended by the new ones.
	Names *Names
}

// A Redactor redacts one input and what is compared with it. It remembers the secrets, for its [Guard].
// It is not safe for concurrent use.
type Redactor struct {
	options      Options
	keep, redact *regexp.Regexp
	// hasValuePatterns is set if redact matches kept values.
	hasValuePatterns bool
	schemas          kong.Schemas
	now              time.Time

	// isRenaming is set once it is known what is renamed, and how.
	isRenaming bool
	// masks is set in a redactor that makes masks instead of stand-ins.
	masks *masks
	// alike holds the placeholders of values that must stay equal where they were.
	alike map[likeness]string
	keys  keyring
	// authorityIDs holds the IDs of the input's CAs. They are kept, so what refers to one gives nothing away.
	authorityIDs map[string]bool

	// input holds the real objects. isAnonymous is set if their names are stand-ins, which may look like anything.
	input       *object.Store
	isAnonymous bool
	// redacted is the last pass as it started, and derive writes what is made from it.
	redacted *pipeline.Pass
	derive   func(io.Writer, *pipeline.Pass) error
	*ledger
}

const minKey = 16

// New returns a redactor, or an error for a pattern that is not one or a key that is too short.
func New(options Options) (*Redactor, error) {
	r := &Redactor{options: options, alike: map[likeness]string{}, authorityIDs: map[string]bool{}}
	r.ledger = &ledger{renames: newRenames(options.Names), wording: words.Set{}}
	r.slips, r.terms, r.usedPlugins = map[string]bool{}, map[string]bool{}, map[string]bool{}
	r.hasValuePatterns = slices.ContainsFunc(options.Redact, matchesValues)
	isIdle := func(pattern string) bool { return matchesValues(pattern) && !strings.HasPrefix(pattern, "text:") }
	if i := slices.IndexFunc(options.Keep, isIdle); i >= 0 {
		return nil, fmt.Errorf("pattern %d is for a value that is kept anyway; it can only take that out", i+1)
	}
	var keepErr, redactErr, keyErr error
	r.keep, keepErr = compilePatterns(options.Keep)
	r.redact, redactErr = compilePatterns(options.Redact)
	if len(options.Key) > 0 && len(options.Key) < minKey {
		keyErr = errors.New("the redaction key is so short that placeholders could be guessed; " +
			"use the output of openssl rand -hex 32")
	}
	return r, cmp.Or(keepErr, redactErr, keyErr)
}

var patternSyntax = regexp.MustCompile(
	`^((plugin|header|annotation|label|path|host|namespace|address):\S+|text:.+|consumer:(username|custom_id|\*))$`)

func compilePatterns(patterns []string) (*regexp.Regexp, error) {
	var alternatives []string
	for i, pattern := range patterns {
		if !patternSyntax.MatchString(pattern) {
			return nil, fmt.Errorf("pattern %d is none of plugin:NAME.FIELD, header:NAME, annotation:KEY, label:KEY, "+
				"consumer:username, consumer:custom_id, path:PATH, host:HOST, namespace:NAME, "+
				"address:RANGE and text:TEXT", i+1)
		}
		quoted := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
		switch kind, _, _ := strings.Cut(pattern, ":"); kind {
		case "header":
			quoted = strings.ReplaceAll(quoted, "-", "[-_]") // As an expression spells it.
		case "plugin":
			quoted += `(\..*)?` // A field stands for all below it.
		}
		alternatives = append(alternatives, quoted)
	}
	if alternatives == nil {
		return nil, nil
	}
	return regexp.Compile(`(?is)^(` + strings.Join(alternatives, "|") + `)$`)
}

// asked says whether the options keep a subject such as header:X-Tenant, or take it away.
func (r *Redactor) asked(kind, name string) (keep, redact bool) {
	if name == "" {
		return false, false
	}
	redact = r.redact != nil && r.redact.MatchString(kind+":"+name)
	return !redact && r.keep != nil && r.keep.MatchString(kind+":"+name), redact
}

// Pass returns a redacted pass that goes on from where this one is, which must be past the filters of the
// objects stage and before those of the config stage. The real one is left as it is.
// The two share what redaction did not change, so edit the objects of neither.
//
// A credential that also stands in kept text is replaced there too, and a finding says so. What looks like a key is
// replaced wherever it stands.
func (r *Redactor) Pass(real *pipeline.Pass) (*pipeline.Pass, error) {
	if r.renames.aliases != nil && IsAnonymous(real.Findings()) {
		return nil, errors.New("the input is anonymous already; leave out --anonymize")
	}
	if err := real.CheckPluginLimits(); err != nil {
		return nil, err
	}
	replaced, kept := len(r.replaced), len(r.kept)
	redacted, err := r.byTheLists(real)
	if err != nil {
		return nil, err
	}
	r.input = real.Objects
	r.searchKept()
	if r.ownNames == nil {
		r.ownNames = slices.Clone(r.names)
	}
	if r.renames.aliases != nil {
		if err := r.learnNames(redacted); err != nil {
			return nil, err
		}
	}
	if !r.renames.isEmpty() {
		// Placeholders derive from places, and only now is it known what those are called.
		r.isRenaming = true
		r.replaced, r.kept, r.alike, r.keys = r.replaced[:replaced], r.kept[:kept], map[likeness]string{}, keyring{}
		if redacted, err = r.withRenames(real); err != nil {
			return nil, err
		}
	}
	r.redacted = redacted.Fork()
	return redacted, nil
}

func (r *Redactor) withRenames(real *pipeline.Pass) (*pipeline.Pass, error) {
	redacted, err := r.byTheLists(real)
	if err != nil {
		return nil, err
	}
	r.reportExposures(redacted)
	rename := renamer{text: r.renames.text, prose: r.renames.prose, id: r.renames.hide, terms: r.terms}
	if r.renames.aliases == nil {
		return rename.pass(redacted)
	}
	r.reportDoubts(redacted)
	if redacted, err = rename.pass(redacted); err != nil {
		return nil, err
	}
	return r.finishAnonymous(redacted)
}

// byTheLists keeps of a pass what the lists and the options name.
func (r *Redactor) byTheLists(real *pipeline.Pass) (_ *pipeline.Pass, err error) {
	redacted := real.Fork()
	redacted.Redacted, redacted.Kept = true, r.options.Keep
	if real.Redacted && len(real.Kept) > 0 {
		redacted.Kept = slices.Compact(slices.Sorted(slices.Values(slices.Concat(real.Kept, r.options.Keep))))
		if r.keep, err = compilePatterns(redacted.Kept); err != nil {
			return nil, fmt.Errorf("the input says what it kept, but %w", err)
		}
	}
	r.isAnonymous = IsAnonymous(real.Findings())
	r.noteKeysOfContext(real)
	redacted.Schemas = r.cleanSchemas(real.Schemas)
	r.schemas, r.now = real.Settings.KongSchemas(redacted.Schemas), real.Settings.Now
	r.name(string(encode(redacted.Context()))) // The settings, schemas, gaps and findings so far.

	if redacted.State == nil {
		redacted.Objects = r.objects(redacted.Objects, real.Settings)
	} else {
		redacted.State = r.objects(redacted.State, real.Settings)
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
