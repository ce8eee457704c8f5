package load

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/bundle"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
)

// saved is a last good config in files.
type saved struct {
	source string
	// baseline is set for a config or a bundle, and environments for manifests.
	baseline     *baseline.Baseline
	environments []*pipeline.Pass
	// bundled decodes the objects of a bundle.
	bundled func() (*pipeline.Pass, error)
	// changed is known where both sides are folders. settings is nil unless the settings file differs.
	changed  []read.ChangedFile
	settings *SettingsChange
}

// readSaved names the files of a folder as if that were another, so that findings about them compare and read alike.
func (in Input) readSaved(shownAs string) (*saved, error) {
	reader, path := in.Reader, in.LastGood
	reader.Environment = ""
	files, err := reader.Unpack(path)
	if err != nil {
		return nil, err
	}
	s := &saved{source: filepath.Base(path)}
	opened, err := bundle.Open(files)
	if err != nil {
		return nil, err
	}
	if opened != nil {
		s.bundled = func() (*pipeline.Pass, error) { return reader.Decode(files) }
		s.baseline, err = bundle.AsBaseline(opened, s.source)
		return s, err
	}
	if len(files) == 1 {
		if config, err := baseline.Parse(files[0].Name, files[0].Data); err == nil {
			s.baseline, config.Source = config, s.source
			return s, nil
		}
	}

	if isFolder(path) && isFolder(shownAs) {
		files, s.changed = renamed(files, path, shownAs), changedBetween(shownAs, path)
		s.settings, err = in.earlierSettings(func(folder string) string {
			if within, isBelow := pathWithin(shownAs, folder); isBelow {
				return filepath.Join(path, within)
			}
			return folder
		})
		if err != nil {
			return nil, err
		}
	}
	s.environments, err = reader.DecodeEach(files)
	if errors.Is(err, read.ErrNoObjects) && isFolder(path) { // As a repository is before its first manifest.
		s.environments, err = []*pipeline.Pass{pipeline.NewPass()}, nil
	}
	return s, err
}

func (in Input) earlierSettings(twin func(folder string) string) (*SettingsChange, error) {
	if in.EarlierSettings == nil {
		return nil, nil
	}
	return in.EarlierSettings(twin)
}

// pathWithin gives the way from a root down to a folder, if that lies below it.
func pathWithin(root, folder string) (_ string, isBelow bool) {
	root, rootErr := filepath.Abs(root)
	folder, folderErr := filepath.Abs(folder)
	within, err := filepath.Rel(root, folder)
	return within, errors.Join(rootErr, folderErr, err) == nil && filepath.IsLocal(within)
}

// renamed names the files that were found from one path as if from another.
func renamed(files []read.File, from, to string) []read.File {
	for i := range files {
		within, _ := filepath.Rel(from, files[i].Name) // Its name was joined to that path.
		files[i].Name = filepath.ToSlash(filepath.Join(to, within))
	}
	return files
}

// fromFiles also has manifests judged as a change of the earlier ones: see [asChangeOf].
func (l *Loaded) fromFiles(found *LastGood) error {
	saved, err := l.saved()
	if err != nil {
		return err
	}
	if saved.baseline != nil {
		err = l.fromConfig(saved, found)
	} else {
		err = l.fromManifests(saved, found)
	}
	if err != nil {
		return err
	}
	if !l.IsManifests() || l.Pass.Repository.Supplier == nil {
		return nil
	}
	before, err := found.Objects()
	if before != nil {
		l.Pass.Repository = asChangeOf(l.Pass, before)
	}
	return err
}

// fromConfig also takes the objects of a bundle, if they can be read.
func (l *Loaded) fromConfig(saved *saved, found *LastGood) error {
	found.Baseline, found.objects = saved.baseline, saved.bundled
	bundled, _ := found.Objects() // Whatever needs them reports a failure.
	if bundled == nil {
		return nil
	}
	found.Baseline = baseline.Beside(saved.baseline, bundled.Objects)
	if l.gateway != "" {
		return l.fromBundleOfGateway(saved.source, bundled, found)
	}
	return nil
}

func (l *Loaded) fromManifests(saved *saved, found *LastGood) (err error) {
	twin, like := l.twinOf(saved), l.Pass
	if !l.isGone && l.Bundle == nil && l.cluster == nil {
		l.judgeChange(saved, twin)
	}
	for _, file := range saved.changed {
		found.touched = append(found.touched, file.Name)
	}
	if !l.hasOwnSettings() && twin.Others != nil {
		if err := l.settleEarlier(twin); err != nil {
			return err
		}
		like = twin
	}
	found.Baseline, err = baseline.OfManifests(saved.source, twin, like)
	found.objects = func() (*pipeline.Pass, error) { return twin.Fork(), nil }
	return err
}

// Objects returns a new pass of what the last good config was made from. It is nil for one that is only a config.
func (g *LastGood) Objects() (*pipeline.Pass, error) {
	if g.objects == nil {
		return nil, nil
	}
	return g.objects()
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// BundlesIn lists what may be bundles among some paths, or in a single folder. It is nil if there are manifests too.
func BundlesIn(paths []string) []string {
	mayBeBundle := func(path string) bool {
		_, err := os.Stat(filepath.Join(path, bundle.ManifestFile))
		return err == nil || slices.Contains([]string{".gz", ".tgz", ".age"}, filepath.Ext(path))
	}
	if len(paths) == 1 && !mayBeBundle(paths[0]) {
		folder := paths[0]
		entries, _ := os.ReadDir(folder) // A file has none.
		paths = nil
		for _, entry := range entries {
			path := filepath.Join(folder, entry.Name())
			if mayBeBundle(path) || entry.IsDir() || slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(path)) {
				paths = append(paths, path)
			}
		}
	}
	if slices.ContainsFunc(paths, func(path string) bool { return !mayBeBundle(path) }) {
		return nil
	}
	return paths
}
