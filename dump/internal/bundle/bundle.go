// Package bundle makes and opens the files of a redacted dump.
package bundle

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/diff"
	"github.com/kicdump/kicdump/dump/internal/jsontext"
	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// The files of a bundle.
const (
	ManifestFile   = "manifest.json"
	objectsFile    = "objects.json"
	configFile     = "config.json"
	findingsFile   = "findings.json"
	redactionsFile = "redactions.json"
	diffFile       = "diff.json"
	lastGoodFile   = "last-good.json"
	controllerFile = "controller.json"
	eventsFile     = "events.json"
	gatewaysFile   = "gateways.json"
	historyFile    = "history.json"
	stateFile      = "state.json"
	modelFile      = "model.json"
	reportFile     = "report.html"
)

// FileNames are in the order of an archive.
var FileNames = []string{
	ManifestFile, findingsFile, diffFile, eventsFile, controllerFile,
	objectsFile, configFile, lastGoodFile, gatewaysFile, historyFile, redactionsFile,
	stateFile, modelFile, reportFile,
}

// A Bundle is a redacted dump, in memory.
type Bundle struct {
	Manifest Manifest
	files    map[string]pages
	// diff is set in one that this process has made, if it holds one.
	diff *diff.Diff
}

// Extras are what a bundle holds besides the analysis.
type Extras struct {
	Diff *diff.Diff
	// NoDiff says why there is no diff, where one was wanted. It must hold no secret.
	NoDiff string
	// Events and Controller are as they were read; the bundle redacts them.
	Events     []live.Event
	Controller *live.ControllerReport
	// From is the bundle that the input is, if it is one. Its history and its redactions are carried over.
	From *Bundle
	// Stages adds the state and the model.
	Stages bool
}

const (
	diffLeftOut   = "the diff would reveal a secret, so it is left out"
	reasonLeftOut = "there is no last good config, and to say why would reveal a secret"
)

// A writer makes the bundle of an analysis.
type writer struct {
	*analysis.Analysis
	early  *Early
	served []baseline.Served
}

// Make makes the bundle of an analysis that has run to the end. It leaves out a file in which the guard finds
// a secret, and says so in a finding. If no bundle can do without that file, it fails.
func Make(
	ctx context.Context, of *analysis.Analysis, early *Early, extras Extras, served []baseline.Served,
) (*Bundle, error) {
	a := &writer{of, early, served}
	if a.Source.Model != nil || a.Redacted.Config == nil {
		return nil, errors.New("a bundle needs the objects, and the input is already past them; " +
			"pass manifests or a bundle")
	}
	shown, err := a.redactExtras(ctx, extras)
	if err != nil {
		return nil, err
	}
	for {
		files, hits, err := a.writeFiles(shown)
		if err != nil {
			return nil, err
		}
		if len(hits) == 0 {
			return a.withManifest(files, shown)
		}
		if err := a.leaveOut(hits, shown); err != nil {
			return nil, err
		}
	}
}

// writeFiles writes all but the manifest, side by side. It returns what the guard says of each file with a hit.
func (a *writer) writeFiles(extras *shownExtras) (files map[string]file, hits map[string]error, _ error) {
	objects, err := a.early.partsOf(a.Source)()
	if err != nil {
		return nil, nil, err
	}
	page := pageOf(a.Source, a.Redacted, objects.inReport, extras)
	writers := map[string]func(io.Writer) error{
		configFile:     a.Redacted.Config.WriteJSON,
		findingsFile:   indented(Findings{page.Findings}),
		redactionsFile: lined("redactions", page.Replaced),
	}
	maps.Copy(writers, extras.writers)

	files, hits = map[string]file{}, map[string]error{}
	var mu sync.Mutex
	var writing errgroup.Group
	add := func(name string, get func() (file, error)) {
		writing.Go(analysis.Safely(func() error {
			f, err := get()
			hit := a.Redactor.Guard().CheckPieces(name, f.content.texts())
			mu.Lock()
			defer mu.Unlock()
			files[name] = f
			if hit != nil {
				hits[name] = hit
			}
			return err
		}))
	}
	if !extras.noReport {
		add(reportFile, func() (file, error) { return continued(objects.reportStart, page.WriteRest) })
	}
	add(objectsFile, func() (file, error) { return objects.list, nil })
	for name, write := range writers {
		add(name, func() (file, error) { return written(write) })
	}
	return files, hits, writing.Wait()
}

// leaveOut takes the extras with a hit out of the bundle, or else the report, which shows them too.
// If neither has a hit, it returns the first one.
func (a *writer) leaveOut(hits map[string]error, extras *shownExtras) error {
	names := slices.Sorted(maps.Keys(hits))
	spare := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return extras.writers[name] == nil })
	if len(spare) == 0 && hits[reportFile] != nil {
		spare, extras.noReport = []string{reportFile}, true
	}
	if len(spare) == 0 {
		return hits[names[0]]
	}
	for _, name := range spare {
		delete(extras.writers, name)
		switch name {
		case diffFile:
			extras.diff, extras.noDiff, extras.lastGood = nil, diffLeftOut, nil
		case lastGoodFile:
			extras.lastGood = nil
		case gatewaysFile:
			extras.served = nil
		case historyFile:
			extras.written = nil
		case eventsFile:
			extras.events, extras.warnings = nil, nil
		}
		for _, pass := range []*pipeline.Pass{a.Redacted, a.Source} { // A replay gets it from the source's context.
			pass.Report(analysis.PartLeftOut, object.Place{}, "%s would reveal a secret, so it is left out", name)
		}
	}
	return nil
}

func (a *writer) withManifest(files map[string]file, extras *shownExtras) (*Bundle, error) {
	b := &Bundle{Manifest: a.manifest(), files: map[string]pages{}, diff: extras.diff}
	b.Manifest.NoDiff = extras.noDiff
	// The checksums are of files that have passed the guard.
	if err := a.Redactor.Guard().Check(ManifestFile, jsontext.Pretty(b.Manifest)); err != nil {
		return nil, err
	}
	b.Manifest.Checksums = map[string]string{}
	for name, f := range files {
		b.files[name], b.Manifest.Checksums[name] = f.content, f.checksum
	}
	b.files[ManifestFile] = plain(jsontext.Pretty(b.Manifest))
	return b, nil
}

// Findings is the form of findings.json.
type Findings struct {
	Findings []pipeline.Finding `json:"findings"`
}

// DiffOf gives the diff of a bundle that this process has made. It is nil if that has none.
func DiffOf(b *Bundle) *diff.Diff { return b.diff }

// Files gives a writer of each file of a bundle, by its name.
func Files(b *Bundle) map[string]func(io.Writer) error {
	writers := map[string]func(io.Writer) error{}
	for name, content := range b.files {
		writers[name] = content.writeTo
	}
	return writers
}
