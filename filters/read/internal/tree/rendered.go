package tree

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/kicdump/kicdump/filters/read/internal/helm"
	"github.com/kicdump/kicdump/filters/read/internal/parse"
	"github.com/kicdump/kicdump/pipeline/object"
)

// GeneratedMark is an annotation on a Secret whose certificate a chart generates.
const GeneratedMark = "kicdump.generated"

func itemsIn(text string) (all []parse.Item, _ error) {
	chunks, err := parse.Split("output.yaml", []byte(text), new(atomic.Int64))
	for _, chunk := range chunks {
		items, _, itemsErr := chunk.Items()
		all, err = append(all, items...), cmp.Or(err, itemsErr)
	}
	return all, err
}

// documentsIn gives the objects in the output of a template.
func (t *tree) documentsIn(output helm.Output, r release) (documents []Document, _ error) {
	items, err := itemsIn(output.Text)
	if err != nil {
		const problem = "a template gives YAML that is not valid"
		return nil, &helm.Failure{Problem: problem, Template: output.Template, MayNeedValues: true}
	}
	again, _ := itemsIn(output.Again) // Without them, the first values stay.
	for i, item := range items {
		text := item.JSON
		if len(again) == len(items) {
			text = settled(text, again[i].JSON, fmt.Sprint(r.Name, r.Namespace, output.Name))
		}
		get := func(path string) string { return gjson.GetBytes(text, path).Str }
		ref := object.Ref{Kind: get("kind"), Namespace: cmp.Or(get("metadata.namespace"), r.Namespace)}
		ref.Name = get("metadata.name")
		if ref.Kind+get("apiVersion") == "" {
			continue
		}
		if r.isGuessed && ref.Namespace == r.Namespace { // It goes wherever the chart is installed.
			text, _ = sjson.DeleteBytes(text, "metadata.namespace") // The path is valid.
			ref.Namespace = ""
		}
		documents = append(documents, Document{
			APIVersion: get("apiVersion"), Ref: ref, JSON: text, Source: t.sourceOf(item, output, r),
			home: cmp.Or(t.fileWith(output.Template), r.home).Path, isRendered: true,
			IsGuessed: r.isGuessed && t.ReleaseName == "",
		})
	}
	return documents, nil
}

// settled gives each generated value, which two renderings differ in, one that depends only on its place.
func settled(text, again []byte, seed string) []byte {
	seed += gjson.GetBytes(text, "metadata.name").Str
	var visit func(value gjson.Result, path string)
	visit = func(value gjson.Result, path string) {
		if value.Raw == gjson.GetBytes(again, path).Raw {
			return
		}
		for key, member := range value.ForEach {
			if value.Type == gjson.JSON {
				visit(member, path+"."+gjson.Escape(key.String()))
			}
		}
		if value.Type != gjson.String {
			return
		}
		standIn := fmt.Sprintf("generated-%.8x", sha256.Sum256([]byte(seed+path)))
		if strings.HasSuffix(path, `\.crt`) || strings.HasSuffix(path, `tls\.key`) {
			standIn = ""
			text, _ = sjson.SetBytes(text, "metadata.annotations."+gjson.Escape(GeneratedMark), "")
		} else if strings.HasPrefix(path, "data.") {
			standIn = base64.StdEncoding.EncodeToString([]byte(standIn))
		}
		text, _ = sjson.SetBytes(text, path, standIn) // The path was read from it.
	}
	for key, member := range gjson.ParseBytes(slices.Clone(text)).ForEach {
		visit(member, gjson.Escape(key.Str))
	}
	return text
}

// sourceOf leads from a rendered field to the line of the template that writes it, or to the values file that has its
// text. Helm keeps no such record, so it goes by the text of the rendered line.
func (t *tree) sourceOf(item parse.Item, output helm.Output, r release) object.Source {
	template := t.fileWith(output.Template)
	source := object.Source{File: r.home.Name, Line: max(1, r.unread.Line)}
	if template != nil {
		source.File, source.Line = template.Name, template.lineOf("kind: "+gjson.GetBytes(item.JSON, "kind").Str)
	}
	rendered := func(field string) (key, value string) {
		_, number := item.Source.Locate(field)
		lines := strings.Split(output.Text, "\n")
		return cutLine(lines[min(max(number, 1), len(lines))-1])
	}
	start := source.Line
	source.LineOf = func(field string) int {
		key, _ := rendered(field)
		return cmp.Or(template.search(start, func(k, _ string) bool { return k == key }), start)
	}
	source.Patched = func(field string) (string, int) {
		key, value := rendered(field)
		isSame := func(k, v string) bool { return k == key && v == value }
		hasValue := func(_, v string) bool { return v == value && len(value) > len("false") }
		if line := template.search(start, isSame); line > 0 || value == "" {
			return source.File, line
		}
		files := slices.Concat([]*File{t.byPath[r.folder+"/values.yaml"]}, r.values)
		for _, file := range slices.Backward(files) {
			if file != nil && file.Name == "" {
				file = r.home
			}
			if line := cmp.Or(file.search(1, isSame), file.search(1, hasValue)); line > 0 {
				return file.Name, line
			}
		}
		return "", 0
	}
	return source
}

func cutLine(line string) (key, value string) {
	line, _, _ = strings.Cut(line, " #")
	key, value, _ = strings.Cut(strings.TrimLeft(line, " -"), ":")
	return strings.Trim(key, `"'`), strings.Trim(value, "\"' \r\n")
}

// search finds the first line from one on that fits, or gives 0. It may be called on nil.
func (f *File) search(from int, fits func(key, value string) bool) int {
	for i, line := range strings.Split(string(cmp.Or(f, &File{}).Data), "\n") {
		if i+1 >= from && fits(cutLine(line)) {
			return i + 1
		}
	}
	return 0
}
