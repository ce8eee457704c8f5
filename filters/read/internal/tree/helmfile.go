package tree

import (
	"cmp"
	"encoding/json"
	"path"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/filters/read/internal/helm"
)

type helmfile struct {
	Repositories []struct{ Name, URL string }
	Releases     []struct {
		Name, Namespace, Chart string
		Version                json.RawMessage
		Installed              *bool
		Values                 []json.RawMessage
		Set                    []struct {
			Name  string
			Value json.RawMessage
		}
		Secrets json.RawMessage
	}
}

func isHelmfile(name string) bool {
	return strings.HasPrefix(path.Base(name), "helmfile") || path.Base(path.Dir(name)) == "helmfile.d"
}

// helmfileUnit installs the releases of a helmfile, unless that is itself a template.
func (t *tree) helmfileUnit(file *File) *unit {
	u := newUnit(file.Path, file.Root)
	items, err := itemsIn(string(file.Data))
	var spec helmfile
	for _, item := range items {
		err = cmp.Or(err, json.Unmarshal(item.JSON, &spec))
	}
	if err != nil || strings.Contains(string(file.Data), "{{") {
		u.add(omitting(Omission{What: Template, Name: file.Name, Kinds: workloadKinds()}))
		return u
	}
	t.used[file.Path] = true
	for _, entry := range spec.Releases {
		if !ptr.Deref(entry.Installed, true) {
			continue
		}
		r := release{
			Release: helm.Release{Name: entry.Name, Namespace: cmp.Or(entry.Namespace, t.Namespace)},
			home:    file, isPartial: entry.Secrets != nil,
			remote: helm.Remote{Name: path.Base(entry.Chart), Version: gjson.ParseBytes(entry.Version).String()},
		}
		r.remote.Repository = path.Dir(entry.Chart)
		for _, repository := range spec.Repositories {
			if repository.Name == path.Dir(entry.Chart) {
				r.remote.Repository = repository.URL
			}
		}
		if folder := path.Join(path.Dir(file.Path), entry.Chart); t.isChart(folder) {
			r.folder = folder
		}
		for _, values := range entry.Values {
			if name := gjson.ParseBytes(values).Str; name != "" {
				r.addValues(t.byPath[path.Join(path.Dir(file.Path), name)])
			} else {
				r.addInline(values)
			}
		}
		for _, set := range entry.Set {
			value := gjson.ParseBytes(set.Value).String()
			r.parameters = append(r.parameters, helm.Parameter{Name: set.Name, Value: value})
		}
		basis, _ := json.Marshal(entry) // It was decoded from JSON.
		r.unread = Omission{
			What: Chart, Name: entry.Name + " in " + file.Name, Basis: basis,
			File: file.Name, Line: file.lineOf("chart: " + entry.Chart),
		}
		u.add(t.install(r))
	}
	return u
}
