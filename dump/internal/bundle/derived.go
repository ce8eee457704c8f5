package bundle

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/diff"
	"github.com/kicdump/kicdump/dump/internal/jsontext"
	"github.com/kicdump/kicdump/dump/internal/report"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
)

// writeDerived writes what the built-in filters and the report make of a redacted pass, and kicdump's fixed wording.
// It is given nothing else, so the guard can tell from it which text derives only from what was kept.
func writeDerived(w io.Writer, pass *pipeline.Pass) (err error) {
	if pass.Model, err = analysis.Cloned(pass.Model); err != nil {
		return err
	}
	source := pass.Fork()
	if err := (pipeline.Pipeline{Filters: filters.All()}).Run(context.Background(), pass); err != nil {
		return err
	}
	for _, code := range pipeline.Codes() {
		fmt.Fprintln(w, code.Name, code.Doc, code.Hint)
	}
	fmt.Fprintln(w, analysis.Wording, diffLeftOut, reasonLeftOut, baseline.TrustIn, report.Wording())
	fmt.Fprintln(w, FileNames, Version(), codesDigest())
	document := pipeline.Document{Context: pass.Context(), Model: pass.Model}
	fmt.Fprintf(w, "%s\n", jsontext.Compact([]any{document, Manifest{}, diff.Diff{}, diff.Change{}}))
	objects := report.ObjectsOf(pass.Objects)
	page := pageOf(source, pass, objects, &shownExtras{})
	return errors.Join(pass.Config.WriteJSON(w), objects.WriteStart(w), page.WriteRest(w))
}
