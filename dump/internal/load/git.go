package load

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/kicdump/kicdump/dump/internal/revision"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
)

// gitPrefix marks a last good config that is the input's own paths, as a commit has them.
const gitPrefix = "git:"

func (in Input) readRevision(ctx context.Context, name string) (_ *saved, err error) {
	if len(in.Paths) == 0 {
		return nil, errors.New("--last-good git:REVISION compares manifests with their past; name them with -f")
	}
	checkout, err := revision.CheckOut(ctx, in.Paths[0], name)
	if err != nil {
		return nil, fmt.Errorf("--last-good %s: %w", in.LastGood, err)
	}
	defer func() { err = errors.Join(err, checkout.Close()) }()

	reader := in.Reader
	reader.Environment, reader.Warn = "", nil
	files, outside, err := in.filesIn(checkout, reader)
	for _, path := range outside {
		in.Reader.Warn(fmt.Sprintf("-f %s is not in the repository, so everything in it counts as new", path))
	}
	s := &saved{source: in.LastGood}
	if err == nil {
		s.changed, err = in.changedSince(ctx, checkout)
	}
	if err == nil {
		s.settings, err = in.earlierSettings(func(folder string) string {
			if twin, isInRepository := checkout.Twin(folder); isInRepository {
				return twin
			}
			return folder
		})
	}
	if err != nil {
		return nil, err
	}
	s.environments, err = reader.DecodeEach(files)
	if errors.Is(err, read.ErrNoObjects) {
		s.environments, err = []*pipeline.Pass{pipeline.NewPass()}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("in %s: %w", in.LastGood, err)
	}
	return s, nil
}

// filesIn reads the input's paths from a checkout, under their own names. It also lists those that are outside it.
func (in Input) filesIn(checkout *revision.Checkout, reader read.Reader,
) (files []read.File, outside []string, _ error) {
	for _, path := range in.Paths {
		twin, isInRepository := checkout.Twin(path)
		if !isInRepository {
			outside = append(outside, path)
		} else if _, err := os.Stat(twin); err == nil {
			found, err := reader.Unpack(twin)
			if err != nil {
				return nil, nil, err
			}
			files = append(files, renamed(found, twin, path)...)
		}
	}
	return files, outside, nil
}

func (in Input) readStaged(ctx context.Context) (_ []read.File, err error) {
	checkout, err := revision.CheckOut(ctx, in.Paths[0], revision.Index)
	if err != nil {
		return nil, fmt.Errorf("--staged: %w", err)
	}
	defer func() { err = errors.Join(err, checkout.Close()) }()
	files, outside, err := in.filesIn(checkout, in.Reader)
	if err != nil {
		return nil, err
	}
	others, err := in.Reader.Unpack(outside...)
	return append(files, others...), err
}

// changedSince lists the files in the input's folders that differ from a checkout, but for those that Git ignores.
func (in Input) changedSince(ctx context.Context, checkout *revision.Checkout) (changed []read.ChangedFile, _ error) {
	for _, path := range in.Paths {
		twin, isInRepository := checkout.Twin(path)
		if !isInRepository || !isFolder(path) {
			continue
		}
		names, err := checkout.Changed(ctx, path, in.Staged)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if is, was := filepath.Join(path, name), filepath.Join(twin, name); isFolder(is) { // It is a submodule.
				changed = append(changed, changedBetween(is, was)...)
			} else {
				changed = append(changed, read.Changed(is, was, name))
			}
		}
	}
	return changed, nil
}
