package tree

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	"github.com/tidwall/gjson"

	"github.com/kicdump/kicdump/filters/read/internal/helm"
	"github.com/kicdump/kicdump/filters/read/internal/parse"
)

type applicationSet struct {
	Spec struct {
		GoTemplate bool
		Generators []generator
		Template   json.RawMessage
	}
}

type generator struct {
	List struct{ Elements []helm.Values }
	Git  struct {
		Directories, Files []pathRule
		Values             helm.Values
	}
	Matrix struct{ Generators []generator }
}

type pathRule struct {
	Path    string
	Exclude bool
}

// setOrders follows an ApplicationSet whose generators are lists, folders or files in Git, or a matrix of those.
func (t *tree) setOrders(d Document) (orders []order, ok bool) {
	var set applicationSet
	if json.Unmarshal(d.JSON, &set) != nil {
		return nil, false
	}
	for _, g := range set.Spec.Generators {
		elements := t.generate(g, d)
		if len(elements) == 0 {
			return nil, false
		}
		for _, parameters := range elements {
			text := filled(set.Spec.Template, parameters)
			if set.Spec.GoTemplate {
				text = t.expanded(set.Spec.Template, parameters, d)
			}
			more, ok := t.argoOrders(d, text)
			if !ok || slices.ContainsFunc(more, func(o order) bool { return strings.Contains(o.namespace, "{{") }) {
				return nil, false
			}
			orders = append(orders, more...)
		}
	}
	return orders, true
}

// generate gives the parameters of each Application.
func (t *tree) generate(g generator, by Document) (elements []helm.Values) {
	if pair := g.Matrix.Generators; len(pair) == 2 {
		left, right := t.generate(pair[0], by), t.generate(pair[1], by)
		if len(left)*len(right) > maxApplications {
			return nil
		}
		for _, a := range left {
			for _, b := range right {
				both := helm.Values{}
				maps.Copy(both, b)
				maps.Copy(both, a)
				elements = append(elements, both)
			}
		}
	}
	root := t.byPath[by.home].Root + "/"
	for _, folder := range slices.Sorted(maps.Keys(t.folders)) {
		if name := strings.TrimPrefix(folder, root); picks(g.Git.Directories, name, '/') {
			elements = append(elements, helm.Values{"path": pathParameters(name, ""), "values": g.Git.Values})
		}
	}
	for _, file := range t.files {
		name := strings.TrimPrefix(file.Path, root)
		if !picks(g.Git.Files, name) {
			continue
		}
		text, _ := parse.Document(file.Name, file.Data) // One that does not parse stays unread.
		for _, item := range gjson.ParseBytes(text).Array() {
			if parameters, isTable := item.Value().(helm.Values); isTable {
				parameters["path"] = pathParameters(path.Dir(name), path.Base(name))
				elements, t.used[file.Path] = append(elements, parameters), true
			}
		}
	}
	return append(elements, g.List.Elements...)
}

func picks(rules []pathRule, name string, separators ...rune) (isPicked bool) {
	for _, rule := range rules {
		if pattern, err := glob.Compile(rule.Path, separators...); err == nil && pattern.Match(name) {
			if isPicked = true; rule.Exclude {
				return false
			}
		}
	}
	return isPicked
}

func pathParameters(folder, file string) helm.Values {
	normal := strings.NewReplacer("_", "-").Replace(strings.ToLower(path.Base(folder)))
	return helm.Values{
		"path": folder, "basename": path.Base(folder), "basenameNormalized": normal,
		"segments": strings.Split(folder, "/"), "filename": file,
	}
}

// filled puts in the parameters of a template in Argo CD's older notation.
func filled(template []byte, parameters helm.Values) []byte {
	table, _ := json.Marshal(parameters) // They were decoded from JSON.
	return regexp.MustCompile(`\{\{[\w. \[\]-]+\}\}`).ReplaceAllFunc(template, func(reference []byte) []byte {
		name := strings.NewReplacer("path[", "path.segments.", "]", "").Replace(strings.Trim(string(reference), "{}. "))
		value := gjson.GetBytes(table, name)
		if value.IsObject() {
			value = value.Get("path")
		}
		if !value.Exists() {
			return reference
		}
		quoted, _ := json.Marshal(value.String()) // Any string encodes.
		return quoted[1 : len(quoted)-1]
	})
}

// expanded runs each string of a template as a Go template. It is nil if one fails.
func (t *tree) expanded(template []byte, parameters helm.Values, by Document) []byte {
	if t.pastLimit != nil {
		return nil
	}
	var failure error
	text := regexp.MustCompile(`"(?:[^"\\]|\\.)*"`).ReplaceAllFunc(template, func(quoted []byte) []byte {
		if failure != nil || !bytes.Contains(quoted, []byte("{{")) {
			return quoted
		}
		var filled string
		filled, failure = helm.Expand(gjson.ParseBytes(quoted).Str, parameters)
		quoted, _ = json.Marshal(filled) // Any string encodes.
		return quoted
	})
	if errors.Is(failure, helm.ErrTooLarge) {
		t.pastLimit = pastLimit(t.byPath[by.home], by.Source.Line, "%v", failure)
	}
	if failure != nil {
		return nil
	}
	return text
}
