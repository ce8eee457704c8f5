package unpack

import (
	"os"
	"path"
	"strings"

	"github.com/kicdump/kicdump/filters/read/internal/tree"
)

// mostPartBytes is Helm's own limit on a file of a chart.
const mostPartBytes = 5 << 20

func (u *Unpacker) noteChart(folder string) {
	if _, err := os.Stat(path.Join(folder, "Chart.yaml")); err == nil {
		u.charts[folder] = true
	}
}

// isPart reports whether a chart, Flux or Argo CD reads a file that is no manifest. A chart gets no hidden file and
// no program, since one at the root of a repository has all of those beside it.
func (u *Unpacker) isPart(name string) bool {
	base := path.Base(name)
	if base == ".sourceignore" || base == ".helmignore" || strings.HasPrefix(base, ".argocd-source") {
		return true
	}
	for step := name; step != path.Dir(step); step = path.Dir(step) {
		if isCache(path.Base(step)) || strings.HasPrefix(base, ".") {
			return false
		}
		if u.charts[path.Dir(step)] {
			return path.Base(step) == "templates" || tree.SortOf(name) == "" || tree.SortOf(name) == tree.Template
		}
	}
	return false
}

// isPackedPart is [Unpacker.isPart] in an archive, which is read in one go.
func isPackedPart(name string) bool {
	isIn := func(folder string) bool { return strings.Contains(name, "/"+folder+"/") }
	return (isIn("templates") || isIn("charts")) && path.Ext(name) != ".log" && !strings.HasPrefix(path.Base(name), ".")
}

func (u *Unpacker) part(name string) error {
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() || info.Size() > mostPartBytes || u.isExcluded(name) {
		return nil //nolint:nilerr // The chart goes without it.
	}
	if leadsOut(name, u.root) {
		return u.keep(File{Name: name, IsFound: true, LeadsOut: true})
	}
	file, err := os.Open(name)
	if err != nil {
		return Damaged(name, err)
	}
	defer file.Close()
	return u.read(File{Name: name, IsFound: true, IsPart: true}, file, 0)
}

// gatherCharts reads the charts in the repository that those among the files, or their kustomizations, depend on.
func (u *Unpacker) gatherCharts() error {
	limit, _ := repositoryOf(resolved(u.root))
	for i := 0; i < len(u.files); i++ {
		for _, name := range tree.ChartsNamedBy(u.files[i].Name, u.files[i].Data) {
			folder := path.Join(path.Dir(u.files[i].Name), name)
			wasSeen := u.charts[folder]
			u.noteChart(folder)
			if wasSeen || !u.charts[folder] || !isBelow(resolved(folder), limit) || u.isExcluded(folder) {
				continue
			}
			first := len(u.files)
			if err := u.folder(folder); err != nil {
				return err
			}
			for j := first; j < len(u.files); j++ {
				u.files[j].IsAside = true
			}
		}
	}
	return nil
}
