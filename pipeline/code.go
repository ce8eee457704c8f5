package pipeline

import (
	"cmp"
	"maps"
	"slices"
)

// A Code is a kind of finding.
type Code struct {
	Name     string
	Severity Severity
	// Doc says what it means, and Hint what to do when a finding has nothing more exact.
	Doc, Hint string

	// Traits say how its findings are treated, so that no other package needs to know it by name.
	Traits Trait `json:"-"`
	// Doubt completes "Not known:", if such a finding means that Kong's own verdict could be another.
	Doubt string `json:"-"`
	// Follows, if set, reports whether a finding of this code goes away when another one is fixed.
	Follows func(effect, cause Finding) bool `json:"-"`
}

// A Trait is a property of all findings of a code.
type Trait uint

// The traits.
const (
	AboutFiles     Trait = 1 << iota // with no object, its subject is the input and not the config
	AboutVersions                    // it says what kicdump knows of a version
	AboutRedaction                   // only a redacted pass has it
	AlwaysListed                     // it applies to all other findings, so it is shown even as info
	InEachSummary                    // a summary has it, however many worse ones there are
	Untested                         // the verdict is from source code, and not tested against the real program
	Listing                          // its message is a list, and another list is the same finding
	GoesByIDs                        // it can turn on the order of IDs, which are hashes of names
	Uncertain                        // its objects may translate differently in the controller
	NotOurs                          // its object is left out on purpose
	NoTargets                        // the backend at its field has no targets, whatever the endpoints are
	PerObject                        // it is shown for each object, even if all lack the same thing
	AboutRunning                     // it is about what was running when a cluster was read, and not about the objects
	HidesChanges                     // a diff may lack changes on its account
	Leads                            // it comes first in a comment
	StopsRequests                    // requests to its port of the proxy Service do not reach the router
)

var catalog = map[string]*Code{}

// Define adds one of kicdump's own codes to the catalog, while the program starts. Do not define the code of your own
// filter: the text of its findings would then be taken to be free of secrets.
func Define(code Code) *Code {
	if catalog[code.Name] != nil {
		panic("two codes are named " + code.Name)
	}
	catalog[code.Name] = &code
	return &code
}

// Codes returns the catalog, by name. Do not edit the codes.
func Codes() []*Code {
	return slices.SortedFunc(maps.Values(catalog), func(a, b *Code) int { return cmp.Compare(a.Name, b.Name) })
}

// CodeNamed returns nil for a name that is not in the catalog.
func CodeNamed(name string) *Code { return catalog[name] }

// Is reports whether a finding has one of some codes.
func (f Finding) Is(codes ...*Code) bool {
	return slices.ContainsFunc(codes, func(code *Code) bool { return code.Name == f.Code })
}

// Has reports whether a finding's code has a trait.
func (f Finding) Has(trait Trait) bool {
	code := catalog[f.Code]
	return code != nil && code.Traits&trait != 0
}

// Follows reports whether a finding goes away when another one is fixed.
func (f Finding) Follows(cause Finding) bool {
	code := catalog[f.Code]
	return code != nil && code.Follows != nil && code.Follows(f, cause)
}
