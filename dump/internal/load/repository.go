package load

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kicdump/kicdump/dump/internal/container"
	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Each is [One] for each environment of a tree: each overlay or cluster that it deploys. Any other input has one.
func Each(ctx context.Context, input Input, hooks Hooks) ([]*Loaded, error) {
	if len(input.Paths) == 0 || input.namesObjects() {
		l, err := One(ctx, input, hooks) // A name means an object of one environment.
		if err != nil {
			return nil, err
		}
		return []*Loaded{l}, nil
	}
	first, err := start(ctx, input, hooks)
	if err != nil {
		return nil, err
	}
	files, err := first.unpack()
	if err != nil {
		return nil, err
	}
	passes, err := first.input.Reader.DecodeEach(files)
	if err != nil {
		return nil, err
	}
	var all []*Loaded
	for _, pass := range passes {
		l := *first
		l.Pass = pass
		if err := l.finish(ctx, nil, hooks); err != nil {
			return nil, err
		}
		all = append(all, &l)
	}
	return all, nil
}

// settle gives manifests the settings of the controller and the Kong that they deploy, and over those the caller's.
// Objects that have no settings of their own may be Kong Operator's, and then get that one's.
func (in Input) settle(pass *pipeline.Pass, isManifests, hasOwn bool) error {
	given := in
	if isManifests {
		given.Settings = slices.Concat(in.Defaults, in.Settings)
	}
	chosen := pipeline.DefaultSettings()
	if err := given.applySettings(&chosen); err != nil {
		return err
	}
	if isManifests {
		takeDeployed(pass, chosen)
	}
	if !hasOwn {
		takeOperator(pass, chosen)
	}
	pass.OperatorObjects = nil
	return given.applySettings(&pass.Settings)
}

// takeDeployed reads the controller's Deployment and Kong's, as discovery reads their pods.
func takeDeployed(pass *pipeline.Pass, chosen pipeline.Settings) {
	source := configMapsOf(pass)
	controller := pickController(pass, source, chosen.IngressClass)
	if controller == nil {
		return
	}
	for _, doubt := range controller.ApplyController(&pass.Settings, nil) {
		if chosen.Origins[doubt.Flag] == "" {
			pass.Report(live.SettingUnknown, object.Place{}, "%s", doubt.Why)
		}
	}

	// Kong is in the controller's pod, or else in another of its namespace.
	for _, pod := range append([]*corev1.Pod{controller.Pod}, pass.Repository.Pods...) {
		if gateway := container.Gateway(pod, source); gateway != nil && pod.Namespace == controller.Pod.Namespace {
			gateway.ApplyGateway(&pass.Settings, "Kong's Deployment")
			return
		}
	}
}

// pickController takes the only controller or, of several, the one for a class.
func pickController(pass *pipeline.Pass, source container.Source, class string) *container.Container {
	var controllers []*container.Container
	for _, pod := range pass.Repository.Pods {
		if controller := container.Controller(pod, source); controller != nil {
			controllers = append(controllers, controller)
		}
	}
	for _, controller := range controllers {
		if len(controllers) == 1 || controller.Flag("ingress-class").Or("kong") == class {
			return controller
		}
	}
	if len(controllers) > 0 {
		pass.Report(live.SettingUnknown, object.Place{},
			"the manifests contain %d controllers, and none for the class %s", len(controllers), class).
			Suggest("Choose one with --ingress-class.")
	}
	return nil
}

// asChangeOf returns what manifests leave open, given those that they replace. What the change deletes is missing,
// even if it was the last of its kind. What was taken to exist still is, though the change adds one of its kind.
func asChangeOf(pass, before *pipeline.Pass) *pipeline.Repository {
	now, then := pass.Repository, before.Repository
	if now == nil || now.Supplier == nil || then == nil {
		return now
	}
	// The object may have moved into what is newly left unread.
	mayHaveMoved := slices.ContainsFunc(slices.Collect(maps.Keys(now.Unread)), func(what string) bool {
		return now.Unread[what] > then.Unread[what]
	})
	changed := *now
	changed.Supplier = func(want, by object.Ref) pipeline.Supply {
		is, was := now.Supplier(want, by), pipeline.Supply{From: then.Elsewhere[want], Certainty: pipeline.Possible}
		if then.Supplier != nil {
			was = then.Supplier(want, by)
		}
		wasThere := was.Certainty == pipeline.Promised || was.From == "" && before.Objects.Find(want) != nil
		isDoubtful := is.Certainty == pipeline.Absent || is.Certainty == pipeline.Possible && !mayHaveMoved
		switch {
		case wasThere && isDoubtful:
			return pipeline.Supply{}
		case is.From == "" && was.Certainty == pipeline.Absent && pass.Objects.Find(want) == nil:
			if referrer := before.Objects.Find(by); referrer != nil && refersTo(referrer, want) {
				return was
			}
		}
		return is
	}
	return &changed
}

func refersTo(o object.Object, want object.Ref) bool {
	return want.Name == "" || slices.Contains(pipeline.References(o), want)
}
