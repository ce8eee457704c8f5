package read

import (
	"slices"

	"github.com/kicdump/kicdump/filters/read/internal/registry"
	"github.com/kicdump/kicdump/filters/read/internal/tree"
)

// A Release says how a chart of the input is installed, by something that is not in it.
type Release = tree.Release

// Helm holds the options for charts. Its zero value renders those of the input, and looks for no others.
// Helm's library writes warnings, which may quote values, to the default loggers of log and log/slog.
type Helm struct {
	Releases []Release
	// ReleaseName and Values, which are files, are for the charts that nothing installs.
	ReleaseName string
	Values      []string
	// Cache is the folder of Helm's cache. Fetch allows downloads from chart repositories.
	Cache string
	Fetch bool
}

func (r Reader) chartOptions(files []File) (tree.Options, error) {
	options := tree.Options{
		Releases: r.Helm.Releases, Namespace: r.namespace(), ReleaseName: r.Helm.ReleaseName,
		Find: (&registry.Registry{Cache: r.Helm.Cache, Fetch: r.Helm.Fetch, Warn: r.Warn}).Find,
	}
	for _, name := range r.Helm.Values {
		isIt := func(file File) bool { return tree.Absolute(file.Name) == tree.Absolute(name) }
		if i := slices.IndexFunc(files, isIt); i >= 0 { // A baseline has its own copy.
			options.Values = append(options.Values, &tree.File{Name: name, Path: files[i].Path, Data: files[i].Data})
			continue
		}
		text, err := Text(name)
		if err != nil {
			return options, err
		}
		if r.Opened != nil {
			r.Opened(name)
		}
		options.Values = append(options.Values, &tree.File{Name: name, Data: []byte(text)})
	}
	return options, nil
}
