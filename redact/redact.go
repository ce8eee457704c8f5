// Package redact replaces secrets by placeholders that tell nothing, yet that Kong gives the same verdict on.
//
// It keeps only what the lists in internal/allow name. [Redactor.Pass] redacts objects before they are translated,
// so that every later stage is clean by construction, and a [Guard] checks what is about to leave.
package redact

import (
	"cmp"
	"errors"
	"io"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact/internal/allow"
	"github.com/kicdump/kicdump/redact/internal/anonymous"
	"github.com/kicdump/kicdump/redact/internal/guard"
	"github.com/kicdump/kicdump/redact/internal/ledger"
	"github.com/kicdump/kicdump/redact/internal/scrub"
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
	scrubber *scrub.Scrubber
	namer    *anonymous.Namer
	guard    *Guard
}

// What checks the output, and what redaction says of its work.
type (
	Guard       = guard.Guard
	Screen      = guard.Screen
	Replacement = ledger.Replacement
	KeptText    = ledger.KeptText
)

const minKey = 16

// New returns a redactor, or an error for a pattern that is not one or a key that is too short.
func New(options Options) (*Redactor, error) {
	patterns, err := allow.NewPatterns(options.Keep, options.Redact)
	if err != nil {
		return nil, err
	}
	if len(options.Key) > 0 && len(options.Key) < minKey {
		return nil, errors.New("the redaction key is so short that placeholders could be guessed; " +
			"use the output of openssl rand -hex 32")
	}
	scrubber := scrub.New(ledger.New(patterns, options.Key, cmp.Or(options.Names, &Names{}).aliases))
	return &Redactor{scrubber, anonymous.New(scrubber), guard.New(scrubber.Ledger)}, nil
}

// AnonymousInexact is the code for an object that may behave differently under its aliases.
var AnonymousInexact = anonymous.Inexact

// Pass returns a redacted pass that goes on from where this one is, which must be past the filters of the
// objects stage and before those of the config stage. The real one is left as it is.
//
// A credential that also stands in kept text is replaced there too, and a finding says so. What looks like a key is
// replaced wherever it stands.
func (r *Redactor) Pass(real *pipeline.Pass) (*pipeline.Pass, error) {
	s := r.scrubber
	s.Input, s.IsAnonymous = real.Objects, NameMapOf(real.Findings()) != ""
	if s.IsAnonymous && s.Renames.Aliases != nil {
		return nil, errors.New("the input is anonymous already; leave out --anonymize")
	}
	if err := real.CheckPluginLimits(); err != nil {
		return nil, err
	}
	replaced, kept := len(s.Replaced), len(s.Kept)
	redacted, err := s.Pass(real)
	if err != nil {
		return nil, err
	}
	s.SearchKept()
	if s.Renames.Aliases != nil {
		if err := r.namer.Learn(redacted); err != nil {
			return nil, err
		}
	}
	if !s.Renames.IsEmpty() {
		s.Replaced, s.Kept = s.Replaced[:replaced], s.Kept[:kept]
		s.StartOver()
		if redacted, err = s.Pass(real); err != nil {
			return nil, err
		}
		s.ReportExposures(redacted)
		if redacted, err = r.namer.Rename(redacted); err != nil {
			return nil, err
		}
	}
	guard.Watch(r.guard, redacted.Fork())
	return redacted, nil
}

// Learn tells the redactor of the objects that a baseline was made from. Their Secrets are then as secret as the
// input's, on both sides. Call [Redactor.Pass] first, and ask [Redactor.Stale] afterwards.
func (r *Redactor) Learn(baseline *pipeline.Pass) error {
	if err := baseline.CheckPluginLimits(); err != nil {
		return err
	}
	r.scrubber.Learn(baseline, NameMapOf(baseline.Findings()) != "")
	return nil
}

// Quote tells a redactor of a host or a header's name that a result takes from another controller's annotation, so
// that patterns apply to it. Ask [Redactor.Stale] afterwards.
func Quote(r *Redactor, annotation, name string) { r.scrubber.Quote(annotation, name) }

// Stale reports whether something that was read since [Redactor.Pass], such as a credential of a baseline,
// must be replaced in text that was kept. If so, call that again.
func (r *Redactor) Stale() bool {
	known := r.scrubber.Renames.Count()
	r.scrubber.SearchKept()
	return r.scrubber.Renames.Count() > known
}

// ReplaceInput has a redactor let go of the real objects of its last [Redactor.Pass], and keep their redacted copies.
func ReplaceInput(r *Redactor, redacted *object.Store) { r.scrubber.Input = redacted }

// Guard returns a guard for all that the redactor has seen by the time of each [Guard.Check].
func (r *Redactor) Guard() *Guard { return r.guard }

// Derive tells the guard how output is made from a redacted pass. write must use nothing but that pass,
// so that a secret in what it writes is there by chance, and no hit.
func (r *Redactor) Derive(write func(w io.Writer, redacted *pipeline.Pass) error) {
	guard.Derive(r.guard, write)
}
