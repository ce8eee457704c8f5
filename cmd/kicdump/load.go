package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// loaded is an input that has been read.
type loaded struct {
	pass *pipeline.Pass
	// before is the input without the overlay, if there is one.
	before *pipeline.Pass
	// bundle is set if the input is one, and the last two if it is a cluster.
	bundle       *dump.Bundle
	cluster      *read.Cluster
	installation *live.Installation

	reader  read.Reader
	options dump.Options
}

func (a *app) load(ctx context.Context, in *input) (l *loaded, err error) {
	l = &loaded{}
	if l.options.Redaction, err = in.redaction(); err != nil {
		return nil, err
	}
	if l.reader, err = in.reader(); err != nil {
		return nil, err
	}
	var overlay *pipeline.Pass
	if in.overlays != nil {
		if overlay, err = l.reader.Read(in.overlays...); err != nil {
			return nil, err
		}
	}
	if in.files == nil {
		err = a.readCluster(ctx, in, l, overlay)
	} else {
		err = l.readFiles(in.files)
	}
	if err != nil {
		return nil, err
	}
	in.applySettings(&l.pass.Settings)
	for _, folder := range in.schemaFolders {
		if err := read.Schemas(l.pass, folder); err != nil {
			return nil, err
		}
	}
	a.log.Debug("read the input", "took", time.Since(a.started).Round(time.Millisecond))
	return l, l.narrow(ctx, in, overlay)
}

func (l *loaded) readFiles(paths []string) error {
	files, err := l.reader.Unpack(paths...)
	if err != nil {
		return err
	}
	if l.bundle, err = dump.OpenBundle(files); err != nil {
		return err
	}
	if l.pass, err = l.reader.Decode(files); err == nil && len(files) == 0 {
		return fmt.Errorf("%s: it holds no .yaml, .yml or .json file; check the path", strings.Join(paths, ", "))
	}
	return err
}

func (l *loaded) narrow(ctx context.Context, in *input, overlay *pipeline.Pass) error {
	if overlay == nil && in.without == nil && in.only == nil {
		return nil
	}
	if l.pass.Complete > 0 || overlay != nil && overlay.Complete > 0 {
		return errors.New("--overlay, --without and --only work on objects, and a stage document is past them")
	}
	without, withoutErr := parsePatterns("without", in.without)
	only, onlyErr := parsePatterns("only", in.only)
	if err := cmp.Or(withoutErr, onlyErr); err != nil {
		return err
	}
	if overlay != nil {
		l.before = l.pass.Fork()
		filters.Overlay(l.pass, overlay)
	}
	if err := filters.Without(l.pass, without...); err != nil {
		return err
	}
	if only != nil {
		if err := filters.Only(ctx, l.pass, only...); err != nil {
			return err
		}
	}
	if l.before == nil {
		return nil
	}
	for _, o := range l.before.Objects.All() {
		if l.pass.Objects.Find(object.RefOf(o)) == nil {
			l.before.Objects.Remove(object.RefOf(o))
		}
	}
	return nil
}

func parsePatterns(flag string, texts []string) (patterns []pipeline.Pattern, _ error) {
	for _, text := range texts {
		pattern, err := pipeline.ParsePattern(text)
		if err != nil {
			return nil, fmt.Errorf("--%s: %w", flag, err)
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

// analyze runs all filters, on the real objects and on the redacted ones.
func (a *app) analyze(ctx context.Context, l *loaded) (*dump.Analysis, error) {
	l.options.Pipeline.After = a.observe
	return dump.Analyze(ctx, l.pass, l.options)
}
