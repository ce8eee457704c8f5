package object

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
)

// A Store holds objects by name, and lists them in a fixed order. The zero value is empty and ready.
// It is not safe for concurrent use. Stores share objects: to change one, [Store.Put] a [Clone].
type Store struct {
	shelves map[string]*shelf
}

type shelf struct {
	byName map[name]Object
	// These two are nil until they are asked for, and after a change.
	sorted    []Object
	namesakes map[string][]Object
}

type name struct{ namespace, name string }

// Put adds an object, or replaces the one of the same name.
func (s *Store) Put(o Object) {
	ref := RefOf(o)
	if s.shelves == nil {
		s.shelves = map[string]*shelf{}
	}
	if s.shelves[ref.Kind] == nil {
		s.shelves[ref.Kind] = &shelf{byName: map[name]Object{}}
	}
	sh := s.shelves[ref.Kind]
	sh.byName[name{ref.Namespace, ref.Name}] = o
	sh.sorted, sh.namesakes = nil, nil
}

// Remove takes an object out, if it is there.
func (s *Store) Remove(ref Ref) {
	if sh := s.shelves[ref.Kind]; sh != nil {
		delete(sh.byName, name{ref.Namespace, ref.Name})
		sh.sorted, sh.namesakes = nil, nil
	}
}

// Find returns the object of that name, or nil.
func (s *Store) Find(ref Ref) Object {
	if sh := s.shelves[ref.Kind]; sh != nil {
		return sh.byName[name{ref.Namespace, ref.Name}]
	}
	return nil
}

// OfKind lists one kind by namespace and name. Later changes to the store leave the list as it is; do not edit it.
func (s *Store) OfKind(kind string) []Object {
	sh := s.shelves[kind]
	if sh == nil {
		return nil
	}
	if sh.sorted == nil {
		names := slices.SortedFunc(maps.Keys(sh.byName), func(a, b name) int {
			return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
		})
		sh.sorted = make([]Object, len(names))
		for i, n := range names {
			sh.sorted[i] = sh.byName[n]
		}
	}
	return sh.sorted
}

// Named lists the objects of one kind and name, in whatever namespace.
func (s *Store) Named(kind, name string) []Object {
	sh := s.shelves[kind]
	if sh == nil {
		return nil
	}
	if sh.namesakes == nil {
		sh.namesakes = map[string][]Object{}
		for _, o := range s.OfKind(kind) {
			sh.namesakes[o.GetName()] = append(sh.namesakes[o.GetName()], o)
		}
	}
	return sh.namesakes[name]
}

// All lists every object by kind, namespace and name.
func (s *Store) All() []Object {
	var all []Object
	for _, kind := range slices.Sorted(maps.Keys(s.shelves)) {
		all = append(all, s.OfKind(kind)...)
	}
	return all
}

// Clone returns another store of the same objects.
func (s *Store) Clone() *Store {
	clone := &Store{shelves: make(map[string]*shelf, len(s.shelves))}
	for kind, sh := range s.shelves {
		clone.shelves[kind] = &shelf{byName: maps.Clone(sh.byName), sorted: sh.sorted}
	}
	return clone
}

// Get returns the object of type T with that name, or nil.
func Get[T Object](s *Store, namespace, name string) T {
	found, _ := s.Find(Ref{kindOf[T](), namespace, name}).(T)
	return found
}

// List returns the objects of type T by namespace and name.
func List[T Object](s *Store) []T {
	objects := s.OfKind(kindOf[T]())
	typed := make([]T, len(objects))
	for i, o := range objects {
		typed[i] = o.(T)
	}
	return typed
}

// OldestFirst returns the objects of type T by age, then by namespace and name.
func OldestFirst[T Object](s *Store) []T {
	objects := List[T](s)
	slices.SortStableFunc(objects, func(a, b T) int { return CompareAge(a, b) })
	return objects
}

func kindOf[T Object]() string { return reflect.TypeFor[T]().Elem().Name() }
