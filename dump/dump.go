// Package dump is the main job: translate, redact, diff against the last good config, bundle, encrypt and ship.
//
// [Run] does all of it, and [Check] judges an input. [Load] and [Analyze] are their first steps, for a caller that
// wants something else. Each step is a package under internal, whose types have their names here.
package dump

import (
	"context"

	"filippo.io/age"

	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/bundle"
	"github.com/kicdump/kicdump/dump/internal/diff"
	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/internal/load"
	"github.com/kicdump/kicdump/dump/internal/pasted"
	"github.com/kicdump/kicdump/dump/internal/ship"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/redact"
)

// What to read, and what to compare it with.
type (
	Input          = load.Input
	Setting        = load.Setting
	SettingsChange = load.SettingsChange
	Cluster        = load.Cluster
	Loaded         = load.Loaded
	LastGood       = load.LastGood
	Baseline       = baseline.Baseline
	Options        = analysis.Options
)

// What changes, and what Kong has refused.
type (
	Diff              = diff.Diff
	BaselineInfo      = baseline.Info
	Change            = diff.Change
	Operation         = diff.Operation
	RequestChange     = diff.RequestChange
	Refusal           = analysis.Refusal
	Fault             = analysis.Fault
	ControllerAccount = analysis.ControllerAccount
)

// The actions of a [Change].
const (
	Added   = diff.Added
	Removed = diff.Removed
	Changed = diff.Changed
)

// What becomes of requests.
type (
	Traffic      = follow.Traffic
	Kongs        = follow.Kongs
	TrafficBasis = follow.Basis
	Question     = follow.Question
	Answer       = follow.Answer
	Consumers    = follow.Consumers
	Live         = follow.Live
	Outcome      = follow.Outcome
	RouteFacts   = follow.RouteFacts
	Log          = follow.Log
	Tally        = follow.Tally
)

// A bundle, and where it goes.
type (
	Bundle   = bundle.Bundle
	Manifest = bundle.Manifest
	Extras   = bundle.Extras
	Replay   = bundle.Replay
	Sealing  = bundle.Sealing
	Output   = ship.Output
	NameMap  = ship.NameMap
)

var (
	// NotChecked is the code for a changed file that was not read.
	NotChecked = load.NotChecked
	// ErrNoPart is what [Bundle.Part] wraps for a part that the bundle lacks.
	ErrNoPart = bundle.ErrNoPart
	// ErrNoNameMap is what [ReadNames] wraps for a file that is absent or empty.
	ErrNoNameMap = ship.ErrNoNameMap
	// ErrUploadInterrupted is wrapped by the error of a run whose context ends during its upload.
	ErrUploadInterrupted = ship.ErrUploadInterrupted
)

// Load reads an input and learns its settings. It is the first step of [Run], for a caller that wants no bundle.
func Load(ctx context.Context, input Input, hooks Hooks) (*Loaded, error) {
	return load.One(ctx, input, hooks.forLoad(nil))
}

// LoadEach is [Load] for each Gateway of Kong Operator in files, since each has a Kong. Any other input has one.
func LoadEach(ctx context.Context, input Input, hooks Hooks) ([]*Loaded, error) {
	return load.EachGateway(ctx, input, hooks.forLoad(nil))
}

// OpenBundle finds the bundle among files, and verifies its checksums. It is nil if there is none.
func OpenBundle(files []read.File) (*Bundle, error) { return bundle.Open(files) }

// Parts lists the parts of a bundle that [Bundle.Part] can be asked for.
func Parts() []string { return bundle.Parts() }

// ReadNames reads a name map from a file, or from a log that has one. The identities open one that is encrypted.
func ReadNames(path string, identities ...age.Identity) (*redact.Names, error) {
	return ship.ReadNames(path, identities...)
}

// ParseQuestions reads a list of requests in YAML or JSON. Its errors call the text by a name.
func ParseQuestions(name, text string) ([]Question, error) { return follow.ParseQuestions(name, text) }

// ParseLog reads an access log of Kong or ingress-nginx, a HAR file, or a list of requests. Its errors call the text by
// a name.
func ParseLog(name, text string) (*Log, error) { return pasted.Log(name, text) }

// IsLog reports whether text is an access log or a HAR file.
func IsLog(text string) bool { return pasted.IsLog(text) }

// ParseQuestion reads a URL, a curl command, or a line of Kong's access log or error log. It runs nothing.
// The method, unless it is empty, replaces that of the text.
func ParseQuestion(method, text string) (Question, error) { return pasted.Question(method, text) }

// IsRequest reports whether text is a curl command, or a line of Kong's logs about a request.
func IsRequest(text string) bool { return pasted.IsRequest(text) }

// Version is that of kicdump.
func Version() string { return bundle.Version() }
