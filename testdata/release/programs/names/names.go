// Package names uses each Go name that the last release's manual shows outside a program, with the type it had.
package names

import (
	"context"
	"time"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/router"
)

var (
	_ func(context.Context, dump.Job) (*dump.Result, error)                       = dump.Run
	_ func(context.Context, dump.Input, dump.Hooks) (*dump.Loaded, error)         = dump.Load
	_ func(context.Context, *pipeline.Pass, dump.Options) (*dump.Analysis, error) = dump.Analyze
	_ func([]read.File) (*dump.Bundle, error)                                     = dump.OpenBundle
	_ func(...string) ([]read.File, error)                                        = read.Reader{}.Unpack
	_ func(context.Context, *pipeline.Pass) error                                 = pipeline.Pipeline{}.Run
	_ func(*kong.Config, pipeline.Settings) *router.Router                        = router.New
	_ func() []*pipeline.Filter                                                   = filters.All
)

var analysis dump.Analysis

var (
	_ *pipeline.Pass                              = analysis.Redacted
	_ func(*dump.Baseline) (*dump.Diff, error)    = analysis.Diff
	_ func(*dump.Bundle) (*dump.Replay, error)    = analysis.Replay
	_ func(*dump.LastGood) (*dump.Traffic, error) = analysis.Traffic
	_ func(string, ...[]byte) error               = analysis.Guard().Check

	_ func(context.Context, dump.Extras) (*dump.Bundle, error) = analysis.Bundle
)

var _ = dump.Hooks{
	Warn:     func(string) {},
	Reading:  func(int) {},
	Loaded:   func(*pipeline.Pass) {},
	Filtered: func(*pipeline.Filter, *pipeline.Pass, time.Duration) {},
	Analyzed: func(*dump.Analysis) {},
	Bundled:  func(*dump.Result) {},
	Shipped:  func(string) {},
}
