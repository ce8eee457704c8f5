// Package load reads an input, learns its settings, and finds the last good config.
package load

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kicdump/kicdump/dump/internal/bundle"
	"github.com/kicdump/kicdump/dump/internal/running"
	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
)

// Input says what to read, and what to compare it with.
type Input struct {
	// Paths name manifests, a stage document, a bundle or a support bundle. With none, the Cluster is read.
	Paths   []string
	Cluster *Cluster
	// Running also reads the controller's Events and, from a cluster, its health and what its gateways serve.
	Running bool
	// Reader reads every path of the input.
	Reader read.Reader

	// Overlays name manifests to apply on top.
	Overlays []string
	// Patches change some fields of an object each, after the overlays.
	Patches []read.Patch
	// Without leaves objects out. Only keeps those that match, and all that they depend on or collide with.
	Without, Only []pipeline.Pattern

	// Settings win over those that the input brings, and over those that are discovered.
	Settings []Setting
	// Defaults are settings for manifests alone. They win over those of a controller that the manifests deploy.
	Defaults []Setting
	// Schemas name folders with plugins/NAME.json and entities/NAME.json.
	Schemas []string

	// LastGood is the path of a config, a bundle or manifests, a URL, "kong", "controller", "none", or
	// "git:" and a revision, for the Paths as that has them. The default is the best that there is.
	LastGood string
	// LastGoodSettings are for the last good config alone: the controller-version, kong-version and router-flavor from
	// before an upgrade. With these, the best that there is is the input itself.
	LastGoodSettings []Setting
	// Staged reads the paths as Git's index has them.
	Staged bool
	// EarlierSettings, if set, finds the settings file of the manifests in LastGood. twin gives the place that a
	// folder has among those. It returns nil if that file says the same.
	EarlierSettings func(twin func(folder string) string) (*SettingsChange, error)
	// Access is for Kong's Admin API, and wins over the controller's own.
	Access live.Access
}

// A SettingsChange is an edit of the settings file.
type SettingsChange struct {
	File string
	// Changes say what differs, and Input is the input as the earlier file has it read.
	Changes []string
	Input   Input
}

// A Setting is a value for one of [pipeline.Options].
type Setting struct {
	Name, Value string
	// Origin is what the bundle says of where it came from. The default is "flag".
	Origin string
}

// Loaded is an input that has been read. Its passes are not redacted.
type Loaded struct {
	Pass *pipeline.Pass
	// Before is the input without the overlays and patches, if there are any.
	Before *pipeline.Pass
	// Bundle is set if the input is one.
	Bundle *bundle.Bundle

	input Input
	// files are those that have been named or read, also for the last good config.
	files *[]string
	// cluster is set if the input is one, and installation if it has a controller.
	cluster      *read.Cluster
	installation *live.Installation
	observed     *running.Observation
	// remote is set if the last good config is at a URL.
	remote *remote
	// saved reads it if it is in files, once for all environments.
	saved func() (*saved, error)
	// environments has all those of a tree, if each is loaded. was is what this one was before a change.
	environments []*pipeline.Pass
	was          *pipeline.Pass
	isGone       bool
	// gateway is set if the input has been split by Kong Operator's Gateways.
	gateway string
	// isStage is set if the input is a stage document. An analysis takes any pass on to later stages.
	isStage bool
	// own is what a cluster or a bundle says of its Kong.
	own ownKong
}

// IsManifests tells manifests from a cluster, its export, a bundle, a support bundle and a stage document.
func (l *Loaded) IsManifests() bool {
	return l.Pass.IsManifests() && l.Bundle == nil && !l.isStage
}

// Hooks tell how the reading goes. Warn and Loaded must be set.
type Hooks struct {
	Warn    func(message string)
	Reading func(objects int)
	Loaded  func(*pipeline.Pass)
	// Steps are what runs if the input has to be cut down.
	Steps pipeline.Pipeline
}

// One reads an input that has one environment.
func One(ctx context.Context, input Input, hooks Hooks) (*Loaded, error) {
	all, err := inParts(ctx, input, hooks, func(l *Loaded) []*Loaded { return l.asOneKong(hooks.Warn) })
	if err != nil {
		return nil, err
	}
	return all[0], nil
}

func inParts(ctx context.Context, input Input, hooks Hooks, split func(*Loaded) []*Loaded) ([]*Loaded, error) {
	l, err := start(ctx, input, hooks)
	if err != nil {
		return nil, err
	}
	overlay, err := l.input.readOverlays()
	if err != nil {
		return nil, err
	}
	if len(input.Paths) > 0 {
		err = l.readFiles(ctx)
	} else {
		err = l.readCluster(ctx, overlay, hooks.Reading)
	}
	if err != nil {
		return nil, err
	}
	return l.finish(ctx, overlay, hooks, split)
}

