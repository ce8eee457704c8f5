package report

import (
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kicdump/kicdump/dump/explain"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Objects are the part of a page that needs no translation. An object's ID is its place among those of Kinds.
type Objects struct {
	Kinds []kind `json:"kinds"`
	// NamesOf has, for each object, those that it refers to.
	NamesOf [][]objectID `json:"namesOf"`

	all []object.Object
	ids map[object.Ref]objectID
}

type kind struct {
	Kind       string `json:"kind"`
	APIVersion string `json:"apiVersion"`
	// Aliases are the other names that kubectl takes.
	Aliases []string `json:"aliases"`
	Items   contents `json:"items"`
}

// ObjectsOf takes redacted objects.
func ObjectsOf(store *object.Store) *Objects {
	objects := &Objects{Kinds: []kind{}}
	for _, k := range pipeline.Kinds() {
		if items := store.OfKind(k.Name); len(items) > 0 {
			objects.all = append(objects.all, items...)
			apiVersion, aliases := k.GroupVersionKind().GroupVersion().String(), strings.Fields(k.Plural+" "+k.Short)
			objects.Kinds = append(objects.Kinds, kind{k.Name, apiVersion, aliases, items})
		}
	}
	objects.ids = make(map[object.Ref]objectID, len(objects.all))
	for i, o := range objects.all {
		objects.ids[object.RefOf(o)] = objectID(i + 1)
	}
	objects.NamesOf = make([][]objectID, len(objects.all))
	for i, o := range objects.all {
		objects.NamesOf[i] = objects.among(explain.References(store, o))
	}
	return objects
}

func (objects *Objects) among(refs []object.Ref) (ids []objectID) {
	for _, ref := range refs {
		if id := objects.ids[ref]; id != 0 {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// contents are objects of one kind. They are written as [rows], without their kind or what only a machine reads.
type contents []object.Object

func (c contents) MarshalJSONTo(encoder *jsontext.Encoder) error {
	bare := object.Clone(c[0]) // A clone of each would be a quarter of the page's garbage.
	return writeRows(encoder, len(c), func(i int) any {
		reflect.ValueOf(bare).Elem().Set(reflect.ValueOf(c[i]).Elem())
		bare.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
		bare.SetUID("")
		bare.SetResourceVersion("")
		bare.SetGeneration(0)
		return bare
	})
}

// addStandings comes last, when all absent objects have their IDs.
func (b *builder) addStandings() {
	standing := textsOf(&b.Standings)
	for _, o := range b.page.Objects.all {
		b.StandingOf = append(b.StandingOf, standing(b.explain.Standing(object.RefOf(o)).Summary))
	}
	b.WhyUnknown = map[objectID]string{}
	for _, ref := range b.Absent {
		text := "It is not in the bundle."
		if why := b.whyUnknown(ref); why != "" {
			b.WhyUnknown[b.id(ref)], text = why, "Unknown: it "+why+", and may exist."
		}
		b.StandingOf = append(b.StandingOf, standing(text))
	}
}

// id gives one to an object that is not in the bundle, too.
func (b *builder) id(ref object.Ref) objectID {
	if id := b.page.Objects.ids[ref]; id != 0 || ref == (object.Ref{}) {
		return id
	}
	position := b.absent.position(ref, func() object.Ref { return ref })
	return objectID(len(b.page.Objects.all) + position + 1)
}

// from lists the objects behind some entities, the owner of the first one first.
func (b *builder) from(origins ...*kong.Origin) []objectID {
	var ids []objectID
	for _, origin := range origins {
		for _, ref := range origin.Objects() {
			ids = append(ids, b.id(ref))
		}
	}
	if len(ids) < 2 {
		return ids
	}
	owner := ids[0]
	others := slices.DeleteFunc(ids, func(id objectID) bool { return id == owner })
	slices.Sort(others)
	return slices.Insert(slices.Compact(others), 0, owner)
}
