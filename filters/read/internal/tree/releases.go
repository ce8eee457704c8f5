package tree

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/kicdump/kicdump/filters/read/internal/helm"
	"github.com/kicdump/kicdump/filters/read/internal/parse"
)

// A release is a chart, as something installs it.
type release struct {
	helm.Release
	// The chart is in a folder of the tree, or else remote.
	folder string
	remote helm.Remote
	// values are laid over each other, and parameters over them.
	values     []*File
	parameters []helm.Parameter
	// isPartial is set if it may get values that the tree lacks. isGuessed is set if nothing installs it.
	isPartial, isGuessed bool
	// isOutline is set if an outline takes the place of its chart.
	isOutline bool

	// unread describes it, should it not be rendered. home is the file that installs it.
	unread Omission
	home   *File
}

// addValues takes a values file of the tree, or notes that there is none.
func (r *release) addValues(file *File) {
	if file == nil {
		r.isPartial = true
	} else {
		r.values = append(r.values, file)
	}
}

// addInline takes the values that stand in the file which installs it.
func (r *release) addInline(text []byte) { r.values = append(r.values, &File{Data: text}) }

// install gives a release's objects, or says why they are not known.
func (t *tree) install(r release) Deployment {
	if r.folder == "" {
		r.folder = t.chartLike(r.remote)
	}
	var files helm.Files
	var folders []string
	if r.folder != "" {
		files, folders = t.filesOf(r.folder)
	} else {
		files = t.Find(r.remote)
	}
	for _, folder := range folders {
		t.installed[folder] = true
	}
	values, broken := t.valuesOf(r)
	r.unread = t.asUnread(r, files, values)
	switch {
	case broken != nil && broken.Name != "" && !parse.HasDirectives(broken.Data):
		return omitting(broken.broken(1, "it does not parse as the values of a chart", r.unread.Kinds))
	case broken != nil, t.hasOutput(r), r.unread.isStored && r.folder == "":
		return omitting(r.unread)
	case files == nil:
		return t.outline(r, values)
	}
	deployed, err := t.render(r, files, values)
	if err != nil {
		for _, folder := range folders {
			t.unrendered[folder] = true
		}
		return omitting(t.failed(r, err))
	}
	for _, folder := range folders {
		t.rendered[folder] = true
	}
	return deployed
}

// valuesOf also gives the first file that does not parse.
func (t *tree) valuesOf(r release) (values helm.Values, broken *File) {
	values = helm.Values{}
	for _, file := range r.values {
		t.used[file.Path] = true
		if _, err := parse.Document(file.Name, file.Data); err != nil { // This has limits, which Helm's parser lacks.
			return nil, file
		}
		var ok bool
		if values, ok = helm.Merge(values, file.Data); !ok {
			return nil, file
		}
	}
	for _, parameter := range r.parameters {
		if !parameter.Set(values) {
			return nil, &File{}
		}
	}
	return values, nil
}

// asUnread describes a release by its values, and by the kinds that those and its templates declare.
func (t *tree) asUnread(r release, files helm.Files, values helm.Values) Omission {
	omission := r.unread
	text, _ := json.Marshal(values) // They were decoded from JSON.
	omission.Basis = slices.Concat(omission.Basis, text)
	omission.Chart, omission.Release, omission.Kinds = r.remote.Name, r.Name, KindsIn(text)
	omission.IsKongs = helm.IsKongs(r.remote.Name, r.remote.Repository)
	if !r.isGuessed {
		omission.Namespace = r.Namespace
	}
	if r.folder == "" || t.describe(r.folder).Dependencies != nil {
		omission.Kinds = append(omission.Kinds, workloadKinds()...)
	}
	if r.folder == "" {
		return omission
	}
	omission.Chart, omission.Folder = t.describe(r.folder).Name, t.nameOf(r.folder)
	omission.What, omission.Name = Chart, omission.Folder
	omission.Text = slices.Concat(slices.Collect(maps.Values(files))...)
	omission.Kinds = slices.Compact(slices.Sorted(slices.Values(append(omission.Kinds, KindsIn(omission.Text)...))))
	return omission
}

