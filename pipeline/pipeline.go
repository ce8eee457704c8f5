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
	filters, last, err := p.plan()
	if err != nil {
		return err
	}
	if pass.Complete > last && p.Until == "" || p.Until != "" && !pass.awaits(filters[len(filters)-1]) {
		return fmt.Errorf("the input is already past %s, and no filter runs backwards", cmp.Or(p.Until, last.String()))
	}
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

// plan picks the filters up to where the run stops, and says which stage is whole by then.
func (p Pipeline) plan() (filters []*Filter, last Stage, err error) {
	names := make([]string, len(p.Filters))
	for i, filter := range p.Filters {
		names[i] = filter.Name
		if filter.Stage < Objects || filter.Stage > Config || i > 0 && filter.Stage < p.Filters[i-1].Stage {
			return nil, 0, fmt.Errorf("filter %s is out of the order of stages", filter.Name)
		}
	}
	for _, name := range append([]string{p.Until}, p.Skip...) {
		if name != "" && !slices.Contains(names, name) {
			return nil, 0, fmt.Errorf("there is no filter %q; there are %s", name, strings.Join(names, ", "))
		}
	}

	last = cmp.Or(p.To, Config)
	filters = slices.DeleteFunc(slices.Clone(p.Filters), func(f *Filter) bool { return f.Stage > last })
	if p.Until != "" {
		end := slices.Index(names, p.Until) + 1
		filters, last = p.Filters[:end], p.Filters[end-1].Stage
		if end < len(names) && p.Filters[end].Stage == last {
			last--
		}
	}
	for _, filter := range filters {
		for _, need := range filter.Needs {
			if slices.Contains(p.Skip, need) && !slices.Contains(p.Skip, filter.Name) {
				return nil, 0, fmt.Errorf("filter %s cannot run without %s: skip both, or stop before it", filter.Name, need)
			}
		}
	}
	return filters, last, nil
}

// run turns a panic into an error that says where it was. Its value is left out, since that could hold a secret.
func (f *Filter) run(pass *Pass) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("internal error (%T) at %s; please report it", value, panicSite())
		}
	}()
	return f.Run(pass)
}

func panicSite() string {
	callers := make([]uintptr, 16)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, "runtime.") {
			return fmt.Sprintf("%s:%d", frame.Function, frame.Line)
		}
	}
}
