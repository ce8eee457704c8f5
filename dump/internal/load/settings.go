package load

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/operator"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
)

// learnSettings settles what translation depends on. Those that were given win, then the input's own or the
// discovered ones, then those of a Kong that the input is compared with.
func (l *Loaded) learnSettings(ctx context.Context) error {
	settings := &l.Pass.Settings
	if l.cluster == nil {
		l.own.settings = settings.Clone()
	}
	l.own.schemas = l.Pass.Schemas
	if err := l.input.settle(l.Pass, l.IsManifests(), l.hasOwnSettings()); err != nil {
		return err
	}
	if len(l.input.LastGoodSettings) > 0 { // Both sides are then translated with what is known of versions today.
		settings.ControllerVersion = cmp.Or(settings.ControllerVersion, pipeline.DefaultSettings().ControllerVersion)
	}
	if l.own.isKnown("kong-version") {
		l.Pass.Schemas = baseline.SchemasFor(l.own.schemas, l.own.settings, *settings)
	}
	spareUnreadablePlugins(l.Pass, l.own.settings.KongSchemas(l.own.schemas))
	if settings.Now.IsZero() {
		settings.Now = time.Now().UTC().Truncate(time.Second)
	}
	for _, folder := range l.input.Schemas {
		if err := read.Schemas(l.Pass, folder); err != nil {
			return err
		}
	}
	if !isURL(l.input.LastGood) {
		return nil
	}

	var err error
	l.remote, err = contact(ctx, l.input.LastGood, l.input.Access)
	if err != nil {
		return err
	}
	if l.Bundle == nil && !l.isStage { // A bundle and a stage document have settings of their own.
		l.remote.teach(ctx, settings)
	}
	return nil
}

func (in Input) applySettings(settings *pipeline.Settings) error {
	for _, s := range in.Settings {
		if err := settings.Set(s.Name, s.Value, cmp.Or(s.Origin, "flag")); err != nil {
			return fmt.Errorf("--%s: %w", s.Name, err)
		}
	}
	return nil
}

// settle gives manifests the settings of the controller and the Kong that they deploy, and over those the caller's.
// Objects that have no settings of their own may be Kong Operator's, and then get that one's.
func (in Input) settle(pass *pipeline.Pass, isManifests, hasOwn bool) error {
	given := in.forObjects(isManifests)
	chosen, err := given.chosen()
	if err != nil {
		return err
	}
	if !hasOwn && pass.Others != nil {
		takeDeployed(pass, chosen)
		takeOperator(pass, chosen)
	}
	return given.applySettings(&pass.Settings)
}

// forObjects adds the defaults to the settings, if the objects are manifests.
func (in Input) forObjects(isManifests bool) Input {
	if isManifests {
		in.Settings = slices.Concat(in.Defaults, in.Settings)
	}
	return in
}

// chosen gives the caller's settings, with none of the input's.
func (in Input) chosen() (pipeline.Settings, error) {
	settings := pipeline.DefaultSettings()
	err := in.applySettings(&settings)
	return settings, err
}

// settleEarlier gives the objects from before a change their settings. They are the input's, unless the change may be
// to the controller itself. earlier may be nil.
func (l *Loaded) settleEarlier(earlier *pipeline.Pass) error {
	if earlier == nil {
		return nil
	}
	now, input := l.Pass.Settings, l.input
	earlier.Schemas = l.Pass.Schemas
	wasOperator := hasOperator(earlier, now)
	isToOperator := operator.IsNamedIn(now) && !wasOperator &&
		(hasOperator(l.Pass, now) || len(earlier.Objects.OfKind("GatewayClass")) > 0)
	if !isToOperator && !wasOperator && !deploysKong(earlier) {
		earlier.Settings = now.Clone()
		return nil
	}
	if wasOperator {
		l.withoutIngressesIfNew(earlier)
	}
	if isToOperator {
		input.Settings, input.Defaults = withoutOperator(input.Settings), withoutOperator(input.Defaults)
	}
	err := input.settle(earlier, l.IsManifests(), false)
	earlier.Settings.Now = now.Now
	return err
}

func withoutOperator(settings []Setting) []Setting {
	return slices.DeleteFunc(slices.Clone(settings), func(s Setting) bool {
		return s.Name == "controller-version" && operator.IsNamedIn(pipeline.Settings{ControllerVersion: s.Value})
	})
}
