package bundle

import (
	"io"
	"sync"

	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/dump/internal/history"
	"github.com/kicdump/kicdump/dump/internal/report"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Early holds the parts of a bundle that need no translation, so that they can be written while that goes on.
type Early struct {
	source *pipeline.Pass
	parts  func() (objectParts, error)
	// past is that of the real objects, if the analysis has let go of those.
	past []history.Change
}

type objectParts struct {
	list        file
	inReport    *report.Objects
	reportStart pages
}

// Writer is what an analysis needs, for a bundle to be made of it later.
func (e *Early) Writer() analysis.Writer {
	start := func(source *pipeline.Pass) func() error {
		write := e.partsOf(source)
		return func() error {
			_, err := write()
			return err
		}
	}
	lastLook := func(real *object.Store) { e.past = history.PastOf(real) }
	return analysis.Writer{Derive: writeDerived, Start: start, LastLook: lastLook}
}

// partsOf starts anew if the objects have been redacted again.
func (e *Early) partsOf(source *pipeline.Pass) func() (objectParts, error) {
	if e.source == source {
		return e.parts
	}
	objects := source.Objects.Clone() // Even listing a store writes to it, and translation goes on meanwhile.
	e.source = source
	e.parts = sync.OnceValues(func() (parts objectParts, err error) {
		parts.list, err = written(func(w io.Writer) error { return pipeline.WriteList(w, objects) })
		if err != nil {
			return parts, err
		}
		parts.inReport = report.ObjectsOf(objects)
		parts.reportStart, err = packed(parts.inReport.WriteStart)
		return parts, err
	})
	return e.parts
}
