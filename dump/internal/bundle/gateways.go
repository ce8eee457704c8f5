package bundle

import (
	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/diff"
	"github.com/kicdump/kicdump/dump/internal/history"
)

// storedConfig is an entry of gateways.json. It has no config if that is the bundle's own, or is not known.
type storedConfig struct {
	Gateways  []string       `json:"gateways"`
	IsCurrent bool           `json:"current,omitempty"`
	HasOthers bool           `json:"otherConsumers,omitempty"`
	Config    map[string]any `json:"config,omitempty"`
}

// redactServed leaves the names as they are.
func (a *writer) redactServed(served []baseline.Served) (stored []storedConfig, _ error) {
	for _, s := range served {
		entry := storedConfig{Gateways: s.Gateways, IsCurrent: s.IsCurrent, HasOthers: s.HasOthers}
		if s.Config != nil {
			d, err := diff.Compare(a.Analysis, s.Config)
			if err != nil {
				return nil, err
			}
			entry.Config = diff.LastGoodOf(d)
		}
		stored = append(stored, entry)
	}
	return stored, nil
}

// Served gives what the gateways served when a bundle was made.
func Served(b *Bundle) ([]baseline.Served, error) {
	var stored struct{ Configs []storedConfig }
	err := b.decode(gatewaysFile, &stored)
	return servedOf(stored.Configs), err
}

func servedOf(stored []storedConfig) (served []baseline.Served) {
	for _, entry := range stored {
		s := baseline.Served{Gateways: entry.Gateways, IsCurrent: entry.IsCurrent, HasOthers: entry.HasOthers}
		if entry.Config != nil {
			content := baseline.Content{Config: entry.Config, Redacted: true}
			s.Config = baseline.New(baseline.InfoOn("kong", "Kong"), content)
		}
		served = append(served, s)
	}
	return served
}

// Written gives the history that the objects have, or that was kept with them in a bundle, which may be nil.
func Written(a *analysis.Analysis, from *Bundle) ([]history.Change, error) {
	if from == nil {
		return history.Written(a), nil
	}
	var stored history.History
	err := from.decode(historyFile, &stored)
	return stored.Changes, err
}
