package load

import (
	"context"
	"reflect"
	"time"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/bundle"
	"github.com/kicdump/kicdump/dump/internal/running"
	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/pipeline"
)

// observe reads the gateways' configs only if the objects will be those that the controller sees.
func (l *Loaded) observe(ctx context.Context) {
	if l.input.Running {
		l.observed = running.Observe(ctx, l.installation, l.Pass.Settings, l.isAsRunning())
	}
}

// isAsRunning reports whether no flag changes what a cluster or a bundle translates to.
func (l *Loaded) isAsRunning() bool {
	translating := func(s pipeline.Settings) pipeline.Settings {
		s.Now, s.Origins, s.Kong, s.KongPlugins, s.KongListeners = time.Time{}, nil, pipeline.KongConf{}, nil, nil
		return s
	}
	isNarrowed := l.input.namesObjects() || l.cluster != nil && l.input.Cluster.Selector != "" || len(l.input.Paths) > 1
	return !isNarrowed && reflect.DeepEqual(translating(l.own.settings), translating(l.Pass.Settings))
}

// readEvents takes the controller's Events from the cluster or the files. On a cluster, a failure leaves a gap.
func (l *Loaded) readEvents(ctx context.Context, warn func(string)) {
	switch others := l.Pass.Others; {
	case !l.input.Running:
	case l.cluster != nil:
		var err error
		if l.observed.Events, err = live.Events(ctx, l.cluster, l.Pass.Settings); err != nil {
			l.Pass.Gaps = append(l.Pass.Gaps, pipeline.Gap{Kind: "Event", Reason: "the list failed"})
			warn("the controller's Events could not be read; that needs the verb list on events")
		}
		l.observed.ObjectsRead()
	case l.Bundle == nil && others != nil && others.Events != nil:
		l.observed = &running.Observation{Events: live.EventsAmong(others.Events)}
	}
}

// Observed is nil if nothing was read of a controller or its Events.
func Observed(l *Loaded) *running.Observation { return l.observed }

// Events returns the controller's Warning Events.
func Events(l *Loaded) ([]live.Event, error) {
	if l.Bundle != nil {
		extras, err := l.Bundle.Extras()
		return extras.Events, err
	}
	return ptr.Deref(l.observed, running.Observation{}).Events, nil
}

// Served gives what a bundle has kept of its gateways' configs.
func Served(l *Loaded) ([]baseline.Served, error) {
	if l.Bundle == nil || !l.isAsRunning() {
		return nil, nil
	}
	return bundle.Served(l.Bundle)
}

// HasServed reports whether there are configs of gateways to compare the input with.
func HasServed(l *Loaded) bool {
	return l.observed.HasConfigs() || l.Bundle != nil && l.Pass.Health != nil
}
