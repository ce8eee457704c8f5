package helm

import (
	"cmp"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
)

// A Remote is a chart in a repository. Its version may be a range.
type Remote struct {
	Repository, Name, Version string
}

// Takes reports whether a version is one that is asked for.
func (r Remote) Takes(version string) bool {
	return chartutil.IsCompatibleRange(cmp.Or(r.Version, "*"), version)
}
