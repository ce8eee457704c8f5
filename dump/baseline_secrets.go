package dump

import (
	"context"
	"fmt"

	"github.com/kicdump/kicdump/dump/internal/flat"
	"github.com/kicdump/kicdump/pipeline"
)

// learnObjects tells the redactor of the Secrets that a baseline was made with, and of its other secrets.
func (a *Analysis) learnObjects(baseline *Baseline) error {
	if baseline.pass == nil || baseline.redacted {
		return nil
	}
	if err := a.redactor.Learn(baseline.pass); err != nil {
		return err
	}
	return a.mend(context.Background())
}

// learnEntities tells the redactor of the secrets in a baseline's entities, for a result that may quote any of them.
func (a *Analysis) learnEntities(entities []*flat.Entity) error {
	masker := a.redactor.Masker(false)
	for i, e := range entities {
		masker.Entity(e.Type, fmt.Sprint("entity ", i, " of the baseline"), e.Fields, nil)
	}
	return a.mend(context.Background())
}

// adopt redacts the diff that came with a bundle by today's rules, which may hide more than those of its writer.
func (a *Analysis) adopt(stored *Diff) (*Diff, error) {
	if stored.lastGood != nil {
		if err := a.learnEntities(formOf(a.Redacted).FromJSON(stored.lastGood())); err != nil {
			return nil, err
		}
	}
	return a.renameDiff(stored), nil
}

func formOf(pass *pipeline.Pass) flat.Form {
	return flat.Form{Schemas: pass.Settings.KongSchemas(pass.Schemas), SelectTags: pass.Settings.FilterTags}
}
