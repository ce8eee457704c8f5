// Package pipeline is the vocabulary of kicdump: the stages that a configuration goes through,
// the filters that take it there, and what they find on the way.
//
//	objects ──admit──▶ state ──build──▶ model ──render──▶ config
//
// The filters themselves are in [github.com/kicdump/kicdump/filters].
package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"
)

// A Stage is one of the four forms that a configuration takes.
type Stage int

// The stages, in order.
const (
	Objects Stage = iota + 1 // Kubernetes objects, with the API server's defaults
	State                    // the objects that the controller would hold
	Model                    // Kong entities that know where they came from
	Config                   // what the controller posts to Kong
)

var stageNames = []string{"", "objects", "state", "model", "config"}

func (s Stage) String() string { return stageNames[s] }

// MarshalText implements [encoding.TextMarshaler].
func (s Stage) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Stage) UnmarshalText(text []byte) error {
	i := slices.Index(stageNames, string(text))
	if i < 1 {
		return fmt.Errorf("a stage is one of %s", strings.Join(stageNames[1:], ", "))
	}
	*s = Stage(i)
	return nil
}

// A Filter is one step. It is pure: it has no network, disk, clock or log, only the [Pass].
type Filter struct {
	Name string
	// Doc says in one line what it does.
	Doc string
	// Stage is what it builds. It reads that and the stage before.
	Stage Stage
	// Needs names the filters that it cannot do without.
	Needs []string
	// Run reports a user's mistake as a finding. An error means that the run cannot go on.
	Run func(*Pass) error
}

// A Pipeline runs filters in order.
type Pipeline struct {
	// Filters must be in the order of their stages.
	Filters []*Filter
	// To is the last stage to build; zero means all. Until names a filter to stop after instead.
	To    Stage
	Until string
	// Skip names filters to leave out.
	Skip []string
	// After, if set, is called after each filter that runs.
	After func(filter *Filter, pass *Pass, took time.Duration)
}

// Run takes a pass on from where it is.
func (p Pipeline) Run(ctx context.Context, pass *Pass) error {
	if err := p.Check(pass); err != nil {
		return err
	}
	filters, last := p.plan()
	for _, filter := range filters {
		if !pass.awaits(filter) {
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		pass.begin(filter.Stage)
		started := time.Now()
		if !slices.Contains(p.Skip, filter.Name) {
			if err := filter.run(pass); err != nil {
				return fmt.Errorf("filter %s: %w", filter.Name, err)
			}
			if p.After != nil {
				p.After(filter, pass, time.Since(started))
			}
		}
		pass.Done = append(pass.Done, filter.Name)
	}
	pass.begin(last)
	pass.finish(last)
	return nil
}

// Check says why the pipeline cannot run on a pass, if it cannot.
func (p Pipeline) Check(pass *Pass) error {
	names := make([]string, len(p.Filters))
	for i, filter := range p.Filters {
		names[i] = filter.Name
		if filter.Stage < Objects || filter.Stage > Config || i > 0 && filter.Stage < p.Filters[i-1].Stage {
			return fmt.Errorf("filter %s is out of the order of stages", filter.Name)
		}
	}
	for _, name := range append([]string{p.Until}, p.Skip...) {
		if name != "" && !slices.Contains(names, name) {
			return fmt.Errorf("there is no filter %q; there are %s", name, strings.Join(names, ", "))
		}
	}
	filters, _ := p.plan()
	for _, filter := range filters {
		for _, need := range filter.Needs {
			if slices.Contains(p.Skip, need) && !slices.Contains(p.Skip, filter.Name) {
				return fmt.Errorf("filter %s cannot run without %s: skip both, or stop before it", filter.Name, need)
			}
		}
	}
	if pass.Stage() > p.Last() || p.Until != "" && !pass.awaits(filters[len(filters)-1]) {
		return fmt.Errorf("the input is already past %s, and no filter runs backwards", cmp.Or(p.Until, p.Last().String()))
	}
	return nil
}

// Last is the stage that the pipeline ends in.
func (p Pipeline) Last() Stage {
	if end := p.untilIndex(); end >= 0 {
		return p.Filters[end].Stage
	}
	return cmp.Or(p.To, Config)
}

func (p Pipeline) untilIndex() int {
	return slices.IndexFunc(p.Filters, func(f *Filter) bool { return f.Name == p.Until })
}

// plan picks the filters up to where the run stops, and says which stage is whole by then.
func (p Pipeline) plan() (filters []*Filter, whole Stage) {
	whole = p.Last()
	filters = slices.DeleteFunc(slices.Clone(p.Filters), func(f *Filter) bool { return f.Stage > whole })
	if end := p.untilIndex() + 1; end > 0 && end < len(filters) {
		return filters[:end], whole - 1
	}
	return filters, whole
}

func (f *Filter) run(pass *Pass) (err error) {
	defer Recover(&err)
	return f.Run(pass)
}

// Recover, when deferred, turns a panic into an error that says where it was. Its value is left out, since that could hold a secret.
func Recover(err *error) {
	value := recover()
	if value == nil {
		return
	}
	callers := make([]uintptr, 16)
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers)])
	frame, more := frames.Next()
	for more && strings.HasPrefix(frame.Function, "runtime.") {
		frame, more = frames.Next()
	}
	*err = fmt.Errorf("internal error (%T) in %s, line %d; please report it", value, frame.Function, frame.Line)
}
