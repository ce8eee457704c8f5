package load

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/pipeline"
)

// This file is about upgrades: a baseline whose controller, Kong or router is another than the input's.

// fromItself takes the input for its own baseline, which only its versions will set apart.
func (l *Loaded) fromItself(found *LastGood) (err error) {
	pass := cmp.Or(l.Before, l.Pass).Fork()
	found.objects = func() (*pipeline.Pass, error) { return pass.Fork(), nil }
	found.Baseline, err = baseline.OfInput(pass)
	if err == nil && l.Before == nil {
		found.Baseline.Source = "the input"
	}
	return err
}

// giveOwnVersions gives a baseline the caller's settings for it. A gateway's config otherwise has that gateway's.
func (l *Loaded) giveOwnVersions(found *LastGood) error {
	was, given := found.Baseline, Input{Settings: l.input.LastGoodSettings}
	if was == nil {
		return nil
	}
	if found.objects == nil {
		return l.describeConfig(was, given)
	}
	if len(given.Settings) == 0 {
		return nil
	}

	pass, err := found.objects()
	if err != nil {
		return err
	}
	if pass.Complete >= pipeline.State {
		return errors.New("a stage document has been translated already; to try other versions, use its objects")
	}
	own := pass.Settings.Clone()
	if err := given.applySettings(&pass.Settings); err != nil {
		return err
	}
	known := own.KongSchemas(pass.Schemas)
	pass.Schemas = baseline.SchemasFor(pass.Schemas, own, pass.Settings)
	if l.own.isKnown("kong-version") && !baseline.SameKong(own, pass.Settings) &&
		baseline.SameKong(l.own.settings, pass.Settings) {
		for name, schema := range l.own.schemas.Plugins {
			pass.Schemas.AddPlugin(name, schema)
		}
	}
	spareUnreadablePlugins(pass, known)

	found.objects = func() (*pipeline.Pass, error) { return pass.Fork(), nil }
	found.Baseline, err = baseline.WithObjects(was, pass)
	if err != nil {
		return err
	}
	settings := pass.Settings
	found.Baseline.KongVersion, found.Baseline.RouterFlavor = settings.KongVersion, settings.RouterFlavor
	found.Baseline.Trust = fmt.Sprintf("It is what those objects give with controller %s, Kong %s and the %s router.",
		cmp.Or(settings.ControllerVersion, pipeline.DefaultSettings().ControllerVersion),
		settings.KongVersion, settings.RouterFlavor)
	return nil
}

// describeConfig says which Kong had a baseline that has no objects behind it.
func (l *Loaded) describeConfig(config *baseline.Baseline, given Input) error {
	settings := pipeline.DefaultSettings()
	if l.cluster != nil && l.remote == nil && (config.Kind == "kong" || config.Kind == "controller") {
		settings = l.own.settings.Clone()
		delete(settings.Origins, "controller-version")
	}
	if err := given.applySettings(&settings); err != nil {
		return err
	}
	if settings.Origins["controller-version"] != "" {
		return errors.New("the last good config has no objects for another controller to translate; " +
			"leave out --last-good or --last-good-controller-version")
	}
	if settings.Origins["kong-version"] != "" {
		config.KongVersion = settings.KongVersion
	}
	if settings.Origins["router-flavor"] != "" {
		config.RouterFlavor = settings.RouterFlavor
	}
	return nil
}
