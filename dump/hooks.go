package dump

import (
	"time"

	"github.com/kicdump/kicdump/dump/internal/load"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/redact"
)

// Hooks tell how a run goes. Any may be nil, no two are called at once, and no message holds a secret.
type Hooks struct {
	// Warn is told of a fault that the run goes on in spite of.
	Warn func(message string)
	// Reading is told the number of objects so far, while a cluster is read.
	Reading func(objects int)
	// Loaded gets the input, which is not redacted, before any filter runs.
	Loaded func(*pipeline.Pass)
	// Filtered is called after each filter, as [Options.Pipeline] says.
	Filtered func(filter *pipeline.Filter, pass *pipeline.Pass, took time.Duration)
	// Analyzed is called once the input's secrets are known, so that what is printed from then on can be guarded.
	Analyzed func(*Analysis)
	// Bundled is called once the bundle has passed the guard, and before it leaves.
	Bundled func(*Result)
	// Shipped is told of each place that the bundle has reached.
	Shipped func(message string)
}

// orSilent returns hooks that can all be called.
func (h Hooks) orSilent() Hooks {
	if h.Warn == nil {
		h.Warn = func(string) {}
	}
	if h.Loaded == nil {
		h.Loaded = func(*pipeline.Pass) {}
	}
	if h.Analyzed == nil {
		h.Analyzed = func(*Analysis) {}
	}
	if h.Bundled == nil {
		h.Bundled = func(*Result) {}
	}
	if h.Shipped == nil {
		h.Shipped = func(string) {}
	}
	return h
}

// forLoad gives those that reading an input calls.
func (h Hooks) forLoad(all []*pipeline.Filter) load.Hooks {
	h = h.orSilent()
	steps := pipeline.Pipeline{Filters: all, After: h.Filtered}
	return load.Hooks{Warn: h.Warn, Reading: h.Reading, Loaded: h.Loaded, Steps: steps}
}

// heldWarnings wait for the stand-ins of the names in them, since the log of an anonymous job is handed on.
type heldWarnings struct {
	messages []string
	warn     func(string)
}

func holdWarnings(hooks *Hooks, isHeld bool) *heldWarnings {
	held := &heldWarnings{warn: hooks.Warn}
	if isHeld {
		hooks.Warn = func(message string) { held.messages = append(held.messages, message) }
	}
	return held
}

// release passes the warnings on. With no analysis there is no bundle either, and the log is for its owner alone.
func (h *heldWarnings) release(a *Analysis) {
	for _, message := range h.messages {
		if a != nil {
			message = redact.Rename(a.runs.Redactor, message)
		}
		h.warn(message)
	}
	h.messages = nil
}
