package pipeline

import (
	"crypto/sha256"
	"path"
	"slices"

	"github.com/kicdump/kicdump/pipeline/object"
)

// A Repository is what manifests leave open. They are a part of a cluster, before other tools have had their turn.
// Passes share one, so replace it and never edit it.
type Repository struct {
	// Unread counts what was left out, by what it is: "chart", "HelmRelease", "file".
	Unread map[string]int `json:"unread,omitempty"`
	// Elsewhere holds the objects that are needed and are not in the input, each with its [Supply.From].
	// One with no name stands for any of its kind. The filter stand-ins fills it.
	Elsewhere map[object.Ref]string `json:"elsewhere,omitempty"`
	// Unset lists the fields that hold a variable whose value is not known.
	Unset []object.Place `json:"unset,omitempty"`
	// IsOverlay is set if the manifests are only an overlay, and the other objects are a cluster's.
	IsOverlay bool `json:"isOverlay,omitempty"`

	// The rest is known only to the run that has read the files.

	// Environment names the overlay or the cluster, in a tree that has several.
	Environment string `json:"-"`
	// Supplier says where an object comes from that another needs. The zero Supply means the input, or nowhere.
	Supplier func(want, by object.Ref) Supply `json:"-"`
	// Read holds the names of the files that were read, and of the folders whose charts were rendered.
	Read map[string]bool `json:"-"`
	// Sources are not read, though what deploys them is. Rendered are those whose output is in the input.
	Sources, Rendered []Source `json:"-"`
	// Makers are the objects whose kinds may promise others.
	Makers []object.Ref `json:"-"`
	// Variables names those that are unset, by object.
	Variables map[object.Ref][]string `json:"-"`
}

// IsManifests tells a part of a cluster, before other tools have had their turn, from what an API server holds.
func (p *Pass) IsManifests() bool { return p.Repository != nil && !p.Repository.IsOverlay }

// WithoutUnset returns a copy without the variables that an edit has replaced. It may be called on nil.
func (r *Repository) WithoutUnset(isReplaced func(object.Place) bool) *Repository {
	if r == nil {
		return nil
	}
	rest := *r
	rest.Unset = slices.DeleteFunc(slices.Clone(r.Unset), isReplaced)
	return &rest
}

// A Source is a chart or a remote base, as a manifest deploys it.
type Source struct {
	What, Name, File string
	Line             int
	// Digest is that of all that the manifests say of it.
	Digest       [sha256.Size]byte
	MentionsKong bool
}

// HasRead reports whether a change to a file shows in the objects. It may be called on nil.
func (r *Repository) HasRead(name string) bool {
	for ; r != nil; name = path.Dir(name) {
		if r.Read[name] || name == path.Dir(name) {
			return r.Read[name]
		}
	}
	return true
}

// A Supply is where an object will come from, and what is known of it.
type Supply struct {
	// From is a few words with no name in them, such as "cert-manager".
	From string
	// Certainty is how much the input says of it.
	Certainty Certainty
	// Labels and Keys are those of a Secret. Each is nil if it is not known.
	Labels map[string]string
	Keys   []string
	// Maker is the object that promises it, and Source where that stands.
	Maker  object.Ref
	Source object.Source
}

// Certainty is how much an input says of an object that it does not hold.
type Certainty int

// The certainties, least first.
const (
	Absent   Certainty = iota + 1 // the input holds nothing like it, so it is kept in another place
	Possible                      // something that was left unread may make it
	Promised                      // something in the input will make it
)
