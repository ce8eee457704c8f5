package contents

import (
	"errors"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/kicdump/kicdump/filters/read/internal/decode"
	"github.com/kicdump/kicdump/filters/read/internal/parse"
	"github.com/kicdump/kicdump/filters/read/internal/tree"
	"github.com/kicdump/kicdump/filters/read/internal/unpack"
)

// IsTree reports whether there is more to it than objects in named files.
func (c *Contents) IsTree() bool {
	isRelease := func(o *decode.Object) bool { return o.Ref.Kind == "HelmRelease" }
	return slices.ContainsFunc(c.files, func(file unpack.File) bool { return file.IsFound }) ||
		slices.ContainsFunc(c.parts, func(p *part) bool { return slices.ContainsFunc(p.objects, isRelease) })
}

// Tree gives the files as a tree, each once, with the objects as they are written.
func (c *Contents) Tree() (all []*tree.File) {
	byPath := map[string]*tree.File{}
	for _, file := range c.files {
		if known := byPath[file.Path]; known != nil {
			known.IsAside, known.IsNamed = known.IsAside && file.IsAside, known.IsNamed || !file.IsFound
			continue
		}
		byPath[file.Path] = &tree.File{
			Name: file.Name, Path: file.Path, Root: file.RootPath, Data: file.Data, IsAside: file.IsAside,
			LeadsOut: file.LeadsOut, IsNamed: !file.IsFound, Unread: file.Unread, IsPart: file.IsPart,
		}
		all = append(all, byPath[file.Path])
	}
	read := map[string]*unpack.File{}
	for _, p := range c.parts {
		if read[p.file.Path] == nil {
			read[p.file.Path] = p.file
		}
		if read[p.file.Path] == p.file { // One that two paths lead to is read once.
			p.addTo(byPath[p.file.Path])
		}
	}
	return all
}

func (p *part) addTo(file *tree.File) {
	syntax, isBroken := errors.AsType[*parse.Error](p.err)
	if isBroken && file.Problem == "" && (p.mayDeclareKinds() || tree.IsKustomization(file.Name)) {
		file.Problem, file.Line = syntax.Problem, syntax.Line
		file.IsTemplate = syntax.IsTemplate() || parse.HasDirectives(file.Data)
	}
	for _, o := range p.objects {
		ref := o.Ref
		ref.Namespace = gjson.GetBytes(o.JSON, "metadata.namespace").Str
		document := tree.Document{APIVersion: o.APIVersion, Ref: ref, JSON: o.JSON, Source: o.Source}
		file.Documents = append(file.Documents, document)
		file.IsTemplate = file.IsTemplate || p.file.IsFound && decode.IsUnfilled(o.Ref)
	}
}
