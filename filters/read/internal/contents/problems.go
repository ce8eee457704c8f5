package contents

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/kicdump/kicdump/filters/read/internal/parse"
	"github.com/kicdump/kicdump/filters/read/internal/tree"
	"github.com/kicdump/kicdump/filters/read/internal/unpack"
)

// ErrNoObjects is the error for an input in which nothing could be read.
var ErrNoObjects = errors.New("it contains no Kubernetes object, bundle or Kong config")

// NoObjects wraps [ErrNoObjects] with a path, and advice on what to do.
func NoObjects(name, advice string) error {
	return fmt.Errorf("%s: %w; %s", name, ErrNoObjects, advice)
}

// ExplainNothing is the error for files that hold no objects.
func (c *Contents) ExplainNothing() error {
	if i := slices.IndexFunc(c.files, func(file unpack.File) bool { return file.IsSealed }); i >= 0 {
		return NoObjects(c.files[i].Root, "to read "+c.files[i].Name+", give it to -f alone, and any key to -i")
	}
	return NoObjects(cmp.Or(c.Root(), c.files[0].Name), "check that it is the right one")
}

// Root is the first path that was asked for.
func (c *Contents) Root() string { return c.files[0].Root }

// FirstProblem gives a reason not to go on. Among manifests, a file that was found and does not parse is none.
func (c *Contents) FirstProblem(isManifests bool) error {
	recognised := map[*unpack.File]bool{}
	for _, p := range c.parts {
		_, isSyntax := errors.AsType[*parse.Error](p.err)
		isSpared := p.file.IsFound && (isManifests && isSyntax || p.err != nil && !p.mayDeclareKinds())
		if p.err != nil && !isSpared {
			return p.err
		}
		if p.document != nil {
			const problem = "a stage document or a config cannot be mixed with other input; pass it alone"
			return fmt.Errorf("%s: %s", p.file.Name, problem)
		}
		if p.objects != nil {
			recognised[p.file] = true
		}
	}
	for _, p := range c.parts {
		if !recognised[p.file] && !p.file.IsFound && p.values > 0 {
			return NoObjects(p.file.Name, "check that it is the right file")
		}
	}
	return nil
}

func (p *part) mayDeclareKinds() bool {
	return bytes.Contains(p.file.Data, []byte("kind")) || tree.KindsIn(p.file.Data) != nil
}
