// Package saved opens what kicdump has written before: bundles, stage documents and configs.
package saved

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/kicdump/kicdump/filters/read/internal/support"
	"github.com/kicdump/kicdump/filters/read/internal/unpack"
	"github.com/kicdump/kicdump/pipeline"
)

// FindBundle picks the files of a bundle out of others, by their names in it. It is nil if there is no bundle.
func FindBundle(files []unpack.File) map[string]unpack.File {
	i := slices.IndexFunc(files, isBundleManifest)
	if i < 0 {
		return nil
	}
	bundle := map[string]unpack.File{}
	for _, file := range files {
		if path.Dir(file.Name) == path.Dir(files[i].Name) {
			bundle[path.Base(file.Name)] = file
		}
	}
	return bundle
}

func isBundleManifest(file unpack.File) bool {
	return path.Base(file.Name) == "manifest.json" && gjson.GetBytes(file.Data, "tool.name").Str == "kicdump"
}

// OpenBundle gives a pass the context of the bundle among files, if there is one, and returns the files that hold
// objects. A bundle that was found in a support bundle stands for all of that.
func OpenBundle(pass *pipeline.Pass, files []unpack.File) ([]unpack.File, error) {
	bundle := FindBundle(files)
	if bundle == nil {
		return files, nil
	}
	manifest := bundle["manifest.json"]
	objects, ok := bundle["objects.json"]
	if !ok {
		return nil, fmt.Errorf("%s: the bundle has no objects.json; get a new copy", path.Dir(manifest.Name))
	}
	var context pipeline.Context
	if json.Unmarshal(manifest.Data, &context) != nil {
		return nil, unpack.Damaged(manifest.Name, nil)
	}
	if err := pass.Resume(context); err != nil {
		return nil, fmt.Errorf("%s: %w", manifest.Name, err)
	}
	others := slices.DeleteFunc(slices.Clone(files), func(file unpack.File) bool {
		return file.IsFound && (file.Root == manifest.Root || support.MayBeCollected(file))
	})
	pass.Redacted = pass.Redacted && len(others) == 0
	return append([]unpack.File{objects}, others...), nil
}

// WithoutStrayBundles takes out the bundles that lie among manifests, as an earlier dump leaves them, and names them.
// The files are those of one folder or archive.
func WithoutStrayBundles(files []unpack.File) (rest []unpack.File, strays []string) {
	folders := bundleFolders(files)
	rest = slices.DeleteFunc(slices.Clone(files), func(file unpack.File) bool {
		return file.IsSealed || slices.Contains(folders, path.Dir(file.Name)) && isBundleFile(file.Name)
	})
	if len(rest) == len(files) || !slices.ContainsFunc(rest, unpack.MayHoldObjects) ||
		slices.ContainsFunc(rest, support.IsCollected) {
		return files, nil
	}
	for _, file := range files {
		if file.IsSealed {
			folders = append(folders, file.Name)
		}
	}
	return rest, folders
}

// bundleFolders also finds a bundle that is being written. Its manifest is the last file to come, and the first to go.
func bundleFolders(files []unpack.File) (folders []string) {
	for _, file := range files {
		isRedactions := path.Base(file.Name) == "redactions.json" && gjson.GetBytes(file.Data, "redactions").Exists()
		if isBundleManifest(file) || isRedactions {
			folders = append(folders, path.Dir(file.Name))
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

func isBundleFile(name string) bool {
	switch strings.TrimSuffix(path.Base(name), ".json") {
	case "manifest", "objects", "config", "findings", "redactions", "diff", "last-good", "controller", "events",
		"gateways", "history", "state", "model", "report.html":
		return true
	}
	return false
}
