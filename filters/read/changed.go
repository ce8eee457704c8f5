package read

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/kicdump/kicdump/filters/read/internal/tree"
	"github.com/kicdump/kicdump/filters/read/internal/unpack"
)

// A ChangedFile is one that a change adds, edits or deletes.
type ChangedFile struct {
	// Name is its path as the input has it. Texts are the starts of its versions.
	Name  string
	Texts [][]byte
	// IsInChart is set if a folder above it has a Chart.yaml, in either version.
	IsInChart bool
}

// Changed describes a file by where its two versions would be. Both paths end in the steps below the input's path.
func Changed(name, earlier, steps string) ChangedFile {
	file := ChangedFile{Name: filepath.ToSlash(name)}
	for _, version := range []string{name, earlier} {
		file.Texts = append(file.Texts, unpack.Head(version))
		for range strings.Count(filepath.ToSlash(steps), "/") + 1 {
			version = filepath.Dir(version)
			_, err := os.Stat(filepath.Join(version, "Chart.yaml"))
			file.IsInChart = file.IsInChart || err == nil
		}
	}
	return file
}

// MentionsKong reports whether either version has Kong's annotations, kinds, class or chart.
func (f ChangedFile) MentionsKong() bool { return slices.ContainsFunc(f.Texts, tree.MentionsKong) }

// IsRoutingTest reports whether it is a list of requests with expectations.
func (f ChangedFile) IsRoutingTest() bool {
	return slices.ContainsFunc(f.Texts, func(text []byte) bool {
		list, _ := File{Name: f.Name, Data: text}.JSON() // What does not parse is no test.
		return gjson.GetBytes(list, "#(url).url").Exists() && gjson.GetBytes(list, "#.expect").Get("#").Int() > 0
	})
}

// Unchecked says what a changed file is, if it was not read and could bear on Kong. unread counts what else of the
// input was not read, by its sort.
func (r Reader) Unchecked(f ChangedFile, root string, unread map[string]int) (what string) {
	sort, base := tree.SortOf(f.Name), path.Base(f.Name)
	isData := sort == tree.Hidden
	switch {
	case unpack.IsExcluded(r.Exclude, root, f.Name), strings.EqualFold(path.Ext(base), ".md"):
	case f.IsInChart && chartPart.MatchString(f.Name):
		return "part of a chart that was not rendered"
	case isData && strings.Contains(base, "values"):
		return "values file that no rendered chart uses"
	case isData && slices.ContainsFunc(f.Texts, declaresRouting):
		return "file whose objects were not read"
	case isData && f.MentionsKong():
		return "file that no manifest uses"
	case !isData && sort != "" && (f.MentionsKong() || sort != tree.Program && unread[string(sort)] > 0):
		return string(sort)
	}
	return ""
}

var chartPart = regexp.MustCompile(`(^|/)((templates|charts|files)/|(Chart|requirements)\.\w+$|values[^/]*$)`)

func declaresRouting(text []byte) bool {
	return slices.ContainsFunc(tree.KindsIn(text), tree.IsRouting)
}

// IsRouting reports whether a kind exists to configure a gateway.
func IsRouting(kind string) bool { return tree.IsRouting(kind) }

// Matches reports whether a pattern of [Reader.Exclude] matches a file or a folder above it.
func Matches(pattern, name string) bool {
	return name != "" && unpack.IsExcluded([]string{pattern}, "/", name)
}
