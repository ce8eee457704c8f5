package read

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Decode makes a pass of files. They hold manifests, a bundle or a support bundle, or else one stage document or config.
func (r Reader) Decode(files []File) (*pipeline.Pass, error) {
	pass := pipeline.NewPass()
	files, err := openBundle(pass, files)
	if err != nil {
		return nil, err
	}
	collected := collection{covered: map[string]bool{}, visited: map[string]bool{}}
	parts, err := partsOf(pass, files, &collected)
	if err != nil {
		return nil, err
	}
	namespace := cmp.Or(r.Namespace, "default")
	inParallel(parts, func(p *part) { p.parse(namespace) })
	parts = slices.DeleteFunc(parts, func(p *part) bool { return p.err == nil && len(p.objects) == 0 && p.listed == "" })

	if len(parts) == 1 && parts[0].document != nil {
		return pass, openDocument(pass, parts[0].file.Name, parts[0].document)
	}
	if err := survey(parts, &collected); err != nil {
		return nil, err
	}
	objects := byName(parts)
	inParallel(objects, (*pending).finish)
	pass.Sources = make(map[object.Ref]object.Source, len(objects))
	for _, o := range objects {
		collected.masked = collected.masked || o.masked
		add(pass, o.decoded)
	}
	pass.Gaps = append(pass.Gaps, collected.gaps(pass.Objects)...)
	return pass, nil
}

// A part is a chunk, and what came of it.
type part struct {
	chunk
	implied metav1.TypeMeta

	objects []pending
	// listed is the kind that it is a typed list of.
	listed string
	// document is set if it is a stage document or a Kong config.
	document []byte
	err      error
}

func partsOf(pass *pipeline.Pass, files []File, collected *collection) (parts []*part, _ error) {
	names := map[string]bool{}
	for _, file := range files {
		names[file.Name] = true
	}
	aliasBytes := new(atomic.Int64)
	for _, file := range files {
		if file.aliasBytes = aliasBytes; isSealedLog(file) {
			pass.Report(codes.NotRead, object.Place{}, "the log %s holds an encrypted bundle", path.Base(file.Name)).Suggest("Pass its key with -i to read that instead.")
			continue
		}
		if !file.found && len(bytes.TrimSpace(file.Data)) == 0 {
			return nil, fmt.Errorf("%s: it is empty; check that the command that wrote it succeeded", file.Name)
		}
		implied, skip := collected.see(&file, names)
		if skip || file.found && implied.Kind == "" && (!bytes.Contains(file.Data, []byte("apiVersion")) || path.Ext(file.Name) == ".html") {
			continue
		}
		chunks, err := split(&file)
		if err != nil {
			return nil, err
		}
		if len(parts)+len(chunks) > maxDocuments {
			return nil, damaged(file.Name, errTooLarge)
		}
		for _, c := range chunks {
			parts = append(parts, &part{chunk: c, implied: implied})
		}
	}
	return parts, nil
}

func inParallel[T any](all []T, do func(T)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	batch := int64(1 + len(all)/256) // Neighbours stay with one core.
	for range min(runtime.GOMAXPROCS(0), len(all)) {
		workers.Go(func() {
			for end := int(next.Add(batch)); end-int(batch) < len(all); end = int(next.Add(batch)) {
				for _, one := range all[end-int(batch) : min(end, len(all))] {
					do(one)
				}
			}
		})
	}
	workers.Wait()
}

func (p *part) parse(namespace string) {
	var items []item
	if items, p.listed, p.err = p.items(); p.err != nil {
		return
	}
	p.objects = make([]pending, len(items))
	for i, it := range items {
		it.implied = cmp.Or(it.implied, p.implied)
		if p.objects[i] = it.identify(namespace); len(items) == 1 && p.objects[i].ref == (object.Ref{}) && !p.file.found &&
			(gjson.GetBytes(it.json, "kicdumpStage").Exists() || gjson.GetBytes(it.json, "_format_version").Exists()) {
			p.document = it.json
		}
	}
}

// byName lists the objects in the order in which filters go through them, and those of one name as they came.
// Decoded in that order they lie in it in memory too, which saves a fifth of a large run.
func byName(parts []*part) []*pending {
	byKind, position := map[string][]*pending{}, 0
	for _, p := range parts {
		for i := range p.objects {
			o := &p.objects[i]
			o.position, position = position, position+1
			byKind[o.ref.Kind] = append(byKind[o.ref.Kind], o)
		}
	}
	kinds := slices.Collect(maps.Values(byKind))
	inParallel(kinds, func(objects []*pending) {
		slices.SortFunc(objects, func(a, b *pending) int { return cmp.Or(a.ref.Compare(b.ref), a.position-b.position) })
	})
	return slices.Concat(kinds...)
}

// survey notes which kinds the parts speak for, and returns the first reason not to go on.
func survey(parts []*part, collected *collection) error {
	recognised := map[*File]bool{}
	for _, p := range parts {
		if p.err != nil && (!p.file.found || bytes.Contains(p.file.Data, []byte("kind"))) {
			return p.err
		}
		if p.document != nil {
			return fmt.Errorf("%s: a stage document or a config cannot be mixed with other input; pass it alone", p.file.Name)
		}
		collected.covered[p.listed] = true
		for _, d := range p.objects {
			if d.ref != (object.Ref{}) {
				recognised[p.file], collected.covered[d.ref.Kind] = true, true
			}
		}
	}
	for _, p := range parts {
		if !recognised[p.file] && !p.file.found && len(p.objects) > 0 {
			return fmt.Errorf("%s: it holds no Kubernetes object, bundle or Kong config; check that it is the right file", p.file.Name)
		}
	}
	return nil
}

func onlyComments(text []byte) bool {
	for line := range bytes.Lines(text) {
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' && string(line) != "---" {
			return false
		}
	}
	return true
}

func add(pass *pipeline.Pass, d decoded) {
	if d.object == nil && d.faults == nil {
		return
	}
	var earlier object.Object
	earlierSource, isRepeated := pass.Sources[d.ref]
	if isRepeated {
		earlier = pass.Objects.Find(d.ref)
	}
	pass.Sources[d.ref] = d.source
	for _, f := range d.faults {
		pass.Report(f.code, object.Place{Object: d.ref, Field: f.field}, "%s", f.message).Suggest("%s", f.hint)
	}
	switch {
	case earlier == nil || d.object == nil:
	case earlier.GetUID() != "" && earlier.GetUID() == d.object.GetUID():
		// A collector saw it twice. Versions are opaque in principle, but in practice they count up.
		a, b := earlier.GetResourceVersion(), d.object.GetResourceVersion()
		if cmp.Or(len(a)-len(b), cmp.Compare(a, b)) > 0 {
			d.object = nil
		}
	case !equality.Semantic.DeepEqual(earlier, d.object):
		pass.Report(codes.ObjectRepeated, object.Place{Object: d.ref}, "it replaces a different one of the same name, at %s:%d", path.Base(earlierSource.File), earlierSource.Line)
	}
	if d.object != nil {
		pass.Objects.Put(d.object)
	} else if earlier != nil {
		pass.Sources[d.ref] = earlierSource
	}
}
