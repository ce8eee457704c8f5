package load

import (
	"context"
	"errors"
	"fmt"
	"os"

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
	var files []read.File
	for _, path := range in.Paths {
		twin, isInRepository := checkout.Twin(path)
		if !isInRepository {
			in.Reader.Warn(fmt.Sprintf("-f %s is not in the repository, so everything in it counts as new", path))
			continue
		}
		if _, err := os.Stat(twin); err != nil { // The change adds it.
			continue
		}
		earlier, err := reader.Unpack(twin)
		if err != nil {
			return nil, err
		}
		files = append(files, renamed(earlier, twin, path)...)
	}

	s := &saved{source: in.LastGood}
	s.environments, err = reader.DecodeEach(files)
	if errors.Is(err, read.ErrNoObjects) {
		s.environments, err = []*pipeline.Pass{pipeline.NewPass()}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("in %s: %w", in.LastGood, err)
	}
	return s, nil
}
