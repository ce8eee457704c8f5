package redact

import (
	"hash/maphash"
	"slices"
)

// A ledger is what redaction has seen.
type ledger struct {
	secrets  []secret
	replaced []Replacement
	kept     []KeptText
	// names holds the kept strings that are not free text, a line each, in pages so that growing copies nothing.
	names [][]byte
	// recent holds some of the names by their hashes. Most names repeat, and a set of all would cost more than it saves.
	recent [1024]string
}

// A Replacement is a place whose value is gone, and the rule that says so.
type Replacement struct {
	Place string `json:"place"`
	Rule  string `json:"rule"`
}

// KeptText is free text that redaction left as it was.
type KeptText struct {
	Place string `json:"place"`
	Value string `json:"value"`
}

// Replaced lists the places whose values are gone.
func (r *Redactor) Replaced() []Replacement { return slices.Compact(slices.Clone(r.replaced)) }

// Kept lists the free text that is still there.
func (r *Redactor) Kept() []KeptText { return slices.Compact(slices.Clone(r.kept)) }

const pageSize = 64 << 10

var nameSeed = maphash.MakeSeed()

// name keeps a string that is not free text.
func (l *ledger) name(value string) string {
	slot := &l.recent[maphash.String(nameSeed, value)%uint64(len(l.recent))]
	if *slot == value {
		return value
	}
	*slot = value
	last := len(l.names) - 1
	if last < 0 || len(l.names[last])+len(value) >= pageSize {
		l.names, last = append(l.names, make([]byte, 0, pageSize)), last+1
	}
	l.names[last] = append(append(l.names[last], value...), '\n')
	return value
}