func start(ctx context.Context, input Input, hooks Hooks) (*Loaded, error) {
	if input.Reader.Warn == nil {
		input.Reader.Warn = hooks.Warn
	}
	files, opened := input.namedFiles(), input.Reader.Opened
	input.Reader.Opened = func(path string) {
		files = append(files, path)
		if opened != nil {
			opened(path)
		}
	}
	shownAs := input.LastGood
	if len(input.Paths) > 0 {
		shownAs = input.Paths[0]
	}
	readOnce := func() (*saved, error) {
		if name, isRevision := strings.CutPrefix(input.LastGood, gitPrefix); isRevision {
			return input.readRevision(ctx, name)
		}
		return input.readSaved(shownAs)
	}
	return &Loaded{input: input, files: &files, saved: sync.OnceValues(readOnce)}, input.check()
}

// finish takes a pass that has been read to what was asked for, in the parts that split gives.
func (l *Loaded) finish(
	ctx context.Context, overlay *pipeline.Pass, hooks Hooks, split func(*Loaded) []*Loaded,
) ([]*Loaded, error) {
	l.isStage = l.Pass.Complete > 0
	parts, err := l.settleAndEdit(ctx, overlay, hooks.Warn, split)
	if err != nil {
		return nil, err
	}
	for _, part := range parts {
		part.checkChosenGateway()
		warnIfTakenAsOne(part.Pass, hooks.Warn)
		hooks.Loaded(part.Pass)
		if err := part.narrow(ctx, hooks.Steps); err != nil {
			return nil, err
		}
		part.emptyIfGone()
	}
	return parts, nil
}

func (l *Loaded) settleAndEdit(
	ctx context.Context, overlay *pipeline.Pass, warn func(string), split func(*Loaded) []*Loaded,
) ([]*Loaded, error) {
	if l.hasOwnSettings() {
		if err := l.learnSettings(ctx); err != nil {
			return nil, err
		}
		l.readEvents(ctx, warn)
		return []*Loaded{l}, l.edit(overlay, warn)
	}
	// The Gateways and their settings follow from what the objects deploy, and an edit can change that.
	if err := l.edit(overlay, warn); err != nil {
		return nil, err
	}
	parts := split(l)
	for _, part := range parts {
		if err := part.learnSettings(ctx); err != nil {
			return nil, err
		}
		part.readEvents(ctx, warn)
		if err := part.settleEarlier(part.Before); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

func (l *Loaded) hasOwnSettings() bool {
	return l.cluster != nil || l.Bundle != nil || l.isStage
}

func (in Input) check() error {
	if len(in.Paths) == 0 && (in.Cluster == nil || in.Cluster.Config == nil) {
		return errors.New("there is no input; name paths or a cluster")
	}
	switch {
	case slices.ContainsFunc(slices.Concat(in.Paths, in.Overlays, in.Schemas), isAddress):
		return errors.New("a URL was given in place of a path; download it first, or pipe it in with -f -")
	case isAddress(in.LastGood) && !isURL(in.LastGood):
		return errors.New("--last-good names no file; a URL must start with http:// or https://")
	}
	for _, s := range in.LastGoodSettings {
		if err := new(pipeline.DefaultSettings()).Set(s.Name, s.Value, ""); err != nil {
			return fmt.Errorf("--last-good-%s: %w", s.Name, err)
		}
	}
	return in.applySettings(new(pipeline.DefaultSettings()))
}

// isAddress reports whether a path that leads nowhere could be a URL with credentials, which no error may repeat.
func isAddress(path string) bool {
	if _, err := os.Lstat(path); err == nil {
		return false
	}
	matched, _ := regexp.MatchString(`://|^[^/\\]*@|:.*@|\?.*=`, path) // The pattern is valid.
	return matched
}

// namesObjects reports whether the input is to be changed or cut down.
func (in Input) namesObjects() bool {
	return len(in.Overlays)+len(in.Patches)+len(in.Without)+len(in.Only) > 0
}

func (in Input) readOverlays() (*pipeline.Pass, error) {
	if len(in.Overlays) == 0 {
		return nil, nil
	}
	in.Reader.Environment = ""
	return in.Reader.Read(in.Overlays...)
}

func (l *Loaded) readFiles(ctx context.Context) error {
	files, err := l.unpack(ctx)
	if err != nil {
		return err
	}
	l.Pass, err = l.input.Reader.Decode(files)
	return err
}

// unpack also opens the bundle, if the files are one.
func (l *Loaded) unpack(ctx context.Context) (files []read.File, err error) {
	paths := l.input.Paths
	if l.input.Staged {
		files, err = l.input.readStaged(ctx)
	} else {
		files, err = l.input.Reader.Unpack(paths...)
	}
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s: it contains no .yaml, .yml or .json file; check the path",
			strings.Join(paths, ", "))
	}
	l.Bundle, err = bundle.Open(files)
	return files, err
}

// namedFiles lists the files that are named, the schemas, and the files of a bundle that is the baseline.
func (in Input) namedFiles() []string {
	files := slices.Concat(in.Paths, in.Overlays, in.lastGoodFiles())
	for _, patch := range in.Patches {
		files = append(files, patch.Source.File)
	}
	for _, folder := range in.Schemas {
		schemas, _ := fs.Glob(os.DirFS(folder), "*/*.json") // The pattern is valid.
		for _, name := range schemas {
			files = append(files, filepath.Join(folder, name))
		}
	}
	return files
}
