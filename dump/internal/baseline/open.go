package baseline

import (
	"context"
	"fmt"
	"slices"

	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/dump/internal/flat"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Opened is a baseline that is ready to be compared with an analysis.
type Opened struct {
	Info
	Content
	// Translated is the pass at its model, if there is one, and Model that.
	Translated *pipeline.Pass
	Model      *kong.Config
}

// Open translates a baseline of objects as the analysis would, and tells its redactor of the Secrets in them.
// The baseline stays as it is.
func Open(a *analysis.Analysis, b *Baseline) (*Opened, error) {
	opened := &Opened{Info: b.Info, Content: b.content}
	pass := opened.Pass
	if pass == nil {
		return opened, nil
	}
	if pass.Model == nil { // A fork would share a model that is under way.
		pass = pass.Fork()
	}
	if err := toModel(a.Filters).Run(context.Background(), pass); err != nil {
		return nil, fmt.Errorf("%s: %w", b.Source, err)
	}
	opened.Translated = pass
	opened.Model, opened.Notes = pass.Model, slices.Concat(b.Notes, analysis.VersionNotes(pass))
	if !pass.Settings.Knows("kong-version") && !SameKong(pass.Settings, a.Real.Settings) {
		opened.Notes = append(opened.Notes, fmt.Sprintf("The baseline does not say which Kong it has, "+
			"so that is assumed to be %s. For another, pass --last-good-kong-version.", pass.Settings.KongVersion))
	}
	if opened.Redacted {
		return opened, nil
	}
	if err := a.Redactor.Learn(opened.Pass); err != nil {
		return nil, err
	}
	return opened, a.Mend(context.Background())
}

// EarlierObjects is nil for a baseline that is only a config, or has other names.
func (b *Opened) EarlierObjects() *object.Store {
	switch {
	case b.NameMap != "":
		return nil
	case b.Pass != nil:
		return b.Pass.Objects
	}
	return b.Objects
}

// Entities flattens the baseline. Where it does not say which Kong had it, that is the Kong of the other side.
func (b *Opened) Entities(other *pipeline.Pass) []*flat.Entity {
	form := flat.Form{Schemas: b.Schemas(other), SelectTags: other.Settings.FilterTags}
	if b.Model != nil {
		return form.FromModel(b.Model)
	}
	return form.FromJSON(b.Config)
}

// Learn tells the redactor of the secrets in a baseline's entities, for a result that may quote any of them.
func Learn(a *analysis.Analysis, entities []*flat.Entity) error {
	masker := a.Redactor.Masker(false)
	for i, e := range entities {
		masker.Entity(e.Type, fmt.Sprint("entity ", i, " of the baseline"), e.Fields, nil)
	}
	return a.Mend(context.Background())
}
