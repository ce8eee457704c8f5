package decode

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/filters/read/internal/support"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// AddAll decodes objects into a pass, with the findings on them and the gaps that their collector has left.
func AddAll(pass *pipeline.Pass, objects []*Object, collected *support.Collection) error {
	// Filters go through objects by name. Decoded in that order they lie in it in memory too, which saves a fifth of
	// a large run.
	objects = byName(objects)
	pass.Others = othersAmong(objects)
	konnect := konnectAmong(objects)
	if err := InParallel(objects, (*Object).decode); err != nil {
		return err
	}
	pass.Sources = make(map[object.Ref]object.Source, len(objects))
	var replaced []object.Source
	for i, o := range objects {
		if source, isReplaced := o.AddTo(pass); isReplaced {
			replaced = append(replaced, source)
		}
		if isLast := i+1 == len(objects) || objects[i+1].Ref != o.Ref; isLast && replaced != nil {
			reportRepeated(pass, o.Ref, replaced)
			replaced = nil
		}
	}
	konnect.report(pass)
	isMasked := slices.ContainsFunc(objects, func(o *Object) bool { return o.isMasked })
	pass.Gaps = append(pass.Gaps, collected.Gaps(pass.Objects, isMasked)...)
	return nil
}

// byName keeps the order of namesakes. A stable sort would take three times as long.
func byName(objects []*Object) []*Object {
	for i, o := range objects {
		o.position = i
	}
	return slices.SortedFunc(slices.Values(objects), func(a, b *Object) int {
		return cmp.Or(a.Ref.Compare(b.Ref), a.position-b.position)
	})
}

// AddTo adds a decoded object and its findings to a pass. If it replaces a different one, it says where that stood.
func (o *Object) AddTo(pass *pipeline.Pass) (earlierSource object.Source, isReplaced bool) {
	if o.Typed == nil && o.faults == nil {
		return earlierSource, false
	}
	var earlier object.Object
	earlierSource, isRepeated := pass.Sources[o.Ref]
	if isRepeated {
		earlier = pass.Objects.Find(o.Ref)
	}
	pass.Sources[o.Ref] = o.Source
	o.Report(pass)
	if earlier != nil && (o.Typed == nil || isLaterVersion(earlier, o.Typed)) {
		pass.Sources[o.Ref] = earlierSource
	} else if o.Typed != nil {
		isReplaced = earlier != nil && !hasSameUID(earlier, o.Typed) && !equality.Semantic.DeepEqual(earlier, o.Typed)
		pass.Objects.Put(o.Typed)
	}
	return earlierSource, isReplaced
}

// hasSameUID holds for an object that a collector saw twice.
func hasSameUID(a, b object.Object) bool { return a.GetUID() != "" && a.GetUID() == b.GetUID() }

// isLaterVersion relies on versions to count up, as they do in practice, though they are opaque in principle.
func isLaterVersion(o, other object.Object) bool {
	a, b := o.GetResourceVersion(), other.GetResourceVersion()
	return hasSameUID(o, other) && cmp.Or(len(a)-len(b), cmp.Compare(a, b)) > 0
}

func reportRepeated(pass *pipeline.Pass, ref object.Ref, replaced []object.Source) {
	var files, places []string
	folders := map[string]bool{}
	for _, source := range append(replaced, pass.Sources[ref]) {
		files = append(files, source.File)
		places = append(places, fmt.Sprint(source.File, ":", source.Line))
		folders[path.Dir(source.File)] = true
	}
	some, more := lookup.Some(slices.Compact(files), lookup.Few)
	finding := pass.Report(codes.ObjectRepeated, object.Place{Object: ref},
		"it is defined in %d different ways, in %s; the last one counts", len(places), some)
	finding.More = more
	last := places[max(0, len(places)-lookup.Few):]
	finding.Suggest("See %s. %s", strings.Join(last, ", "), codes.ObjectRepeated.Hint)

	// Those in folders of their own are more often alternatives than a mistake. Many tools write to one Namespace.
	if pass.Repository != nil && (len(folders) == len(places) || ref.Kind == "Namespace") {
		finding.Severity = pipeline.Warning
	}
}