// nameOf gives the folder of a chart as a person calls it.
func (t *tree) nameOf(chart string) string { return path.Dir(t.byPath[chart+"/Chart.yaml"].Name) }

// hasOutput reports whether someone has rendered a chart already. A copy in the tree is what gets deployed, unless
// something installs the chart itself.
func (t *tree) hasOutput(r release) bool {
	isOutput := func(file *File) bool { return file.IsNamed || r.isGuessed }
	return slices.ContainsFunc(t.outputs[r.unread.Chart], isOutput)
}

// outline gives what the values of an absent chart show. The rest of it stays unread.
func (t *tree) outline(r release, values helm.Values) Deployment {
	r.isOutline = true
	deployed, _ := t.render(r, helm.Outline(r.remote.Name, r.remote.Repository), values) // Odd values show nothing.
	deployed.Omitted = append(deployed.Omitted, r.unread)
	return deployed
}

// failed tells a chart that is broken from one that needs what the tree lacks.
func (t *tree) failed(r release, err error) Omission {
	failure := helm.AsFailure(err)
	if failure == nil || failure.IsPartial || failure.MayNeedValues && (r.isPartial || r.isGuessed) {
		return r.unread
	}
	file, line := r.home, max(1, r.unread.Line)
	if template := t.fileWith(failure.Template); template != nil {
		file, line = template, max(1, failure.Line)
	}
	name := cmp.Or(r.unread.Chart, r.unread.Name)
	omission := file.broken(line, "Helm cannot render the chart "+name+": "+failure.Problem, r.unread.Kinds)
	omission.IsFatal = omission.IsFatal && !r.isGuessed
	return omission
}

// fileWith finds the file whose very data a slice is.
func (t *tree) fileWith(data []byte) *File {
	if len(data) == 0 {
		return nil
	}
	return t.byData[&data[0]]
}

func (t *tree) render(r release, files helm.Files, values helm.Values) (deployed Deployment, _ error) {
	if t.pastLimit != nil {
		return deployed, t.pastLimit
	}
	r.Values = values
	outputs, err := t.renderOnce(r, files)
	if errors.Is(err, helm.ErrTooLarge) {
		t.pastLimit = pastLimit(r.home, max(1, r.unread.Line), "the chart %s: %v", r.unread.Chart, err)
	}
	if err != nil {
		return deployed, err
	}
	for _, output := range outputs {
		if output.Lacking != nil {
			deployed.add(t.lackingDependency(r, output))
			continue
		}
		documents, err := t.documentsIn(output, r)
		if err != nil {
			return Deployment{}, err
		}
		deployed.Documents = append(deployed.Documents, documents...)
	}
	return deployed, nil
}

// renderOnce spares Helm the releases that several environments have in common.
func (t *tree) renderOnce(r release, files helm.Files) (_ []helm.Output, err error) {
	key, err := json.Marshal([]any{r.folder, r.remote, r.isOutline, r.Release})
	if err != nil { // YAML has values that JSON lacks.
		return helm.Render(files, r.Release)
	}
	if t.renderings[string(key)] == nil {
		t.renderings[string(key)], err = helm.Render(files, r.Release)
	}
	if err != nil {
		delete(t.renderings, string(key))
	}
	return t.renderings[string(key)], err
}

// lackingDependency leaves only that one's objects unknown.
func (t *tree) lackingDependency(parent release, output helm.Output) Deployment {
	r, dependency := parent, output.Lacking
	r.folder, r.remote = "", helm.Remote{Repository: dependency.Repository, Name: dependency.Name}
	r.unread = Omission{
		What: Chart, Name: cmp.Or(dependency.Alias, dependency.Name) + " in " + parent.unread.Name,
		File: parent.home.Name, Line: parent.unread.Line, Basis: fmt.Append(nil, r.remote, dependency.Version),
	}
	values, _ := helm.Merge(nil, []byte(output.Text)) // Helm has just written it.
	r.unread = t.asUnread(r, nil, values)
	return t.outline(r, values)
}

// environment is the one that its values files are named for, if any.
func (r release) environment() (name string) {
	for _, file := range r.values {
		if file.Path != "" {
			name = cmp.Or(environmentOf(variantOf(file.Path), ""), environmentOf(file.Path, file.Root), name)
		}
	}
	return name
}
